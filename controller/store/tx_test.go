package store_test

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/charter-controller/charter/controller/store"
)

func numbers(t *testing.T, db *store.DB) string {
	t.Helper()
	all, err := store.All(t.Context(), db, store.Column[int], `SELECT n FROM numbers ORDER BY n`)
	check(t, err)
	return fmt.Sprint(all)
}

func openNumbers(t *testing.T) *store.DB {
	db := open(t, t.TempDir())
	t.Cleanup(func() { check(t, db.Close()) })
	exec(t, db, `CREATE TABLE numbers (n INTEGER UNIQUE); INSERT INTO numbers VALUES (0)`)
	return db
}

const addNumber = `INSERT INTO numbers VALUES ($1)`

func TestAWriteOrARequirementThatFailsTakesOnlyItsChange(t *testing.T) {
	db := openNumbers(t)
	unmet := errors.New("unmet")
	var changes sync.WaitGroup
	var kept, undone atomic.Int32
	for n := 1; n <= 200; n++ {
		changes.Go(func() {
			err := db.Update(t.Context(), func(tx *store.Tx) (err error) {
				tx.After(func() { kept.Add(1) })
				tx.Otherwise(func() { undone.Add(1) })
				tx.Write(addNumber, n)
				tx.Require(unmet, `SELECT EXISTS (SELECT 1 FROM numbers WHERE n = $1 AND n % 4 <> 1)`, n)
				if n%4 > 1 {
					tx.Write(addNumber, 0)
				}
				if n%4 == 3 {
					_, err = tx.Exec(addNumber, -n)
				}
				return err
			})
			if (err == nil) != (n%4 == 0) || errors.Is(err, unmet) != (n%4 == 1) || errors.As(err, new(*store.Problem)) {
				t.Errorf("change %d: %v", n, err)
			}
		})
	}
	changes.Wait()
	var count, strays int
	check(t, db.QueryRowContext(t.Context(), `SELECT count(*), count(*) FILTER (WHERE n % 4 <> 0) FROM numbers`).Scan(&count, &strays))
	if count != 51 || strays != 0 || kept.Load() != 50 || undone.Load() != 150 {
		t.Fatalf("%d rows with %d strays; %d kept and %d undone", count, strays, kept.Load(), undone.Load())
	}
}

func TestAPartThatFailsLeavesTheRestOfItsChange(t *testing.T) {
	db := openNumbers(t)
	var told []string
	check(t, db.Update(t.Context(), func(tx *store.Tx) error {
		tx.Write(addNumber, 1)
		failure, err := tx.Try(func() error {
			tx.After(func() { told = append(told, "kept") })
			tx.Otherwise(func() { told = append(told, "undone") })
			*store.Memo[int](tx) = 2
			tx.Write(addNumber, 2)
			tx.Write(addNumber, 0)
			return nil
		})
		if memo := *store.Memo[int](tx); failure == nil || memo != 0 {
			t.Errorf("the part's failure is %v, and its memo %d", failure, memo)
		}
		tx.Write(addNumber, 3)
		return err
	}))
	if got := fmt.Sprint(numbers(t, db), told); got != "[0 1 3][undone]" {
		t.Fatal(got)
	}
}

func TestAPartCannotHideAnEarlierFailure(t *testing.T) {
	db := openNumbers(t)
	err := db.Update(t.Context(), func(tx *store.Tx) error {
		tx.Write(addNumber, 0)
		_, _ = tx.Try(func() error { return errors.New("no") })
		tx.Write(addNumber, 1)
		return nil
	})
	if got := numbers(t, db); err == nil || got != "[0]" {
		t.Fatal(got, err)
	}
}

func TestWhatIsAnnouncedIsNotInMemoryUntilItsCommit(t *testing.T) {
	db := openNumbers(t)
	check(t, db.UpdateCurrent(t.Context(), func(tx *store.Tx) error {
		if err := tx.Announce(); err != nil || tx.IsBehind() {
			return err
		}
		return errors.New("the node counts as current")
	}))
	check(t, db.UpdateCurrent(t.Context(), func(*store.Tx) error { return nil }))
}

func TestAPartThatFailsTakesItsOwnPartsWithIt(t *testing.T) {
	db := openNumbers(t)
	check(t, db.Update(t.Context(), func(tx *store.Tx) error {
		_, err := tx.Try(func() error {
			tx.Write(addNumber, 1)
			_, _ = tx.Try(func() error { tx.Write(addNumber, 2); return nil })
			return errors.New("no")
		})
		return err
	}))
	if got := numbers(t, db); got != "[0]" {
		t.Fatal(got)
	}
}
