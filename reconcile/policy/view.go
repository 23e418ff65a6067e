package policy

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// viewer makes what a policy sees of an employee. A view holds only the fields
// that the policy names, since CUE's time goes with the size of a value.
type viewer struct {
	company *schema.Company
	grants  *grant.Table
	named   map[string]bool
	// Operations that the policy names are in every view, also outside the job.
	operations []string
	// Without a pattern, a loop or a call, a policy can reach no others.
	wholeJob bool
}

var (
	fieldName     = regexp.MustCompile(`\w+`)
	operationName = regexp.MustCompile(`[\w-]+(\.[\w-]+)+`)
)

func newViewer(company *schema.Company, grants *grant.Table) *viewer {
	v := &viewer{company: company, grants: grants, named: map[string]bool{}}
	for _, file := range company.Policies {
		v.wholeJob = v.wholeJob || strings.ContainsAny(file.Text, "[(") || strings.Contains(file.Text, "for")
		for _, word := range fieldName.FindAllString(file.Text, -1) {
			v.named[word] = true
		}
		for _, name := range operationName.FindAllString(file.Text, -1) {
			if company.Catalog.Knows(op.Pattern(name)) {
				v.operations = append(v.operations, name)
			}
		}
	}
	v.operations = set(v.operations)
	return v
}

// fields is a part of a view on its way out to CUE.
type fields map[string]any

func (v *viewer) only(all fields) fields {
	maps.DeleteFunc(all, func(name string, _ any) bool { return !v.named[name] })
	return all
}

func (v *viewer) view(e *schema.Employee) json.RawMessage {
	workflows, operations := fields{}, fields{}
	for _, w := range e.Workflows {
		workflow := fields{"enabled": w.Enabled, "trigger": w.Trigger.Type, "scheme": nil}
		if w.Trigger.Webhook != nil {
			workflow["scheme"] = w.Trigger.Webhook.Scheme
		}
		workflows[w.Name] = v.only(workflow)
	}
	names := v.operations
	if v.named["operations"] && v.wholeJob {
		names = append(v.grants.Job(e.Slug), names...)
	}
	for _, name := range names {
		operations[name] = v.operation(v.grants.Grant(e.Slug, name))
	}
	view := fields{
		"slug": e.Slug, "name": e.Name, "department": e.Department, "enabled": e.Enabled, "mode": e.Mode,
		"abilities": set(schema.Names(e.Abilities)), "interfaces": set(schema.Names(e.Interfaces)),
		"plugins": set(schema.Names(e.Plugins)), "connections": set(schema.Names(connectionsOf(v.company, e))), "accepts_from": "everyone",
		"budget": e.Budget, "workflows": workflows, "operations": operations,
	}
	if e.AcceptsFrom != nil {
		view["accepts_from"] = set(schema.Names(e.AcceptsFrom))
	}
	encoded, _ := json.Marshal(v.only(view)) // it holds only plain values
	return encoded
}

func connectionsOf(company *schema.Company, e *schema.Employee) (names []schema.Ref) {
	for _, connection := range company.ConnectionsFor(e.Slug) {
		names = append(names, schema.Ref{Name: connection.Name, At: connection.At})
	}
	return names
}

// operation's limits say what can run unattended. One that isn't set is null,
// which fails any bound. Where nothing runs unattended, each is at its least.
func (v *viewer) operation(g grant.Grant) fields {
	l := cmp.Or(g.Limits, &schema.Limits{MaxCents: schema.Unlimited, MaxCentsPerDay: schema.Unlimited, MaxPerDay: schema.Unlimited})
	if g.Within.Verdict != grant.Allow {
		l = &schema.Limits{Recipients: []string{}, Counterparties: []string{}, Hosts: []string{}, Until: "0001-01-01"}
	}
	return v.only(fields{
		"verdict": g.Within.Verdict.String(), "owner_only": g.Within.Verdict == grant.AskOwner, "otherwise": g.Past.Verdict.String(),
		"mark": g.Within.Mark, "money": g.Within.Money,
		"max_cents":         unless(l.MaxCents, schema.Unlimited),
		"max_cents_per_day": unless(l.MaxCentsPerDay, schema.Unlimited),
		"max_per_day":       unless(l.MaxPerDay, schema.Unlimited),
		"until":             unless(l.Until, ""),
		"recipients":        l.Recipients, "counterparties": l.Counterparties, "hosts": l.Hosts,
	})
}

func unless[T comparable](value, unset T) *T {
	if value == unset {
		return nil
	}
	return &value
}

func set(names []string) []string {
	return slices.Compact(append([]string{}, slices.Sorted(slices.Values(names))...))
}

// place finds the line that gave a view its value at a path.
func (v *viewer) place(e *schema.Employee, path []string) schema.Pos {
	path = append(slices.Clone(path), "", "")
	// A view's lists are sorted, so an index isn't that of the file.
	item := func(refs []schema.Ref) schema.Pos {
		if len(refs) == 0 {
			return cmp.Or(e.ControlLine(path[0]), e.ControlsAt)
		}
		names := set(schema.Names(refs))
		index, _ := strconv.Atoi(path[1])
		return refs[slices.Index(schema.Names(refs), names[max(0, min(index, len(names)-1))])].At
	}
	switch name := path[1]; path[0] {
	case "operations":
		return cmp.Or(v.grants.Grant(e.Slug, name).Within.At, e.ControlsAt)
	case "workflows":
		return cmp.Or(e.Workflow(name), &schema.Workflow{At: e.WiringAt}).At
	case "mode":
		return e.ModeAt
	case "slug", "name":
		return e.At
	case "connections":
		return item(connectionsOf(v.company, e))
	case "abilities":
		return item(e.Abilities)
	case "interfaces":
		return item(e.Interfaces)
	case "plugins":
		return item(e.Plugins)
	case "accepts_from":
		return item(e.AcceptsFrom)
	}
	return cmp.Or(e.ControlLine(path[0]), e.ControlsAt)
}
