package hire

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// report says what the changed packages need, in the company as it will be.
func (j *job) report(after *schema.Company) {
	var sentences, others []string
	for _, step := range j.change.Packages {
		kind, _ := schema.KindNamed(step.Kind)
		p := j.seen[kind.Folder+"/"+step.Name]
		if p == nil { // a team or a layer
			others = append(others, "the "+step.Kind+" "+step.Name)
			continue
		}
		if kind == schema.KindEmployee {
			e := after.Employee(p.Name)
			sentences = append(sentences, needsOf(after, e, p))
			j.reportInputs(e, p)
			j.change.ToConnect = append(j.change.ToConnect, toConnect(after, e)...)
		} else {
			others = append(others, p.String())
		}
		j.reportLacking(p)
	}
	if len(sentences) == 0 && len(others) > 0 {
		sentences = []string{"This installs " + schema.ListOf(others, "and") + "."}
	}
	j.change.Summary = strings.Join(sentences, "\n")
	j.change.ToConnect, j.change.Notes = distinct(j.change.ToConnect), distinct(j.change.Notes)
}

func (j *job) reportInputs(e *schema.Employee, p *market.Package) {
	for _, q := range p.Inputs {
		if _, set := e.Input(q.Key); q.Required && !set {
			j.change.Missing = append(j.change.Missing, Input{e.Slug, q})
		}
	}
}

func (j *job) reportLacking(p *market.Package) {
	for _, kind := range schema.Kinds() {
		var names []string
		for _, need := range j.lacking[p.Folder()] {
			if name := cmp.Or(need.Name, need.Code); need.Kind == kind && j.seen[kind.Folder+"/"+name] == nil {
				names = append(names, name)
			}
		}
		if len(names) > 0 {
			j.change.Lacking = append(j.change.Lacking, p.Name+" lacks "+some(kind.Noun, distinct(names)))
		}
	}
}

// needsOf is an employee's needs in one sentence.
func needsOf(c *schema.Company, e *schema.Employee, p *market.Package) string {
	var needs, inputs []string
	for _, capability := range capabilitiesOf(e) {
		needs = append(needs, cmp.Or(c.Catalog.Capabilities[capability].About, capability))
	}
	if len(e.Plugins) > 0 {
		needs = append(needs, some("plugin", distinct(schema.Names(e.Plugins))))
	}
	if uses(e, schema.StepCommand) {
		needs = append(needs, "a sandbox for its commands")
	}
	if uses(e, schema.StepHTTP) {
		needs = append(needs, "the web")
	}
	if skills := distinct(schema.Names(e.WantedSkills)); len(skills) > 3 {
		needs = append(needs, fmt.Sprint(len(skills), " skills"))
	} else if len(skills) > 0 {
		needs = append(needs, some("skill", skills))
	}
	for _, q := range p.Inputs {
		if q.Required && isBlank(q.Default) {
			inputs = append(inputs, q.Key)
		}
	}
	if len(inputs) > 0 {
		needs = append(needs, some("input", inputs))
	}
	switch last := len(needs) - 1; {
	case last < 0:
		return e.Name + " needs nothing but a model."
	case last > 0 && strings.Contains(strings.Join(needs, ""), " and "):
		return e.Name + " needs " + strings.Join(needs[:last], "; ") + "; and " + needs[last] + "."
	}
	return e.Name + " needs " + schema.ListOf(needs, "and") + "."
}

// capabilitiesOf includes what it watches, which may be a plugin instead.
func capabilitiesOf(e *schema.Employee) []string {
	names := schema.Names(e.Interfaces)
	for _, w := range e.Workflows {
		if watch := w.Trigger.Watch; watch != nil && !slices.Contains(schema.Names(e.Plugins), watch.Target.Name) {
			names = append(names, watch.Target.Name)
		}
	}
	return distinct(names)
}

func uses(e *schema.Employee, kind schema.StepType) bool {
	return slices.ContainsFunc(e.Workflows, func(w *schema.Workflow) bool {
		return slices.ContainsFunc(w.Steps, func(step *schema.Step) bool { return step.Type == kind })
	})
}

// toConnect says what to do before an employee can reach all that its job names.
func toConnect(c *schema.Company, e *schema.Employee) (steps []string) {
	for _, name := range slices.Concat(capabilitiesOf(e), schema.Names(e.Plugins)) {
		mapped := slices.ContainsFunc(c.ConnectionsFor(e.Slug), func(c *schema.Connection) bool { return mapsTo(c, name) })
		builtIn := slices.ContainsFunc(schema.BuiltIn(), func(operation string) bool { return op.Capability(operation) == name })
		capability, known := c.Catalog.Capabilities[name]
		switch plugin := pluginFor(c, name); {
		case mapped || builtIn || capability.Ability || len(c.WatchProviders(e.Slug, name, schema.StageProduction)) > 0:
		case plugin != "":
			steps = append(steps, connectPlugin(c, e, plugin))
		case known && c.Catalog.Grantable(name):
			steps = append(steps, fmt.Sprintf("%s for %s: add a plugin or an MCP server that provides it", name, e.Slug))
		}
	}
	if uses(e, schema.StepHTTP) && !slices.Contains(schema.Names(e.Abilities), "web") {
		steps = append(steps, fmt.Sprintf("the web for %s: add web to `abilities` in %s", e.Slug, e.ControlsAt.File))
	}
	if _, ok := c.Models["default"]; !ok {
		steps = append(steps, "a model: add one named default under `models` in charter.yaml")
	}
	return steps
}

func connectPlugin(c *schema.Company, e *schema.Employee, plugin string) string {
	step := fmt.Sprintf("%s for %s: charter connect %[1]s --for %[2]s", plugin, e.Slug)
	if slices.ContainsFunc(c.Connections, func(c *schema.Connection) bool { return c.Name == plugin }) {
		step += " --name " + e.Slug + "-" + plugin
	}
	if i := slices.IndexFunc(c.Connections, func(c *schema.Connection) bool { return c.Plugin.Name == plugin }); i >= 0 {
		step += ", or add it to `for` in " + c.Connections[i].At.File
	}
	return step
}

// pluginFor returns the plugin with a name, or else the first that provides the capability of that name.
func pluginFor(c *schema.Company, name string) string {
	if c.Plugins[name] != nil {
		return name
	}
	for _, slug := range slices.Sorted(maps.Keys(c.Plugins)) {
		if c.Plugins[slug].Provides(name) {
			return slug
		}
	}
	return ""
}

// mapsTo reports whether a server or an app has a tool for a capability.
func mapsTo(c *schema.Connection, capability string) bool {
	for _, operation := range c.Tools {
		if op.Capability(operation.Name) == capability {
			return true
		}
	}
	return false
}

func some(noun string, names []string) string {
	if len(names) > 1 {
		noun += "s"
	}
	return "the " + noun + " " + schema.ListOf(names, "and")
}

// distinct keeps the first of each, in order.
func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		again := seen[name]
		seen[name] = true
		return again
	})
}
