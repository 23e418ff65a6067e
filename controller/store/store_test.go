package store_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/store/storetest"
)

func open(t *testing.T, dir string) *store.DB {
	t.Helper()
	db, err := storetest.Open(t, dir)
	check(t, err)
	return db
}

func openSQLite(t *testing.T, dir string) *store.DB {
	t.Helper()
	db, err := store.Open(t.Context(), dir)
	check(t, err)
	return db
}

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func exec(t *testing.T, db *store.DB, query string) {
	t.Helper()
	check(t, db.Update(t.Context(), func(tx *store.Tx) error {
		_, err := tx.Exec(query)
		return err
	}))
}

func refused(t *testing.T, dir, why string) {
	t.Helper()
	if _, err := storetest.Open(t, dir); err == nil || !strings.Contains(err.Error(), why) {
		t.Fatalf("want an error with %q, got %v", why, err)
	}
}

func TestTwoControllersCannotShareAFolder(t *testing.T) {
	dir := t.TempDir() + "/a ?#% name"
	first := open(t, dir)
	refused(t, dir, "another controller is using")
	check(t, first.Close())
	check(t, open(t, dir).Close())
}

func TestANewerStoreIsRefused(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	exec(t, db, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
	check(t, db.Close())
	refused(t, dir, "it has format 9999")
}

func TestSQLiteSyncsEveryCommit(t *testing.T) {
	db := openSQLite(t, t.TempDir())
	defer db.Close()
	var synchronous int
	if check(t, db.Pool().QueryRow(`PRAGMA synchronous`).Scan(&synchronous)); synchronous != 2 {
		t.Fatalf("synchronous is %d, not FULL", synchronous)
	}
}

func TestChangesThatShareACommitFailAlone(t *testing.T) {
	db := open(t, t.TempDir())
	defer db.Close()
	exec(t, db, `CREATE TABLE numbers (n INTEGER)`)
	var changes sync.WaitGroup
	var told atomic.Int32
	for n := range 300 {
		changes.Go(func() {
			err := db.Update(t.Context(), func(tx *store.Tx) error {
				tx.After(func() { told.Add(1) })
				if _, err := tx.Exec(`INSERT INTO numbers VALUES ($1)`, n%3); err != nil || n%3 == 0 {
					return err
				} else if n%3 == 1 {
					return errors.New("no")
				}
				panic("oh")
			})
			if (err == nil) != (n%3 == 0) {
				t.Errorf("change %d: %v", n, err)
			}
		})
	}
	changes.Wait()
	var count, sum int
	if check(t, db.QueryRowContext(t.Context(), `SELECT count(*), sum(n) FROM numbers`).Scan(&count, &sum)); count != 100 || sum != 0 || told.Load() != 100 {
		t.Fatalf("%d rows that sum to %d, and %d told", count, sum, told.Load())
	}
}

func TestAPreparedStatementOfSQLiteCanRunInsideItself(t *testing.T) {
	db := openSQLite(t, t.TempDir())
	defer db.Close()
	const query = `SELECT value FROM json_each($1)`
	var seen []int
	check(t, db.Update(t.Context(), func(tx *store.Tx) error {
		outer, err := tx.QueryContext(t.Context(), query, "[1, 2]")
		if err != nil {
			return err
		}
		defer outer.Close()
		for n := 0; outer.Next(); {
			inner, err := store.All(t.Context(), tx, store.Column[int], query, "[8, 9]")
			if err := errors.Join(err, outer.Scan(&n)); err != nil {
				return err
			}
			seen = append(append(seen, n), inner...)
		}
		return outer.Err()
	}))
	if got := fmt.Sprint(seen); got != "[1 8 9 2 8 9]" {
		t.Fatal(got)
	}
}
