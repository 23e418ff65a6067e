package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/scanner"
	"cuelang.org/go/cue/token"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// fact is something company-wide that is either the same or isn't.
type fact struct {
	about  string // shown in full: an owner must see all that is signed
	digest string // if about doesn't hold all of it
	at     schema.Pos
}

// facts adds a change for each subject that differs. Each widens, unless removal says that it doesn't.
func (c *comparison) facts(was, is map[string]fact, removal func(subject string) Effect) {
	for _, subject := range keys(was, is) {
		old, existed := was[subject]
		now, exists := is[subject]
		if existed == exists && old.about == now.about && old.digest == now.digest {
			continue
		}
		ch := Change{
			Effect: Widens, Subject: subject, From: old.about, To: now.about, At: cmp.Or(now.at, old.at).String(),
			Result: Result{Exactly: schema.DigestOf(strconv.FormatBool(exists), now.about, now.digest).String()},
		}
		switch {
		case !exists:
			ch.Effect, ch.Sentence = removal(subject), fmt.Sprintf("The %s is removed (was: %s).", subject, old.about)
		case !existed:
			ch.Sentence = fmt.Sprintf("The %s is added: %s.", subject, now.about)
		case old.about == now.about:
			ch.Sentence = fmt.Sprintf("The %s changes (%s); read the difference.", subject, now.about)
		default:
			ch.Sentence = fmt.Sprintf("The %s becomes: %s (was: %s).", subject, now.about, old.about)
		}
		c.add(ch)
	}
}

func always(effect Effect) func(string) Effect { return func(string) Effect { return effect } }

func settingsOf(s *schema.Company) map[string]fact {
	facts := map[string]fact{
		"company's id": {about: s.ID.Name, at: s.At},
		// The zone says when `until` ends and when daily limits start again.
		"company's time zone": {about: s.Timezone.String(), at: s.At},
		// Even a higher number can shut the owners out.
		"number of owners who must sign": {about: strconv.Itoa(s.SignoffsNeeded), at: s.At},
	}
	if s.ControllerKey != nil {
		facts["controller's key"] = fact{about: ssh.FingerprintSHA256(s.ControllerKey), at: s.At}
	}
	if f := s.Forge; f != nil {
		facts["forge"] = fact{about: fmt.Sprintf("%s at %s/%s, which is sent %s", f.Type, f.URL, f.Repository, f.Token), digest: string(f.WebhookSecret), at: f.At}
	}
	for name, m := range s.Models {
		about := m.Model + " at " + cmp.Or(m.URL, m.Provider)
		if m.Key != "" {
			about += ", which is sent " + string(m.Key)
		}
		facts["model "+name] = fact{about, m.Provider, m.At}
	}
	if pages, ok := s.Standards[ownerPages]; ok {
		facts["way that the owner is paged"] = fact{string(pages.Value), pages.Digest.String(), pages.At}
	}
	return facts
}

const ownerPages = "company.owner.pages"

func (c *comparison) settings() {
	base, head := c.base.Company, c.head.Company
	c.facts(settingsOf(base), settingsOf(head), func(subject string) Effect {
		// Without its model, a step goes to the default one.
		if _, fallback := head.Models["default"]; strings.HasPrefix(subject, "model ") && !fallback {
			return Narrows
		}
		return Widens
	})
	for i, is := range head.Bounds {
		bound, was := schema.Bound(i), base.Bounds[i]
		if was == is {
			continue
		}
		ch := Change{
			Effect: Narrows, Subject: bound.String(), From: describeBound(bound, was), To: describeBound(bound, is), Critical: true,
			At: cmp.Or(head.Standards[bound.String()].At, base.Standards[bound.String()].At).String(), Result: Result{AtMost: map[string]int64{"bound": is}},
		}
		if is > was {
			ch.Effect = Widens
		}
		ch.Sentence = fmt.Sprintf("The company's bound on %s becomes %s (was: %s).", boundSubjects[bound], ch.To, ch.From)
		c.add(ch)
	}
}

var boundSubjects = map[schema.Bound]string{
	schema.BoundSpendPerOperation:       "one unattended payment",
	schema.BoundSpendPerDay:             "unattended payments in a day",
	schema.BoundSpendPerCounterpartyDay: "unattended payments to one counterparty in a day",
	schema.BoundIrreversiblePerDay:      "the number of unattended gated calls in a day",
	schema.BoundGrantFreshness:          "the seconds for which money may move unattended after the last good fetch",
}

func describeBound(bound schema.Bound, value int64) string {
	switch {
	case value == schema.Unlimited:
		return "unlimited"
	case strings.HasSuffix(bound.String(), "_cents"):
		return grant.FormatCents(value)
	}
	return strconv.FormatInt(value, 10)
}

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
	if p.Email != "" {
		about += ", " + p.Email
	}
	return about + ", with " + cmp.Or(schema.ListOf(fingerprints(p), "and"), "no key")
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
		if old != nil && !ch.Critical && (now == nil || now.Role <= old.Role && now.Email == old.Email && len(missing(fingerprints(now), fingerprints(old))) == 0) {
			ch.Effect = Narrows
		}
		c.add(ch)
	}
}

