package store

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"runtime/debug"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// commit is one transaction of the database. Each change in it has a savepoint, so that it fails alone.
type commit struct {
	db   *DB
	conn *sql.Conn
	sql  *sql.Tx

	epoch int64 // of the cluster, as the commit has it so far
	alone bool  // there is no other node to tell
	memos map[reflect.Type]any

	unsent  pgx.Batch
	failure error // of the first write that failed since the last savepoint
}

// maxBatch bounds how long the first change of a commit waits for the last.
const maxBatch = 64

// commitFrom lets the changes that are waiting share one commit, and so one fsync.
func (db *DB) commitFrom(first *update) (batch []*update, err error) {
	batch = []*update{first}
	c := &commit{db: db, memos: map[reflect.Type]any{}}
	if c.conn, err = db.writer.Conn(context.Background()); err != nil {
		return batch, err
	}
	defer c.conn.Close()
	if c.sql, err = c.conn.BeginTx(context.Background(), nil); err != nil {
		return batch, err
	}
	defer c.sql.Rollback() //nolint:errcheck // it does nothing after a commit
	c.enter()
	if c.write("SAVEPOINT change"); c.flush() != nil {
		return batch, c.failure
	}
	for i := 0; i < len(batch); i++ {
		if err := c.apply(batch[i]); err != nil {
			return batch, err
		} else if len(batch) < maxBatch {
			select {
			case next := <-db.updates:
				batch = append(batch, next)
			default:
			}
		}
	}
	if c.sendNews(batch); c.flush() != nil {
		return batch, c.failure
	}
	return batch, c.sql.Commit()
}

// apply leaves a change's own error with it, and a savepoint for the next. What it returns dooms the whole commit.
func (c *commit) apply(u *update) error {
	u.commit = c
	epoch := c.epoch
	if u.err = u.call(); u.err == nil {
		c.write("RELEASE change")
		c.write("SAVEPOINT change")
	}
	if u.err = c.outcomeOf(u.err); u.err == nil {
		return nil
	}
	c.epoch = epoch
	return c.rollBackTo("change")
}

func (u *update) call() (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return u.change(&u.Tx)
}

// outcomeOf puts a write's failure first, since it is the cause of any that followed.
func (c *commit) outcomeOf(own error) error {
	if own != nil {
		return cmp.Or(c.failure, own)
	}
	return c.flush()
}

func (c *commit) rollBackTo(savepoint string) error {
	clear(c.memos)
	c.unsent = pgx.Batch{}
	_, c.failure = c.sql.Exec("ROLLBACK TO " + savepoint)
	return c.failure
}

// write holds a statement back on PostgreSQL, to send it with the next ones.
func (c *commit) write(query string, args ...any) {
	switch query, args = c.db.fit(query, args); {
	case c.failure != nil:
	case c.db.IsPostgres():
		c.unsent.Queue(query, args...)
	default:
		_, c.failure = c.sql.Exec(query, args...)
	}
}

// row is either driver's. A missing one is sql.ErrNoRows.
type row interface{ Scan(...any) error }

// read is write for a statement that gives one row.
func (c *commit) read(check func(row) error, query string, args ...any) {
	switch query, args = c.db.fit(query, args); {
	case c.failure != nil:
	case c.db.IsPostgres():
		c.unsent.Queue(query, args...).QueryRow(func(r pgx.Row) error { return check(r) })
	default:
		c.failure = check(c.sql.QueryRow(query, args...))
	}
}

// ready returns the context for a statement that waits for its answer. After a
// failed write it has ended, since SQLite may have dropped the transaction.
func (c *commit) ready() context.Context {
	if c.flush() == nil {
		return context.Background()
	}
	ended, end := context.WithCancel(context.Background())
	end()
	return ended
}

// flush returns the failure of any write so far.
func (c *commit) flush() error {
	if c.unsent.Len() > 0 {
		err := c.conn.Raw(func(conn any) error {
			c.failure = conn.(*stdlib.Conn).Conn().SendBatch(context.Background(), &c.unsent).Close()
			return nil
		})
		c.unsent, c.failure = pgx.Batch{}, cmp.Or(err, c.failure)
	}
	return c.failure
}
