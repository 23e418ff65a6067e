package schema

import (
	"cmp"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema/expr"
)

// The ends of a graph, and the labels of its edges.
const (
	NodeTrigger = "__trigger__"
	NodeEmit    = "__emit__"

	LabelTrue  = "True"
	LabelFalse = "False"
	LabelEach  = "Each item"
	LabelDone  = "Done"
)

// MaxSteps bounds one workflow.
const MaxSteps = 1000

// Graph is a workflow's steps. It has none only if it is a watch that relays its events.
type Graph struct {
	Description string
	Steps       []*Step // each after all that lead to it
	Ends        []Edge  // the edges into __emit__
	Emits       []Ref   // what an end that names no event of its own emits
	TokenBudget int64
}

// Edge leads into the step that holds it. The edge from a loop's body back to
// the loop is implied, and isn't kept.
type Edge struct {
	From, Label string
	Emit        Ref
}

// arrow is an edge as it was written.
type arrow struct {
	Edge
	to string
	at Pos
}

// Events returns every event that the graph can emit.
func (g *Graph) Events() []Ref {
	var events []Ref
	usesDefault := len(g.Ends) == 0
	for _, end := range g.Ends {
		if end.Emit.Name == "" {
			usesDefault = true
		} else {
			events = append(events, end.Emit)
		}
	}
	if usesDefault {
		events = append(events, g.Emits...)
	}
	return events
}

// graphReader builds one graph, in phases that each stop at their own errors.
type graphReader struct {
	*reader
	*Graph
	steps   map[string]*Step
	uses    map[*Step][]use
	in, out map[string][]arrow
}

func (r *reader) graph(n *node, relays bool) *Graph {
	g := &Graph{Description: n.get("description").text(), Emits: r.eventNames(n.get("emit")), TokenBudget: n.get("budget").get("total_per_run").integer(0)}
	activities := n.get("activities").all()
	gr := graphReader{r, g, map[string]*Step{}, map[*Step][]use{}, map[string][]arrow{}, map[string][]arrow{}}
	switch {
	case len(activities) > MaxSteps:
		r.Errorf(n.place(), "the workflow has %d activities, and the limit is %d", len(activities), MaxSteps)
	case n.pruned:
		gr.readSteps(activities)
	case len(activities) > 0:
		gr.build(activities, n.get("connections").all())
		gr.checkBudget(n.get("budget").get("total_per_run"))
	case relays:
	case strings.TrimSpace(g.Description) == "":
		r.Errorf(n.place(), "the workflow needs \"activities\", or a \"description\" for a model to work from")
	default:
		g.Steps = []*Step{{ID: "main", Type: StepModel, In: []Edge{{From: NodeTrigger}}, Attempts: 1, Fallback: FallbackAbort, At: n.place(), Model: &ModelStep{Intent: parsed(r, n.get("description"), expr.ParseText)}}}
		g.Ends = []Edge{{From: "main"}}
	}
	return g
}

func (g *graphReader) build(activities, edges []*node) {
	phases := []func(){
		func() { g.readSteps(activities) },
		func() { g.readEdges(edges) },
		g.findBodies, g.order, g.checkUses,
	}
	for _, phase := range phases {
		before := len(g.Diagnostics)
		if phase(); g.Diagnostics[before:].HasErrors() {
			return
		}
	}
}

