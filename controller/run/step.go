package run

import (
	"context"
	"strconv"
	"strings"

	"github.com/charter-controller/charter/controller/store"
)

// StepState is where one step of a run stands.
type StepState string

const (
	StepStarted   StepState = "started" // its intent is on record, and its result isn't
	StepWaiting   StepState = "waiting"
	StepSucceeded StepState = "succeeded"
	StepEmpty     StepState = "empty" // it succeeded with no output
	StepFailed    StepState = "failed"
	// StepUncertain failed in a way that may have had its effect, so it is not tried again.
	StepUncertain StepState = "uncertain"
	// StepInterrupted did too, but carries an idempotency key, so another attempt can settle it.
	StepInterrupted StepState = "interrupted"
	StepDenied      StepState = "denied"    // by the gate, or by a person
	StepCancelled   StepState = "cancelled" // it was unfinished when its run ended
)

// Finished reports whether the step will never run again.
func (s StepState) Finished() bool { return s != "" && s != StepStarted && s != StepWaiting }

// Step is the record that lets a run go on where it left off. Its key holds
// the step's id with its iteration and attempt, so no two turns of a loop share one.
type Step struct {
	Key                string
	State              StepState
	Input, Output      Data
	Via                string // the connection that its call went to
	Error              string // or what it waits for
	StartedAt, EndedAt store.Time
}

func (s *Step) columns() []any {
	return []any{&s.Key, &s.State, &s.Input, &s.Output, &s.Via, &s.Error, &s.StartedAt, &s.EndedAt}
}

const selectSteps = `SELECT key, state, input, output, via, error, started_at, ended_at FROM steps WHERE run_id = $1 `

// Steps returns a run's steps in the order in which they started.
func Steps(ctx context.Context, from store.Reader, runID string) ([]Step, error) {
	return store.All(ctx, from, (*Step).columns, selectSteps+`ORDER BY started_at, rowid`, runID)
}

// GetStep returns one step. If it isn't on record, it has only its key.
func GetStep(ctx context.Context, from store.Reader, runID, key string) (Step, error) {
	steps, err := store.All(ctx, from, (*Step).columns, selectSteps+`AND key = $2`, runID, key)
	return append(steps, Step{Key: key})[0], err
}

// HasSteps reports whether any step of a run is on record.
func HasSteps(ctx context.Context, from store.Reader, runID string) (has bool, err error) {
	err = from.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM steps WHERE run_id = $1)`, runID).Scan(&has)
	return has, err
}

// AttemptKey is the key of one attempt at a step, counting from 1.
func AttemptKey(key string, attempt int) string {
	if attempt == 1 {
		return key
	}
	return key + "~" + strconv.Itoa(attempt)
}

// settledLater reports whether a later attempt at an interrupted step succeeded, or has taken over its doubt.
func settledLater(tx *store.Tx, runID string, step Step) (settled bool, err error) {
	if step.State != StepInterrupted {
		return false, nil
	}
	key, _, _ := strings.Cut(step.Key, "~")
	err = tx.QueryRowContext(context.Background(), `SELECT EXISTS (SELECT 1 FROM steps WHERE run_id = $1 AND key > $2 || '~' AND key < $2 || '~:'
		AND started_at > $3 AND state IN ('succeeded', 'empty', 'interrupted', 'uncertain', 'started'))`, runID, key, step.StartedAt).Scan(&settled)
	return settled, err
}

// closeSteps leaves no step of an ended run waiting or started. It is called
// once for a run, when it has both ended and given up its turn.
func (e *Engine) closeSteps(tx *store.Tx, r *Run) error {
	steps, err := store.All(context.Background(), tx, (*Step).columns, selectSteps+`AND state IN ('waiting', 'started', 'uncertain', 'interrupted')`, r.ID)
	if err != nil {
		return err
	}
	for _, step := range steps {
		if settled, err := settledLater(tx, r.ID, step); err != nil {
			return err
		} else if settled {
			continue
		}
		var inDoubt bool
		if e.Abandon != nil {
			if inDoubt, err = e.Abandon(tx, r, step); err != nil {
				return err
			}
		}
		switch {
		case step.State.Finished():
			continue
		case inDoubt:
			step.State, step.Error = StepUncertain, "the run ended before the call's outcome was known; see the inbox"
		default:
			step.State, step.Error, step.Output = StepCancelled, "the run ended first", Data{}
		}
		e.Record(tx, r.ID, &step)
	}
	return nil
}

// Record writes a step, and fills in its times.
func (e *Engine) Record(tx *store.Tx, runID string, s *Step) {
	if s.StartedAt.IsZero() {
		s.StartedAt = store.Now()
	}
	if s.State.Finished() && s.EndedAt.IsZero() {
		s.EndedAt = store.Now()
	}
	keep(tx, runID, s.Input, s.Output)
	e.tell(tx, topicChanged, runID)
	tx.Write(`INSERT INTO steps (run_id, key, state, input, output, error, started_at, ended_at, via) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (run_id, key) DO UPDATE SET state = $3, output = $5, error = $6, ended_at = $8, via = $9`,
		runID, s.Key, s.State, s.Input, s.Output, s.Error, s.StartedAt, s.EndedAt, s.Via)
}

// Save is Record in a change of its own.
func (e *Engine) Save(ctx context.Context, runID string, steps ...*Step) error {
	return e.db.Update(ctx, func(tx *store.Tx) error {
		for _, step := range steps {
			e.Record(tx, runID, step)
		}
		return nil
	})
}
