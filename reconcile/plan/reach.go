package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// profile is how one employee meets the world and its coworkers.
type profile struct {
	act             string // its gravest unattended act outward, if it has one
	woken, informed string // outside input that starts its work, and that it may read
	messages, posts bool
	sends, takes    []hub
}

// hub is where work passes from any of some employees to any of others. With
// hubs, the graph stays linear when everyone may reach everyone.
type hub struct{ kind, name string }

const (
	hubEvent   = "event"
	hubRelay   = "relay" // any event of one plugin
	hubMessage = "message"
	hubTeam    = "team"
	hubStore   = "store"
)

func (h hub) label() string {
	switch h.kind {
	case hubEvent:
		return Plain(h.name)
	case hubRelay:
		return h.name + ".*"
	case hubMessage:
		return "a message"
	}
	return h.kind + " " + h.name
}

// actsOutward is true of an unattended call that reaches beyond the company.
func actsOutward(g grant.Grant) bool {
	return g.Within.Verdict == grant.Allow && (g.Within.Mark.Gated() || op.Capability(g.Within.Operation) == "web")
}

func profileOf(in *revision.Revision, e *schema.Employee) *profile {
	p := &profile{}
	for _, w := range e.Workflows {
		if !w.Enabled {
			continue
		}
		p.sends, p.takes = append(p.sends, emitted(w)...), append(p.takes, heard(w)...)
		switch t := w.Trigger; t.Type {
		case schema.TriggerWatch:
			p.woken = Plain(t.Watch.Target.Name)
		case schema.TriggerWebhook:
			p.woken = cmp.Or(p.woken, "hook "+w.Name)
		case schema.TriggerFolder:
			p.woken = cmp.Or(p.woken, "folder "+Plain(t.Folder.Path))
		}
	}
	if e.AcceptsFrom == nil {
		p.takes = append(p.takes, hub{kind: hubMessage})
	}
	if connections := in.Company.ConnectionsFor(e.Slug); len(connections) > 0 {
		p.informed = connections[0].Name
	}
	p.readGrants(in, e)
	return p
}

func (p *profile) readGrants(in *revision.Revision, e *schema.Employee) {
	var gravest schema.Mark
	for _, name := range in.Grants.Job(e.Slug) {
		g := in.Grants.Grant(e.Slug, name)
		if g.Within.Verdict != grant.Allow {
			continue
		}
		if actsOutward(g) && g.Within.Mark > gravest {
			p.act, gravest = name, g.Within.Mark
		}
		switch store := (hub{hubStore, op.Capability(name)}); {
		case name == schema.OperationMessage:
			p.messages, p.sends = true, append(p.sends, hub{kind: hubMessage})
		case name == "chat.team.post":
			p.posts = true
		case store.name == "web":
			p.informed = "the web"
		case !in.Company.Catalog.Grantable(store.name) && store.name != "contacts":
		case g.Within.Mark == schema.MarkRead && !slices.Contains(p.takes, store):
			p.takes = append(p.takes, store)
		case g.Within.Mark != schema.MarkRead && !slices.Contains(p.sends, store):
			p.sends = append(p.sends, store)
		}
	}
}

func emitted(w *schema.Workflow) (hubs []hub) {
	// The fullest name first, so that a path shows it rather than a pattern that covers it.
	for _, source := range slices.Backward(w.HeardAs) {
		hubs = append(hubs, hub{hubEvent, source})
	}
	if w.RelaysAny != "" {
		hubs = append(hubs, hub{hubRelay, w.RelaysAny})
	}
	return hubs
}

func heard(w *schema.Workflow) (hubs []hub) {
	for _, source := range w.Trigger.Sources {
		hubs = append(hubs, hub{hubEvent, source.Name})
		if plugin, _, ok := strings.Cut(source.Name, "."); ok {
			hubs = append(hubs, hub{hubRelay, plugin})
		}
	}
	return hubs
}

// reach is who can hand work to whom in one revision.
type reach struct {
	employees map[string]*vertex
	hubs      map[hub]*vertex
	all       []*vertex // the employees, by slug
	traced    bool
}

// vertex is an employee or a hub.
type vertex struct {
	label   string
	hub     hub
	profile *profile // nil for a hub
	in, out []*vertex

	onward   *vertex // the next on a shortest way to an act outward; itself if it acts
	backward *vertex // the one before on a shortest way from outside; itself if input enters here
	entrance string
}

