package run

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"github.com/charter-controller/charter/controller/store"
)

// A turn belongs to the node whose name is on its run. A job only offers one, so a second job for it does no harm.

const (
	recoverEvery = 5 * time.Second
	// maxHandover is how long a job may be with a worker that hasn't put its name on the run.
	maxHandover = 5 * time.Second
)

// reclaim queues again the turns of nodes that are gone. On SQLite those are all that any earlier process had.
func (e *Engine) reclaim(tx *store.Tx) error {
	orphaned, args := e.db.IsGone("node"), []any{e.db.Node}
	if !e.db.IsPostgres() {
		if err := e.queue.clear(tx); err != nil {
			return err
		}
		orphaned, args = "TRUE", nil
	}
	return e.offerAgain(tx, orphaned, args...)
}

// letGo queues again the turns that have this node's name, and that it isn't working at since their end
// couldn't be stored. The job that River tries again may go to another node, which can't take them.
func (e *Engine) letGo(tx *store.Tx) error {
	own, err := store.All(context.Background(), tx, store.Column[string], `SELECT id FROM runs WHERE has_turn = 1 AND node = $1`, e.db.Node)
	for i := 0; i < len(own) && err == nil; i++ {
		if e.turnOf(own[i]) == nil {
			err = e.offerAgain(tx, `id = $1`, own[i])
		}
	}
	return err
}

func (e *Engine) offerAgain(tx *store.Tx, condition string, args ...any) error {
	runs, err := store.All(context.Background(), tx, func(r *Run) []any { return []any{&r.ID, &r.Thinks} },
		`UPDATE runs SET node = '', state = CASE state WHEN 'running' THEN 'queued' ELSE state END WHERE has_turn = 1 AND `+condition+` RETURNING id, thinks`, args...)
	for i := 0; i < len(runs) && err == nil; i++ {
		err = e.offer(tx, &runs[i])
	}
	return err
}

// recoverTurns sees to what a dead node, or a database that was away, has left with no one working at it.
func (e *Engine) recoverTurns(ctx context.Context) {
	for {
		var err error
		select {
		case <-e.nodeLeft:
		case <-time.After(recoverEvery):
		case <-ctx.Done():
			return
		}
		if e.db.IsPostgres() {
			nudge(e.alarm) // another node may have been the only one to know when a run wakes
			err = e.db.Update(ctx, func(tx *store.Tx) error { return errors.Join(e.reclaim(tx), e.letGo(tx)) })
		}
		if err == nil {
			err = errors.Join(e.rescueJobs(ctx), e.queue.rewindJobs(ctx))
		}
		if err != nil && ctx.Err() == nil {
			e.log.Warn("can't look for turns that were left behind", "error", err)
		}
	}
}

// rescueJobs replaces the jobs that River has as running, and that no one is working at. Its own rescue takes an hour.
func (e *Engine) rescueJobs(ctx context.Context) error {
	running, err := e.queue.client.JobList(ctx, river.NewJobListParams().States(rivertype.JobStateRunning).First(10_000))
	if err != nil {
		return err
	}
	for _, job := range running.Jobs {
		var args turnArgs
		if job.AttemptedAt == nil || time.Since(*job.AttemptedAt).Abs() < maxHandover || json.Unmarshal(job.EncodedArgs, &args) != nil || e.turnOf(args.Run) != nil {
			continue
		}
		const elsewhere = `SELECT EXISTS (SELECT 1 FROM runs WHERE id = $1 AND node NOT IN ('', $2))`
		var working bool
		if err := e.db.QueryRowContext(ctx, elsewhere, args.Run, e.db.Node).Scan(&working); err != nil {
			return err
		} else if working {
			continue
		}
		err := e.db.Update(ctx, func(tx *store.Tx) error {
			if e.turnOf(args.Run) != nil {
				return nil
			} else if _, err := tx.Exec(`DELETE FROM river_job WHERE id = $1`, job.ID); err != nil {
				return err
			}
			return e.offerAgain(tx, `id = $1 AND node IN ('', $2)`, args.Run, e.db.Node)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
