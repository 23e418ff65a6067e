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
	open            bool // it takes messages from everyone

	self         stop
	sends, takes []stop
	senders      []stop // the coworkers that it names, if it isn't open
	experts      []stop // coworkers whose replies its workflows act on
}

// actsOutward is true of an unattended call that reaches beyond the company.
func actsOutward(g grant.Grant) bool {
	return g.Within.Verdict == grant.Allow && reachesOut(g.Within.Operation, g.Within.Mark)
}

func reachesOut(operation string, mark schema.Mark) bool {
	return mark.Gated() || op.Capability(operation) == "web"
}

func (s *stops) profileOf(in *revision.Revision, e *schema.Employee) *profile {
	p := &profile{open: e.AcceptsFrom == nil, self: s.of(hub{hubEmployee, e.Slug}), senders: s.ofEmployees(schema.Names(e.AcceptsFrom))}
	var sends, takes []hub
	for _, w := range running(e) {
		sends, takes = append(sends, emitted(w)...), append(takes, heard(w)...)
		p.experts = append(p.experts, s.ofEmployees(expertsOf(w))...)
		switch t := w.Trigger; t.Type {
		case schema.TriggerWatch:
			takes = append(takes, watched(in.Company, t.Watch)...)
			p.woken = Plain(t.Watch.Target.Name)
		case schema.TriggerWebhook:
			p.woken = cmp.Or(p.woken, "hook "+w.Name)
		case schema.TriggerFolder:
			p.woken = cmp.Or(p.woken, "folder "+Plain(t.Folder.Path))
		}
	}
	if p.open {
		takes = append(takes, hub{kind: hubMessage})
	}
	if connections := in.Company.ConnectionsFor(e.Slug); len(connections) > 0 {
		p.informed = connections[0].Name
	}
	granted, read := p.readGrants(in, e)
	sends, takes = append(sends, granted...), append(takes, read...)
	// One that may not start an exchange still answers. Where it may, its replies add no way that its messages don't.
	if anyReply := (hub{kind: hubReply}); p.open {
		if p.asks() {
			takes = append(takes, anyReply)
		}
		if !p.messages {
			sends = append(sends, anyReply)
		}
	}
	p.sends, p.takes = s.ofAll(sends), s.ofAll(takes)
	return p
}

func (p *profile) accepts(sender *profile) bool {
	return p.open || slices.Contains(p.senders, sender.self)
}

// asks reports whether the employee can draw a coworker's reply.
func (p *profile) asks() bool { return p.messages || p.posts }

// readGrants returns the hubs that its unattended operations send to and take from.
func (p *profile) readGrants(in *revision.Revision, e *schema.Employee) (sends, takes []hub) {
	var gravest schema.Mark
	for name, mark := range in.Grants.Unattended(e.Slug) {
		if reachesOut(name, mark) && mark > gravest {
			p.act, gravest = name, mark
		}
		switch store, shared := storeOf(in.Company.Catalog, name); {
		case name == schema.OperationMessage:
			p.messages, sends = true, append(sends, hub{kind: hubMessage})
		case name == schema.OperationPost:
			p.posts = true
		case op.Capability(name) == "web":
			p.informed = "the web"
		case !shared:
		case mark == schema.MarkRead && !slices.Contains(takes, store):
			takes = append(takes, store)
		case mark != schema.MarkRead && !slices.Contains(sends, store):
			sends = append(sends, store)
		}
	}
	return sends, takes
}

// storeOf returns the system that an operation works on, and whether what one
// employee writes there can be read by another.
func storeOf(catalog *schema.Catalog, operation string) (store hub, shared bool) {
	capability, rest, _ := strings.Cut(operation, ".")
	if isServer(capability) {
		server, _, _ := strings.Cut(rest, ".")
		return hub{hubStore, server}, true
	}
	return hub{hubStore, capability}, catalog.Grantable(capability) || capability == "contacts"
}

// watched returns the stores whose news a watch takes, whatever its employee may read.
func watched(company *schema.Company, watch *schema.Watch) []hub {
	stores := []hub{{hubStore, watch.Target.Name}}
	if plugin := company.Plugins[watch.Target.Name]; plugin != nil {
		for _, capability := range capabilitiesOf(plugin) {
			stores = append(stores, hub{hubStore, capability})
		}
	}
	return stores
}

func expertsOf(w *schema.Workflow) (slugs []string) {
	for _, step := range w.Steps {
		if step.Expert != nil {
			slugs = append(slugs, step.Expert.Expert.Name)
		}
	}
	return slugs
}

func emitted(w *schema.Workflow) (hubs []hub) {
	// The fullest name first, so that a path shows it rather than a pattern that covers it.
	for _, source := range slices.Backward(w.HeardAs) {
		hubs = append(hubs, hub{hubEvent, source})
	}
	for _, plugin := range w.RelaysAny {
		hubs = append(hubs, hub{hubRelay, plugin})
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
