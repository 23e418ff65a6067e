package run

import (
	"context"
	"slices"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

// Turns are what runs compete for. One employee can hold only a part of them,
// and the queue is first come, first served, so none can starve the others.
const (
	maxTurns            = 64
	maxTurnsPerEmployee = 16
)

// giveTurns queues the employee's oldest runs for which there is room. A run
// that waits has no turn, so an ask doesn't hold up the work behind it.
func (e *Engine) giveTurns(tx *store.Tx, employee string) error {
	type line struct {
		id, workflow     string
		seq, concurrency int
	}
	ctx := context.Background()
	working, err := store.All(ctx, tx, store.Column[string], `SELECT workflow FROM runs WHERE has_turn = 1 AND employee = $1`, employee)
	if err != nil {
		return err
	}
	for len(working) < maxTurnsPerEmployee {
		// The head of each workflow's line, by one seek each: lines can be long.
		var next line
		for after := ""; ; {
			heads, err := store.All(ctx, tx, func(l *line) []any { return []any{&l.id, &l.workflow, &l.seq, &l.concurrency} },
				`SELECT id, workflow, seq, concurrency FROM runs INDEXED BY runs_in_line
				WHERE state = 'queued' AND has_turn = 0 AND employee = $1 AND workflow > $2 ORDER BY workflow, seq LIMIT 1`, employee, after)
			if err != nil {
				return err
			} else if len(heads) == 0 {
				break
			}
			head := heads[0]
			after = head.workflow
			if count(working, head.workflow) < head.concurrency && (next.id == "" || head.seq < next.seq) {
				next = head
			}
		}
		if next.id == "" {
			return nil
		}
		if _, err := tx.Exec(`UPDATE runs SET has_turn = 1 WHERE id = $1`, next.id); err != nil {
			return err
		}
		if err := e.queue.add(tx, next.id); err != nil {
			return err
		}
		working = append(working, next.workflow)
	}
	return nil
}

func count(names []string, name string) (n int) {
	for _, other := range names {
		if other == name {
			n++
		}
	}
	return n
}

// wake puts the matching runs that wait back in line. One that is in its turn
// is marked instead, so that it doesn't go on to wait for what has happened.
func (e *Engine) wake(tx *store.Tx, condition string, args ...any) error {
	employees, err := store.All(context.Background(), tx, store.Column[string], `UPDATE runs
		SET woken = 1, wake_at = NULL, state = CASE state WHEN 'waiting' THEN 'queued' ELSE state END
		WHERE state IN ('waiting', 'running') AND `+condition+` RETURNING employee`, args...)
	if err != nil {
		return err
	}
	return e.giveTurnsTo(tx, employees)
}

func (e *Engine) giveTurnsTo(tx *store.Tx, employees []string) error {
	slices.Sort(employees)
	for _, employee := range slices.Compact(employees) {
		if err := e.giveTurns(tx, employee); err != nil {
			return err
		}
	}
	return nil
}

// reclaim takes back the turns of the last process. Only one uses a store at a
// time, so none of them is still being worked.
func (e *Engine) reclaim(tx *store.Tx) error {
	if err := e.queue.clear(tx); err != nil {
		return err
	}
	if _, err := tx.Exec(`UPDATE runs SET has_turn = 0, state = CASE state WHEN 'running' THEN 'queued' ELSE state END WHERE has_turn = 1`); err != nil {
		return err
	}
	employees, err := store.All(context.Background(), tx, store.Column[string], `SELECT DISTINCT employee FROM runs WHERE state = 'queued' AND has_turn = 0`)
	if err != nil {
		return err
	}
	return e.giveTurnsTo(tx, employees)
}

// wakeSleepers is the one timer for all runs that wait on the clock.
func (e *Engine) wakeSleepers(ctx context.Context) {
	for {
		// A timer doesn't follow a clock that is set or a machine that sleeps, so none is long.
		nap := time.Minute
		var next store.Time
		err := e.db.QueryRowContext(ctx, `SELECT min(wake_at) FROM runs WHERE wake_at IS NOT NULL`).Scan(&next)
		if err == nil && !next.IsZero() {
			if nap = min(nap, time.Until(next.Time)); nap <= 0 {
				err = e.db.Update(ctx, func(tx *store.Tx) error {
					return e.wake(tx, `id IN (SELECT id FROM runs WHERE wake_at <= $1 ORDER BY wake_at LIMIT 500)`, store.Now())
				})
			}
		}
		if err != nil && ctx.Err() == nil {
			e.log.Warn("can't wake waiting runs", "error", err)
			nap = time.Second
		}
		select {
		case <-time.After(nap):
		case <-e.alarm:
		case <-ctx.Done():
			return
		}
	}
}
