package plan

import (
	"cmp"
	"slices"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// comparison is one plan in the making.
type comparison struct {
	*Planner
	Plan
	base, head *revision.Revision

	// Worked out at most once, when a change needs them.
	graph, baseGraph *reach
	lifted, imposed  []*lawChange
	texts            schema.Digest
	crowds           map[*vertex]string
	teamsBySlug      map[string]*schema.Team
}

// Compare returns the plan from base to head.
func (p *Planner) Compare(base, head *revision.Revision) *Plan {
	p.forgetIfBloated()
	c := &comparison{Planner: p, base: base, head: head, crowds: map[*vertex]string{}, teamsBySlug: teamsOf(head.Company)}
	c.Plan = Plan{Changes: []Change{}, Quorum: base.Company.SignoffsNeeded, Pins: map[string][]string{}}
	commonsChanged := base.Company.Commons != head.Company.Commons
	if commonsChanged {
		c.findLaws()
	}
	for before, after := range head.Company.Changes(base.Company) {
		if before, after = enabled(before), enabled(after); before != after {
			c.employee(before, after)
		}
	}
	if commonsChanged {
		c.settings()
		c.people()
		c.laws()
		c.catalog()
		c.knowledge()
		c.connections()
	}
	c.secrets()
	c.tools()
	c.teams()
	c.checks()
	if len(c.Changes) == 0 && base.Tree.Root() != head.Tree.Root() {
		c.add(Change{Effect: Neutral, Subject: "files", Sentence: "Files change, and nothing that runs does."})
	}
	slices.SortFunc(c.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Employee, b.Employee), cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Sentence, b.Sentence))
	})
	slices.SortFunc(c.Handoffs, func(a, b Handoff) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Via, b.Via), cmp.Compare(a.To, b.To))
	})
	c.Handoffs = slices.Compact(c.Handoffs)
	return &c.Plan
}

// rank orders changes by effect, then the critical first, then those that an owner must not miss.
func (ch *Change) rank() int {
	rank := 4 * slices.Index(effects, ch.Effect)
	if !ch.Critical {
		rank += 2
	}
	if !ch.prominent && (ch.Effect != Steers || !ch.NeedsSignoff) {
		rank++
	}
	return rank
}

func (c *comparison) add(ch Change) {
	ch.NeedsSignoff = ch.NeedsSignoff || ch.Effect == Widens
	ch.Sentence, ch.From, ch.To, ch.At = Plain(ch.Sentence), Plain(ch.From), Plain(ch.To), Plain(ch.At)
	for i, step := range ch.Path {
		ch.Path[i] = Plain(step)
	}
	if ch.Pinned && c.Pins[ch.Employee] == nil {
		c.Pins[ch.Employee] = c.pins(c.head.Company.Employee(ch.Employee))
	}
	c.Changes = append(c.Changes, ch)
}

// enabled takes a disabled employee as absent, since it can do nothing.
func enabled(e *schema.Employee) *schema.Employee {
	if e == nil || !e.Enabled {
		return nil
	}
	return e
}
