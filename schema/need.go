package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/charter-controller/charter/schema/expr"
	"github.com/charter-controller/charter/schema/op"
)

// Need is something that a workflow lacks, worded as what to do about it. A
// workflow with any is degraded: it is kept, and it doesn't run.
type Need struct {
	Message string
	At      Pos
}

// Needs returns what a workflow lacks in a stage.
func (c *Commons) Needs(e *Employee, w *Workflow, stage string) []Need {
	var found []Need
	for _, l := range c.lacks(e, w, stage) {
		found = append(found, l.Need)
	}
	return found
}

// lack is a need, with what it takes to say several of a kind in one sentence.
type lack struct {
	Need
	several, name string
}

func (c *Commons) lacks(e *Employee, w *Workflow, stage string) []lack {
	n := needs{Commons: c, employee: e, stage: stage, said: map[string]bool{}, excused: map[string]bool{}}
	for _, name := range e.Without {
		n.excused[c.ShortName(name)] = true
	}
	if w.ref.Name != "" {
		n.add(w.ref.At, "add the workflow %s to workflows/%s", c.ShortName(w.ref.Name), DidYouMean(c.ShortName(w.ref.Name), maps.Keys(c.Workflows)))
	}
	for _, plugin := range e.Plugins {
		n.plugin(plugin)
	}
	for _, in := range e.declared {
		if _, set := e.Input(in.key.Name); in.required && !set {
			n.input(in.key)
		}
	}
	n.trigger(w.Trigger)
	if slices.ContainsFunc(w.Steps, func(step *Step) bool { return step.Type == StepModel }) {
		n.skills(e.WantedSkills...)
	}
	for _, step := range w.Steps {
		n.step(step)
	}
	return n.found
}

// Skill finds a skill by any of its spellings. An employee's own comes first.
func (c *Commons) Skill(e *Employee, reference string) *Skill {
	name := c.ShortName(reference)
	return cmp.Or(e.OwnSkills[name], c.Skills[name])
}

// PluginByVariable finds the plugin that a command means by ${plugin.X_BIN}.
func (c *Commons) PluginByVariable(variable string) *Plugin {
	var first *Plugin
	for _, plugin := range c.Plugins {
		if plugin.EnvVar == variable && (first == nil || plugin.Slug < first.Slug) {
			first = plugin
		}
	}
	return first
}

type needs struct {
	*Commons
	employee      *Employee
	stage         string
	excused, said map[string]bool
	found         []lack
}

func (n *needs) add(at Pos, format string, args ...any) {
	n.note(lack{Need: Need{fmt.Sprintf(format, args...), at}})
}

func (n *needs) note(l lack) {
	if !n.said[l.Message] {
		n.said[l.Message] = true
		n.found = append(n.found, l)
	}
}

func (n *needs) input(key Ref) {
	file := n.employee.ControlsAt.File
	n.note(lack{Need{fmt.Sprintf("set the input %q in %s", key.Name, file), key.At}, "set these inputs in " + file, key.Name})
}

func (n *needs) plugin(reference Ref) {
	if name := n.ShortName(reference.Name); n.Plugins[name] == nil && !n.excused[name] {
		n.add(reference.At, "add the plugin %s to plugins/", name)
	}
}

func (n *needs) skills(references ...Ref) {
	for _, reference := range references {
		if skill := n.Skill(n.employee, reference.Name); skill != nil {
			if !n.said[skill.At.File] {
				n.said[skill.At.File] = true
				for _, plugin := range skill.Plugins {
					n.plugin(plugin)
				}
			}
		} else if name := n.ShortName(reference.Name); !n.excused[name] {
			n.note(lack{Need{"add the skill " + name + " to skills/", reference.At}, "add these skills to skills/, or list them under `without` in controls.yaml", name})
		}
	}
}

func (n *needs) model(name Ref, at Pos) {
	_, named := n.Models[name.Name]
	if _, fallback := n.Models["default"]; !named && !fallback {
		n.add(at, "add a model named default to charter.yaml")
	}
}

func (n *needs) connect(at Pos, what string) {
	n.add(at, "connect %s for %s in stage %s, with a file in connections/", what, n.employee.Slug, n.stage)
}

func (n *needs) placeholders(text string, at Pos) {
	_, unset := expr.FillInputs(text, n.employee.Input)
	for _, key := range unset {
		n.input(Ref{key, at})
	}
}