// catalog compares marks, which matter beyond today's verdicts: they decide
// what a tightened run may do, and what counts against the bounds.
func (c *comparison) catalog() {
	base, head := c.base.Company, c.head.Company
	for _, name := range keys(base.Catalog.Operations, head.Catalog.Operations) {
		was, is := base.Catalog.Lookup(name), head.Catalog.Lookup(name)
		if was.At = is.At; was == is || strings.HasPrefix(name, "plugin.") && is.Mark == was.Mark {
			continue
		}
		ch := Change{Effect: Narrows, Subject: "mark of " + name, From: describeMark(was), To: describeMark(is), At: cmp.Or(is.At.String(), "catalog.yaml")}
		escapesBounds := was.Money && !is.Money || !was.Listed && is.Listed && !is.Money && slices.Min(head.Bounds[:]) != schema.Unlimited
		// What an operation is said to do is what an owner is shown when it asks.
		if is.Mark < was.Mark || escapesBounds || is.Does != was.Does && is.Does != "" {
			ch.Effect = Widens
		} else if ch.From == ch.To {
			continue
		}
		ch.Result.Exactly, ch.Sentence = ch.To, fmt.Sprintf("%s counts as %s (was: %s).", name, ch.To, ch.From)
		c.add(ch)
	}
}

func describeMark(o schema.Operation) string {
	about := o.Mark.String()
	if !o.Listed {
		about += ", being unlisted"
	} else if o.Money {
		about += ", moving money"
	}
	if o.Does != "" {
		about += fmt.Sprintf(", %q", o.Does)
	}
	return about
}

// knowledgeOf is the text that every employee's model can read.
func knowledgeOf(company *schema.Company, withSkills bool) map[string]fact {
	facts := map[string]fact{"company's name": {digest: company.Name, at: company.At}}
	for path, text := range company.Texts {
		facts["company's "+path] = fact{digest: text.Digest.String(), at: text.At}
	}
	for id, standard := range company.Standards {
		if !strings.HasPrefix(id, "company.unattended.") && id != ownerPages {
			facts["standard "+id] = fact{digest: standard.Digest.String(), at: standard.At}
		}
	}
	if withSkills {
		for name, skill := range company.Skills {
			facts["skill "+name] = fact{digest: skill.Digest.String(), at: skill.At}
		}
	}
	return facts
}

func (c *comparison) companyTexts() schema.Digest {
	if c.texts == (schema.Digest{}) {
		facts := knowledgeOf(c.head.Company, false)
		var parts []string
		for _, subject := range slices.Sorted(maps.Keys(facts)) {
			parts = append(parts, subject, facts[subject].digest)
		}
		c.texts = schema.DigestOf(parts...)
	}
	return c.texts
}

func (c *comparison) knowledge() {
	was, is := knowledgeOf(c.base.Company, true), knowledgeOf(c.head.Company, true)
	for _, subject := range keys(was, is) {
		old, now, verb := was[subject], is[subject], "changes"
		switch {
		case old.digest == now.digest:
			continue
		case old.digest == "":
			verb = "is added"
		case now.digest == "":
			verb = "is removed"
		}
		ch := Change{Effect: Steers, Subject: subject, At: cmp.Or(now.at, old.at).String(), Result: Result{Exactly: now.digest}}
		ch.Sentence = fmt.Sprintf("The %s, which every employee can read, %s.", subject, verb)
		c.steer(&ch, c.reach().all...)
		c.add(ch)
	}
}

// checks compares tests and policies. They are what an owner relies on instead
// of reading every change, so no one else may touch them.
func (c *comparison) checks() {
	c.facts(checksOf(c.base.Company), checksOf(c.head.Company), always(Widens))
}

func checksOf(company *schema.Company) map[string]fact {
	facts := map[string]fact{}
	for _, test := range company.Tests {
		about := fmt.Sprintf("expects %s for %s on %s", strings.Join(slices.Sorted(slices.Values(test.Expect)), " or "), describeAudience([]string{test.Employee.Name}), test.Operation.Name)
		if test.Args != nil {
			about += " with " + string(test.Args)
		}
		facts["test "+test.Digest().String()[:16]] = fact{about, test.Digest().String(), test.At}
	}
	for _, policy := range company.Policies {
		facts[strings.Replace(policy.Path, "/", " ", 1)] = fact{"rules for every employee", tokensOf(policy.Text).String(), schema.Pos{File: policy.Path}}
	}
	return facts
}

// tokensOf leaves out comments and layout. It only scans: a plan evaluates no CUE.
func tokensOf(source string) schema.Digest {
	if strings.Contains(source, `\(`) || strings.Contains(source, `#(`) { // an interpolation, which only a parser can follow
		return schema.DigestOf(source)
	}
	var s scanner.Scanner
	s.Init(token.NewFile("", -1, len(source)), []byte(source), nil, 0)
	var tokens []string
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind == token.COMMA {
			text = ""
		}
		tokens = append(tokens, kind.String(), text)
	}
	return schema.DigestOf(tokens...)
}
