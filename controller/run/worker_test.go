package run

import (
	"context"
	"errors"
	"fmt"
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
	const runs = maxTurns + 20
	var working atomic.Int32
	full, finish := make(chan struct{}), make(chan struct{})
	b := start(t, time.Hour, func(context.Context, *Run) (Outcome, error) {
		now := working.Add(1)
		defer working.Add(-1)
		select {
		case <-finish:
		default:
			if now == maxTurns {
				close(full)
			}
		}
		if <-finish; now > maxTurns {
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
	if jobs, running := b.count(`SELECT count(*) FROM river_job`), b.count(`SELECT count(*) FROM runs WHERE state = 'running'`); jobs != runs-maxTurns/2 || running != maxTurns {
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
	var taken int
	err := b.db.Update(t.Context(), func(tx *store.Tx) error {
		err := b.Create(tx, r)
		taken = len(b.plain)
		return errors.Join(err, errors.New("no"))
	})
	if err == nil || taken != 1 || len(b.plain) != 0 || b.turnOf(r.ID) != nil {
		t.Fatalf("%v: it took %d places, and holds %d", err, taken, len(b.plain))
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
