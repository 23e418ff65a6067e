package reconcile_test

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

func TestAFailedFetchChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.grant("ann", 100)
	w.allow("bob", 100)
	w.commit()
	w.expect(reconcile.Held)

	fetched := w.now
	w.now, w.Remote.URL = w.now.Add(time.Hour), filepath.Join(w.dir, "gone")
	w.expect(reconcile.Unreachable)
	w.expectPays("ann", 100, true)
	if state := w.Current(); !state.FetchedAt.Equal(fetched) || state.Held == nil {
		t.Fatalf("the last good fetch was at %s, and %v is held", state.FetchedAt, state.Held)
	}
	w.Remote.URL = w.dir
	w.expect(reconcile.Held, "sign-off")
}

func TestAStuckFetchEndsAndSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	silent := must(net.Listen("tcp", "127.0.0.1:0")) // it never accepts, so it never answers
	defer silent.Close()
	patience := w.FetchTimeout
	w.Remote.URL, w.FetchTimeout = "http://"+silent.Addr().String()+"/company.git", 300*time.Millisecond
	w.touch()
	w.expect(reconcile.Unreachable, "didn't finish in 300ms")
	w.Remote.URL, w.FetchTimeout = w.dir, patience
	w.expect(reconcile.Synced)
}

func TestADamagedMirrorIsRebuilt(t *testing.T) {
	t.Parallel()
	for name, restart := range map[string]bool{"while running": false, "while stopped": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 1)
			w.grant("ann", 100)
			packs := must(filepath.Glob(filepath.Join(w.mirror, "objects", "pack", "*.pack")))
			if len(packs) == 0 {
				t.Fatal("there is nothing to damage")
			}
			for _, pack := range packs {
				w.ok(errors.Join(os.Remove(pack), os.WriteFile(pack, []byte("rubbish"), 0o600)))
			}
			if restart {
				w.ok(w.start(""))
				w.expectPays("ann", 100, true)
			}
			w.allow("ann", 0)
			w.commit()
			w.expect(reconcile.Synced)
			w.expectPays("ann", 100, false)
		})
	}
}

func TestLocksLeftByACrashStopNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	for _, lock := range []string{"refs/heads/main.lock", "packed-refs.lock", "config.lock"} {
		w.ok(os.WriteFile(filepath.Join(w.mirror, lock), nil, 0o600))
	}
	w.ok(w.start(""))
	w.touch()
	w.expect(reconcile.Synced)
}

func TestATipThatCannotBeReadIsNotCalledSynced(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.write(strings.Repeat("deep/", schema.MaxDepth+1)+"note", "A note.")
	w.commit()
	if err := w.Sync(t.Context()); w.Current().Sync != reconcile.Invalid {
		t.Fatalf("the state is %s, after %v", w.Current().Sync, err)
	}
	w.ok(w.start(""))
	w.git("revert", "HEAD")
	w.expect(reconcile.Synced)
}

func TestACommitIsLiveOnlyOnceItIsOnRecord(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.allow("ann", 100)
	w.sign("dana")
	w.record.failure = errors.New("the disk is full")
	if err := w.Sync(t.Context()); !errors.Is(err, w.record.failure) {
		t.Fatalf("got %v", err)
	}
	w.expectPays("ann", 100, false)
	w.record.failure = nil
	w.expect(reconcile.Synced)
	w.expectPays("ann", 100, true)
}

func TestAnEmptyCompanyRevokesEverything(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 1)
	w.grant("bob", 50)
	granted := w.head()
	w.git("rm", "-rq", "employees")
	w.commit()
	w.expect(reconcile.Synced)
	w.expectPays("bob", 50, false)

	// A run that began before can still read its instructions.
	w.ok(w.start(""))
	if must(w.At(t.Context(), granted)).Company.Employee("ann") == nil {
		t.Fatal("the old revision has lost its employee")
	}
}
