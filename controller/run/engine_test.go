package run

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/store/storetest"
)

type bench struct {
	*Engine
	t *testing.T
}

func start(t *testing.T, retention time.Duration, driver Driver) bench {
	t.Parallel()
	db, err := storetest.Open(t, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	e, err := Open(t.Context(), db, slog.New(slog.DiscardHandler), metrics.New())
	if err != nil {
		t.Fatal(err)
	}
	e.Drivers, e.Admit, e.Ended = map[Kind]Driver{KindWorkflow: driver}, func(r *Run) { r.Commit = "c" }, func(*store.Tx, *Run) error { return nil }
	if err := e.Start(retention); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(e.Stop(context.Background()), db.Close()); err != nil {
			t.Error(err)
		}
	})
	return bench{e, t}
}

func (b bench) update(change func(*store.Tx) error) {
	if err := b.db.Update(b.t.Context(), change); err != nil {
		b.t.Fatal(err)
	}
}

func (b bench) create(workflow string) string {
	r := &Run{Kind: KindWorkflow, Employee: "ada", Workflow: workflow, Concurrency: 1}
	b.update(func(tx *store.Tx) error { return b.Create(tx, r) })
	return r.ID
}

func (b bench) signal(id string) { b.update(func(tx *store.Tx) error { return b.Signal(tx, id) }) }

// reaches takes no state for a run that is gone.
func (b bench) reaches(id string, state State) *Run {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		r, err := Get(b.t.Context(), b.db, id)
		if err == nil && r.State == state || errors.Is(err, ErrNotFound) && state == "" {
			return r
		} else if time.Now().After(deadline) {
			b.t.Fatalf("the run isn't %s: %+v, %v", state, r, err)
		}
	}
}

func TestASignalDuringATurnIsNotLost(t *testing.T) {
	var turns atomic.Int32
	working, signalled := make(chan struct{}), make(chan struct{})
	b := start(t, time.Hour, func(context.Context, *Run) (Outcome, error) {
		if turns.Add(1) > 1 {
			return Outcome{State: Succeeded}, nil
		}
		close(working)
		<-signalled
		return Outcome{State: Waiting}, nil
	})
	id := b.create("w")
	<-working
	b.signal(id)
	close(signalled)
	b.reaches(id, Succeeded)
}

func TestAFaultThatNeverPassesEndsTheRunAndHoldsUpNoOther(t *testing.T) {
	fault := errors.New("no way")
	b := start(t, time.Hour, func(_ context.Context, r *Run) (Outcome, error) {
		switch r.Workflow {
		case "driver":
			return Outcome{}, fault
		case "commit":
			return Outcome{State: Succeeded, Then: func(*store.Tx) error { return fault }}, nil
		}
		panic("oh")
	})
	for _, workflow := range []string{"driver", "commit"} {
		id := b.create(workflow)
		b.reaches(b.create(workflow), Waiting)
		for range maxFaults - 1 {
			b.signal(id) // rather than wait out the backoff
			for r := (&Run{State: Queued}); r.State == Queued || r.State == Running; {
				r, _ = Get(t.Context(), b.db, id)
			}
		}
		if r := b.reaches(id, Failed); !strings.Contains(r.Reason, "10 times in a row: no way") {
			t.Errorf("%s: %s", workflow, r.Reason)
		}
	}
	b.reaches(b.create("panics"), Failed)
}

func TestAFaultThatPassesCostsOnlyTime(t *testing.T) {
	var turns atomic.Int32
	b := start(t, time.Hour, func(context.Context, *Run) (Outcome, error) {
		if turns.Add(1) == 1 {
			return Outcome{}, errors.New("not now")
		}
		return Outcome{State: Succeeded}, nil
	})
	b.reaches(b.create("w"), Succeeded)
}

func TestRetentionDropsOnlyRunsThatHaveEnded(t *testing.T) {
	b := start(t, time.Millisecond, func(_ context.Context, r *Run) (Outcome, error) { return Outcome{State: State(r.Workflow)}, nil })
	waiting := b.create("waiting")
	b.reaches(b.create("succeeded"), "")
	b.reaches(waiting, Waiting)
}
