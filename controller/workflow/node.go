package workflow

import (
	"context"
	"time"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// perform takes a step as far as it can go without blocking, and returns its record.
func (t *turn) perform(ctx context.Context, v *visit) run.Step {
	switch step := v.step; {
	case step.Type == schema.StepCondition:
		return t.own(ctx, v, t.condition)
	case step.Type == schema.StepWait:
		return t.own(ctx, v, t.wait)
	case step.Type == schema.StepLoop:
		return t.own(ctx, v, t.loop)
	case step.Type == schema.StepOperation && step.Operation.Rows != nil:
		return t.own(ctx, v, t.rows)
	}
	if v.calls == nil {
		v.calls = []*call{{key: v.key(), item: v.frame.item}}
	}
	return t.pursue(ctx, v, v.calls[0])
}

// render fills a call's templates.
func (t *turn) render(ctx context.Context, v *visit, c *call) (work, error) {
	if c.thinks = v.step.Model != nil || v.step.Decide != nil || v.step.Expert != nil; c.thinks {
		th, err := t.thought(ctx, v)
		return t.think(th, c), err
	}
	scope := t.itemScope(ctx, v)
	scope.Item = c.item
	switch v.step.Type {
	case schema.StepCommand:
		return t.throughGate(t.command(v.step.Command, scope))
	case schema.StepHTTP:
		return t.throughGate(t.request(v.step, scope))
	}
	return t.throughGate(t.operation(v.step.Operation, c.key, scope))
}

// own works at a step that has no effect of its own, and records it if its state
// changed. It has one attempt, as a second would come to the same.
func (t *turn) own(ctx context.Context, v *visit, work func(context.Context, *visit) error) run.Step {
	if v.record.Key == "" {
		v.record = t.recall(ctx, v, v.key())
	}
	if v.record.State.Finished() || !t.mayStart(ctx) {
		return v.record
	}
	if v.record.State == "" {
		v.record.StartedAt = store.Now()
		if holdsSteps := v.step.Loop != nil || v.step.Operation != nil; holdsSteps {
			v.record.State = run.StepStarted // so that it shows before them
			t.keep(&v.record, nil)
		}
	}
	before := v.record.State
	if err := work(ctx, v); err != nil || v.record.State != before {
		t.keep(&v.record, err)
	}
	return v.record
}

func (t *turn) condition(ctx context.Context, v *visit) error {
	holds, err := v.step.Condition.Eval(t.itemScope(ctx, v))
	label := schema.LabelFalse
	if holds {
		label = schema.LabelTrue
	}
	v.record.State, v.record.Output = run.StepSucceeded, run.DataOf([]byte(label))
	return err
}

func (t *turn) wait(_ context.Context, v *visit) error {
	if until := v.record.StartedAt.Add(v.step.Wait); time.Now().Before(until) {
		v.record.State, v.record.Error = run.StepWaiting, "waits until "+until.Format(time.RFC3339)
		t.wakeAt = earlier(t.wakeAt, until)
		t.noteWait(v, v.record)
	} else {
		v.record.State, v.record.Error = run.StepSucceeded, ""
	}
	return nil
}
