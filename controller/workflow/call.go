package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema/expr"
)

// binder makes a step's call against the revision that is live when it is decided.
type binder = func(live reconcile.Version) tool.Call

// call is one step's, or one row's, way through the gate, over all its attempts.
type call struct {
	key  string
	item expr.Value

	attempt   int
	record    run.Step // of that attempt
	notBefore time.Time
	bind      binder
	inFlight  bool
	// unanswered is one more than the turn's signals when the call was last seen
	// to wait. No answer comes without a signal.
	unanswered int
}

// returned is what the gate made of a call.
type returned struct {
	call   *call
	record run.Step
	fault  error
}

// pursue readies a call for the gate if it is due. It returns a finished record
// only once the call has succeeded, or has had all the attempts that it may.
func (t *turn) pursue(ctx context.Context, v *visit, c *call) run.Step {
	for !c.inFlight {
		mayRetry := c.record.State == run.StepFailed || c.record.State == run.StepInterrupted
		if c.attempt == 0 || mayRetry && c.attempt < v.step.Attempts {
			t.nextAttempt(ctx, c)
			continue
		}
		if c.record.State.Finished() {
			return c.record
		}
		if !t.mayStart(ctx) || !t.isDue(ctx, v, c) {
			break
		}
		var err error
		if c.bind, err = t.render(ctx, v, c); err != nil {
			t.keep(&c.record, err) // templates that can't be filled never reach the gate
			continue
		}
		t.ready = append(t.ready, c)
		break
	}
	return run.Step{}
}

func (t *turn) nextAttempt(ctx context.Context, c *call) {
	if c.attempt++; c.attempt > 1 {
		c.notBefore = c.record.EndedAt.Add(min(50*time.Millisecond<<c.attempt, 10*time.Second))
	}
	c.record = t.recall(ctx, run.AttemptKey(c.key, c.attempt))
}

func (t *turn) isDue(ctx context.Context, v *visit, c *call) bool {
	if c.record.State == run.StepWaiting && t.isUnanswered(ctx, c) {
		t.noteWait(v, c.record)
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
	if c.unanswered <= t.signals {
		item, err := inbox.Latest(ctx, t.DB, t.run.ID, c.record.Key)
		if errors.Is(err, inbox.ErrNotFound) || err == nil && item.Answer != "" {
			return false
		}
		t.fault, c.unanswered = cmp.Or(t.fault, err), t.signals+1
	}
	return true
}

func (t *turn) launch(ctx context.Context, c *call) {
	request := gate.Request{Run: t.run, Began: t.began, Step: c.record, Bind: c.bind}
	// A signal from here on may be the answer to an ask that this raises.
	c.inFlight, c.bind, c.unanswered = true, nil, t.signals+1
	t.inFlight++
	go func() {
		r := returned{call: c, record: request.Step}
		defer func() {
			if cause := recover(); cause != nil {
				r.fault = fmt.Errorf("a fault in Charter: %v\n%s", cause, debug.Stack())
			}
			t.returns <- r
		}()
		r.record, r.fault = t.Gate.Pass(ctx, request)
	}()
}

func (t *turn) receive(r returned) {
	t.inFlight--
	r.call.inFlight = false
	if errors.Is(r.fault, gate.ErrPaused) {
		r.call.unanswered = 0 // the gate never looked
	} else if t.fault = cmp.Or(t.fault, r.fault); r.fault == nil {
		r.record.Input, r.record.Output = r.record.Input.Light(), r.record.Output.Light()
		r.call.record = r.record
	}
}
