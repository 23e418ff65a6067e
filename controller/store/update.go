package store

import (
	"context"
	"errors"
	"time"
)

// update is a change on its way to a commit.
type update struct {
	Tx
	change func(*Tx) error
	err    error
	done   chan struct{}
}

// Update makes a change, and returns once it is durable. If change returns an
// error, nothing of it is kept. It must be quick, and must not call Update.
func (db *DB) Update(ctx context.Context, change func(*Tx) error) error {
	u := &update{change: change, done: make(chan struct{})}
	select {
	case db.updates <- u:
		<-u.done
		return u.err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-db.closing:
		return ErrClosed
	}
}

// ErrClosed is for a change that comes after Close.
var ErrClosed = errors.New("the database is closed")

// UpdateCurrent is Update for a change that goes by the live revision or the pauses. A node that is behind catches up first.
func (db *DB) UpdateCurrent(ctx context.Context, change func(*Tx) error) error {
	for {
		err := db.Update(ctx, func(tx *Tx) error {
			if tx.IsBehind() {
				return ErrBehind
			}
			return change(tx)
		})
		if !errors.Is(err, ErrBehind) {
			return err
		} else if err := db.CatchUp(ctx); err != nil {
			return err
		}
	}
}

// serveUpdates is the one writer.
func (db *DB) serveUpdates() {
	defer close(db.closed)
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	var recheck <-chan time.Time
	for {
		if recheck == nil && db.unwritable.Load() != nil {
			recheck = time.After(RecheckEvery)
		}
		select {
		case first := <-db.updates:
			db.settle(db.commitFrom(first))
		case <-look.C:
			db.TrustsClock()
		case <-recheck:
			recheck = nil
			db.settle(db.commitFrom(&update{change: db.probe, done: make(chan struct{})}))
		case <-db.closing:
			return
		}
	}
}

func (db *DB) settle(batch []*update, err error) {
	for _, u := range batch {
		if u.err = db.outcome(u.err, err); u.err == nil {
			runAll(u.after)
		} else {
			runAll(u.otherwise)
		}
		close(u.done)
	}
}
