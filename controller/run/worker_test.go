package run

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

func succeed(context.Context, *Run) (Outcome, error) { return Outcome{State: Succeeded}, nil }

func (b bench) count(query string) (n int) {
	b.t.Helper()
	if err := b.db.QueryRowContext(b.t.Context(), query).Scan(&n); err != nil {
		b.t.Fatal(err)
	}
	return n
}

func (b bench) catchUp() {
	if err := b.db.CatchUp(b.t.Context()); err != nil {
		b.t.Fatal(err)
	}
}

func TestABusyNodeQueuesWhatAnIdleOneTakesAtOnce(t *testing.T) {
	const most, runs = maxAtOnce + maxTurns, maxAtOnce + maxTurns + 20
	var working atomic.Int32
	full, finish := make(chan struct{}), make(chan struct{})
	b := start(t, time.Hour, func(context.Context, *Run) (Outcome, error) {
		now := working.Add(1)
		defer working.Add(-1)
		select {
		case <-finish:
		default:
			if now == most {
				close(full)
			}
		}
		if <-finish; now > most {
			return Outcome{State: Failed, Reason: fmt.Sprint(now, " at once")}, nil
		}
		return Outcome{State: Succeeded}, nil
	})
	b.catchUp()
	var ids []string
	for i := range runs {
		r := &Run{Kind: KindWorkflow, Employee: fmt.Sprint("e", i), Workflow: "w", Concurrency: 1}
		b.update(func(tx *store.Tx) error { return b.Create(tx, r) })
		ids = append(ids, r.ID)
	}
	<-full
	if jobs, running := b.count(`SELECT count(*) FROM river_job`), b.count(`SELECT count(*) FROM runs WHERE state = 'running'`); jobs != runs-maxAtOnce || running != most {
		t.Errorf("%d jobs, and %d runs at work", jobs, running)
	}
	close(finish)
	for _, id := range ids {
		b.reaches(id, Succeeded)
	}
}

func TestATurnWhoseChangeFailsHoldsNothing(t *testing.T) {
	b := start(t, time.Hour, succeed)
	b.catchUp()
	r := &Run{Kind: KindWorkflow, Employee: "ada", Workflow: "w", Concurrency: 1}
	var taken int32
	err := b.db.Update(t.Context(), func(tx *store.Tx) error {
		err := b.Create(tx, r)
		taken = b.plainAtOnce.Load()
		return errors.Join(err, errors.New("no"))
	})
	if err == nil || taken != 1 || b.plainAtOnce.Load() != 0 || b.turnOf(r.ID) != nil {
		t.Fatalf("%v: it took %d places, and holds %d", err, taken, b.plainAtOnce.Load())
	}
}

func TestARunIsAdmittedByWhatItsCommitAnnounces(t *testing.T) {
	b := start(t, time.Hour, succeed)
	b.catchUp()
	live := "old"
	b.Admit = func(r *Run) { r.Commit = live }
	r := &Run{Kind: KindWorkflow, Employee: "ada", Workflow: "w", Concurrency: 1}
	b.update(func(tx *store.Tx) error {
		tx.After(func() { live = "new" })
		return errors.Join(tx.Announce(), b.Create(tx, r))
	})
	if got := b.reaches(r.ID, Succeeded).Commit; got != "new" {
		t.Fatalf("it began in the %s revision", got)
	}
}

func TestALineRegainsItsConcurrencyAfterARunThatHadLess(t *testing.T) {
	const raised = 4
	var concurrency atomic.Int32
	var together sync.WaitGroup
	together.Add(raised)
	finish := make(chan struct{})
	b := start(t, time.Hour, func(_ context.Context, r *Run) (Outcome, error) {
		switch {
		case r.StartedBy == "old" && r.IsNew:
			return Outcome{State: Waiting}, nil
		case r.StartedBy == "ahead":
			<-finish
		case r.StartedBy == "behind":
			together.Done()
			together.Wait()
		}
		return Outcome{State: Succeeded}, nil
	})
	b.Admit = func(r *Run) { r.Commit, r.Concurrency = "c", int(concurrency.Load()) }
	add := func(startedBy string, count int) (last string) {
		for range count {
			r := &Run{Kind: KindWorkflow, Employee: "ada", Workflow: "w", Concurrency: int(concurrency.Load()), StartedBy: startedBy}
			b.update(func(tx *store.Tx) error { return b.Create(tx, r) })
			last = r.ID
		}
		return last
	}
	concurrency.Store(1)
	old := b.reaches(add("old", 1), Waiting)
	concurrency.Store(raised)
	add("ahead", raised)
	last := add("behind", raised)
	b.signal(old.ID)
	close(finish)
	b.reaches(last, Succeeded)
}
