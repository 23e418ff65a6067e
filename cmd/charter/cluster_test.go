//go:build servers

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
	"github.com/charter-controller/charter/controller/store"
)

const (
	callsPerDay  = 60
	tokensPerDay = 40_000
	mayPost      = "abilities: [web]\noperations: {web.http.get: {setting: always, hosts: [\"127.0.0.1\"]}, web.http.send: {setting: always, hosts: [\"127.0.0.1\"]%s}}\n"
)

func TestThreeNodesLoseNothingAndRepeatNothing(t *testing.T) {
	t.Parallel()
	dana, outside := found(t), newHeldTally(t)
	post := func(id, name string) string {
		return fmt.Sprintf(`{"id": %q, "type": "http", "params": {"method": "POST", "url": "%s/%[1]s/%[3]s"}}`, id, outside.URL, "{{inputs."+name+"}}")
	}
	dana.employ("sender", `{"workflows": {
		"send": {"trigger": {"type": "manual"}, "concurrency": 8, "activities": [`+post("send", "name")+`]},
		"hooked": {"trigger": {"type": "webhook"}, "concurrency": 8, "activities": [`+post("send", "_webhook_payload.name")+`]},
		"tick": {"trigger": {"type": "schedule", "cron": "* * * * * *"}, "activities": [{"id": "read", "type": "http", "params": {"url": "`+outside.URL+`/tick"}}]}}}`,
		fmt.Sprintf(mayPost, ""))
	dana.employ("capped", `{"workflows": {"send": {"trigger": {"type": "manual"}, "concurrency": 8, "activities": [`+post("capped", "name")+`]}}}`,
		fmt.Sprintf(mayPost, fmt.Sprintf(", max_per_day: %d, otherwise: blocked", callsPerDay)))
	dana.employ("holder", `{"workflows": {"hold": {"trigger": {"type": "manual"}, "concurrency": 8, "activities": [`+post("hold", "name")+`, `+post("send", "name")+`]}}}`,
		fmt.Sprintf(mayPost, ""))
	dana.employ("thinker", `{}`, fmt.Sprintf("budget: {tokens_per_day: %d}\n", tokensPerDay))
	wordy := dana.think("anthropic", func(r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "At length.", Usage: &model.Usage{Output: r.MaxTokens}}
	})
	dana.nameAForge()
	if time.Now().UTC().Hour() == 23 { // the company's day must not end during the test
		dana.replace("charter.yaml", "timezone: UTC", "timezone: Asia/Tokyo")
	}
	dana.commit("Count effects")
	began := time.Now()
	c := startCluster(t, dana, outside)

	token, err := c.nodes[1].api.Load().NewToken(t.Context(), client.TokenRequest{Hook: "sender/hooked"})
	c.check(err)
	byHand := func(employee string) func(context.Context, *node, string) (string, error) {
		return func(ctx context.Context, n *node, name string) (string, error) {
			return startRun(ctx, n, employee, "send", name)
		}
	}
	byHook := func(ctx context.Context, n *node, name string) (string, error) {
		return deliver(ctx, n, token.Token, name)
	}
	stopSending, stopCapped := c.load(byHand("sender"), byHook), c.load(byHand("capped"))

	held := []job{c.killTheLeader(), c.stallTheLeader(), c.restartPostgres()}
	eventually(t, "the daily limit refuses a call", func() bool {
		return c.number(`SELECT count(*) FROM runs WHERE employee = 'capped' AND state = 'failed'`) > 0
	})
	sent, capped := stopSending(), stopCapped()
	c.answerDoubts()
	c.checkEffects(append(sent, held...), capped)
	if stored := c.number(`SELECT count(*) FROM runs WHERE workflow IN ('send', 'hooked')`); stored != len(sent)+len(capped) {
		t.Errorf("%d runs are stored for %d requests", stored, len(sent)+len(capped))
	}
	c.checkTicks(began)

	c.checkWhatIsShared()
	c.checkWhatTheLeaderFinds()
	c.checkBudget(wordy)
	c.checkPauseAndRevocation()
	c.checkStrangersAreRefused()
	if proof, err := c.nodes[0].api.Load().Verify(t.Context(), ""); err != nil || proof.Problem != "" {
		t.Errorf("the journal: %+v, %v", proof, err)
	}
	for _, n := range c.nodes {
		if strings.Contains(n.output(), c.postgres.Password) {
			t.Error("a log shows the database's password")
		}
	}
}

