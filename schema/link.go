package schema

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"github.com/charter-controller/charter/schema/expr"
	"github.com/charter-controller/charter/schema/op"
)

// link checks the names that the common files give to each other.
func (c *Commons) link() {
	found := &c.diagnostics
	c.indexCodes()
	for _, law := range c.Laws {
		for _, name := range law.Ceiling {
			c.Catalog.checkTerm(name, found)
		}
	}
	c.checkConnections(found)
	c.connectionsFor = map[string][]*Connection{}
	for _, connection := range c.Connections {
		employees := slices.Compact(slices.Sorted(slices.Values(Names(connection.For))))
		if connection.Everyone {
			employees = []string{""}
		}
		for _, employee := range employees {
			c.connectionsFor[employee] = append(c.connectionsFor[employee], connection)
		}
		if plugin := connection.Plugin; plugin.Name != "" && c.Plugins[plugin.Name] == nil {
			found.Warnf(plugin.At, "there is no plugins/%s, so this connection can't be used%s", plugin.Name, found.guess(plugin.Name, maps.Keys(c.Plugins)))
		}
	}
}

// link fits each employee to the commons, and then checks the names that
// employees, teams, connections and tests give to employees.
func (r *reader) link(c, previous *Company) {
	whole := !r.HasErrors()
	c.linkEmployees(previous)
	r.Diagnostics = append(r.Diagnostics, c.diagnostics...)
	names := namer{Company: c, found: &r.Diagnostics}
	for _, e := range c.Employees {
		r.Diagnostics = append(r.Diagnostics, e.diagnostics...)
		for _, sender := range e.AcceptsFrom {
			names.checkSlug(sender)
		}
		for _, expert := range e.experts {
			if c.Employee(expert.Name) == nil {
				r.Warnf(expert.At, "there is no employee %q, so this step will fail%s", expert.Name, names.guess(expert.Name))
			}
		}
	}
	for _, connection := range c.Connections {
		for _, user := range connection.For {
			names.checkSlug(user)
		}
	}
	for i, team := range c.Teams {
		c.Teams[i] = team.linked(names.resolve)
	}
	var inTests Diagnostics
	for _, test := range c.Tests {
		if test.Employee.Name != "*" {
			names.checkSlug(test.Employee)
		}
		c.Catalog.checkName(test.Operation, &inTests)
	}
	r.Diagnostics = append(r.Diagnostics, inTests.capped(Pos{File: "tests"})...)
	c.indexEvents(previous)
	if whole {
		r.Diagnostics = append(r.Diagnostics, c.events.warnings...)
		c.warnOfMissingSecrets(&r.Diagnostics)
	}
}

// linkEmployees keeps those of previous whose files, and whose commons, are the same.
func (c *Company) linkEmployees(previous *Company) {
	c.Employees, c.places = make([]*Employee, len(c.sources)), previous.places
	var changed []int
	moved := false
	for i, j := range pairUp(previous.sources, c.sources) {
		switch moved = moved || i != j; {
		case j == absent:
		case employeeAt(previous.sources, i) == c.sources[j] && previous.Commons == c.Commons:
			c.Employees[j] = previous.Employees[i]
		default:
			changed = append(changed, j)
		}
	}
	inParallel(len(changed), func(n int) { c.Employees[changed[n]] = c.linkEmployee(c.sources[changed[n]]) })
	if moved {
		c.places = make(map[string]int, len(c.Employees))
		for i, e := range c.Employees {
			c.places[e.Slug] = i
		}
	}
}

func (c *Commons) linkEmployee(source *Employee) *Employee {
	e, r := new(*source), &reader{}
	e.Defaults = source.over(c.Defaults)
	e.Plugins, e.WantedSkills = c.shortNames(source.Plugins), c.shortNames(source.WantedSkills)

	// An owner's answer beats a standard, and either beats what a package suggests.
	answers := map[string]json.RawMessage{}
	e.Inputs = map[string]json.RawMessage{}
	for _, in := range e.declared {
		if standard := c.Standards[in.standard].Value; standard != nil && in.standard != "" {
			answers[in.key.Name] = standard
		} else if in.fallback != nil {
			e.Inputs[in.key.Name] = in.fallback
		}
	}
	maps.Copy(answers, e.set)
	maps.Copy(e.Inputs, answers)
	zone, _ := e.Input("timezone")
	e.Timezone = cmp.Or(r.zone(Ref{zone, e.ControlsAt}), source.Timezone, c.Timezone)

	e.Workflows = make([]*Workflow, len(source.Workflows))
	for i, w := range source.Workflows {
		e.Workflows[i] = c.linkWorkflow(e, *w, answers)
		if t := e.Workflows[i].Trigger; t.Webhook != nil && t.Webhook.Secret != "" {
			e.secrets = append(e.secrets, SecretUse{Reference: t.Webhook.Secret, At: t.At})
		}
		for _, step := range e.Workflows[i].Steps {
			if step.Expert != nil {
				e.experts = append(e.experts, step.Expert.Expert)
			}
		}
	}
	c.checkJob(e, &r.Diagnostics)
	c.checkOperations(e, &r.Diagnostics)
	if !c.partial && !e.partial {
		c.warnOfNeeds(e, &r.Diagnostics)
	}
	e.diagnostics = r.capped(Pos{File: path.Dir(e.At.File)})
	return e
}

