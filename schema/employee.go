package schema

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"cuelang.org/go/cue"
)

// Employee is a folder under employees/, with the company's defaults filled in.
type Employee struct {
	Slug, Name, Description, Department string
	Persona                             string
	Enabled                             bool
	Defaults

	Interfaces  []Ref // from requires.interfaces and from controls.yaml
	Plugins     []Ref // requires.plugins
	Ceiling     []Ref
	Controls    []Control
	AcceptsFrom []Ref // nil is everyone
	Without     []string

	WantedSkills []Ref
	OwnSkills    map[string]*Skill
	Inputs       map[string]json.RawMessage
	Timezone     *time.Location
	Memory       Memory
	Workflows    []*Workflow         // by name
	Endpoints    map[string]Endpoint // of an app, by tool
	FirstTools   []string            // requires.tools, which are loaded from the first turn
	Scopes       map[string]Scope

	// What a model reads or is wired by, for comparing revisions.
	PersonaDigest, WiringDigest Digest

	At, WiringAt, ControlsAt Pos

	declared    []input
	set         map[string]json.RawMessage // inputs that controls.yaml gives
	controlKeys []Ref                      // those at the top of controls.yaml
	experts     []Ref                      // the coworkers that its steps name
	secrets     []SecretUse                // those of its hooks
	partial     bool                       // its files have errors, so what seems to be missing may be in them
	nameless    bool                       // its AGENT.md can't be read, so any display name may be its
	diagnostics Diagnostics                // from linking
}

// Memory says which layers of memory an employee sees.
type Memory struct{ InheritUser, ContextIsolated bool }

// Scope is a narrower set for one context. A list that is nil leaves its kind as it is.
type Scope struct{ Tools, Skills, Plugins []string }

// input is one entry of `inputs` in agent.json.
type input struct {
	key      Ref
	standard string
	required bool
	fallback json.RawMessage
}

// Workflow returns nil if the employee has no such workflow.
func (e *Employee) Workflow(name string) *Workflow {
	i, found := slices.BinarySearchFunc(e.Workflows, name, func(w *Workflow, name string) int { return strings.Compare(w.Name, name) })
	if !found {
		return nil
	}
	return e.Workflows[i]
}

// ControlLine is the place of a key at the top of controls.yaml, or the zero Pos if it isn't there.
func (e *Employee) ControlLine(key string) Pos {
	for _, written := range e.controlKeys {
		if written.Name == key {
			return written.At
		}
	}
	return Pos{}
}

// WorkflowNames yields the names of its workflows in order.
func (e *Employee) WorkflowNames(yield func(string) bool) {
	for _, w := range e.Workflows {
		if !yield(w.Name) {
			return
		}
	}
}

// Input returns an input's value as text. An empty one counts as unset.
func (e *Employee) Input(key string) (string, bool) {
	text := string(e.Inputs[key])
	if strings.HasPrefix(text, `"`) {
		_ = json.Unmarshal(e.Inputs[key], &text) // it was encoded from a string
	} else if text == "null" {
		text = ""
	}
	return text, text != ""
}

// employeePackage reads what needs nothing outside the employee's folder.
func (r *reader) employeePackage(folder entry) *Employee {
	found := r.open(folder, "AGENT.md", "agent.json", "manifest.json", "controls.yaml", "skills")
	front, persona := r.document(r.needs(folder, found, "AGENT.md"), personaFormat)
	agent := r.values(found["agent.json"], agentFormat)
	manifest := r.values(found["manifest.json"], manifestFormat)
	controls := r.values(found["controls.yaml"], controlsFormat)

	e := &Employee{
		Slug:        r.slug(folder, folder.Name),
		Name:        cmp.Or(front.get("name").text(), manifest.get("title", "name").text(), folder.Name),
		Description: cmp.Or(front.get("description").text(), manifest.get("description").text()),
		Department:  controls.get("department").text(),
		Persona:     persona,
		Enabled:     controls.get("enabled").flag(true),
		Defaults:    decodeDefaults(controls),
		Controls:    r.controls(controls.get("operations")),
		AcceptsFrom: controls.get("accepts_from").refs(),
		Without:     controls.get("without").texts(),
		OwnSkills:   map[string]*Skill{},
		At:          Pos{File: folder.path + "/AGENT.md"},
		WiringAt:    Pos{File: folder.path + "/agent.json"},
		ControlsAt:  Pos{File: cmp.Or(found["controls.yaml"].path, folder.path+"/controls.yaml")},
		set:         map[string]json.RawMessage{},
	}
	for _, n := range controls.all() {
		e.controlKeys = append(e.controlKeys, n.keyRef())
	}
	e.PersonaDigest = DigestOf(e.Name, e.Description, string(front.json()), persona)
	if departments := manifest.get("departments").texts(); e.Department == "" && len(departments) > 0 && departments[0] != "*" {
		e.Department = departments[0]
	}
	for _, skill := range r.members(found["skills"], "") {
		e.OwnSkills[skill.Name] = r.skill(skill)
	}
	// Without its wiring, every name in controls.yaml would look wrong too.
	if agent != nil || found["agent.json"].path == "" {
		r.configure(e, agent, controls.get("configure"))
		r.wire(e, agent, controls)
	}
	e.partial, e.nameless = r.HasErrors(), front == nil
	return e
}

