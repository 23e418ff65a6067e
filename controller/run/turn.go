package run

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

// maxFaults is how many turns in a row the controller may fail at before the run
// fails, about eight minutes after the first. A fault counts only while the
// store is well, so no run fails because the disk was full.
const maxFaults = 10

// work drives a run whose turn has begun, and ends the turn. It returns an error only if the store fails.
func (e *Engine) work(ctx context.Context, t *turn, r *Run) error {
	end := func(outcome Outcome, fault error) error {
		return e.db.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
			tx.After(t.release) // before the next turn, which this commit may give
			return e.endTurn(tx, r, outcome, fault)
		})
	}
	outcome, fault := e.drive(ctx, r, e.Drivers[r.Kind])
	if fault == nil {
		if fault = end(outcome, nil); fault == nil {
			return nil
		}
	}
	e.log.Warn("a run's turn failed", "run", r.ID, "error", fault)
	if e.db.Problem() != nil {
		return fault // which isn't the run's, and doesn't count against it
	}
	return end(Outcome{}, fault)
}

var errNoTurn = errors.New("the run has no turn to give, or another node has it")

// claimTurn begins a turn that was offered to every node.
func (e *Engine) claimTurn(tx *store.Tx, runID string) (*Run, error) {
	claimed, err := store.All(context.Background(), tx, (*Run).columns,
		`UPDATE runs SET node = $2 WHERE id = $1 AND has_turn = 1 AND node IN ('', $2) RETURNING `+runColumns, runID, e.db.Node)
	if len(claimed) == 0 {
		return nil, cmp.Or(err, errNoTurn)
	} else if claimed[0].State.Ended() {
		return &claimed[0], nil
	}
	return &claimed[0], e.beginTurn(tx, &claimed[0])
}

func (e *Engine) beginTurn(tx *store.Tx, r *Run) error {
	concurrency := r.Concurrency
	if r.IsNew = r.Commit == ""; r.IsNew {
		e.Admit(r)
	}
	r.State = Running
	e.tell(tx, topicChanged, r.ID)
	tx.Write(`UPDATE runs SET has_turn = 1, node = $2, state = 'running', reason = '', woken = 0, commit_hash = $3, instructions = $4 WHERE id = $1`,
		r.ID, e.db.Node, r.Commit, r.Instructions)
	if r.Concurrency == concurrency {
		return nil
	}
	// The rest of the line follows a new concurrency too.
	tx.Write(`UPDATE runs SET concurrency = $3 WHERE ended_at IS NULL AND employee = $1 AND workflow = $2`, r.Employee, r.Workflow, r.Concurrency)
	return e.giveTurns(tx, r.Employee, maxTurnsPerEmployee)
}

func (e *Engine) drive(ctx context.Context, r *Run, driver Driver) (outcome Outcome, err error) {
	if r.State.Ended() {
		return Outcome{}, nil // it was cancelled with its turn in the queue
	}
	defer func() {
		if cause := recover(); cause != nil {
			e.log.Error("a run panicked", "run", r.ID, "panic", cause, "stack", string(debug.Stack()))
			outcome, err = Outcome{State: Failed, Reason: "a fault in Charter, which the controller's log describes"}, nil
		}
	}()
	if outcome, err = driver(ctx, r); err != nil && ctx.Err() != nil {
		return Outcome{State: Queued}, nil // cut off by a stop or a cancellation, which is no fault
	}
	return outcome, err
}

func (e *Engine) endTurn(tx *store.Tx, r *Run, outcome Outcome, fault error) error {
	var woken bool
	var faults int
	if err := tx.QueryRow(`UPDATE runs SET has_turn = 0, node = '', faults = (faults + 1) * $2 WHERE id = $1 AND node = $3 RETURNING state, woken, faults`,
		r.ID, fault != nil, e.db.Node).Scan(&r.State, &woken, &faults); errors.Is(err, sql.ErrNoRows) {
		return nil // a commit whose answer was lost has ended it
	} else if err != nil {
		return err
	}
	switch {
	case faults >= maxFaults:
		outcome = Outcome{State: Failed, Reason: fmt.Sprintf("the controller failed at it %d times in a row: %v", faults, fault)}
	case fault != nil:
		outcome = Outcome{State: Waiting, Reason: fmt.Sprintf("the controller failed at it, and will try again: %v", fault), WakeAt: time.Now().Add(time.Second << (faults - 1))}
	case outcome.State == Waiting && woken:
		outcome = Outcome{State: Queued, Then: outcome.Then}
	}
	if !r.State.Ended() {
		if err := e.settle(tx, r, outcome); err != nil {
			return err
		}
	}
	if r.State.Ended() {
		if err := e.closeSteps(tx, r); err != nil {
			return err
		}
	}
	return e.giveTurns(tx, r.Employee, maxTurnsPerEmployee)
}
