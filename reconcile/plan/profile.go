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
	experts         []string // coworkers whose replies its workflows act on
}

// hub is where work passes from any of some employees to any of others. With
// hubs, the graph stays linear when everyone may reach everyone.
type hub struct{ kind, name string }

const (
	hubEvent   = "event"
	hubRelay   = "relay" // any event of one plugin
	hubMessage = "message"
	hubReply   = "reply"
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
	case hubReply:
		return "a reply"
	}
	return h.kind + " " + h.name
}

// actsOutward is true of an unattended call that reaches beyond the company.
func actsOutward(g grant.Grant) bool {
	return g.Within.Verdict == grant.Allow && reachesOut(g.Within.Operation, g.Within.Mark)
}

func reachesOut(operation string, mark schema.Mark) bool {
	return mark.Gated() || op.Capability(operation) == "web"
}

func profileOf(in *revision.Revision, e *schema.Employee) *profile {
	p := &profile{}
	for _, w := range running(e) {
		p.sends, p.takes = append(p.sends, emitted(w)...), append(p.takes, heard(w)...)
		p.experts = append(p.experts, expertsOf(w)...)
		switch t := w.Trigger; t.Type {
		case schema.TriggerWatch:
			p.takes = append(p.takes, watched(in.Company, t.Watch)...)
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
	// One that may not start an exchange still answers. Where it may, its replies add no way that its messages don't.
	if anyReply := (hub{kind: hubReply}); e.AcceptsFrom == nil {
		if p.asks() {
			p.takes = append(p.takes, anyReply)
		}
		if !p.messages {
			p.sends = append(p.sends, anyReply)
		}
	}
	return p
}

// asks reports whether the employee can draw a coworker's reply.
func (p *profile) asks() bool { return p.messages || p.posts }

func (p *profile) readGrants(in *revision.Revision, e *schema.Employee) {
	var gravest schema.Mark
	for name, mark := range in.Grants.Unattended(e.Slug) {
		if reachesOut(name, mark) && mark > gravest {
			p.act, gravest = name, mark
		}
		switch store, shared := storeOf(in.Company.Catalog, name); {
		case name == schema.OperationMessage:
			p.messages, p.sends = true, append(p.sends, hub{kind: hubMessage})
		case name == schema.OperationPost:
			p.posts = true
		case op.Capability(name) == "web":
			p.informed = "the web"
		case !shared:
		case mark == schema.MarkRead && !slices.Contains(p.takes, store):
			p.takes = append(p.takes, store)
		case mark != schema.MarkRead && !slices.Contains(p.sends, store):
			p.sends = append(p.sends, store)
		}
	}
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
