package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/client"
)

// tally counts effects outside the controller. Like most services, it can't tell a repeat from a new request.
type tally struct {
	mu    sync.Mutex
	times map[string]int
}

func (c *tally) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.times[r.URL.Path]++
	fmt.Fprint(w, strings.TrimPrefix(r.URL.Path, "/send/"))
}

func (c *tally) of(path string) (times, paths int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.times[path], len(c.times)
}

// Each run sends a request that must not be repeated. Some also hand on, by an
// event, a bill for the ledger, which takes an idempotency key.
func TestKillsLoseNoAcceptedRunAndRepeatNoEffect(t *testing.T) {
	t.Parallel()
	const runs, billEvery, kills, senders = 2000, 10, 20, 8
	plain := t.TempDir() // without the race detector, as it ships
	if err := goBuild(plain, "."); err != nil {
		t.Fatal(err)
	}
	effects := &tally{times: map[string]int{}}
	outside := httptest.NewServer(effects)
	defer outside.Close()

	dana := found(t)
	dana.employ("receptionist", `{"workflows": {"send": {"trigger": {"type": "manual"}, "concurrency": 8, "emit": "invoice.received", "activities": [
		{"id": "post", "type": "http", "params": {"method": "POST", "url": "`+outside.URL+`/send/{{inputs.n}}"}},
		{"id": "billed", "type": "condition", "params": {"expression": "inputs.billed"}},
		{"id": "bill", "type": "command", "params": {"command": "printf '{\"vendor\": \"Vendor%sx\", \"amountCents\": 100}' {{nodes.post}}"}}]}}}`,
		"abilities: [web]\noperations: {web.http.send: {setting: always, hosts: [\"127.0.0.1\"]}}\n")
	dana.replace("employees/bookkeeper/controls.yaml", "create: approval", "create: always")
	dana.must("git", "rm", "-q", "company/standards/unattended-spend.md")
	dana.commit("Count effects")
	s := dana.serve(filepath.Join(plain, "charter"), "serve", "--host", dana.dir)
	dana.must("charter", "login", s.url)
	api, ctx := dana.api(), t.Context()

	// A sender that gets no answer sends again, under the same key.
	accepted := make([]string, runs)
	var sending sync.WaitGroup
	t.Cleanup(sending.Wait)
	for first := range senders {
		sending.Go(func() {
			for n := first; n < runs && ctx.Err() == nil; {
				inputs := map[string]json.RawMessage{"n": fmt.Append(nil, n), "billed": fmt.Append(nil, n%billEvery == 0)}
				r, err := api.Start(ctx, client.RunRequest{Employee: "receptionist", Workflow: "send", Inputs: inputs, Key: fmt.Sprint(n)})
				if err != nil {
					time.Sleep(20 * time.Millisecond)
					continue
				}
				accepted[n], n = r.ID, n+senders
			}
		})
	}
	random := rand.New(rand.NewPCG(4, 9))
	for kill := range kills {
		after := (kill*runs + random.IntN(runs)) * 9 / 10 / kills
		eventually(t, fmt.Sprint(after, " effects have happened"), func() bool { _, paths := effects.of(""); return paths >= after })
		time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond))))
		s.kill()
		s.start()
	}
	sending.Wait()

	// Dana looks up each unknown outcome, as a person would.
	answered, answers := map[string]bool{}, map[string]int{}
	eventually(t, "every run has ended", func() bool {
		for _, item := range ask[[]client.Item](dana, "inbox") {
			var args struct{ URL string }
			if err := json.Unmarshal(item.Args, &args); err != nil || item.Kind != "unknown" || item.Employee != "receptionist" || answered[item.ID] {
				t.Fatalf("only a call with no key should be in doubt, and once: %+v", item)
			}
			answer, path := client.Answer{Answer: "retry"}, strings.TrimPrefix(args.URL, outside.URL)
			if times, _ := effects.of(path); times > 0 {
				answer = client.Answer{Answer: "done", Note: strings.TrimPrefix(path, "/send/")}
			}
			if _, err := api.Answer(ctx, item.ID, answer); err != nil {
				t.Fatal(err)
			}
			answered[item.ID] = true
			answers[answer.Answer]++
		}
		_, gauges := s.request("GET", "/metrics", "", "")
		return strings.Contains(gauges, `{state="queued"} 0`) && strings.Contains(gauges, `{state="running"} 0`) && strings.Contains(gauges, `{state="waiting"} 0`)
	})

	all, states, books := ask[[]client.Run](dana, "runs", "--limit", "100000"), map[string]string{}, s.books()
	for _, r := range all {
		if states[r.ID] = r.State; r.State != "succeeded" {
			t.Fatalf("%+v", r)
		}
	}
	for n, id := range accepted {
		times, _ := effects.of(fmt.Sprint("/send/", n))
		if states[id] == "" || times != 1 {
			t.Fatalf("run %d, %s, is %q, and had its effect %d times", n, id, states[id], times)
		}
		if n%billEvery == 0 && !strings.Contains(books, fmt.Sprintf("Vendor%dx", n)) {
			t.Fatalf("the bill of run %d is lost", n)
		}
	}
	if bills := strings.Count("\n"+books, "\n2"); len(all) != runs+runs/billEvery || bills != runs/billEvery {
		t.Fatalf("%d runs, and %d bills", len(all), bills)
	}
	if len(answered) == 0 {
		t.Fatal("no kill landed in a call, so the test has shown nothing")
	}
	t.Logf("%d runs over %d kills; unknown outcomes: %v", len(all), kills, answers)
}
