// Package grant decides what each employee may do. It compiles a company into
// an immutable table, which plans, `charter can` and live calls all ask.
//
// It does no I/O and reads no clock: whatever a decision depends on is in the Call.
package grant

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// Table holds the grants of one company.
type Table struct {
	*rules
	rows map[string]*row
}

// rules is what holds for every employee.
type rules struct {
	commons      *schema.Commons
	operations   map[string]*operation
	byCapability map[string][]*operation
	laws         []law
	open         []entry // raw calls to plugins that need no account
}

// operation is a catalog entry, with the laws that list it.
type operation struct {
	schema.Operation
	capability          string
	blockedBy, reserved *law
	bound               []*operation // for a raw call or a declared tool, all else that it could perform
	approval            *schema.Pos  // where a plugin says that this tool of its always asks
	templates           []*op.Template
}

// entry is an operation or a pattern, and the line that lists it.
type entry struct {
	pattern op.Pattern
	at      schema.Pos
}

type law struct {
	entry
	*schema.Law
}

// row is what holds for one employee.
type row struct {
	*schema.Employee
	capabilities []string // those that are wholly in its job
	job          []entry  // and what else is
	ceiling      []entry
	controls     []schema.Control // most specific first
	warnings     schema.Diagnostics
}

// Compile builds the table for a company that loaded without errors, and warns
// of settings that have no effect. It reuses the rows of previous, which may be
// nil, for employees that haven't changed.
func Compile(company *schema.Company, previous *Table) (*Table, schema.Diagnostics) {
	if previous == nil || previous.commons != company.Commons {
		previous = &Table{rules: compileRules(company.Commons)}
	}
	t := &Table{previous.rules, make(map[string]*row, len(company.Employees))}
	var warnings schema.Diagnostics
	for _, e := range company.Employees {
		r := previous.rows[e.Slug]
		if r == nil || r.Employee != e {
			r = t.compileRow(e)
		}
		t.rows[e.Slug] = r
		warnings = append(warnings, r.warnings...)
	}
	return t, warnings
}

// Day is the company's date at an instant: the day that `until` and daily limits go by.
func (t *Table) Day(now time.Time) string { return now.In(t.commons.Timezone).Format(time.DateOnly) }

