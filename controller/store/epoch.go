package store

import (
	"context"
	"errors"
	"sync/atomic"
)

// Each node keeps the live revision and the pauses in memory. The epoch is how
// one knows, in the very transaction that allows a call, that it has the latest.
type epochs struct {
	seen   atomic.Int64
	turn   chan struct{} // one catching up at a time
	reload func(context.Context) error
}

// ErrBehind means that what this node keeps in memory is out of date. CatchUp mends that.
var ErrBehind = errors.New("this node hasn't caught up with the cluster")

// TopicEpoch is told to the other nodes when the epoch moves on.
const TopicEpoch Topic = "epoch"

// OnBehind sets how the node reads again what it keeps in memory. Call it once, before CatchUp.
func (db *DB) OnBehind(reload func(context.Context) error) {
	if db.cluster != nil {
		db.cluster.epochs.reload = reload
	}
}

// Announce is for a change to what nodes keep in memory. No node allows another call until it has that.
func (tx *Tx) Announce() error {
	if !tx.IsPostgres() {
		tx.commit.epoch++ // for the rest of the commit, since memory follows only after it
		return nil
	}
	tx.Tell(TopicEpoch, "")
	return tx.QueryRow(`UPDATE cluster SET epoch = epoch + 1 RETURNING epoch`).Scan(&tx.commit.epoch)
}

// IsBehind reports whether something has been announced that this node may not have in memory yet.
func (tx *Tx) IsBehind() bool {
	c := tx.commit
	if c.db.cluster == nil {
		return c.epoch > 0
	}
	return c.epoch > c.db.cluster.epochs.seen.Load()
}

// CatchUp returns once this node has all that was announced before the call.
func (db *DB) CatchUp(ctx context.Context) error {
	if db.cluster == nil {
		return nil
	}
	e := &db.cluster.epochs
	var epoch int64
	if err := db.QueryRowContext(ctx, `SELECT epoch FROM cluster`).Scan(&epoch); err != nil || epoch <= e.seen.Load() {
		return err
	}
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if epoch <= e.seen.Load() {
		return nil
	} else if err := e.reload(ctx); err != nil {
		return errors.Join(ErrBehind, err)
	}
	e.seen.Store(epoch)
	return nil
}
