package workflow

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

// frame is the top of a graph, or one iteration of a loop's body.
type frame struct {
	parent  *frame
	loop    string // the step whose body it is
	prefix  string // of its steps' keys, such as "bills[2]/"
	item    expr.Value
	entry   *result // what the edges into it come from
	results map[string]*result
	pending []*visit // each after all that lead to it
}

func (t *turn) newFrame(parent *frame, loop, prefix string, item expr.Value, entry run.Data) *frame {
	f := &frame{parent: parent, loop: loop, prefix: prefix, item: item, results: map[string]*result{}}
	f.entry = &result{flow: flowLive, output: entry, carried: entry}
	for _, step := range t.bodies[loop] {
		v := &visit{frame: f, step: step}
		f.pending, f.results[step.ID] = append(f.pending, v), &v.result
	}
	return f
}

func (f *frame) settled() bool { return len(f.pending) == 0 }

func (f *frame) result(id string) *result {
	if id == schema.NodeTrigger || id == f.loop {
		return f.entry
	}
	if r := f.results[id]; r != nil || f.parent == nil {
		return r
	}
	return f.parent.result(id)
}

// flow says whether work goes on after a step.
type flow uint8

const (
	flowPending flow = iota // it works, waits or has failed, or stands behind one that does
	flowDead                // its branch wasn't taken, or has ended
	flowLive
)

// result is what one step came to.
type result struct {
	flow    flow
	key     string // of the record that has its output
	skipped bool
	label   string // the edges that a condition takes
	output  run.Data
	// carried is what an event from here holds: the output, or for a step that
	// only steers, what led into it.
	carried run.Data

	excerpts excerpts // of the output
}

func (r *result) hasOutput() bool { return r.flow == flowLive && !r.skipped }

func (r *result) leadsAlong(edge schema.Edge) bool {
	isBranch := edge.Label == schema.LabelTrue || edge.Label == schema.LabelFalse
	return r.flow == flowLive && (!isBranch || edge.Label == r.label)
}

// visit is one step in one frame, and how far it has come.
type visit struct {
	frame    *frame
	step     *schema.Step
	upstream []*result // where its live edges come from
	result   result

	record run.Step // of a step that isn't one call
	calls  []*call  // its one call, or one for each row
	loop   *looping
}

func (v *visit) key() string { return v.frame.prefix + v.step.ID }

func (v *visit) String() string {
	if v.frame.prefix == "" {
		return fmt.Sprintf("step %q", v.step.ID)
	}
	return fmt.Sprintf("step %q in %s", v.step.ID, strings.TrimSuffix(v.frame.prefix, "/"))
}

// advance takes each step of a frame as far as it can go without blocking.
func (t *turn) advance(ctx context.Context, f *frame) {
	for _, v := range f.pending {
		if !v.join() {
			continue
		} else if len(v.upstream) == 0 {
			v.result.flow = flowDead
		} else if record := t.perform(ctx, v); record.State.Finished() {
			t.settle(ctx, v, record)
		}
	}
	f.pending = slices.DeleteFunc(f.pending, func(v *visit) bool { return v.result.flow != flowPending })
}

// join reports whether all of a step's edges have settled, and finds the live ones.
func (v *visit) join() bool {
	v.upstream = v.upstream[:0]
	for _, edge := range v.step.In {
		if from := v.frame.result(edge.From); from.flow == flowPending {
			return false
		} else if from.leadsAlong(edge) {
			v.upstream = append(v.upstream, from)
		}
	}
	return true
}

// settle turns a finished step into its result, and applies its fallback.
func (t *turn) settle(ctx context.Context, v *visit, record run.Step) {
	switch r := &v.result; {
	case record.State == run.StepEmpty && !v.step.AllowEmpty:
		// In a loop's body it ends only that item's branch, and the run goes on.
		if r.flow = flowDead; v.frame.parent == nil {
			t.empty = cmp.Or(t.empty, fmt.Sprintf("%s had no output, so its branch ended", v))
		}
	case record.State == run.StepSucceeded, record.State == run.StepEmpty:
		r.flow, r.key, r.output, r.carried = flowLive, record.Key, record.Output, record.Output
		switch v.step.Type {
		case schema.StepCondition:
			label, _ := record.Output.Bytes(ctx, t.DB) // small enough to be in the row
			r.label, r.carried = string(label), v.upstream[0].carried
		case schema.StepWait:
			r.output, r.carried = v.upstream[0].carried, v.upstream[0].carried
		}
	case v.skips(record):
		r.flow, r.skipped = flowLive, true
	case t.failure == "":
		rejected := record.State == run.StepDenied && strings.HasPrefix(record.Error, gate.RejectedBy) // which is news to no one
		t.failure, t.notifyOwner = fmt.Sprintf("%s: %s", v, record.Error), v.step.Fallback == schema.FallbackNotifyOwner && !rejected
	}
}

// skips reports whether work goes on past a failure. It never does past a denial.
func (v *visit) skips(failure run.Step) bool {
	return v.step.Fallback == schema.FallbackSkip && failure.State != run.StepDenied
}