func compileRules(commons *schema.Commons) *rules {
	rs := &rules{commons: commons, operations: map[string]*operation{}, byCapability: map[string][]*operation{}}
	for _, l := range commons.Laws {
		for _, listed := range l.Ceiling {
			rs.laws = append(rs.laws, law{entry{op.Pattern(listed.Name), listed.At}, l})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(commons.Catalog.Operations)) {
		o := new(rs.describe(name))
		rs.operations[name] = o
		rs.byCapability[o.capability] = append(rs.byCapability[o.capability], o)
	}
	for _, slug := range slices.Sorted(maps.Keys(commons.Plugins)) {
		plugin := commons.Plugins[slug]
		raw := rs.operations[plugin.RawOperation()]
		for _, name := range slices.Sorted(maps.Keys(plugin.Bindings)) {
			o := rs.operations[name]
			raw.bound, o.templates = append(raw.bound, o), append(o.templates, plugin.Bindings[name].Template)
		}
		bindings := slices.Clip(raw.bound)
		for _, name := range slices.Sorted(maps.Keys(plugin.Tools)) {
			tool := plugin.Tools[name]
			o := rs.operations[tool.Operation.Name]
			if raw.bound, o.bound = append(raw.bound, o), bindings; tool.Approval {
				o.approval = &tool.Operation.At
			}
		}
		if plugin.Auth == nil {
			rs.open = append(rs.open, ownCalls(plugin, plugin.At)...)
		}
	}
	return rs
}

// ownCalls are a plugin's raw call and its declared tools.
func ownCalls(plugin *schema.Plugin, at schema.Pos) []entry {
	calls := []entry{{op.Pattern(plugin.RawOperation()), at}}
	for _, tool := range plugin.Tools {
		calls = append(calls, entry{op.Pattern(tool.Operation.Name), at})
	}
	return calls
}

func (rs *rules) describe(name string) operation {
	o := operation{Operation: rs.commons.Catalog.Lookup(name), capability: op.Capability(name)}
	for i := range rs.laws {
		switch l := &rs.laws[i]; {
		case !l.pattern.Match(name):
		case l.ReservedToOwner:
			o.reserved = cmp.Or(o.reserved, l)
		default:
			o.blockedBy = cmp.Or(o.blockedBy, l)
		}
	}
	return o
}

func (rs *rules) compileRow(e *schema.Employee) *row {
	r := &row{Employee: e, capabilities: schema.Names(e.Abilities), controls: slices.Clone(e.Controls)}
	addCapability := func(name string) {
		if rs.commons.Catalog.Grantable(name) {
			r.capabilities = append(r.capabilities, name)
		}
	}
	add := func(name string, at schema.Pos) { r.job = append(r.job, entry{op.Pattern(name), at}) }
	addPlugin := func(name schema.Ref) {
		if plugin := rs.commons.Plugins[name.Name]; plugin != nil {
			add(plugin.RawOperation(), name.At)
			for _, bound := range rs.operations[plugin.RawOperation()].bound {
				add(bound.Name, name.At)
			}
		}
	}

	for _, name := range e.Interfaces {
		addCapability(name.Name)
	}
	for _, name := range e.Plugins {
		addPlugin(name)
	}
	for _, w := range e.Workflows {
		if watch := w.Trigger.Watch; watch != nil {
			addPlugin(watch.Target)
			if _, known := rs.commons.Catalog.Capabilities[watch.Target.Name]; known {
				addCapability(watch.Target.Name)
			}
		}
		if i := slices.IndexFunc(w.Steps, func(s *schema.Step) bool { return s.Type == schema.StepCommand }); i >= 0 {
			add(schema.OperationCommand, w.Steps[i].At)
		}
	}
	for _, connection := range rs.commons.ConnectionsFor(e.Slug) {
		if plugin := rs.commons.Plugins[connection.Plugin.Name]; plugin != nil {
			r.job = append(r.job, ownCalls(plugin, connection.At)...)
		} else if connection.Kind != schema.ConnectionPlugin {
			add(connection.ToolPrefix()+"*", connection.At)
		}
		for _, tool := range slices.Sorted(maps.Keys(connection.Tools)) {
			add(connection.Tools[tool].Name, connection.Tools[tool].At)
		}
	}
	slices.Sort(r.capabilities)
	r.capabilities = slices.Compact(r.capabilities)
	for _, listed := range e.Ceiling {
		r.ceiling = append(r.ceiling, entry{op.Pattern(listed.Name), listed.At})
	}
	slices.SortFunc(r.controls, func(a, b schema.Control) int {
		return cmp.Or(cmp.Compare(specificity(b.Pattern), specificity(a.Pattern)), strings.Compare(string(a.Pattern), string(b.Pattern)))
	})
	r.warnings = rs.review(r)
	return r
}

func specificity(p op.Pattern) int {
	if p.Exact() {
		return schema.MaxFileSize
	}
	return len(p)
}

func listing(entries []entry, name string) *entry {
	for i := range entries {
		if entries[i].pattern.Match(name) {
			return &entries[i]
		}
	}
	return nil
}

func (r *row) control(name string) *schema.Control {
	for i := range r.controls {
		if r.controls[i].Pattern.Match(name) {
			return &r.controls[i]
		}
	}
	return nil
}

func (rs *rules) inJob(r *row, o *operation) bool {
	return slices.Contains(r.capabilities, o.capability) || listing(r.job, o.Name) != nil || listing(rs.open, o.Name) != nil
}

// review finds what an owner may be counting on in vain.
func (rs *rules) review(r *row) (warnings schema.Diagnostics) {
	if !r.Enabled {
		return nil
	}
	for _, control := range r.controls {
		if control.Setting != schema.SettingAlways {
			continue
		}
		if d := rs.grant(r, string(control.Pattern)).Within; d.Verdict != Allow {
			warnings.Warnf(control.At, "`always` has no effect here: %s (%s)", d.Reason(), d.At)
		}
	}
	for _, w := range r.Workflows {
		for _, step := range w.Steps {
			if name := step.Performs(); name != "" && w.Enabled {
				if d := rs.grant(r, name).Within; d.Rule == RuleJob {
					warnings.Warnf(step.At, "step %q will fail: %s", step.ID, d.Reason())
				}
			}
		}
	}
	return warnings
}
