package run

import (
	"context"
	"errors"

	"github.com/charter-controller/charter/controller/store"
)

// ErrStopping is for a run that came too late to have its first turn. Nothing of it is stored.
var ErrStopping = errors.New("the controller is stopping")

// FirstTurn is the turn of a run that isn't stored yet. Whoever starts the run
// takes it, with no queue between, and stores the run in commits that it makes anyway.
type FirstTurn struct {
	engine       *Engine
	run          *Run
	release      func()
	begun, ended bool // on record
}

// TakeFirstTurn gives a run its id, and calls work, which must Begin and End the
// turn, or Record the run. Once the turn has begun the run is like any other: after a
// crash or an error its driver goes on with it. So an error means that nothing is stored.
//
// The turn is not its caller's to cut off, since a call that is cut off is in doubt.
func (e *Engine) TakeFirstTurn(r *Run, work func(context.Context, *FirstTurn) error) error {
	if !e.holdOpen() {
		return ErrStopping
	}
	defer e.unqueued.RUnlock()
	id := store.NewID("run")
	r.ID, r.Root, r.State = id, id, Running
	ctx, entered, err := e.enter(context.Background(), id)
	if err != nil {
		return err
	}
	defer entered.leave()
	t := &FirstTurn{engine: e, run: r, release: entered.release}

	var failure error
	outcome, fault := e.drive(ctx, r, func(ctx context.Context, _ *Run) (Outcome, error) {
		failure = work(ctx, t)
		return Outcome{}, failure
	})
	switch {
	case t.ended:
	case t.begun:
		t.handOver(outcome, fault)
	case outcome.State == Queued:
		return ErrStopping
	case failure == nil: // it panicked
		return errors.New(outcome.Reason)
	default:
		return failure
	}
	return nil
}

// Begin stores the run as one that is in its turn.
func (t *FirstTurn) Begin(tx *store.Tx) error {
	if err := t.engine.Create(tx, t.run); err != nil {
		return err
	}
	tx.After(func() { t.begun = true })
	tx.Write(`UPDATE runs SET has_turn = 1, node = $2 WHERE id = $1`, t.run.ID, t.engine.db.Node)
	return nil
}

// End ends a turn that has begun, in this change or an earlier one.
func (t *FirstTurn) End(tx *store.Tx, outcome Outcome) error { return t.end(tx, outcome, nil) }

func (t *FirstTurn) end(tx *store.Tx, outcome Outcome, fault error) error {
	tx.After(func() { t.ended = true; t.release() })
	return t.engine.endTurn(tx, t.run, outcome, fault)
}

// Record stores a run that ended with no need to begin on record, and that leaves nothing behind.
func (t *FirstTurn) Record(tx *store.Tx, outcome Outcome) error {
	t.run.State, t.run.Reason, t.run.Output = outcome.State, outcome.Reason, outcome.Output
	tx.After(func() { t.ended = true })
	return t.engine.Create(tx, t.run)
}

// handOver ends a turn that its work left open. No job stands behind a first turn,
// so this tries until the store takes it, or leaves it to the next start.
func (t *FirstTurn) handOver(outcome Outcome, fault error) {
	e := t.engine
	if fault != nil {
		e.log.Warn("a run's turn failed", "run", t.run.ID, "error", fault)
	}
	if !e.retryUntilStop(func() error {
		return e.db.Update(context.Background(), func(tx *store.Tx) error { return t.end(tx, outcome, fault) })
	}) {
		t.run.State = Running
	}
}
