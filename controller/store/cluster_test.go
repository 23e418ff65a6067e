//go:build servers

package store_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/store/storetest"
)

func twoNodes(t *testing.T) (a, b *store.DB) {
	t.Parallel()
	address := storetest.NewAddress(t)
	join := func() *store.DB {
		db, err := store.OpenPostgres(t.Context(), t.TempDir(), address)
		check(t, err)
		t.Cleanup(func() { check(t, db.Close()) })
		return db
	}
	return join(), join()
}

func TestANodeThatWasPutOutLosesItsLeaseAndWritesNothing(t *testing.T) {
	stale, other := twoNodes(t)
	leads := func(db *store.DB) bool {
		taken, err := db.TryAcquire(t.Context(), store.LeaseLead)
		check(t, err)
		return taken
	}
	if !leads(stale) || leads(other) {
		t.Fatal("the first to ask doesn't lead alone")
	}
	exec(t, other, `DELETE FROM nodes WHERE id = '`+stale.Node+`'`)
	if err := stale.Update(t.Context(), func(*store.Tx) error { t.Error("its change ran"); return nil }); !errors.Is(err, store.ErrEvicted) {
		t.Fatal(err)
	}
	if <-stale.Evicted(); !leads(other) {
		t.Fatal("the lease didn't pass")
	}
}

func TestANodeThatCannotCatchUpDecidesNothing(t *testing.T) {
	teller, behind := twoNodes(t)
	var failure error
	behind.OnBehind(func(context.Context) error { return failure })
	check(t, behind.CatchUp(t.Context()))
	check(t, teller.Update(t.Context(), (*store.Tx).Announce))
	var decided int
	decide := func(*store.Tx) error { decided++; return nil }
	failure = errors.New("it can't be built")
	if err := behind.UpdateCurrent(t.Context(), decide); !errors.Is(err, failure) || decided != 0 {
		t.Fatalf("decided %d times: %v", decided, err)
	}
	failure = nil
	if check(t, behind.UpdateCurrent(t.Context(), decide)); decided != 1 {
		t.Fatalf("decided %d times", decided)
	}
}

func TestAnAddressThatFailsIsNotShown(t *testing.T) {
	t.Parallel()
	good := storetest.NewAddress(t)
	for _, address := range []string{strings.Replace(good, "@", "hunter22@", 1), "postgres://charter:hunter22@127.0.0.1:port/x", good + "&password=hunter22&sslmode=x"} {
		if _, err := store.OpenPostgres(t.Context(), t.TempDir(), address); err == nil || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("got %v", err)
		}
	}
}
