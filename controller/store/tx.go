package store

import (
	"context"
	"database/sql"
	"errors"
	"reflect"

	"github.com/jackc/pgx/v5/pgconn"
)

// Tx is one atomic change. Its statements ignore cancellation, because it may
// share a commit with others, and an interrupt would roll them all back.
type Tx struct {
	commit           *commit
	after, otherwise []func()
	news             []string
}

func (tx *Tx) IsPostgres() bool { return tx.commit.db.IsPostgres() }

// SQL is for a library that runs statements of its own.
func (tx *Tx) SQL() (context.Context, *sql.Tx) { return tx.commit.ready(), tx.commit.sql }

// Exec runs a statement, and returns the number of rows that it changed.
func (tx *Tx) Exec(query string, args ...any) (int64, error) {
	query, args = tx.commit.db.fit(query, args)
	result, err := tx.commit.sql.ExecContext(tx.commit.ready(), query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// Write runs one statement whose answer isn't needed. It comes before any later
// one, and if it fails, so does the change. On PostgreSQL it saves a round trip,
// but an argument that the driver can't encode fails the whole commit.
func (tx *Tx) Write(query string, args ...any) { tx.commit.write(query, args...) }

// Require fails the change with unmet unless a query gives true. As with Write, that may show only at the change's end.
func (tx *Tx) Require(unmet error, query string, args ...any) {
	if tx.IsPostgres() { // where only the server's own error stops the statements that are sent with it
		query = `SELECT 1 / coalesce((` + query + `), FALSE)::int = 1`
	}
	tx.commit.read(func(row row) error {
		var holds bool
		err := row.Scan(&holds)
		if failure, ok := errors.AsType[*pgconn.PgError](err); err == nil && !holds || errors.Is(err, sql.ErrNoRows) || ok && failure.Code == divisionByZero {
			return unmet
		}
		return err
	}, query, args...)
}

const divisionByZero = "22012"

func (tx *Tx) QueryContext(_ context.Context, query string, args ...any) (*sql.Rows, error) {
	query, args = tx.commit.db.fit(query, args)
	return tx.commit.sql.QueryContext(tx.commit.ready(), query, args...)
}

func (tx *Tx) QueryRowContext(_ context.Context, query string, args ...any) *sql.Row {
	return tx.QueryRow(query, args...)
}

// QueryRow runs a statement that returns one row.
func (tx *Tx) QueryRow(query string, args ...any) *sql.Row {
	query, args = tx.commit.db.fit(query, args)
	return tx.commit.sql.QueryRowContext(tx.commit.ready(), query, args...)
}

// After runs do once the change is durable, and not at all if it fails. It must not block.
func (tx *Tx) After(do func()) { tx.after = append(tx.after, do) }

// Otherwise runs do whenever an After in its place wouldn't run. It must not block.
func (tx *Tx) Otherwise(do func()) { tx.otherwise = append(tx.otherwise, do) }

// Try makes a part of the change, and keeps nothing of that part if it fails.
// The second error is the store's own.
func (tx *Tx) Try(part func() error) (failure, err error) {
	c := tx.commit
	if c.write("SAVEPOINT part"); c.flush() != nil {
		return nil, c.failure
	}
	after, otherwise := len(tx.after), len(tx.otherwise)
	if failure = c.outcomeOf(part()); failure != nil {
		runAll(tx.otherwise[otherwise:])
		tx.after, tx.otherwise = tx.after[:after], tx.otherwise[:otherwise]
		if err := c.rollBackTo("part"); err != nil {
			return failure, err
		}
	}
	c.write("RELEASE part")
	return failure, c.flush()
}

func runAll(hooks []func()) {
	for _, do := range hooks {
		do()
	}
}

// Memo returns the one T that the changes of a commit share, to save reading again
// what an earlier one wrote. It is zero at first, and after anything is rolled back.
func Memo[T any](tx *Tx) *T {
	key := reflect.TypeFor[T]()
	if tx.commit.memos[key] == nil {
		tx.commit.memos[key] = new(T)
	}
	return tx.commit.memos[key].(*T)
}