// nameAForge gives the company one that lists a pull request, whose commits can't be fetched.
func (p *person) nameAForge() {
	forge := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/company/pulls") {
			fmt.Fprint(w, "[]")
			return
		}
		fmt.Fprintf(w, `[{"number": 7, "title": "Hire a poet", "state": "open", "head": {"sha": %q, "ref": "poet"}, "base": {"ref": "main"}}]`, strings.Repeat("7", 40))
	}))
	p.t.Cleanup(forge.Close)
	p.env = append(p.env, "FORGE_TOKEN=api-token")
	p.write("charter.yaml", p.read("charter.yaml")+fmt.Sprintf("forge: {type: github, url: %q, repository: alder/company, token: \"env:FORGE_TOKEN\"}\n", forge.URL))
}

// awaitTakeover waits until a run's call has gone to a person, and the schedule ticks again.
func (c *cluster) awaitTakeover(fault string, j job) {
	since := time.Now()
	eventually(c, "the call is in doubt", func() bool { return c.inDoubt(j) })
	moved := time.Since(since)
	c.awaitTick()
	c.Logf("after %s, the node's work moved in %.1f s, and the clock ticked in %.1f s", fault, moved.Seconds(), time.Since(since).Seconds())
	if moved > time.Minute { // 15 seconds, with room for a busy machine
		c.Errorf("the work took %s to move", moved)
	}
}

func (c *cluster) inDoubt(j job) bool {
	return c.number(`SELECT count(*) FROM inbox WHERE run_id = $1 AND kind = 'unknown' AND answer = ''`, j.run) == 1
}

func (c *cluster) awaitTick() {
	before := c.outside.count("/tick")
	eventually(c, "the schedule ticks", func() bool {
		return c.outside.count("/tick") > before && c.number(`SELECT count(*) FROM runs WHERE workflow = 'tick' AND created_at > $1`, time.Now().Add(-2*time.Second).UnixMilli()) > 0
	})
}

func (c *cluster) killTheLeader() job {
	c.awaitTick()
	leader, _ := c.roles()
	j := c.holdOn(leader)
	leader.kill()
	c.awaitTakeover("kill -9", j)
	c.outside.release(j.name)
	leader.start()
	return j
}

func (c *cluster) stallTheLeader() job {
	leader, _ := c.roles()
	j, stale, from := c.holdOn(leader), c.member(leader).ID, len(leader.output())
	c.signal(leader, syscall.SIGSTOP)
	c.awaitTakeover("SIGSTOP", j)

	// It wakes to the answer of its call, and must not store it.
	c.outside.release(j.name)
	c.signal(leader, syscall.SIGCONT)
	eventually(c, "the stale node joins again", func() bool {
		match := servingLine.FindStringSubmatch(leader.output()[from:])
		if match != nil {
			leader.api.Store(&client.Client{URL: match[1], Token: leader.api.Load().Token})
		}
		return match != nil
	})
	if now := c.member(leader); now.ID == stale || now.Leads || !c.inDoubt(j) || c.outside.count("/send/"+j.name) > 0 ||
		c.number(`SELECT count(*) FROM journal WHERE run_id = $1 AND event = 'succeeded'`, j.run) > 0 {
		c.Fatalf("the stale node, now %+v, went on with %s", now, j.run)
	}
	return j
}

// restartPostgres has a call end while the database is away, for so long that every node looks silent.
func (c *cluster) restartPostgres() job {
	leader, _ := c.roles()
	j, before := c.holdOn(leader), c.status(leader).Nodes
	c.db.SetMaxIdleConns(0) // closes those that the restart would break
	c.db.SetMaxIdleConns(1)
	c.postgres.Stop()
	c.outside.release(j.name)
	for _, n := range c.nodes {
		if id, err := startRun(c.Context(), n, "sender", "send", c.newName()); err == nil {
			c.Fatalf("%s was accepted with no database", id)
		}
	}
	time.Sleep(store.Lease)
	c.postgres.Start(c)
	since := time.Now()
	eventually(c, "the run goes on", func() bool { return c.outside.count("/send/"+j.name) > 0 || c.inDoubt(j) })
	c.awaitTick()
	c.Logf("after PostgreSQL's restart, work went on in %.1f s", time.Since(since).Seconds())
	eventually(c, "the nodes are as they were", func() bool {
		status, _ := leader.api.Load().Status(c.Context()) // one that fails has no nodes
		return slices.Equal(status.Nodes, before)
	})
	return j
}

