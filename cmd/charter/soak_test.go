package main

import (
	"flag"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/charter-controller/charter/controller"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile/source"
)

var soakSize = flag.Int("soak", 100, "the reconciles of the soak, which has five runs for each")

// holdings is what a process has that a leak would add to.
type holdings struct{ heapKiB, goroutines, files int }

func measureHoldings(t *testing.T) holdings {
	http.DefaultClient.CloseIdleConnections()
	runtime.GC()
	runtime.GC() // the first only empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, err := os.ReadDir("/dev/fd")
	if err != nil {
		t.Fatal(err)
	}
	return holdings{int(memory.HeapAlloc >> 10), runtime.NumGoroutine(), len(files)}
}

// employSender adds clerk/send, which makes one request that must not be repeated.
func (p *person) employSender(url string, concurrency int) {
	p.employ("clerk", fmt.Sprintf(`{"workflows": {"send": {"trigger": {"type": "manual"}, "concurrency": %d, "inputs": {"n": 0},
		"activities": [{"id": "post", "type": "http", "params": {"method": "POST", "url": "%s/send/{{inputs.n}}"}}]}}}`, concurrency, url),
		"abilities: [web]\naccepts_from: []\noperations: {web.http.send: {setting: always, hosts: [\"127.0.0.1\"]}}\n")
	p.must("git", "rm", "-q", "company/standards/unattended-spend.md")
}

// The controller runs in this process, where its garbage can be collected before each measure. So the test isn't parallel.
func TestSoak(t *testing.T) {
	const rounds, warmUp, runsEach, senders = 10, 5, 5, 16
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = 1 + senders // or the ports would run out
	var effects atomic.Int64
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, effects.Add(1)) }))
	defer outside.Close()
	wiring := func(n int) string {
		return fmt.Sprintf(`{"workflows": {"plan": {"enabled": %t, "description": "Version %d.", "trigger": {"type": "schedule", "cron": "0 0 29 2 *"},
			"activities": [{"id": "never", "type": "condition", "params": {"expression": "inputs.due"}}]}}}`, n%2 == 0, n)
	}
	dana := found(t)
	dana.employSender(outside.URL, senders)
	dana.employ("planner", wiring(0), "")
	dana.commit("Hire")

	ctx := t.Context()
	c, err := controller.Start(ctx, controller.Options{
		Host: dana.dir, State: t.TempDir(), Listen: "127.0.0.1:0", Branch: "main", Stage: "production", Poll: time.Minute, Retention: 10 * time.Second,
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Stop(ctx) //nolint:errcheck // the test is over
	token, err := c.OwnerToken(ctx)
	if err != nil {
		t.Fatal(err)
	}
	api, repo := &client.Client{URL: c.URL(), Token: token.Token}, c.Reconciler.Repo

	// Each commit changes an employee, and starts or stops a trigger.
	reconcile := func(n int) error {
		live := c.Head().Live
		commit, err := repo.CommitFiles(ctx, live, map[string][]byte{"employees/planner/agent.json": []byte(wiring(n))}, "Rewire", source.Author{Name: "dana", Email: "dana@alder.example"})
		if err != nil {
			return err
		} else if err := repo.SetBranch("main", live, commit); err != nil {
			return err
		} else if head, err := api.Sync(ctx, client.SyncRequest{}); err != nil {
			return err
		} else if head.Live != commit {
			return fmt.Errorf("commit %d isn't live: %s", n, head.Reason)
		} else if n%250 == 0 {
			return repo.Maintain(ctx) // as the controller does every ten minutes
		}
		return nil
	}
	send := func() error {
		r, err := api.Start(ctx, client.RunRequest{Employee: "clerk", Workflow: "send"})
		if err == nil {
			r, err = api.Wait(ctx, r.ID)
		}
		if err == nil && r.State != "succeeded" {
			return fmt.Errorf("%+v", r)
		}
		return err
	}

	var warm, last holdings
	began := time.Now()
	for round, each := 1, *soakSize/rounds; round <= rounds; round++ {
		var work errgroup.Group
		work.SetLimit(1 + senders)
		work.Go(func() (err error) {
			for i := 1; i <= each && err == nil; i++ {
				err = reconcile((round-1)*each + i)
			}
			return err
		})
		for range each * runsEach {
			work.Go(send)
		}
		if err := work.Wait(); err != nil {
			t.Fatal(err)
		}
		outside.CloseClientConnections()
		if last = measureHoldings(t); round == warmUp {
			warm = last
		}
		t.Logf("%d reconciles and %d runs in %s: %+v", round*each, effects.Load(), time.Since(began).Round(time.Second), last)
	}
	if want := int64(*soakSize / rounds * rounds * runsEach); effects.Load() != want {
		t.Errorf("%d runs had %d effects", want, effects.Load())
	}
	// The slack is for pools and caches, and for git's index, which has some 30 bytes for each object in the history.
	eventually(t, fmt.Sprintf("it holds no more than it did halfway, %+v", warm), func() bool {
		last = measureHoldings(t) // connections take a moment to close
		return last.heapKiB <= warm.heapKiB+4<<10 && last.goroutines <= warm.goroutines+20 && last.files <= warm.files+20
	})
}