func (n *needs) trigger(t Trigger) {
	if t.Folder != nil {
		n.placeholders(t.Folder.Path, t.At)
	}
	if t.Watch == nil {
		return
	}
	providers := n.WatchProviders(n.employee.Slug, t.Watch.Target.Name, n.stage)
	if len(providers) == 0 {
		n.connect(t.Watch.Target.At, t.Watch.Target.Name)
		return
	}
	plugin := providers[0].Plugin
	event, declared := plugin.Events[t.Watch.Event]
	if !declared && t.Watch.Command == "" {
		n.add(t.At, "watch an event that the plugin %s has, not %q%s", plugin.Slug, t.Watch.Event, DidYouMean(t.Watch.Event, maps.Keys(plugin.Events)))
	}
	n.placeholders(cmp.Or(t.Watch.Command, event.Command), t.At)
}

func (n *needs) toolSources(m *ModelStep) {
	for _, server := range m.Servers {
		serves := func(c *Connection) bool {
			return c.Kind == ConnectionMCP && c.Name == server.Name && slices.Contains(c.Stages, n.stage)
		}
		if !n.excused[server.Name] && !slices.ContainsFunc(n.ConnectionsFor(n.employee.Slug), serves) {
			n.connect(server.At, "the MCP server "+server.Name)
		}
	}
	for _, named := range m.Plugins {
		if plugin := n.Plugins[named.Name]; plugin == nil {
			n.plugin(named)
		} else if !n.excused[named.Name] && len(n.Providers(n.employee.Slug, plugin.RawOperation(), n.stage)) == 0 {
			n.connect(named.At, "the plugin "+named.Name)
		}
	}
}

func (n *needs) step(step *Step) {
	switch step.Type {
	case StepModel:
		n.model(step.Model.Model, step.At)
		n.skills(step.Model.Skills...)
		n.toolSources(step.Model)
	case StepDecide:
		n.model(step.Decide.Model, step.At)
	case StepOperation:
		name := step.Operation.Name
		providers := n.Providers(n.employee.Slug, name.Name, n.stage)
		builtIn := n.Catalog.Capabilities[op.Capability(name.Name)].Ability || slices.Contains(BuiltIn(), name.Name)
		if !builtIn && len(providers) == 0 {
			n.connect(name.At, "something that provides "+name.Name)
		} else if len(providers) == 1 && n.unpinned(providers[0], name.Name) {
			n.add(name.At, "pin the tool for %s, with `charter pin %s`", name.Name, providers[0].Name())
		}
	case StepCommand:
		if step.Command.Skill.Name != "" {
			n.skills(step.Command.Skill)
		}
		if step.Command.Script == nil {
			return
		}
		for _, variable := range step.Command.Script.Plugins() {
			if plugin := n.PluginByVariable(variable); plugin == nil {
				n.add(step.At, "add the plugin that has %s to plugins/", variable)
			} else if plugin.Auth != nil {
				n.add(step.At, "use an operation node for the plugin %s in step %q, since a command has no credentials", plugin.Slug, step.ID)
			}
		}
	}
}

// warnOfNeeds says each thing once for an employee, however many workflows lack it.
func (c *Commons) warnOfNeeds(e *Employee, found *Diagnostics) {
	var all []lack
	lacking := map[string][]string{}
	unknownModels := map[string]bool{}
	for _, w := range e.Workflows {
		if !e.Enabled || !w.Enabled {
			continue
		}
		for _, need := range c.lacks(e, w, StageProduction) {
			if lacking[need.Message] == nil {
				all = append(all, need)
			}
			lacking[need.Message] = append(lacking[need.Message], w.Name)
		}
		for _, step := range w.Steps {
			if _, fallback := c.Models["default"]; !fallback || step.Model == nil || step.Model.Model.Name == "" {
				continue
			}
			model := step.Model.Model
			if _, known := c.Models[model.Name]; !known && !unknownModels[model.Name] {
				unknownModels[model.Name] = true
				found.Warnf(model.At, "charter.yaml has no model %q, so the default is used", model.Name)
			}
		}
	}
	sentence := func(l lack) string {
		return FewOf(lacking[l.Message], 4) + " can't run until you " + cmp.Or(l.several, l.Message)
	}
	names := map[string][]string{}
	for _, l := range all {
		names[sentence(l)] = append(names[sentence(l)], l.name)
	}
	for _, l := range all {
		switch alike := names[sentence(l)]; {
		case len(alike) == 1:
			found.Warnf(l.At, "%s can't run until you %s", FewOf(lacking[l.Message], 4), l.Message)
		case alike[0] == l.name:
			found.Warnf(l.At, "%s: %s", sentence(l), FewOf(alike, 40))
		}
	}
}
