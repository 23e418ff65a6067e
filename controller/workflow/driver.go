// Package workflow drives a run through its graph. Each turn walks the graph
// from the top, taking finished steps from their records, so a run goes on from
// a crash as it does from a wait, and a finished step never runs again.
//
// It acts only through the gate.
package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/shell"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

// Driver advances runs of workflows.
type Driver struct {
	DB          *store.DB
	Runs        *run.Engine
	Gate        *gate.Gate
	Dispatcher  *dispatch.Dispatcher
	Connections *connection.Connections
	Shell       shell.Shell
	Current     func() *reconcile.State
	// At returns a revision that was once live. The error is reconcile.ErrGone if it can't be had again.
	At func(ctx context.Context, commit string) (reconcile.Version, error)
}

// Admit gives a run the instructions that are live as it starts, not those
// that were live when it joined the line.
func (d *Driver) Admit(r *run.Run) {
	live := d.Current().Live
	r.Commit, r.Instructions = live.Commit, ""
	if e := live.Company.Employee(r.Employee); e != nil {
		r.Instructions = e.Instructions(r.Workflow)
	}
}

// turn is one walk of one run's graph. Its branches work side by side.
type turn struct {
	*Driver
	run      *run.Run
	began    reconcile.Version
	employee *schema.Employee
	workflow *schema.Workflow
	inputs   expr.Value
	recorded map[string]run.Step // from earlier turns
	bodies   map[string][]*schema.Step

	mu          sync.Mutex
	failure     string // the first, which keeps new steps from starting
	notifyOwner bool
	fault       error // of the controller
	draining    bool
	waits       []string
	wakeAt      time.Time
	empty       string // why the first branch that ended early did
}

// Advance is the run.Driver for workflows.
func (d *Driver) Advance(ctx context.Context, r *run.Run) (run.Outcome, error) {
	steps, err := run.Steps(ctx, d.DB, r.ID)
	if err != nil {
		return run.Outcome{}, err
	}
	t := &turn{Driver: d, run: r, recorded: make(map[string]run.Step, len(steps)), bodies: map[string][]*schema.Step{}}
	for _, step := range steps {
		t.recorded[step.Key] = step
	}
	if outcome, err := t.prepare(ctx); err != nil || outcome.State != "" {
		return outcome, err
	}
	top := t.walk(ctx, &frame{})
	return t.conclude(ctx, top)
}

// prepare returns an outcome only for a run that can't go on.
func (t *turn) prepare(ctx context.Context) (_ run.Outcome, err error) {
	fail := func(err error) (run.Outcome, error) { return run.Outcome{State: run.Failed, Reason: err.Error()}, nil }
	live := t.Current().Live
	if len(t.recorded) == 0 {
		// Much can change while a run is in line, so this is checked again.
		e, w, err := dispatch.Find(live.Company, t.run.Employee, t.run.Workflow)
		if err != nil {
			return run.Outcome{State: run.Cancelled, Reason: "its workflow was removed before it started"}, nil //nolint:nilerr // the run's end, not a fault
		}
		switch standing := t.Dispatcher.Standing(live, e, w); standing.State {
		case dispatch.Disabled:
			return run.Outcome{State: run.Cancelled, Reason: standing.Reason}, nil
		case dispatch.Degraded:
			return fail(errors.New("the workflow is degraded: " + standing.Reason))
		}
	}
	if e := live.Company.Employee(t.run.Employee); e != nil && e.Instructions(t.run.Workflow) == t.run.Instructions {
		t.began = live
	} else if t.began, err = t.At(ctx, t.run.Commit); errors.Is(err, reconcile.ErrGone) {
		return fail(fmt.Errorf("its workflow has changed, and %w", err))
	} else if err != nil {
		return run.Outcome{}, err
	}
	if t.employee, t.workflow, err = dispatch.Find(t.began.Company, t.run.Employee, t.run.Workflow); err != nil {
		return fail(err)
	}
	for _, step := range t.workflow.Steps {
		t.bodies[step.Within] = append(t.bodies[step.Within], step)
	}
	inputs, err := t.readInputs(ctx)
	if err != nil {
		return run.Outcome{}, err
	}
	for _, key := range t.workflow.Required {
		if inputs[key] == nil {
			return fail(fmt.Errorf("the workflow needs the input %q", key))
		}
	}
	encoded, err := json.Marshal(inputs)
	t.inputs = expr.JSONValue(encoded)
	return run.Outcome{}, err
}

func (t *turn) readInputs(ctx context.Context) (map[string]json.RawMessage, error) {
	var given map[string]json.RawMessage
	stored, err := t.run.Input.Bytes(ctx, t.DB)
	if err == nil {
		err = json.Unmarshal(stored, &given)
	}
	inputs := map[string]json.RawMessage{}
	maps.Copy(inputs, t.workflow.Inputs)
	maps.Copy(inputs, given)
	if err == nil && t.run.PayloadKey != "" {
		var payload expr.Value
		payload, err = t.value(ctx, t.run.Payload)
		inputs[t.run.PayloadKey] = payload.JSON()
	}
	return inputs, err
}

func (t *turn) value(ctx context.Context, data run.Data) (expr.Value, error) {
	content, err := data.Bytes(ctx, t.DB)
	if err != nil {
		t.note(func() { t.fault = cmp.Or(t.fault, err) })
	}
	return expr.TextValue(content), err
}

func (t *turn) note(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

func (t *turn) conclude(ctx context.Context, top *frame) (run.Outcome, error) {
	switch {
	case t.fault != nil:
		return run.Outcome{}, t.fault
	case t.draining:
		return run.Outcome{State: run.Queued}, nil
	case t.failure != "":
		return run.Outcome{State: run.Failed, Reason: t.failure, Then: t.tellOwner}, nil
	case slices.Contains(t.waits, gate.WaitingPaused):
		return run.Outcome{State: run.Waiting, Reason: gate.WaitingPaused}, nil
	case len(t.waits) > 0:
		slices.Sort(t.waits)
		reason := t.waits[0]
		if len(t.waits) > 1 {
			reason += fmt.Sprintf(" (and %d more)", len(t.waits)-1)
		}
		return run.Outcome{State: run.Waiting, Reason: reason, WakeAt: t.wakeAt}, nil
	}
	return t.emit(ctx, top)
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
