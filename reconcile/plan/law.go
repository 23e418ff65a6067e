package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// force is how hard the laws hold an operation, or all under a pattern.
type force uint8

const (
	forceNone force = iota
	forceReserved
	forceBlocked
)

func forceOf(law *schema.Law) force {
	if law.ReservedToOwner {
		return forceReserved
	}
	return forceBlocked
}

// statutes indexes laws by what they list.
type statutes map[string]force

func statutesOf(laws []*schema.Law) statutes {
	s := statutes{}
	for _, law := range laws {
		for _, listed := range law.Ceiling {
			s[listed.Name] = max(s[listed.Name], forceOf(law))
		}
	}
	return s
}

func (s statutes) on(name string) force {
	held := max(s[name], s["*"])
	for i := range len(name) {
		if name[i] == '.' {
			held = max(held, s[name[:i+1]+"*"])
		}
	}
	return held
}

// lawChange is the part of one law that the other side's laws don't match. A
// law that is only renamed, moved or split has none.
type lawChange struct {
	*schema.Law
	subject   string
	listed    []string
	employees map[string]bool
}

func unmatched(laws []*schema.Law, others statutes, verb string) (changes []*lawChange) {
	bySubject := map[string]*lawChange{}
	for _, law := range laws {
		for _, listed := range law.Ceiling {
			if others.on(listed.Name) >= forceOf(law) {
				continue
			}
			subject := fmt.Sprintf("law %q %s", law.Title, verb)
			if law.ReservedToOwner {
				subject += " (reserved)"
			}
			if bySubject[subject] == nil {
				bySubject[subject] = &lawChange{Law: law, subject: subject, employees: map[string]bool{}}
				changes = append(changes, bySubject[subject])
			}
			bySubject[subject].listed = append(bySubject[subject].listed, listed.Name)
		}
	}
	return changes
}

func (c *comparison) findLaws() {
	was, is := c.base.Company.Laws, c.head.Company.Laws
	c.lifted, c.imposed = unmatched(was, statutesOf(is), "lifted"), unmatched(is, statutesOf(was), "imposed")
}

// noteLaw ties a grant's change to the change of law behind it, so that one line can count them.
func (c *comparison) noteLaw(ch *Change, was, is grant.Grant) {
	changes, d := c.imposed, is.Within
	if ch.Effect == Widens {
		changes, d = c.lifted, was.Within
	}
	if d.Rule != grant.RuleLaw && d.Rule != grant.RuleReserved && d.Rule != grant.RuleSideDoor {
		return
	}
	lists := func(pattern string) bool { return op.Pattern(pattern).Match(ch.Subject) }
	for _, law := range changes {
		if d.At.File == law.At.File && (d.Rule == grant.RuleSideDoor || slices.ContainsFunc(law.listed, lists)) {
			ch.law, law.employees[ch.Employee] = law.subject, true
			return
		}
	}
}

func (c *comparison) laws() {
	still := statutesOf(c.head.Company.Laws)
	for _, law := range slices.Concat(c.lifted, c.imposed) {
		var does []string
		ch := Change{Effect: Narrows, Subject: law.subject, From: "no law", To: "blocked", At: law.At.String()}
		for _, name := range law.listed {
			does = append(does, c.forbidden(name))
			ch.Critical = ch.Critical || c.head.Company.Catalog.Lookup(name).Mark == schema.MarkCritical
		}
		rule := "no one may " + schema.ListOf(does, "or")
		if law.ReservedToOwner {
			ch.To, rule = "asks an owner", "only an owner may let anyone "+schema.ListOf(does, "or")
		}
		who := slices.Sorted(maps.Keys(law.employees))
		reach := "It changes what " + counted(len(who), "employee", "employees") + " may do: " + schema.FewOf(who, 4) + "."
		if len(who) == 0 {
			reach = "It changes nothing for today's employees."
		}
		ch.Sentence = fmt.Sprintf("By the law %.120q, %s. %s", law.Title, rule, reach)
		if slices.Contains(c.lifted, law) {
			ch.Effect, ch.From, ch.To, ch.prominent = Widens, ch.To, "no law", true
			ch.Sentence = fmt.Sprintf("The law %.120q no longer says that %s. %s", law.Title, rule, reach)
			ch.Result.AtMost = map[string]int64{}
			for _, name := range law.listed {
				ch.Result.AtMost[name] = int64(forceBlocked - still.on(name))
			}
		}
		c.add(ch)
	}
}

func (c *comparison) forbidden(name string) string {
	if op.Pattern(name).Exact() {
		return cmp.Or(c.head.Company.Catalog.Lookup(name).Does, "use "+name)
	}
	return "use any of " + name
}
