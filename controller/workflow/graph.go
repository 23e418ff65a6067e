package workflow

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"sync"
	"time"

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
}

// flow says whether work goes on after a step.
type flow uint8

const (
	flowPending flow = iota // not in this turn: it waits, failed, or stands behind one that does
	flowDead                // its branch wasn't taken, or has ended
	flowLive
)

// result is what one step came to in this turn. It may be read once done is closed.
type result struct {
	done    chan struct{}
	flow    flow
	skipped bool
	label   string // the edges that a condition takes
	output  run.Data
	// carried is what an event from here holds: the output, or for a step that
	// only steers, what led into it.
	carried run.Data
}

func (r *result) leadsAlong(edge schema.Edge) bool {
	isBranch := edge.Label == schema.LabelTrue || edge.Label == schema.LabelFalse
	return r.flow == flowLive && (!isBranch || edge.Label == r.label)
}

func (f *frame) result(id string) *result {
	if id == schema.NodeTrigger || id == f.loop {
		return f.entry
	}
	if r := f.results[id]; r != nil || f.parent == nil {
		return r
	}
	return f.parent.result(id)
}

// walk takes each step of a frame as soon as all that lead to it have settled.
func (t *turn) walk(ctx context.Context, f *frame) *frame {
	f.entry = &result{done: make(chan struct{}), flow: flowLive, output: t.run.Payload}
	if f.parent != nil {
		f.entry.output = run.DataOf(f.item.Bytes())
	} else if t.run.PayloadKey == "" {
		f.entry.output = run.DataOf(t.inputs.Bytes())
	}
	f.entry.carried = f.entry.output
	close(f.entry.done)

	steps := t.bodies[f.loop]
	f.results = make(map[string]*result, len(steps))
	for _, step := range steps {
		f.results[step.ID] = &result{done: make(chan struct{})}
	}
	var branches sync.WaitGroup
	for _, step := range steps {
		branches.Go(func() {
			own := f.results[step.ID]
			defer close(own.done)
			defer t.survivePanic()
			if upstream, settled := join(f, step); len(upstream) > 0 && settled {
				t.take(ctx, &visit{frame: f, step: step, upstream: upstream, result: own})
			} else if settled {
				own.flow = flowDead
			}
		})
	}
	branches.Wait()
	return f
}

func (t *turn) survivePanic() {
	if cause := recover(); cause != nil {
		t.note(func() { t.failure = cmp.Or(t.failure, fmt.Sprintf("a fault in Charter: %v\n%s", cause, debug.Stack())) })
	}
}

// join waits for all of a step's edges, and returns where the live ones come from.
func join(f *frame, step *schema.Step) (upstream []*result, settled bool) {
	settled = true
	for _, edge := range step.In {
		from := f.result(edge.From)
		<-from.done
		if from.leadsAlong(edge) {
			upstream = append(upstream, from)
		}
		settled = settled && from.flow != flowPending
	}
	return upstream, settled
}

// visit is one step in one frame.
type visit struct {
	*frame
	step     *schema.Step
	upstream []*result
	result   *result
}

func (v *visit) key() string { return v.prefix + v.step.ID }

func (v *visit) String() string {
	if v.prefix == "" {
		return fmt.Sprintf("step %q", v.step.ID)
	}
	return fmt.Sprintf("step %q in %s", v.step.ID, strings.TrimSuffix(v.prefix, "/"))
}

func (t *turn) scope(ctx context.Context, v *visit) expr.Scope {
	return expr.Scope{
		Inputs: t.inputs, Item: v.item,
		Node: func(id string) (expr.Value, error) {
			if r := v.frame.result(id); r != nil && r.flow == flowLive && !r.skipped {
				return t.value(ctx, r.output)
			}
			return expr.Value{}, nil
		},
		Upstream: func() (values []expr.Value, err error) {
			values = make([]expr.Value, len(v.upstream))
			for i := 0; i < len(values) && err == nil; i++ {
				values[i], err = t.value(ctx, v.upstream[i].carried)
			}
			return values, err
		},
	}
}

// take brings a step to its end if it can, and applies its on_error.
func (t *turn) take(ctx context.Context, v *visit) {
	record := t.perform(ctx, v)
	switch r := v.result; {
	case !record.State.Finished():
	case record.State == run.StepEmpty && !v.step.AllowEmpty && v.step.Performs() != "":
		r.flow = flowDead
		t.note(func() { t.empty = cmp.Or(t.empty, fmt.Sprintf("%s had no output, so its branch ended", v)) })
	case record.State == run.StepSucceeded, record.State == run.StepEmpty:
		r.flow, r.output, r.carried = flowLive, record.Output.Light(), record.Output.Light()
		if v.step.Type == schema.StepCondition {
			label, _ := record.Output.Bytes(ctx, t.DB) // small enough to be in the row
			r.label, r.carried = string(label), v.upstream[0].carried
		} else if v.step.Type == schema.StepWait {
			r.output, r.carried = v.upstream[0].carried, v.upstream[0].carried
		}
	case v.step.Fallback == schema.FallbackSkip && record.State != run.StepDenied:
		r.flow, r.skipped = flowLive, true
	default:
		t.note(func() {
			if t.failure == "" {
				t.failure, t.notifyOwner = fmt.Sprintf("%s: %s", v, record.Error), v.step.Fallback == schema.FallbackNotifyOwner
			}
		})
	}
}

// attempt returns the last record under a key, after as many tries as the step allows.
func (t *turn) attempt(ctx context.Context, v *visit, key string, try func(run.Step) (run.Step, error)) run.Step {
	for n := 1; ; n++ {
		record := run.Step{Key: key}
		if n > 1 {
			record.Key = fmt.Sprintf("%s~%d", key, n)
		}
		if earlier, ok := t.recorded[record.Key]; ok {
			record = earlier
		}
		if !record.State.Finished() {
			if record.State == "" && n > 1 {
				t.backOff(ctx, n)
			}
			// A call that was cut off is settled even in a run that is failing, or no one would hear of it.
			if record.State != run.StepStarted && !t.mayStart(ctx) {
				return run.Step{}
			}
			var err error
			if record, err = try(record); err != nil {
				t.note(func() { t.fault = cmp.Or(t.fault, err) })
				return run.Step{}
			}
		}
		if record.State == run.StepWaiting && record.Error != "" {
			t.note(func() { t.waits = append(t.waits, fmt.Sprintf("%s: %s", v, record.Error)) })
		}
		if record.State != run.StepFailed || n >= v.step.Attempts {
			return record
		}
	}
}

func (t *turn) backOff(ctx context.Context, attempt int) {
	select {
	case <-time.After(min(50*time.Millisecond<<attempt, 10*time.Second)):
	case <-t.Runs.Draining():
	case <-ctx.Done():
	}
}

// mayStart reports whether a new step may begin, and notes why not.
func (t *turn) mayStart(ctx context.Context) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	select {
	case <-t.Runs.Draining():
		t.draining = true
	default:
	}
	if t.Gate.Pauses.Reason(t.run.Employee) != "" {
		t.waits = append(t.waits, gate.WaitingPaused)
		return false
	}
	t.fault = cmp.Or(t.fault, ctx.Err())
	return t.fault == nil && t.failure == "" && !t.draining
}
