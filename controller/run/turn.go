package run

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

// maxFaults is how many turns in a row the controller may fail at before the run
// fails, about eight minutes after the first. A fault counts only while the
// store is well, so no run fails because the disk was full.
const maxFaults = 10

// turn is how the engine reaches a driver that is at work.
type turn struct {
	cancel  context.CancelCauseFunc
	signals chan struct{}
}

func (e *Engine) turnOf(runID string) *turn {
	stored, _ := e.turns.Load(runID)
	t, _ := stored.(*turn)
	return t
}

// Signals receives when a run is signalled during the turn that it is in. A
// driver that doesn't listen misses nothing: its run gets another turn.
func (e *Engine) Signals(runID string) <-chan struct{} { return e.turnOf(runID).signals }

// takeTurn returns an error only if the store fails. The queue then calls it again.
func (e *Engine) takeTurn(ctx context.Context, runID string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if _, busy := e.turns.LoadOrStore(runID, &turn{cancel, make(chan struct{}, 1)}); busy {
		return errors.New("the run's last turn has not ended")
	}
	release := sync.OnceFunc(func() { e.turns.Delete(runID) })
	defer release()

	// A turn is always begun and ended on record, whatever cancels the work between.
	record := context.WithoutCancel(ctx)
	var r *Run
	err := e.db.UpdateCurrent(record, func(tx *store.Tx) (err error) {
		r, err = e.beginTurn(tx, runID)
		return err
	})
	if errors.Is(err, errNoTurn) {
		return nil
	} else if err != nil {
		return err
	}
	end := func(outcome Outcome, fault error) error {
		return e.db.Update(record, func(tx *store.Tx) error {
			tx.After(release) // before the next turn, which this commit may give
			return e.endTurn(tx, r, outcome, fault)
		})
	}
	outcome, fault := e.drive(ctx, r, e.Drivers[r.Kind])
	if fault == nil {
		if fault = end(outcome, nil); fault == nil {
			return nil
		}
	}
	e.log.Warn("a run's turn failed", "run", runID, "error", fault)
	if e.db.Problem() != nil {
		return fault // which isn't the run's, and doesn't count against it
	}
	return end(Outcome{}, fault)
}

var errNoTurn = errors.New("the run has no turn to give, or another node has it")

func (e *Engine) beginTurn(tx *store.Tx, runID string) (*Run, error) {
	claimed, err := store.All(context.Background(), tx, (*Run).columns,
		`UPDATE runs SET node = $2 WHERE id = $1 AND has_turn = 1 AND node IN ('', $2) RETURNING `+runColumns, runID, e.db.Node)
	if len(claimed) == 0 {
		return nil, cmp.Or(err, errNoTurn)
	}
	r := &claimed[0]
	if r.State.Ended() {
		return r, nil
	}
	if before := r.Concurrency; r.Commit == "" {
		// The rest of the line follows a new concurrency too.
		if e.Admit(r); r.Concurrency != before {
			if _, err := tx.Exec(`UPDATE runs SET concurrency = $3 WHERE ended_at IS NULL AND employee = $1 AND workflow = $2`, r.Employee, r.Workflow, r.Concurrency); err != nil {
				return nil, err
			}
			if err := e.giveTurns(tx, r.Employee, maxTurnsPerEmployee); err != nil {
				return nil, err
			}
		}
	}
	r.State = Running
	e.tell(tx, topicChanged, runID)
	_, err = tx.Exec(`UPDATE runs SET state = 'running', reason = '', woken = 0, commit_hash = $2, instructions = $3 WHERE id = $1`, r.ID, r.Commit, r.Instructions)
	return r, err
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
