package store

import (
	"context"
	"errors"
	"time"
)

// The jobs that only one node does at a time.
const (
	LeaseLead  = "lead"  // polling the repository, and the clocks, watches and folders
	LeaseFetch = "fetch" // one fetch, and the judging of its tip
)

// Acquire returns once this node has a lease. It keeps it until it releases it,
// leaves or is put out. The caller sees to it that only one goroutine asks for a name.
func (db *DB) Acquire(ctx context.Context, name string, retry time.Duration) error {
	for db.cluster != nil {
		taken, err := db.TryAcquire(ctx, name)
		if taken || err != nil {
			return err
		}
		select {
		case <-time.After(retry):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// TryAcquire reports whether this node has the lease now.
func (db *DB) TryAcquire(ctx context.Context, name string) (taken bool, err error) {
	if db.cluster == nil {
		return true, nil
	}
	var othersHaveIt bool
	if err := db.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM leases WHERE name = $1 AND node <> $2)`, name, db.Node).Scan(&othersHaveIt); err != nil || othersHaveIt {
		return false, err
	}
	err = db.Update(ctx, func(tx *Tx) error {
		changed, err := tx.Exec(`INSERT INTO leases (name, node) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET node = $2 WHERE leases.node = $2`, name, db.Node)
		taken = changed > 0
		return err
	})
	return taken && err == nil, err
}

// Release gives a lease up, and then calls released. If the database is away it
// returns, and goes on trying, since no one else can have the lease until then.
func (db *DB) Release(name string, released func()) {
	attempt := func() bool {
		err := db.Update(context.Background(), func(tx *Tx) error {
			_, err := tx.Exec(`DELETE FROM leases WHERE name = $1 AND node = $2`, name, db.Node)
			return err
		})
		return err == nil || errors.Is(err, ErrEvicted) || errors.Is(err, ErrClosed)
	}
	if db.cluster == nil || attempt() {
		released()
		return
	}
	go func() {
		defer released()
		for time.Sleep(heartbeat); !attempt(); time.Sleep(heartbeat) {
		}
	}()
}
