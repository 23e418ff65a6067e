package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

const (
	maxCalls   = 64  // in flight for one run, however its loops and forks multiply
	maxUnsaved = 256 // records that a sweep gathers before it lets them be stored
	// briefWait is sat out in the turn. Another turn would read the inputs again, for each item of a loop.
	briefWait = 50 * time.Millisecond
)

// turn takes one run as far as it can go. It sweeps the graph for steps that are
// ready, starts their calls, and sweeps again when a call returns, a time comes
// or a person answers. It ends once there is nothing to do but wait.
type turn struct {
	*Driver
	run      *run.Run
	began    reconcile.Version
	employee *schema.Employee
	workflow *schema.Workflow
	inputs   expr.Value
	bodies   map[string][]*schema.Step // by the loop that they are in

	inputExcerpts excerpts

	sweep
	unsaved  []*run.Step // of steps with no effect, which a crash only makes it work out again
	inFlight int
	returns  chan returned
	signals  int // how many this turn has had

	fault       error  // of the controller
	failure     string // of the first step that failed
	notifyOwner bool
	empty       string // why the first branch that ended early did
}

// sweep is what one pass over the graph found.
type sweep struct {
	ready            []*call
	more             bool // it stopped short, to let its records be stored
	paused, draining bool
	waits            int
	firstWait        string
	wakeAt, retryAt  time.Time
}

func (t *turn) take(ctx context.Context) (run.Outcome, error) {
	// Only a panic leaves calls in flight here, and none may outlive the turn.
	defer func() {
		for ; t.inFlight > 0; t.inFlight-- {
			<-t.returns
		}
	}()
	entry := t.run.Payload
	if t.run.PayloadKey == "" {
		entry = run.DataOf(t.inputs.Bytes())
	}
	top := t.newFrame(nil, "", "", expr.Value{}, entry)
	for {
		t.sweep = sweep{}
		t.advance(ctx, top)
		if t.save(ctx); t.stopped() {
			t.sweep = sweep{}
		}
		for _, c := range t.ready {
			t.launch(ctx, c)
		}
		switch {
		case t.more:
			t.collect()
		case t.inFlight > 0 || !t.retryAt.IsZero() || !t.wakeAt.IsZero() && time.Until(t.wakeAt) < briefWait:
			t.await(ctx)
		default:
			return t.conclude(ctx, top)
		}
	}
}

// await blocks until another sweep may find something to do.
func (t *turn) await(ctx context.Context) {
	var due <-chan time.Time
	if at := earlier(t.wakeAt, t.retryAt); !at.IsZero() {
		due = time.After(time.Until(at))
	}
	var draining, cancelled <-chan struct{}
	if t.inFlight == 0 { // calls in flight return of themselves
		draining, cancelled = t.Runs.Draining(), ctx.Done()
	}
	select {
	case r := <-t.returns:
		t.receive(r)
	case <-t.Runs.Signals(t.run.ID):
		t.signals++
	case <-due:
	case <-draining:
	case <-cancelled:
	}
	t.collect()
}

func (t *turn) collect() {
	for len(t.returns) > 0 {
		t.receive(<-t.returns)
	}
}

func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func (t *turn) stopped() bool { return t.fault != nil || t.failure != "" }

// mayStart reports whether a step may do anything now, and notes why not.
func (t *turn) mayStart(ctx context.Context) bool {
	select {
	case <-t.Runs.Draining():
		t.draining = true
	default:
	}
	t.paused = t.paused || t.Gate.Pauses.Reason(t.run.Employee) != ""
	t.fault = cmp.Or(t.fault, ctx.Err())
	return !t.stopped() && !t.draining && !t.paused
}

func (t *turn) noteWait(v *visit, record run.Step) {
	if t.waits++; t.waits == 1 {
		t.firstWait = fmt.Sprintf("%s: %s", v, record.Error)
	}
}

// recall returns the record under a key. After a fault, no step starts or is stored on its word.
func (t *turn) recall(ctx context.Context, v *visit, key string) run.Step {
	if t.run.IsNew && v.frame.parent == nil { // only a loop's body is walked twice in a turn
		return run.Step{Key: key}
	}
	record, err := run.GetStep(ctx, t.DB, t.run.ID, key)
	t.fault = cmp.Or(t.fault, err)
	return record
}

// value reads data. A failure to read it is the controller's, and never the step's.
func (t *turn) value(ctx context.Context, data run.Data) (expr.Value, error) {
	content, err := data.Bytes(ctx, t.DB)
	t.fault = cmp.Or(t.fault, err)
	return expr.TextValue(content), err
}

// keep queues a record that doesn't come from the gate, as failed if there is a failure.
func (t *turn) keep(record *run.Step, failure error) {
	if t.fault != nil {
		*record = run.Step{Key: record.Key}
		return
	}
	if failure != nil {
		record.State, record.Output, record.Error = run.StepFailed, run.Data{}, t.Gate.Secrets.MaskText(failure.Error())
	}
	if record.StartedAt = cmp.Or(record.StartedAt, store.Now()); record.State.Finished() {
		record.EndedAt = store.Now()
	}
	t.unsaved = append(t.unsaved, new(*record))
}

// save stores the queued records, before any call that depends on them is made.
func (t *turn) save(ctx context.Context) {
	if len(t.unsaved) == 0 {
		return
	}
	t.fault = cmp.Or(t.fault, t.Runs.Save(ctx, t.run.ID, t.unsaved...))
	t.unsaved = nil
}

func (t *turn) conclude(ctx context.Context, top *frame) (run.Outcome, error) {
	if !t.stopped() {
		t.markPlaces(top)
		t.save(ctx)
	}
	switch {
	case t.fault != nil:
		return run.Outcome{}, t.fault
	case t.failure != "":
		return run.Outcome{State: run.Failed, Reason: t.failure, Then: t.tellOwner}, nil
	case t.draining && !top.settled():
		return run.Outcome{State: run.Queued}, nil
	case t.paused && !top.settled():
		return run.Outcome{State: run.Waiting, Reason: gate.WaitingPaused}, nil
	case t.waits > 1:
		return run.Outcome{State: run.Waiting, Reason: fmt.Sprintf("%s (and %d more)", t.firstWait, t.waits-1), WakeAt: t.wakeAt}, nil
	case t.waits == 1:
		return run.Outcome{State: run.Waiting, Reason: t.firstWait, WakeAt: t.wakeAt}, nil
	case !top.settled():
		return run.Outcome{}, errors.New("a step neither ended nor waits")
	}
	outcome, err := t.emit(ctx, top)
	if errors.Is(err, errTooLarge) {
		return failed(err)
	}
	return outcome, err
}

func (t *turn) tellOwner(tx *store.Tx) error {
	if !t.notifyOwner {
		return nil
	}
	return inbox.Add(tx, &inbox.Item{
		Kind: inbox.KindNotice, Employee: t.run.Employee, Run: t.run.ID,
		Summary: "the workflow " + t.run.Workflow + " failed", Reason: t.failure,
	})
}