func (v *vertex) outward() bool { return v != nil && v.onward != nil }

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
	g := &reach{employees: make(map[string]*vertex, len(employees)), hubs: map[hub]*vertex{}}
	profiles := make(map[*schema.Employee]*profile, len(employees))
	for _, e := range employees {
		if !e.Enabled {
			continue
		}
		if profiles[e] = p.profiles[e]; profiles[e] == nil {
			profiles[e] = profileOf(in, e)
		}
		v := &vertex{label: e.Slug, profile: profiles[e]}
		g.employees[e.Slug], g.all = v, append(g.all, v)
		for _, h := range v.profile.takes {
			link(g.hub(h), v)
		}
	}
	p.profiles = profiles
	for _, v := range g.all {
		for _, h := range v.profile.sends {
			if to := g.hubs[h]; to != nil {
				link(v, to)
			}
		}
	}
	for _, e := range employees {
		for _, sender := range e.AcceptsFrom {
			if from, to := g.employees[sender.Name], g.employees[e.Slug]; from != nil && to != nil && from.profile.messages {
				g.bridge(hub{hubMessage, e.Slug}, from, to)
			}
		}
	}
	for _, team := range in.Company.Teams {
		for _, member := range team.Members {
			if v := g.employees[member.Name]; v != nil {
				if link(g.hub(hub{hubTeam, team.Slug}), v); v.profile.posts {
					link(v, g.hub(hub{hubTeam, team.Slug}))
				}
			}
		}
	}
	spread(g.all, func(v *vertex) bool { return v.profile.act != "" },
		func(v *vertex) []*vertex { return v.in }, func(v *vertex) **vertex { return &v.onward })
	return g
}

func (g *reach) hub(h hub) *vertex {
	if g.hubs[h] == nil {
		g.hubs[h] = &vertex{label: h.label(), hub: h}
	}
	return g.hubs[h]
}

func (g *reach) bridge(h hub, from, to *vertex) {
	via := g.hub(h)
	if link(from, via); len(via.out) == 0 {
		link(via, to)
	}
}

// spread is a breadth-first search from the employees that start picks. It
// leaves in each vertex that it newly reaches the one that it came from.
func spread(employees []*vertex, start func(*vertex) bool, next func(*vertex) []*vertex, trail func(*vertex) **vertex) {
	var queue []*vertex
	for _, v := range employees {
		if *trail(v) == nil && start(v) {
			*trail(v), queue = v, append(queue, v)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, v := range next(queue[0]) {
			if *trail(v) == nil {
				*trail(v), queue = queue[0], append(queue, v)
			}
		}
	}
}

// maxPath keeps a plan linear in the company's size, however long its chains are.
const maxPath = 24

// pathTo returns a shortest way by which outside input reaches an employee, or
// nil. Input that starts work by itself is preferred to input that must be read.
func (g *reach) pathTo(v *vertex) (path []string) {
	if !g.traced {
		g.traced = true
		for _, entrance := range []func(*profile) string{func(p *profile) string { return p.woken }, func(p *profile) string { return p.informed }} {
			spread(g.all, func(v *vertex) bool { v.entrance = entrance(v.profile); return v.entrance != "" },
				func(v *vertex) []*vertex { return v.out }, func(v *vertex) **vertex { return &v.backward })
		}
	}
	if v.backward == nil {
		return nil
	}
	for ; v.backward != v && len(path) < maxPath; v = v.backward {
		path = append(path, v.label)
	}
	if path = append(path, v.label, v.entrance); v.backward != v {
		path[len(path)-1] = "…"
	}
	slices.Reverse(path)
	return path
}

// pathFrom continues from a vertex that is outward to the act that makes it so.
func pathFrom(v *vertex) (path []string) {
	for ; v.onward != v; v = v.onward {
		if len(path) == maxPath {
			return append(path, "…")
		}
		path = append(path, v.onward.label)
	}
	return append(path, v.profile.act)
}

// across is the way from outside, over one link, to an act outward.
func (g *reach) across(from, to *vertex) []string {
	path := g.pathTo(from)
	if path == nil {
		return nil
	}
	return slices.Concat(path, []string{to.label}, pathFrom(to))
}

// pins lists an employee's instructions, and who can hand it work.
func (c *comparison) pins(e *schema.Employee) []string {
	pins := []string{c.companyTexts().String()}
	for _, part := range c.instructions(c.head, e) {
		pins = append(pins, part.digest.String())
	}
	if e.AcceptsFrom == nil {
		pins = append(pins, pinAnySender)
	}
	for _, sender := range e.AcceptsFrom {
		pins = append(pins, pinSender+sender.Name)
	}
	for _, via := range c.reach().employees[e.Slug].in {
		if via.hub.kind == hubMessage || via.hub.kind == hubStore {
			continue // open to whoever is granted them, and that grant is signed
		}
		if len(via.in) > maxPinnedSenders {
			pins = append(pins, c.crowd(via))
			continue
		}
		for _, sender := range via.in {
			pins = append(pins, via.hub.kind+" from "+sender.label)
		}
	}
	slices.Sort(pins)
	return slices.Compact(pins)
}

// Past this many senders through one hub, they are pinned together as one digest.
const maxPinnedSenders = 20

func (c *comparison) crowd(via *vertex) string {
	if c.crowds[via] == "" {
		var senders []string
		for _, sender := range via.in {
			senders = append(senders, sender.label)
		}
		c.crowds[via] = schema.DigestOf(slices.Compact(senders)...).String()
	}
	return c.crowds[via]
}
