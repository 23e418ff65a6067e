package plan

import (
	"cmp"
	"fmt"
	"strconv"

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
			ch.Sentence = fmt.Sprintf("The %s (%s) is replaced. Ask its author what changed.", subject, now.about)
		default:
			ch.Sentence = fmt.Sprintf("The %s becomes: %s (was: %s).", subject, now.about, old.about)
		}
		c.add(ch)
	}
}

func always(effect Effect) func(string) Effect { return func(string) Effect { return effect } }
