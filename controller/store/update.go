package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"time"
)

// Tx is one atomic change. Its statements ignore cancellation, because it may
// share a commit with others, and an interrupt would roll them all back.
type Tx struct {
	SQL   *sql.Tx // for a library; Charter's own statements go through the methods
	db    *DB
	epoch *int64 // of the cluster, as the commit has it so far
	after []func()
	news  []string
}

func (tx *Tx) IsPostgres() bool { return tx.db.IsPostgres() }

// Exec runs a statement, and returns the number of rows that it changed.
func (tx *Tx) Exec(query string, args ...any) (int64, error) {
	query, args = tx.db.fit(query, args)
	result, err := tx.SQL.Exec(query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (tx *Tx) QueryContext(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	query, args = tx.db.fit(query, args)
	return tx.SQL.Query(query, args...)
}

func (tx *Tx) QueryRowContext(_ context.Context, query string, args ...any) *sql.Row {
	return tx.QueryRow(query, args...)
}

// QueryRow runs a statement that returns one row.
func (tx *Tx) QueryRow(query string, args ...any) *sql.Row {
	query, args = tx.db.fit(query, args)
	return tx.SQL.QueryRow(query, args...)
}

// After runs do once the change is durable, and not at all if it fails. It must not block.
func (tx *Tx) After(do func()) { tx.after = append(tx.after, do) }

// Try makes a part of the change, and keeps nothing of that part if it fails.
// The second error is the store's own.
func (tx *Tx) Try(part func() error) (failure, err error) {
	if _, err := tx.SQL.Exec("SAVEPOINT part"); err != nil {
		return nil, err
	}
	after := len(tx.after)
	if failure = part(); failure != nil {
		tx.after = tx.after[:after]
		if _, err := tx.SQL.Exec("ROLLBACK TO part"); err != nil {
			return failure, err
		}
	}
	_, err = tx.SQL.Exec("RELEASE part")
	return failure, err
}

type write struct {
	Tx
	change func(*Tx) error
	err    error
	done   chan struct{}
}

// Update makes a change, and returns once it is durable. If change returns an
// error, nothing of it is kept. It must be quick, and must not call Update.
func (db *DB) Update(ctx context.Context, change func(*Tx) error) error {
	w := &write{change: change, done: make(chan struct{})}
	select {
	case db.writes <- w:
		<-w.done
		return w.err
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
			if tx.isBehind() {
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

// maxBatch bounds how long the first change of a commit waits for the last.
const maxBatch = 64

// commitWrites lets the changes that are waiting share one commit, and so one fsync.
func (db *DB) commitWrites() {
	defer close(db.closed)
	look := time.NewTicker(lookEvery)
	defer look.Stop()
	var recheck <-chan time.Time
	for {
		if recheck == nil && db.unwritable.Load() != nil {
			recheck = time.After(RecheckEvery)
		}
		select {
		case first := <-db.writes:
			db.settle(db.commit(first))
		case <-look.C:
			db.TrustsClock()
		case <-recheck:
			recheck = nil
			db.settle(db.commit(&write{change: db.probe, done: make(chan struct{})}))
		case <-db.closing:
			return
		}
	}
}

func (db *DB) settle(batch []*write, err error) {
	for _, w := range batch {
		if w.err = db.outcome(w.err, err); w.err == nil {
			for _, do := range w.after {
				do()
			}
		}
		close(w.done)
	}
}

func (db *DB) commit(next *write) ([]*write, error) {
	batch := []*write{next}
	tx, err := db.writer.Begin()
	if err != nil {
		return batch, err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit
	epoch, err := db.enter(tx)
	if err != nil {
		return batch, err
	}
	for i := 0; i < len(batch); i++ {
		batch[i].Tx = Tx{SQL: tx, db: db, epoch: &epoch}
		before := epoch
		if err := batch[i].apply(tx); err != nil {
			return batch, err
		} else if batch[i].err != nil {
			epoch = before
		}
		if len(batch) < maxBatch {
			select {
			case next = <-db.writes:
				batch = append(batch, next)
			default:
			}
		}
	}
	if err := db.sendNews(tx, batch); err != nil {
		return batch, err
	}
	return batch, tx.Commit()
}

// apply keeps the change's own error to itself. What it returns dooms the whole commit.
func (w *write) apply(tx *sql.Tx) (err error) {
	if _, err := tx.Exec("SAVEPOINT change"); err != nil {
		return err
	}
	defer func() {
		if cause := recover(); cause != nil {
			w.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if w.err != nil {
			_, err = tx.Exec("ROLLBACK TO change")
		}
		if err == nil {
			_, err = tx.Exec("RELEASE change")
		}
	}()
	w.err = w.change(&w.Tx)
	return nil
}