// answerDoubts looks up each unknown outcome, as a person would, until the accepted runs have ended.
func (c *cluster) answerDoubts() {
	api, answers := c.nodes[0].api.Load(), map[string]int{}
	eventually(c, "every run has ended", func() bool {
		items, err := api.Inbox(c.Context())
		c.check(err)
		for _, item := range items {
			var args struct{ URL string }
			if err := json.Unmarshal(item.Args, &args); err != nil || item.Kind != "unknown" {
				continue
			}
			answer := client.Answer{Answer: "retry"}
			if c.outside.count(strings.TrimPrefix(args.URL, c.outside.URL)) > 0 {
				answer.Answer = "done"
			}
			_, err := api.Answer(c.Context(), item.ID, answer)
			c.check(err)
			answers[answer.Answer]++
		}
		return c.number(`SELECT count(*) FROM runs WHERE ended_at IS NULL AND workflow <> 'tick'`) == 0
	})
	c.Logf("unknown outcomes: %v", answers)
}

func (c *cluster) checkEffects(sent, capped []job) {
	stateOf := func(j job) (state string) {
		c.check(c.db.QueryRow(`SELECT state || ' ' || reason FROM runs WHERE id = $1`, j.run).Scan(&state))
		return strings.TrimSpace(state)
	}
	for _, j := range sent {
		if state, times := stateOf(j), c.outside.count("/send/"+j.name); state != "succeeded" || times != 1 || c.outside.count("/hold/"+j.name) > 1 {
			c.Errorf("%+v is %s, and had its effect %d times", j, state, times)
		}
	}
	var made int
	for _, j := range capped {
		state, times := stateOf(j), c.outside.count("/capped/"+j.name)
		if made += times; times > 1 || (times == 1) != (state == "succeeded") {
			c.Errorf("%+v is %s, and had its effect %d times", j, state, times)
		}
	}
	if counted := c.number(`SELECT max(calls) FROM usage WHERE scope LIKE '%capped%'`); made > callsPerDay || counted != callsPerDay {
		c.Errorf("%d calls were made and %d counted, under a limit of %d", made, counted, callsPerDay)
	}
	c.Logf("%d runs, and %d of the %d under a daily limit had their effect", len(sent)+len(capped), made, len(capped))
}

// checkTicks wants each of the schedule's runs to stand for an instant of its own.
func (c *cluster) checkTicks(began time.Time) {
	var runs, instants int
	c.check(c.db.QueryRow(`SELECT count(*), count(DISTINCT key) FROM runs LEFT JOIN claims ON run_id = id WHERE workflow = 'tick'`).Scan(&runs, &instants))
	if seconds := int(time.Since(began).Seconds()); runs != instants || runs > seconds {
		c.Errorf("%d runs for %d instants in %d seconds", runs, instants, seconds)
	}
}

func (c *cluster) checkWhatIsShared() {
	leader, others := c.roles()
	ctx, a, b := c.Context(), others[0].api.Load(), others[1].api.Load()
	shelf := client.Shelf{Employee: "thinker"}
	_, err := a.WriteMemory(ctx, client.MemoryRequest{Shelf: shelf, Text: "Acme pays late."})
	c.check(err)
	_, err = a.PublishArticle(ctx, client.ArticleRequest{Title: "Refunds", Body: "Within thirty days."})
	c.check(err)
	notes, err := b.SearchMemories(ctx, shelf, "paying")
	c.check(err)
	articles, err := b.SearchArticles(ctx, "refund", 5)
	if c.check(err); len(notes) != 1 || len(articles) != 1 {
		c.Errorf("another node finds %+v and %+v", notes, articles)
	}

	// The outside echoes the name, which makes an output too large for its run's row.
	j := job{name: strings.Repeat("large", 1000)}
	j.run, err = startRun(ctx, leader, "sender", "send", j.name)
	c.check(err)
	c.await(j, "succeeded")
	for _, n := range c.nodes {
		output, err := n.api.Load().Output(ctx, j.run, "")
		c.check(err)
		contains(c, string(output), j.name)
	}

	_, err = startRun(ctx, leader, "sender", "send", c.postgres.Password)
	contains(c, fmt.Sprint(err), "holds a secret's value")
}

