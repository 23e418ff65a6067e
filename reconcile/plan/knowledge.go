package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// knowledgeOf is the text that every employee's model can read.
func knowledgeOf(company *schema.Company, withSkills bool) map[string]fact {
	facts := map[string]fact{"company's name": {digest: company.Name, at: company.At}}
	for path, text := range company.Texts {
		facts["company's "+path] = fact{digest: text.Digest.String(), at: text.At}
	}
	for id, standard := range company.Standards {
		if !strings.HasPrefix(id, "company.unattended.") && id != schema.OwnerPages {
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
		c.steer(&ch, c.reach().firstToAct)
		c.add(ch)
	}
}
