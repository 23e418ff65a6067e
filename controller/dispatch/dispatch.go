// Package dispatch turns a trigger's firing, an event or a person's request
// into a run. It stores the run in the caller's transaction, so work is
// accepted exactly when that commits. It runs nothing itself.
package dispatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// Limits on work that hasn't started.
const (
	MaxQueued = 1000 // runs in line for one workflow
	MaxDepth  = 8    // handoffs from the first run of a chain
	MaxChain  = 1000 // runs that one run may set off in all
)

// Why a firing started no run.
var (
	ErrUnknown   = errors.New("there is no such workflow")
	ErrInactive  = errors.New("it can't run")
	ErrFull      = fmt.Errorf("it has %d runs in line, which is the limit", MaxQueued)
	ErrBusy      = errors.New("its last run hasn't ended")
	ErrDuplicate = errors.New("this has already started a run")
)

// Refused reports whether an error is one of those, and not a failure of the store.
func Refused(err error) bool {
	return slices.ContainsFunc([]error{ErrUnknown, ErrInactive, ErrFull, ErrBusy, ErrDuplicate}, func(refusal error) bool { return errors.Is(err, refusal) })
}

// Dispatcher starts runs against the live revision.
type Dispatcher struct {
	Runs    *run.Engine
	Metrics *metrics.Metrics
	Current func() *reconcile.State
	// At returns a revision that was once live. The error is reconcile.ErrGone if it can't be had again.
	At    func(ctx context.Context, commit string) (reconcile.Version, error)
	Stage string
	// Lacks returns what this machine is missing for a workflow, such as a program or a secret.
	Lacks func(reconcile.Version, *schema.Employee, *schema.Workflow) []string
	// Paused says why an employee is paused, or nothing.
	Paused func(employee string) string
}

// Request is one firing.
type Request struct {
	Employee, Workflow string
	Trigger            schema.TriggerType
	Inputs             map[string]json.RawMessage
	// Payload is the value of the input named PayloadKey. It is kept apart
	// because it can be large. Text that isn't JSON becomes a string.
	PayloadKey string
	Payload    run.Data
	// Claim names the delivery, line or tick. The same one again is ErrDuplicate.
	Claim string

	StartedBy          string
	Mode, LoosenedFrom schema.Mode
	Context            string
	// Cause is the run that asks for this one, if one does. It gives the four fields above.
	Cause *run.Run
}

// Start stores a run. With ErrDuplicate it also returns the id of the earlier one.
// With any other of this package's errors it has written nothing.
//
// A paused employee's work is accepted and waits, except for a tick of a
// clock, which is not work until it is due.
func (d *Dispatcher) Start(tx *store.Tx, req Request) (runID string, err error) {
	defer func() { d.count(tx, req.Trigger, err) }()
	live := d.Current().Live
	e, w, err := Find(live.Company, req.Employee, req.Workflow)
	if err != nil {
		return "", err
	}
	scope := req.Employee + "/" + req.Workflow
	if earlier, err := claimant(tx, scope, req.Claim); err != nil {
		return "", err
	} else if earlier != "" {
		return earlier, ErrDuplicate
	}
	if err := d.checkActive(live, e, w); err != nil {
		return "", err
	}
	if err := d.checkRoom(tx, req); err != nil {
		return "", fmt.Errorf("%s: %w", scope, err)
	}
	r, err := newRun(w, req)
	if err == nil && req.Cause != nil {
		r.Confined = req.Cause.Confined
		err = Inherit(tx, r, req.Cause)
	}
	if err == nil {
		err = d.Runs.Create(tx, r)
	}
	if err == nil {
		err = claim(tx, scope, req.Claim, r.ID)
	}
	return r.ID, err
}

// Find returns a workflow, or an ErrUnknown that names the nearest.
func Find(company *schema.Company, employee, workflow string) (*schema.Employee, *schema.Workflow, error) {
	e := company.Employee(employee)
	if e == nil {
		return nil, nil, fmt.Errorf("%w: there is no employee %q%s", ErrUnknown, employee, schema.DidYouMean(employee, company.Slugs))
	}
	w := e.Workflow(workflow)
	if w == nil {
		return nil, nil, fmt.Errorf("%w: %s has none named %q%s", ErrUnknown, employee, workflow, schema.DidYouMean(workflow, e.WorkflowNames))
	}
	return e, w, nil
}

func newRun(w *schema.Workflow, req Request) (*run.Run, error) {
	inputs, err := json.Marshal(req.Inputs)
	return &run.Run{
		Kind: run.KindWorkflow, Employee: req.Employee, Workflow: w.Name, Concurrency: w.Concurrency,
		Thinks:  slices.ContainsFunc(w.Steps, func(s *schema.Step) bool { return s.Model != nil || s.Decide != nil }),
		Trigger: req.Trigger, StartedBy: req.StartedBy, Mode: req.Mode, LoosenedFrom: req.LoosenedFrom, Context: req.Context,
		Input: run.DataOf(inputs), PayloadKey: req.PayloadKey, Payload: req.Payload,
	}, err
}

func (d *Dispatcher) count(tx *store.Tx, trigger schema.TriggerType, err error) {
	counter := func(result string) func() {
		return d.Metrics.TriggerFirings.WithLabelValues(string(trigger), result).Inc
	}
	switch {
	case err == nil:
		tx.After(counter("started"))
	case errors.Is(err, ErrDuplicate):
		counter("duplicate")()
	default:
		counter("refused")()
	}
}

func claimant(tx *store.Tx, scope, key string) (string, error) {
	if key == "" {
		return "", nil
	}
	ids, err := store.All(context.Background(), tx, store.Column[string], `SELECT run_id FROM claims WHERE scope = $1 AND key = $2`, scope, key)
	if err != nil || len(ids) == 0 {
		return "", err
	}
	return ids[0], nil
}

func claim(tx *store.Tx, scope, key, runID string) error {
	if key == "" {
		return nil
	}
	_, err := tx.Exec(`INSERT INTO claims (scope, key, run_id, claimed_at) VALUES ($1, $2, $3, $4)`, scope, key, runID, store.Now())
	return err
}

// claimLifetime is how long a repeated delivery is known for one. It is longer
// than any sender retries, and doesn't depend on how long runs are kept.
const claimLifetime = 90 * 24 * time.Hour

// DropOldClaims forgets the claims that are past their lifetime.
func DropOldClaims(tx *store.Tx) error {
	_, err := tx.Exec(`DELETE FROM claims WHERE claimed_at < $1`, store.Time{Time: time.Now().Add(-claimLifetime)})
	return err
}
