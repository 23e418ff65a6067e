package run

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

// Turns are what runs compete for. One employee can hold only a part of them,
// and the queue is first come, first served, so none can starve the others.
const (
	maxAtOnce           = 32  // of either kind, that a node takes past the queue; the rest it shares with the others
	maxTurns            = 64  // from the queue
	maxThinkingTurns    = 512 // which mostly wait for a model
	maxTurnsPerEmployee = 16  // of its workflows; the runs that have none are bounded by their concurrency
)

// nextInLine finds the oldest of an employee's runs whose workflow has room. It finds the head
// of each workflow's line by one seek, as lines can be long. PostgreSQL may scan for a join or a min.
const nextInLine = `WITH RECURSIVE
	line AS NOT MATERIALIZED (SELECT workflow, seq FROM runs INDEXED BY runs_in_line WHERE state = 'queued' AND has_turn = 0 AND employee = $1),
	working AS NOT MATERIALIZED (SELECT workflow FROM runs INDEXED BY runs_with_turn WHERE has_turn = 1 AND employee = $1),
	workflows (name) AS (
		SELECT (SELECT workflow FROM line ORDER BY workflow LIMIT 1)
		UNION ALL SELECT (SELECT workflow FROM line WHERE workflow > name ORDER BY workflow LIMIT 1) FROM workflows WHERE name IS NOT NULL),
	heads AS MATERIALIZED (
		SELECT name, (SELECT seq FROM line WHERE workflow = name ORDER BY seq LIMIT 1) AS head FROM workflows
		WHERE name = '' OR name > '' AND (SELECT count(*) FROM working WHERE workflow > '') < $2)
	SELECT ` + runColumns + ` FROM runs WHERE seq = (
		SELECT min(head) FROM heads WHERE (SELECT concurrency FROM runs WHERE seq = head) > (SELECT count(*) FROM working WHERE workflow = name))`

// giveTurns gives turns to up to most of an employee's runs. A run that waits has no
// turn, so an ask doesn't hold up the work behind it.
func (e *Engine) giveTurns(tx *store.Tx, employee string, most int) error {
	for range most {
		var next Run
		err := tx.QueryRow(nextInLine, employee, maxTurnsPerEmployee).Scan(next.columns()...)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
		taken, err := e.takeAtOnce(tx, &next)
		if !taken {
			tx.Write(`UPDATE runs SET has_turn = 1 WHERE id = $1`, next.ID)
			err = e.offer(tx, &next)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// wake puts the matching runs that wait back in line. One that is in its turn
// is marked instead, so that it doesn't go on to wait for what has happened.
func (e *Engine) wake(tx *store.Tx, condition string, args ...any) error {
	woken, err := store.All(context.Background(), tx, func(r *Run) []any { return []any{&r.ID, &r.Employee} }, `UPDATE runs
		SET woken = 1, wake_at = NULL, state = CASE state WHEN 'waiting' THEN 'queued' ELSE state END,
			reason = CASE state WHEN 'waiting' THEN '' ELSE reason END
		WHERE state IN ('waiting', 'running') AND `+condition+` RETURNING id, employee`, args...)
	if err != nil {
		return err
	}
	employees := map[string]bool{}
	for _, r := range woken {
		e.tell(tx, topicSignalled, r.ID)
		e.tell(tx, topicChanged, r.ID)
		if !employees[r.Employee] {
			employees[r.Employee] = true
			if err := e.giveTurns(tx, r.Employee, len(woken)); err != nil {
				return err
			}
		}
	}
	return nil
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
