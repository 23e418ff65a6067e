package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
	_ "github.com/dbos-inc/dbos-transact-golang/dbos/driver/sqlite"
)

const (
	atOnce       = 16
	runsPerRound = 800
)

// site is what each step of a run calls, on both sides.
type site struct {
	*httptest.Server
	calls   atomic.Int64
	arrived chan time.Time // of the first call that no one has taken
}

func newSite() *site {
	s := &site{arrived: make(chan time.Time, 1)}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		select {
		case s.arrived <- time.Now():
		default:
		}
		s.calls.Add(1)
		fmt.Fprint(w, "ok")
	}))
	return s
}

// employ gives the company one whose workflow calls the site three times.
func (c *company) employ(s *site) {
	step := `{"id": "%s", "type": "http", "params": {"url": "` + s.URL + `"}}`
	c.write("employees/caller/AGENT.md", "You call.\n")
	c.write("employees/caller/agent.json", fmt.Sprintf(`{"workflows": {"call": {"trigger": {"type": "manual"}, "concurrency": %d, "activities": [`+step+`,`+step+`,`+step+`]}}}`, atOnce, "a", "b", "c"))
	c.write("employees/caller/controls.yaml", "abilities: [web]\noperations: {web.http.get: {setting: always, hosts: [127.0.0.1]}}\n")
	c.run("git", "add", "-A")
	c.run("git", "commit", "-qm", "Hire a caller")
}

var api = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: atOnce}}

func (s *controller) call(method, path, body string) string {
	request := must(http.NewRequest(method, s.url+"/api/v1"+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := api.Do(request)
	check(err)
	defer response.Body.Close()
	reply := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != http.StatusOK {
		log.Panicf("%s: %s", path, reply)
	}
	return reply
}

func (s *controller) start() {
	s.call(http.MethodPost, "/runs", `{"employee": "caller", "workflow": "call"}`)
}

// finish waits until the site has had so many calls, and every run has ended.
func (s *controller) finish(at *site, calls int64) {
	await("the runs have ended", func() bool {
		return at.calls.Load() >= calls && s.call(http.MethodGet, "/runs?limit=1&state=running", "") == "[]\n"
	})
}

// peer is DBOS with the same workflow. It runs in this process, so it has no API to pay for, and no gate or journal.
type peer struct {
	dbos.Context
	workflow dbos.Workflow[int, string]
}

func newPeer(s *site, config dbos.Config) *peer {
	config.AppName, config.Logger = "bench", slog.New(slog.DiscardHandler)
	web := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // as an http node does
	get := func(context.Context) (string, error) {
		response, err := web.Get(s.URL)
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		return string(body), err
	}
	p := &peer{must(dbos.NewContext(context.Background(), config)), func(ctx dbos.Context, _ int) (output string, err error) {
		for i := 0; i < 3 && err == nil; i++ {
			output, err = dbos.RunAsStep(ctx, get)
		}
		return output, err
	}}
	dbos.RegisterWorkflow(p.Context, p.workflow)
	check(dbos.Launch(p.Context))
	return p
}

func (p *peer) stop() { check(dbos.Shutdown(p.Context, 10*time.Second)) }

// onSQLite gives DBOS Charter's durability, where its default is less, and the one connection at which it is fastest.
func (c *company) onSQLite() dbos.Config {
	db := must(sql.Open("sqlite", "file:"+filepath.Join(c.home, "dbos.db")+"?_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)&_pragma=busy_timeout(10000)"))
	db.SetMaxOpenConns(1)
	return dbos.Config{SQLiteSystemDB: db}
}

func sideBySide(do func()) {
	var workers sync.WaitGroup
	for range atOnce {
		workers.Go(func() {
			for range runsPerRound / atOnce {
				do()
			}
		})
	}
	workers.Wait()
}

// runs starts DBOS's workflows directly, which is faster than through its queue.
func (c *company) runs() {
	s := newSite()
	defer s.Close()
	c.employ(s)
	compare := func(database string, ours *controller, theirs *peer) {
		defer ours.stop()
		defer theirs.stop()
		c.besideEach("A durable three-step run, 16 at once, on "+database, "DBOS", 5, unprepared, timed(runsPerRound, func() {
			calls := s.calls.Load() + 3*runsPerRound
			sideBySide(ours.start)
			ours.finish(s, calls)
		}), timed(runsPerRound, func() {
			sideBySide(func() { must(must(dbos.RunWorkflow(theirs.Context, theirs.workflow, 0)).GetResult()) })
		}))
	}
	compare("SQLite", c.host(), newPeer(s, c.onSQLite()))
	server, stop := c.startPostgres()
	defer stop()
	compare("PostgreSQL", c.serve("--follow", c.dir, "--trust", c.output("git", "rev-parse", "HEAD"), "--database", server+"charter"), newPeer(s, dbos.Config{DatabaseURL: server + "dbos"}))
}

// latency has DBOS poll its queue every 10 ms, where its default is a second.
func (c *company) latency() {
	s := newSite()
	defer s.Close()
	c.employ(s)
	ours, theirs := c.host(), newPeer(s, c.onSQLite())
	defer ours.stop()
	defer theirs.stop()
	queue := must(dbos.RegisterQueue(theirs.Context, "bench", dbos.WithQueueBasePollingInterval(10*time.Millisecond)))
	untilFirstStep := func(start func()) func() time.Duration {
		return func() time.Duration {
			time.Sleep(50 * time.Millisecond) // so that it starts from idle
			calls, began := s.calls.Load()+3, time.Now()
			start()
			took := (<-s.arrived).Sub(began)
			ours.finish(s, calls)
			for len(s.arrived) > 0 {
				<-s.arrived
			}
			return took
		}
	}
	c.besideEach("From an idle trigger to its first step", "DBOS's queue, polled every 10 ms", 61, unprepared,
		untilFirstStep(ours.start), untilFirstStep(func() { must(dbos.RunWorkflow(theirs.Context, theirs.workflow, 0, dbos.WithQueue(queue))) }))
}
