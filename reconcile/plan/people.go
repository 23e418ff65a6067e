package plan

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/schema"
)

func fingerprints(p *schema.Person) (prints []string) {
	for _, key := range p.Keys {
		prints = append(prints, ssh.FingerprintSHA256(key))
	}
	slices.Sort(prints)
	return prints
}

func describePerson(p *schema.Person) string {
	if p == nil {
		return ""
	}
	about := p.Role.String()
	if p.Contact != (schema.Contact{}) {
		about += fmt.Sprintf(", %s", p.Contact)
	}
	return about + ", with " + describeKeys(fingerprints(p))
}

// people treats any change to an owner as a widening: with one owner fewer,
// those who are left answer to no one.
func (c *comparison) people() {
	was, is := c.base.Company.People, c.head.Company.People
	for _, name := range keys(was, is) {
		old, now := was[name], is[name]
		ch := Change{Effect: Widens, Subject: "person " + name, From: describePerson(old), To: describePerson(now), At: cmp.Or(now, old).At.String()}
		ch.Result.Exactly = schema.DigestOf(ch.To).String()
		ch.Critical = old != nil && old.Role == schema.RoleOwner || now != nil && now.Role == schema.RoleOwner
		switch {
		case ch.From == ch.To:
			continue
		case old == nil:
			ch.Sentence = fmt.Sprintf("%s joins as %s.", name, ch.To)
		case now == nil:
			ch.Sentence = fmt.Sprintf("%s is removed (was: %s).", name, old.Role)
		default:
			ch.Sentence = fmt.Sprintf("%s becomes %s (was: %s).", name, ch.To, ch.From)
		}
		if old != nil && !ch.Critical && (now == nil || now.Role <= old.Role && now.Contact == old.Contact && len(missing(fingerprints(now), fingerprints(old))) == 0) {
			ch.Effect = Narrows
		}
		c.add(ch)
	}
}

func describeKeys(prints []string) string {
	switch len(prints) {
	case 0:
		return "no key"
	case 1:
		return "the key " + prints[0]
	}
	return "the keys " + schema.ListOf(prints, "and")
}
