package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// catalog compares marks, which matter beyond today's verdicts: they decide
// what a tightened run may do, and what counts against the bounds.
func (c *comparison) catalog() {
	base, head := c.base.Company, c.head.Company
	for _, name := range keys(base.Catalog.Operations, head.Catalog.Operations) {
		was, is := base.Catalog.Lookup(name), head.Catalog.Lookup(name)
		was.At = is.At // where it is marked is no change
		if was == is || strings.HasPrefix(name, "plugin.") && is.Mark == was.Mark {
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
		ch.Result.Exactly = ch.To
		ch.Sentence = fmt.Sprintf("The operation %s counts as %s (was: %s).", name, describeInWords(is, is.Does != was.Does), describeInWords(was, is.Does != was.Does))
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

// describeInWords says what a mark means. Sign-offs hold describeMark, so only this may be reworded.
func describeInWords(o schema.Operation, withDoes bool) string {
	about := map[schema.Mark]string{
		schema.MarkRead:     "only reading",
		schema.MarkChange:   "a harmless change",
		schema.MarkGated:    "one that reaches outsiders or can't be undone",
		schema.MarkCritical: "critical",
	}[o.Mark]
	if !o.Listed {
		return "unknown, and so asked about"
	} else if o.Money {
		about += ", moving money"
	}
	if withDoes && o.Does != "" {
		about += fmt.Sprintf(", described as %q", o.Does)
	}
	return about
}