func (c *Commons) shortNames(references []Ref) []Ref {
	short := slices.Clone(references)
	for i := range short {
		short[i].Name = c.ShortName(short[i].Name)
	}
	return short
}

func (c *Commons) linkWorkflow(e *Employee, w Workflow, answers map[string]json.RawMessage) *Workflow {
	var defaults map[string]json.RawMessage
	if standalone := c.Workflows[c.ShortName(w.ref.Name)]; standalone != nil {
		graph := *standalone.Graph
		graph.Description = cmp.Or(w.Description, graph.Description)
		if len(w.Emits) > 0 {
			graph.Emits = w.Emits
		}
		w.Graph, w.Required, w.ref = &graph, standalone.Required, Ref{}
		w.Digest = DigestOf(w.Digest.String(), standalone.Digest.String())
		defaults = standalone.Inputs
	}
	if own := w.Inputs; len(defaults)+len(own) == 0 {
		w.Inputs = e.Inputs // the answers are among them
	} else {
		w.Inputs = maps.Clone(e.Inputs)
		maps.Copy(w.Inputs, defaults)
		maps.Copy(w.Inputs, own)
		maps.Copy(w.Inputs, answers)
	}
	if len(w.Inputs) > 0 {
		encoded, _ := json.Marshal(w.Inputs) // they were encoded from nodes
		w.Digest = DigestOf(w.Digest.String(), string(encoded))
	}

	switch t := &w.Trigger; t.Type {
	case TriggerSchedule, TriggerHeartbeat:
		t.Digest = DigestOf(t.Digest.String(), e.Timezone.String())
	case TriggerFolder:
		t.Folder = new(*t.Folder)
		t.Folder.Path, _ = expr.FillInputs(t.Folder.Path, e.Input)
		t.Digest = DigestOf(t.Digest.String(), t.Folder.Path)
	case TriggerWatch:
		t.Watch = new(*t.Watch)
		t.Watch.Target.Name = c.ShortName(t.Watch.Target.Name)
		command, _ := expr.FillInputs(t.Watch.Command, e.Input)
		t.Digest = DigestOf(t.Digest.String(), t.Watch.Target.Name, command)
	}
	c.linkEvents(e, &w)
	return &w
}

func (c *Commons) checkJob(e *Employee, found *Diagnostics) {
	for _, name := range e.Interfaces {
		report := found.Warnf
		if name.At.File == e.ControlsAt.File {
			report = found.Errorf
		}
		if _, known := c.Catalog.Capabilities[name.Name]; !known {
			if _, near := nearMiss(name.Name, maps.Keys(c.Catalog.Capabilities)); near {
				report = found.Errorf
			} else if c.Catalog.partial {
				continue
			}
			report(name.At, "unknown capability %q%s", name.Name, found.guess(name.Name, maps.Keys(c.Catalog.Capabilities)))
		} else if !c.Catalog.Grantable(name.Name) {
			report(name.At, "%s is built in, and this grants nothing; built-in groups go under `abilities` in controls.yaml", name.Name)
		}
	}
}

func (c *Commons) checkOperations(e *Employee, found *Diagnostics) {
	terms := slices.Clone(e.Ceiling)
	for _, w := range e.Workflows {
		for _, step := range w.Steps {
			if step.Operation != nil && op.Valid(step.Operation.Name.Name) && len(step.Operation.Name.Name) <= maxNameLength {
				terms = append(terms, step.Operation.Name)
			}
		}
	}
	for _, term := range terms {
		c.Catalog.checkTerm(term, found)
	}
	for _, control := range e.Controls {
		ownTerm := func(term Ref) bool { return control.Pattern.Match(term.Name) }
		if !slices.ContainsFunc(terms, ownTerm) {
			c.Catalog.checkName(Ref{string(control.Pattern), control.At}, found)
		}
	}
}
