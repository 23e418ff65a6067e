package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

const searchServer, desktop, marketplaces = "server for web searches", "desktop that employees use", "list of marketplaces"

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
	if s.SMTP != nil {
		facts["mail server for telling people"] = fact{about: s.SMTP.String(), at: s.SMTP.At}
	}
	if s.Search.Name != "" {
		facts[searchServer] = fact{about: s.Search.Name, at: s.Search.At}
	}
	if s.Desktop.Name != "" {
		facts[desktop] = fact{about: "the X display " + s.Desktop.Name, at: s.Desktop.At}
	}
	if listed := s.Marketplaces; len(listed) > 0 { // one fact, since their order says whose package a name means
		facts[marketplaces] = fact{about: strings.Join(schema.Names(listed), ", then "), at: listed[0].At}
	}
	facts["handling of asks"] = fact{about: s.Asks.String(), at: s.At}
	for name, m := range s.Models {
		about := m.Model + " at " + cmp.Or(m.URL, m.Provider)
		if m.Key != "" {
			about += ", which is sent " + string(m.Key)
		}
		facts["model "+name] = fact{about, m.Provider, m.At}
	}
	if pages, ok := s.Standards[schema.OwnerPages]; ok {
		facts["way that the owner is paged"] = fact{string(pages.Value), pages.Digest.String(), pages.At}
	}
	return facts
}

func (c *comparison) settings() {
	base, head := c.base.Company, c.head.Company
	c.facts(settingsOf(base), settingsOf(head), func(subject string) Effect {
		if subject == searchServer || subject == desktop || subject == marketplaces {
			return Narrows
		}
		// Without its model, a step goes to the default one.
		if _, fallback := head.Models["default"]; strings.HasPrefix(subject, "model ") && !fallback {
			return Narrows
		}
		return Widens
	})
	c.modelSizes()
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
		ch.Sentence = fmt.Sprintf("The company's limit on %s becomes %s (was: %s).", boundSubjects[bound], ch.To, ch.From)
		c.add(ch)
	}
}

// modelSizes reports how much one call of a model may take in and give out, and so cost.
func (c *comparison) modelSizes() {
	base, head := c.base.Company.Models, c.head.Company.Models
	for _, name := range slices.Sorted(maps.Keys(head)) {
		old, existed := base[name]
		now := head[name]
		size := func(key string, was, is int64) {
			if is == was || is < was && !existed {
				return
			}
			ch := Change{
				Effect: Narrows, Subject: key + " of the model " + name, From: strconv.FormatInt(was, 10), To: strconv.FormatInt(is, 10),
				At: now.At.String(), Result: Result{AtMost: map[string]int64{key: is}},
			}
			if is > was {
				ch.Effect = Widens
			}
			ch.Sentence = fmt.Sprintf("The %s becomes %s (was: %s).", ch.Subject, ch.To, ch.From)
			c.add(ch)
		}
		size("context_tokens", cmp.Or(old.ContextTokens, schema.DefaultContextTokens), now.ContextTokens)
		size("output_tokens", cmp.Or(old.OutputTokens, schema.DefaultOutputTokens), now.OutputTokens)
	}
}

var boundSubjects = map[schema.Bound]string{
	schema.BoundSpendPerOperation:       "one payment made without asking",
	schema.BoundSpendPerDay:             "a day's payments made without asking",
	schema.BoundSpendPerCounterpartyDay: "a day's payments to one party made without asking",
	schema.BoundIrreversiblePerDay:      "how often a day it reaches outsiders, or does what can't be undone, without asking",
	schema.BoundGrantFreshness:          "the seconds for which payments go on without asking once the repository can't be reached",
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
