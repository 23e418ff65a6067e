package grant

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// terms is how an employee is set up, without its name, its lines or its limits' values.
type terms struct {
	enabled      bool
	mode         schema.Mode
	capabilities []string     // those that are wholly in its job
	job          []op.Pattern // and what else is
	ceiling      []op.Pattern // in the order of the employee's Ceiling
	controls     []control    // most specific first
}

type control struct {
	pattern            op.Pattern
	setting, otherwise schema.Setting
	limited            bool
	place              int // in the employee's Controls
}

func (rs *rules) termsOf(e *schema.Employee) terms {
	t := terms{enabled: e.Enabled, mode: e.Mode}
	t.capabilities, t.job = rs.jobOf(e)
	for _, listed := range e.Ceiling {
		t.ceiling = append(t.ceiling, op.Pattern(listed.Name))
	}
	for i, c := range e.Controls {
		t.controls = append(t.controls, control{c.Pattern, c.Setting, c.Otherwise, c.Limits != nil, i})
	}
	slices.SortFunc(t.controls, func(a, b control) int {
		return cmp.Or(cmp.Compare(specificity(b.pattern), specificity(a.pattern)), strings.Compare(string(a.pattern), string(b.pattern)))
	})
	return t
}

func (rs *rules) jobOf(e *schema.Employee) (capabilities []string, job []op.Pattern) {
	addCapability := func(name string) {
		if rs.commons.Catalog.Grantable(name) {
			capabilities = append(capabilities, name)
		}
	}
	add := func(name string) { job = append(job, op.Pattern(name)) }
	addPlugin := func(name string) {
		if plugin := rs.commons.Plugins[name]; plugin != nil {
			add(plugin.RawOperation())
			for _, bound := range rs.operations[plugin.RawOperation()].bound {
				add(bound.Name)
			}
		}
	}

	capabilities = schema.Names(e.Abilities)
	for _, name := range e.Interfaces {
		addCapability(name.Name)
	}
	for _, name := range e.Plugins {
		addPlugin(name.Name)
	}
	for _, w := range e.Workflows {
		if watch := w.Trigger.Watch; watch != nil {
			addPlugin(watch.Target.Name)
			if _, known := rs.commons.Catalog.Capabilities[watch.Target.Name]; known {
				addCapability(watch.Target.Name)
			}
		}
		if slices.ContainsFunc(w.Steps, func(s *schema.Step) bool { return s.Type == schema.StepCommand }) {
			add(schema.OperationCommand)
		}
	}
	for _, connection := range rs.commons.ConnectionsFor(e.Slug) {
		if plugin := rs.commons.Plugins[connection.Plugin.Name]; plugin != nil {
			job = append(job, ownCalls(plugin)...)
		} else if connection.Kind != schema.ConnectionPlugin {
			add(connection.ToolPrefix() + "*")
		}
		for _, operation := range connection.Tools {
			add(operation.Name)
		}
	}
	slices.Sort(capabilities)
	slices.Sort(job)
	return slices.Compact(capabilities), slices.Compact(job)
}

func specificity(p op.Pattern) int {
	if p.Exact() {
		return schema.MaxFileSize
	}
	return len(p)
}

// listing returns the place of the first pattern that matches, or -1.
func listing(patterns []op.Pattern, name string) int {
	return slices.IndexFunc(patterns, func(p op.Pattern) bool { return p.Match(name) })
}

func (t *terms) control(name string) *control {
	for i := range t.controls {
		if t.controls[i].pattern.Match(name) {
			return &t.controls[i]
		}
	}
	return nil
}

// limits returns nil for a control that has none, and for no control.
func (r *row) limits(c *control) *schema.Limits {
	if c == nil || !c.limited {
		return nil
	}
	return &r.lines[c.place].limits
}

func (rs *rules) inJob(r *row, o *operation) bool {
	return slices.Contains(r.capabilities, o.capability) || listing(r.job, o.Name) >= 0 || listing(rs.open, o.Name) >= 0
}
