package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/schema/expr"
)

type binder = toolbox.Binder

// work takes one attempt at a call as far as it can go. It runs beside the walk of the graph.
type work func(context.Context, run.Step) returned

// call is one step's, or one row's, way through the gate, over all its attempts.
type call struct {
	key  string
	item expr.Value

	attempt   int
	record    run.Step // of that attempt
	notBefore time.Time
	work      work
	// A call that the agent makes is told why its last attempt failed, and may wait for a time as well as for a person.
	thinks      bool
	lastFailure string
	wakeAt      time.Time
	inFlight    bool
	// unanswered is one more than the turn's signals when the call was last seen
	// to wait. No answer comes without a signal.
	unanswered int
}

// returned is what came of a call.
type returned struct {
	call   *call
	record run.Step
	wakeAt time.Time
	fault  error
}

// pursue readies a call for the gate if it is due. It returns a finished record
// only once the call has succeeded, or has had all the attempts that it may.
func (t *turn) pursue(ctx context.Context, v *visit, c *call) run.Step {
	for !c.inFlight {
		mayRetry := c.record.State == run.StepFailed || c.record.State == run.StepInterrupted
		if c.attempt == 0 || mayRetry && c.attempt < v.step.Attempts {
			t.nextAttempt(ctx, v, c)
			continue
		}
		if c.record.State.Finished() {
			return c.record
		}
		if !t.mayStart(ctx) || !t.isDue(ctx, v, c) {
			break
		}
		var err error
		if c.work, err = t.render(ctx, v, c); err != nil {
			t.keep(&c.record, err) // templates that can't be filled never reach the gate
			continue
		}
		t.ready = append(t.ready, c)
		break
	}
	return run.Step{}
}

func (t *turn) nextAttempt(ctx context.Context, v *visit, c *call) {
	if c.attempt++; c.attempt > 1 {
		c.lastFailure = c.record.Error
		c.notBefore = c.record.EndedAt.Add(min(50*time.Millisecond<<c.attempt, 10*time.Second))
	}
	c.record = t.recall(ctx, v, run.AttemptKey(c.key, c.attempt))
}

func (t *turn) isDue(ctx context.Context, v *visit, c *call) bool {
	if c.record.State == run.StepWaiting && t.isUnanswered(ctx, c) {
		t.noteWait(v, c.record)
		t.wakeAt = earlier(t.wakeAt, c.wakeAt)
		return false
	}
	if time.Now().Before(c.notBefore) {
		t.retryAt = earlier(t.retryAt, c.notBefore)
		return false
	}
	return t.hasRoom()
}

func (t *turn) hasRoom() bool { return t.inFlight+len(t.ready) < maxCalls }

// isUnanswered spares the gate a transaction for each ask that still waits.
func (t *turn) isUnanswered(ctx context.Context, c *call) bool {
	if c.thinks {
		return c.unanswered > t.signals && (c.wakeAt.IsZero() || time.Now().Before(c.wakeAt))
	} else if c.unanswered <= t.signals {
		item, err := inbox.Latest(ctx, t.DB, t.run.ID, c.record.Key)
		if errors.Is(err, inbox.ErrNotFound) || err == nil && item.Answer != "" {
			return false
		}
		t.fault, c.unanswered = cmp.Or(t.fault, err), t.signals+1
	}
	return true
}

func (t *turn) launch(ctx context.Context, c *call) {
	work, record := c.work, c.record
	// A signal from here on may be the answer to an ask that this raises.
	c.inFlight, c.work, c.unanswered = true, nil, t.signals+1
	t.inFlight++
	go func() {
		var r returned
		defer func() {
			if cause := recover(); cause != nil {
				r.fault = fmt.Errorf("a fault in Charter: %v\n%s", cause, debug.Stack())
			}
			r.call = c
			t.returns <- r
		}()
		r = work(ctx, record)
	}()
}

// throughGate is the work of a call that is one operation.
func (t *turn) throughGate(bind binder, err error) (work, error) {
	return func(ctx context.Context, record run.Step) (r returned) {
		r.record, r.fault = t.Gate.Pass(ctx, gate.Request{Run: t.run, Began: t.began, Step: record, Bind: bind})
		return r
	}, err
}

func (t *turn) receive(r returned) {
	t.inFlight--
	r.call.inFlight = false
	if errors.Is(r.fault, gate.ErrPaused) || errors.Is(r.fault, agent.ErrStopping) {
		r.call.record, r.call.unanswered = r.record, 0 // the gate never looked
	} else if t.fault = cmp.Or(t.fault, r.fault); r.fault == nil {
		r.record.Input, r.record.Output = r.record.Input.Light(), r.record.Output.Light()
		r.call.record, r.call.wakeAt = r.record, r.wakeAt
	}
}