func (r *reader) wire(e *Employee, agent, controls *node) {
	requires, memory := agent.get("requires"), agent.get("memory")
	for _, names := range []*node{requires.get("interfaces"), requires.get("plugins"), agent.get("skills"), controls.get("interfaces")} {
		r.atMost(maxEntries, names)
	}
	e.Interfaces = slices.Concat(requires.get("interfaces").refs(), controls.get("interfaces").refs())
	e.Plugins, e.WantedSkills = requires.get("plugins").refs(), agent.get("skills").refs()
	e.Memory = Memory{memory.get("inherit_user").flag(false), memory.get("context_isolated").flag(false) || memory.get("mode").text() == "confidential"}
	e.Endpoints, e.FirstTools = r.endpoints(agent.get("tools")), requires.get("tools").texts()
	e.Scopes = mapOf(agent.get("scopes"), func(n *node) Scope {
		return Scope{Names(n.get("tools").refs()), Names(n.get("skills").refs()), Names(n.get("plugins").refs())}
	})
	e.Timezone = r.zone(agent.get("defaults").get("timezone").ref())
	e.WiringDigest = DigestOf(string(requires.get("tools").json()), string(memory.json()), string(agent.get("tools").json()),
		string(agent.get("scopes").json()), strings.Join(slices.Sorted(slices.Values(Names(e.WantedSkills))), "\n"))
	for _, n := range r.atMost(maxEntries, agent.get("ceiling")) {
		if r.pattern(n.keyRef()) {
			e.Ceiling = append(e.Ceiling, n.keyRef())
		}
	}
	for _, n := range r.atMost(maxWorkflows, agent.get("workflows")) {
		e.Workflows = append(e.Workflows, r.binding(n))
	}
	slices.SortFunc(e.Workflows, func(a, b *Workflow) int { return strings.Compare(a.Name, b.Name) })
	for _, n := range controls.get("workflows").all() {
		if w := e.Workflow(n.key); w != nil {
			w.Enabled = n.get("enabled").flag(true)
		} else if agent.whole() && agent.get("workflows").whole() {
			r.Errorf(n.keyAt, "%s has no workflow %q%s", e.Slug, n.key, r.guess(n.key, e.WorkflowNames))
		}
	}
	r.inputs(e, agent, controls.get("inputs"))
}

func (r *reader) inputs(e *Employee, agent, given *node) {
	known := map[string]bool{}
	for _, n := range r.atMost(maxInputs, agent.get("inputs")) {
		in := input{n.get("key", "name").ref(), n.get("id").text(), n.get("required").flag(false), n.get("default").json()}
		switch {
		case in.key.Name == "" && n.pruned:
		case in.key.Name == "":
			r.Errorf(n.at, "an input needs a \"key\"")
		case known[in.key.Name]:
			r.Errorf(in.key.At, "the input %q is declared twice", in.key.Name)
		case in.fallback != nil && n.get("money").flag(false):
			r.Errorf(n.get("default").at, "an amount of money may not have a default; the owner must give it")
		default:
			e.declared = append(e.declared, in)
		}
		known[in.key.Name] = true
	}
	known["timezone"] = true
	for _, w := range e.Workflows {
		for key := range w.Inputs {
			known[key] = true
		}
	}
	for _, n := range r.atMost(maxInputs, given) {
		if _, twice := e.set[n.key]; twice {
			r.Errorf(n.keyAt, "the input %q is also set under configure; keep one", n.key)
		} else if !known[n.key] && agent.whole() {
			if meant, near := nearMiss(n.key, maps.Keys(known)); near {
				r.Errorf(n.keyAt, "unknown input %q; did you mean %q?", n.key, meant)
			} else {
				r.Warnf(n.keyAt, "agent.json declares no input %q", n.key)
			}
		}
		e.set[n.key] = n.json()
	}
}

// configure writes the owner's values into the wiring, and validates it again.
// The values keep their own positions, so a bad one is reported in controls.yaml.
func (r *reader) configure(e *Employee, agent, values *node) {
	configurable, whole := agent.get("defaults").get("configurable"), agent.whole()
	r.atMost(maxInputs, configurable)
	allowed := configurable.texts()
	for _, n := range r.atMost(maxInputs, values) {
		key, isInput := strings.CutPrefix(n.key, "inputs.")
		switch {
		case !slices.Contains(allowed, n.key):
			r.Errorf(n.keyAt, "agent.json doesn't list %q in defaults.configurable%s", n.key, r.guess(n.key, slices.Values(allowed)))
		case isInput:
			e.set[key] = n.json()
		case !agent.put(n.key, *n) && whole:
			r.Errorf(n.keyAt, "agent.json has nothing at %q", n.key)
		}
	}
	if agent != nil && len(values.all()) > 0 {
		validator{&r.Diagnostics, true}.check(agent, agentFormat.shape(), "agent.json")
	}
}

// put sets the value at a dotted path. An item of a list goes by its index or its id.
func (n *node) put(path string, value node) bool {
	for i, child := range n.children {
		for _, name := range slices.Compact([]string{cmp.Or(child.key, strconv.Itoa(i)), child.get("id").text()}) {
			if path == name {
				value.key = child.key
				*child = value
				return true
			}
			if rest, ok := strings.CutPrefix(path, name); ok && name != "" && strings.HasPrefix(rest, ".") && child.put(rest[1:], value) {
				return true
			}
		}
	}
	if !n.is(cue.StructKind) || strings.Contains(path, ".") {
		return false
	}
	value.key = path
	n.children = append(n.children, &value)
	return true
}

// Accepts reports whether a coworker may hand the employee work by message. A nil employee accepts none.
func (e *Employee) Accepts(sender string) bool {
	return e != nil && (e.AcceptsFrom == nil || slices.ContainsFunc(e.AcceptsFrom, func(from Ref) bool { return from.Name == sender }))
}
