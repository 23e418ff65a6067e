package controller

import (
	"context"
	"errors"
	"time"

	"github.com/charter-controller/charter/controller/backup"
	"github.com/charter-controller/charter/controller/budget"
	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/store"
)

// pruneGrace is how long a git object that nothing needs is kept, as git itself has it.
const pruneGrace = 14 * 24 * time.Hour

// tidy keeps the state from growing with anything but the journal and the history.
func (c *Controller) tidy(ctx context.Context) {
	for hour := 0; ; hour++ {
		var err error
		if c.DB.TrustsClock() {
			err = errors.Join(c.dropOldRows(ctx), c.dropOldFiles(ctx))
			if hour%24 == 1 && c.Reconciler.Repo != nil { // daily, and not while starting
				err = errors.Join(err, c.prune(ctx))
			}
		}
		if err != nil && ctx.Err() == nil {
			c.Log.Warn("can't tidy the state", "error", err)
		}
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
			return
		}
	}
}

func (c *Controller) dropOldRows(ctx context.Context) error {
	return c.DB.Update(ctx, func(tx *store.Tx) error {
		cutoff := time.Now().Add(-c.Retention)
		return errors.Join(dispatch.DropOldClaims(tx), gate.DropOldUsage(tx), gate.DropOldDoubts(tx), budget.DropOld(tx),
			inbox.DropAnsweredBefore(tx, cutoff), conversation.DropPostsBefore(tx, cutoff))
	})
}

// dropOldFiles counts an upload's age from the oldest run that is open, since any run may have been handed its path.
func (c *Controller) dropOldFiles(ctx context.Context) error {
	var oldest store.Time
	if err := c.DB.QueryRowContext(ctx, `SELECT coalesce(min(created_at), $1) FROM runs WHERE ended_at IS NULL`, store.Now()).Scan(&oldest); err != nil {
		return err
	}
	return errors.Join(c.layout.DropUploadsBefore(oldest.Add(-c.Retention)), connection.DropSnapshots(ctx, c.DB, c.layout))
}

func (c *Controller) prune(ctx context.Context) error {
	needed, err := backup.NeededCommits(ctx, c.DB)
	if err != nil {
		return err
	}
	return c.Reconciler.Repo.Prune(ctx, needed, time.Now().Add(-pruneGrace))
}
