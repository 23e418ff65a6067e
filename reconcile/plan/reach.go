package plan

import (
	"cmp"
	"slices"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// reach is who can hand work to whom in one revision.
type reach struct {
	employees  map[string]*vertex
	hubs       map[hub]*vertex
	all        []*vertex // the employees, by slug
	firstToAct *vertex   // of those that act outward themselves; nil if none does
	traced     bool      // whether each vertex knows its way from outside
}

// vertex is an employee or a hub.
type vertex struct {
	label   string
	hub     hub
	profile *profile // nil for a hub
	in, out []*vertex

	act    string  // the nearest act outward that it can lead to, if any
	onward *vertex // the next on the way there; nil if the act is its own

	entrance string  // the nearest outside input that can reach it, if any
	backward *vertex // the one before on the way from there; nil if it enters here
}

func (v *vertex) outward() bool { return v != nil && v.act != "" }

func link(from, to *vertex) { from.out, to.in = append(from.out, to), append(to.in, from) }

// reach is built only when a change needs it.
func (c *comparison) reach() *reach {
	if c.graph == nil {
		c.graph = c.reachIn(c.head)
	}
	return c.graph
}

func (p *Planner) reachIn(in *revision.Revision) *reach {
	employees := in.Company.Employees
	g := &reach{employees: make(map[string]*vertex, len(employees)), hubs: make(map[hub]*vertex, len(employees))}
	vertices := make([]vertex, len(employees)) // in one piece, since this is on the path of a push
	profiles := make(map[*schema.Employee]*profile, len(employees))
	for i, e := range employees {
		if !e.Enabled {
			continue
		}
		known := p.profiles[e]
		if known == nil {
			known = profileOf(in, e)
		}
		v := &vertices[i]
		v.label, v.profile = e.Slug, known
		v.in, v.out = make([]*vertex, 0, len(known.takes)+1), make([]*vertex, 0, len(known.sends)+1)
		profiles[e], g.employees[e.Slug], g.all = known, v, append(g.all, v)
	}
	p.profiles = profiles
	g.linkHubs()
	g.linkMessages(in.Company)
	g.linkTeams(in.Company.Teams)
	g.traceActs()
	return g
}

// hub makes the vertex if there is none.
func (g *reach) hub(h hub) *vertex {
	v := g.hubs[h]
	if v == nil {
		v = &vertex{label: h.label(), hub: h}
		g.hubs[h] = v
	}
	return v
}

// linkHubs leaves out a hub that no one takes from.
func (g *reach) linkHubs() {
	for _, v := range g.all {
		for _, h := range v.profile.takes {
			link(g.hub(h), v)
		}
	}
	for _, v := range g.all {
		for _, h := range v.profile.sends {
			if to := g.hubs[h]; to != nil {
				link(v, to)
			}
		}
	}
}

// linkMessages adds the messages and replies that an employee takes from coworkers that it names.
func (g *reach) linkMessages(company *schema.Company) {
	bridge := func(from *vertex, kind string, to *vertex) {
		via := g.hub(hub{kind, to.label})
		link(from, via)
		if len(via.out) == 0 {
			link(via, to)
		}
	}
	for _, e := range company.Employees {
		for _, sender := range e.AcceptsFrom {
			own, other := g.employees[e.Slug], g.employees[sender.Name]
			if own == nil || other == nil {
				continue
			}
			mutual := company.Employee(sender.Name).Accepts(e.Slug)
			if other.profile.messages {
				bridge(other, hubMessage, own)
			} else if mutual && own.profile.asks() {
				bridge(other, hubReply, own)
			}
			if mutual && other.profile.asks() && !own.profile.messages {
				bridge(own, hubReply, other)
			}
		}
	}
	for _, v := range g.all {
		for _, slug := range v.profile.experts {
			if from := g.employees[slug]; from != nil {
				bridge(from, hubReply, v)
			}
		}
	}
}

func (g *reach) linkTeams(teams []*schema.Team) {
	for _, team := range teams {
		via := g.hub(hub{hubTeam, team.Slug})
		for _, member := range team.Members {
			v := g.employees[member.Name]
			if v == nil {
				continue
			}
			link(via, v)
			if v.profile.posts {
				link(v, via)
			}
		}
	}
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
		path = append(path, v.label)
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
		path = append(path, next.label)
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
	return slices.Concat(path, []string{to.label}, pathFrom(to))
}