func (c *cluster) checkWhatTheLeaderFinds() {
	leader, others := c.roles()
	ctx, a, b := c.Context(), others[0].api.Load(), others[1].api.Load()
	eventually(c, "a node that doesn't lead knows of the pull request, and of the forge's problem", func() bool {
		waiting, err := a.Pending(ctx)
		c.check(err)
		return len(waiting) == 1 && waiting[0].Title == "Hire a poet" && c.status(others[0]).ForgeProblem != ""
	})
	eventually(c, "a node that doesn't lead knows when the schedule is due", func() bool {
		return slices.ContainsFunc(c.status(others[0]).Workflows, func(w client.Workflow) bool { return w.Name == "tick" && time.Since(w.Next) < 5*time.Second })
	})
	c.dana.must("charter", "login", a.URL)
	contains(c, c.dana.must("charter", "status"), c.member(leader).ID, "leads", "answered this")

	// Only the leader's mirror has a tip that is invalid.
	c.dana.write("employees/thinker/controls.yaml", "no_such_field: 1\n")
	c.dana.commit("Break a file")
	c.dana.must("git", "push")
	_, err := leader.api.Load().Sync(ctx, client.SyncRequest{})
	c.check(err)
	review, err := b.Review(ctx, "refs/heads/main")
	c.check(err)
	contains(c, review.Problem, "no_such_field")
	c.dana.must("git", "revert", "--no-edit", "HEAD")
}

func (c *cluster) checkBudget(wordy *modeltest.Server) {
	const chats = 15
	for i := range chats {
		_, err := c.nodes[i%len(c.nodes)].api.Load().Chat(c.Context(), client.ChatRequest{To: "thinker", Message: "Think."})
		c.check(err)
	}
	eventually(c, "the chats have ended", func() bool {
		return c.number(`SELECT count(*) FROM runs WHERE employee = 'thinker' AND ended_at IS NOT NULL`) == chats
	})
	var written int64
	for _, r := range wordy.Requests() {
		written += r.MaxTokens
	}
	if refused := c.number(`SELECT count(*) FROM runs WHERE reason LIKE '%tokens_per_day%'`); written == 0 || written > tokensPerDay || refused == 0 {
		c.Errorf("the model wrote %d tokens of a budget of %d, and %d chats were refused", written, tokensPerDay, refused)
	}
}

// checkPauseAndRevocation has a node asleep through each, and wake with a call to make.
func (c *cluster) checkPauseAndRevocation() {
	leader, others := c.roles()
	teller, sleeper := others[0], others[1]
	behindItsBack := func(change func()) job {
		j := c.holdOn(sleeper)
		c.signal(sleeper, syscall.SIGSTOP)
		change()
		c.outside.release(j.name)
		c.signal(sleeper, syscall.SIGCONT)
		return j
	}
	paused := behindItsBack(func() {
		_, err := teller.api.Load().Pause(c.Context(), "holder")
		if c.check(err); len(c.status(leader).Paused) != 1 {
			c.Fatal("the leader doesn't report the pause")
		}
	})
	if c.await(paused, "waiting"); c.outside.count("/send/"+paused.name) > 0 {
		c.Error("a call was made during a pause")
	}
	_, err := leader.api.Load().Resume(c.Context(), "holder")
	c.check(err)
	c.await(paused, "succeeded")

	c.dana.replace("employees/holder/controls.yaml", `send: {setting: always, hosts: ["127.0.0.1"]}`, "send: blocked")
	revocation := c.dana.commit("Stop the holder's requests")
	c.dana.must("git", "push")
	revoked := behindItsBack(func() {
		head, err := teller.api.Load().Sync(c.Context(), client.SyncRequest{})
		if c.check(err); c.status(leader).Live != revocation {
			c.Fatalf("the leader doesn't report the revocation: %s", head.Reason)
		}
	})
	if c.await(revoked, "failed"); c.outside.count("/send/"+revoked.name) > 0 {
		c.Error("a call was made after its revocation")
	}
}

func (c *cluster) checkStrangersAreRefused() {
	for _, other := range [][]string{{"--stage", "staging"}, {"--branch", "next"}, {"--follow", c.dana.dir}} {
		words := append([]string{"charter", "serve", "--follow", c.remote, "--state", c.TempDir(), "--listen", "127.0.0.1:0"}, other...)
		contains(c, c.dana.exits(exitFailed, words...), "the other nodes serve the branch main of "+c.remote+" in stage production", other[1])
	}
}
