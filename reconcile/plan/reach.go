package plan

import (
	"cmp"
	"slices"
)

// reach is who can hand work to whom in one revision.
type reach struct {
	at         []*vertex // by stop; nil for a hub that was left out
	all        []*vertex // the employees, by slug
	firstToAct *vertex   // of those that act outward themselves; nil if none does
	traced     bool      // whether each vertex knows its way from outside
}

// vertex is an employee or a hub.
type vertex struct {
	*hub
	profile *profile // nil for a hub
	in, out []*vertex

	act    string  // the nearest act outward that it can lead to, if any
	onward *vertex // the next on the way there; nil if the act is its own

	entrance string  // the nearest outside input that can reach it, if any
	backward *vertex // the one before on the way from there; nil if it enters here
}

func (v *vertex) outward() bool { return v != nil && v.act != "" }

// reach is built only when a change needs it.
func (c *comparison) reach() *reach {
	if c.graph == nil {
		c.graph = c.reachIn(c.head)
	}
	return c.graph
}

// employee returns nil for one that is absent or disabled.
func (g *reach) employee(slug string) *vertex {
	if i, found := slices.BinarySearchFunc(g.all, slug, func(v *vertex, slug string) int { return cmp.Compare(v.name, slug) }); found {
		return g.all[i]
	}
	return nil
}

// hubIn returns nil for a hub that was left out.
func (p *Planner) hubIn(g *reach, h hub) *vertex {
	if number, known := p.numbers[h]; known && int(number) < len(g.at) {
		return g.at[number]
	}
	return nil
}

// traceActs searches, breadth first, back from those that act outward.
func (g *reach) traceActs() {
	var queue []*vertex
	for _, v := range g.all {
		if v.act = v.profile.act; v.outward() {
			g.firstToAct, queue = cmp.Or(g.firstToAct, v), append(queue, v)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, v := range queue[0].in {
			if !v.outward() {
				v.act, v.onward, queue = queue[0].act, queue[0], append(queue, v)
			}
		}
	}
}

// traceInput searches, breadth first, on from those that an entrance lets input into.
func (g *reach) traceInput(entrance func(*profile) string) {
	var queue []*vertex
	for _, v := range g.all {
		if v.entrance == "" && entrance(v.profile) != "" {
			v.entrance, queue = entrance(v.profile), append(queue, v)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, v := range queue[0].out {
			if v.entrance == "" {
				v.entrance, v.backward, queue = queue[0].entrance, queue[0], append(queue, v)
			}
		}
	}
}

// maxPath keeps a plan linear in the company's size, however long its chains are.
const maxPath = 24

// trace prefers input that starts work by itself to input that must be read.
func (g *reach) trace() {
	if !g.traced {
		g.traced = true
		g.traceInput(func(p *profile) string { return p.woken })
		g.traceInput(func(p *profile) string { return p.informed })
	}
}

// pathTo returns a shortest way by which outside input reaches an employee, or nil.
func (g *reach) pathTo(v *vertex) (path []string) {
	g.trace()
	entrance := v.entrance
	if entrance == "" {
		return nil
	}
	for ; v != nil && len(path) < maxPath; v = v.backward {
		path = append(path, v.label())
	}
	if v != nil {
		path = append(path, "…")
	}
	path = append(path, entrance)
	slices.Reverse(path)
	return path
}

// pathFrom continues from a vertex that is outward to the act that makes it so.
func pathFrom(v *vertex) (path []string) {
	next := v.onward
	for ; next != nil && len(path) < maxPath; next = next.onward {
		path = append(path, next.label())
	}
	if next != nil {
		path = append(path, "…")
	}
	return append(path, v.act)
}

// across is the way from outside, over one link, to an act outward.
func (g *reach) across(from, to *vertex) []string {
	path := g.pathTo(from)
	if path == nil {
		return nil
	}
	return slices.Concat(path, []string{to.label()}, pathFrom(to))
}