var stepID = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]*$`)

func (g *graphReader) readSteps(activities []*node) {
	for _, n := range activities {
		step, uses := g.step(n)
		if twin := g.steps[step.ID]; twin != nil {
			g.Errorf(step.At, "the id %q is also on line %d", step.ID, twin.At.Line)
		} else if !fitsName(stepID, step.ID) {
			g.Errorf(step.At, "a step's id must be up to 100 letters, digits, - and _, not %.100q", step.ID)
		}
		g.steps[step.ID], g.uses[step] = step, uses
		g.Steps = append(g.Steps, step)
	}
}

func (g *graphReader) readEdges(edges []*node) {
	if len(edges) == 0 {
		g.chain()
	}
	for _, n := range edges {
		from, to := n.get("from"), n.get("to")
		edge := arrow{Edge{From: from.value}, to.value, n.at}
		if emits := g.eventNames(n.get("emit")); len(emits) > 0 {
			edge.Emit = emits[0]
		}
		if !g.isEnd(from, NodeTrigger) || !g.isEnd(to, NodeEmit) {
			continue
		}
		if edge.Emit.Name != "" && edge.to != NodeEmit {
			g.Errorf(edge.Emit.At, "only an edge into %s can emit", NodeEmit)
		}
		if step := g.steps[edge.From]; step != nil && step.labels() != nil {
			var ok bool
			if edge.Label, ok = nearest(n.get("label").text(), slices.Values(step.labels()), 0); !ok {
				g.Errorf(n.at, "an edge from the %s %q needs the label %s", step.Type, step.ID, ListOf(quoted(step.labels()), "or"))
			}
		}
		g.out[edge.From] = append(g.out[edge.From], edge)
	}
}

func (s *Step) labels() []string {
	switch s.Type {
	case StepCondition:
		return []string{LabelTrue, LabelFalse}
	case StepLoop:
		return []string{LabelEach, LabelDone}
	}
	return nil
}

// chain runs the steps in order. A condition among them is a guard on the rest.
func (g *graphReader) chain() {
	edge := arrow{Edge: Edge{From: NodeTrigger}}
	for _, step := range g.Steps {
		edge.to = step.ID
		g.out[edge.From] = []arrow{edge}
		edge = arrow{Edge: Edge{From: step.ID}}
		if step.Type == StepCondition {
			edge.Label = LabelTrue
		}
	}
	edge.to = NodeEmit
	g.out[edge.From] = []arrow{edge}
}

func (g *graphReader) isEnd(n *node, special string) bool {
	if n.value == special || g.steps[n.value] != nil {
		return true
	}
	g.Errorf(n.at, "there is no step %q%s", n.value, cmp.Or(g.guess(n.value, maps.Keys(g.steps)), g.guess(n.value, slices.Values([]string{special}))))
	return false
}

// findBodies places each step in the innermost loop that leads to it by an
// "Each item" edge, and turns the edges round so that each step has those into it.
func (g *graphReader) findBodies() {
	seen := map[string]bool{}
	var walk func(from, within string)
	walk = func(from, within string) {
		for _, edge := range g.out[from] {
			scope := within
			if edge.Label == LabelEach {
				scope = from
			}
			switch step := g.steps[edge.to]; {
			case edge.to == scope:
			case edge.to == NodeEmit && scope == "":
				g.Ends = append(g.Ends, edge.Edge)
			case edge.to == NodeEmit || seen[edge.to] && step.Within != scope:
				g.Errorf(edge.at, "this edge crosses the body of a loop; a body ends at its loop, and work goes on from the loop's %q edge", LabelDone)
			default:
				step.In, g.in[step.ID] = append(step.In, edge.Edge), append(g.in[step.ID], edge)
				if !seen[step.ID] {
					seen[step.ID], step.Within = true, scope
					walk(step.ID, scope)
				}
			}
		}
	}
	walk(NodeTrigger, "")
	var last []Edge
	for _, step := range g.Steps {
		each := slices.ContainsFunc(g.out[step.ID], func(e arrow) bool { return e.Label == LabelEach && e.to != step.ID })
		onward := slices.ContainsFunc(g.out[step.ID], func(e arrow) bool { return e.Label != LabelEach })
		switch {
		case !seen[step.ID]:
			g.Errorf(step.At, "nothing leads from %s to step %q", NodeTrigger, step.ID)
		case step.Type == StepLoop && !each:
			g.Errorf(step.At, "the loop %q needs a connection labelled %q, to its body", step.ID, LabelEach)
		case !onward && step.Within == "":
			last = append(last, Edge{From: step.ID, Label: map[StepType]string{StepCondition: LabelTrue, StepLoop: LabelDone}[step.Type]})
		}
	}
	if len(g.Ends) == 0 {
		g.Ends = last
	}
}

func (g *graphReader) order() {
	const entered, placed = 1, 2
	state := map[string]int{}
	var ordered []*Step
	var place func(*Step)
	place = func(step *Step) {
		state[step.ID] = entered
		for _, edge := range g.in[step.ID] {
			if state[edge.From] == entered {
				g.Errorf(edge.at, "the edge from %q to %q closes a cycle; to repeat steps, use a loop", edge.From, step.ID)
			} else if state[edge.From] == 0 && edge.From != NodeTrigger {
				place(g.steps[edge.From])
			}
		}
		state[step.ID] = placed
		ordered = append(ordered, step)
	}
	for _, step := range g.Steps {
		if state[step.ID] == 0 {
			place(step)
		}
	}
	g.Steps = ordered
}

// checkUses holds each data path to what will exist when its step runs.
func (g *graphReader) checkUses() {
	index := make(map[string]int, len(g.Steps))
	upstream := make([]big.Int, len(g.Steps))
	for i, step := range g.Steps {
		index[step.ID] = i
		for _, edge := range step.In {
			if from, ok := index[edge.From]; ok {
				upstream[i].Or(&upstream[i], &upstream[from])
				if edge.Label != LabelEach { // a loop has no output until its body is done
					upstream[i].SetBit(&upstream[i], from, 1)
				}
			}
		}
		for _, use := range g.uses[step] {
			from, known := index[use.path.Node()]
			switch id := use.path.Node(); {
			case use.path.Root() == "item" && step.Within == "" && (step.Operation == nil || step.Operation.Rows == nil):
				g.Errorf(use.at, "%s is used outside any loop", use.path)
			case use.path.Root() != "nodes":
			case g.steps[id] == nil:
				g.Errorf(use.at, "there is no step %q%s", id, g.guess(id, maps.Keys(g.steps)))
			case !known || upstream[i].Bit(from) == 0:
				g.Errorf(use.at, "step %q uses the output of %q, which doesn't come before it", step.ID, id)
			}
		}
	}
}

func (g *graphReader) checkBudget(total *node) {
	var sum int64
	for _, step := range g.Steps {
		sum += cmp.Or(step.Model, &ModelStep{}).MaxTokens
	}
	if g.TokenBudget > 0 && sum > g.TokenBudget {
		g.Warnf(total.at, "the steps' token budgets add up to %d, so a run may be stopped at this total of %d before its last step", sum, g.TokenBudget)
	}
}
