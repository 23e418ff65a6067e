package schema

import (
	"encoding/json"
	"slices"
	"strings"
)

// Workflow is a graph of steps bound to a trigger, as one employee runs it.
type Workflow struct {
	Name    string
	Enabled bool
	Trigger Trigger
	*Graph
	Inputs      map[string]json.RawMessage // what a run starts with, under the trigger's own
	Required    []string                   // inputs that a run must be given, if they aren't in Inputs
	Concurrency int
	Digest      Digest // of its steps and inputs: what a run of it does
	At          Pos

	HeardAs   []string // every source that hears something that it emits
	RelaysAny []string // the plugins of a multiplexed watch, whose lines name their own events

	ref Ref // a standalone workflow that hasn't been found
}

// Standalone is workflows/<name>/workflow.json.
type Standalone struct {
	*Graph
	Inputs   map[string]json.RawMessage
	Required []string
	Digest   Digest
	At       Pos
}

func (r *reader) binding(n *node) *Workflow {
	r.checkName(n.keyRef(), "a workflow's name")
	r.atMost(maxInputs, n.get("inputs"))
	w := &Workflow{
		Name: n.key, Enabled: true, At: n.keyAt, ref: n.get("ref").ref(),
		Trigger:     r.trigger(n.get("trigger")),
		Inputs:      mapOf(n.get("inputs"), (*node).json),
		Concurrency: int(n.get("concurrency").integer(1)),
	}
	steps := *n
	steps.children = slices.DeleteFunc(slices.Clone(n.children), func(child *node) bool { return child.key == "trigger" })
	w.Digest = steps.digest()
	if w.ref.Name == "" {
		w.Graph = r.graph(n, w.Trigger.Type == TriggerWatch)
		return w
	}
	if own := n.get("activities", "connections"); len(own.all()) > 0 {
		r.Errorf(own.keyAt, "a workflow with a ref has no %s of its own", own.key)
	}
	w.Graph = &Graph{Description: n.get("description").text(), Emits: r.eventNames(n.get("emit"))}
	return w
}

func (r *reader) standalone(folder entry) *Standalone {
	r.checkName(Ref{folder.Name, folder.at()}, "a workflow's folder")
	file := r.needs(folder, r.open(folder, "workflow.json", "manifest.json", "WORKFLOW.md"), "workflow.json")
	s := &Standalone{Graph: &Graph{}, Inputs: map[string]json.RawMessage{}, At: file.at()}
	n := r.values(file, workflowFormat)
	if n == nil {
		return s
	}
	s.Graph, s.Digest = r.graph(n, false), n.digest()
	for _, in := range r.atMost(maxInputs, n.get("inputs")) {
		if fallback := in.get("default"); fallback != nil {
			s.Inputs[in.key] = fallback.json()
		} else if in.get("required").flag(false) {
			s.Required = append(s.Required, in.key)
		}
	}
	return s
}

func (r *reader) eventNames(n *node) []Ref {
	r.atMost(maxEntries, n)
	return slices.DeleteFunc(n.refs(), func(name Ref) bool {
		if strings.ContainsAny(name.Name, "* \t\n") {
			r.Errorf(name.At, "an event's name has no spaces or *, unlike %.100q", name.Name)
		}
		return name.Name == "" || !r.short(name)
	})
}
