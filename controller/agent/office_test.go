package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charter-controller/charter/controller"
	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/coworker"
	"github.com/charter-controller/charter/controller/tool/file"
	"github.com/charter-controller/charter/controller/tool/kb"
	"github.com/charter-controller/charter/controller/tool/recall"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/controller/workflow"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

type files = schematest.Files

var dana = auth.Identity{Person: "dana", Role: schema.RoleOwner}

// staff gives an employee's files. Its job has the knowledge base, whose additions are gated.
func staff(slug, controls string, wiring ...string) files {
	if !strings.Contains(strings.Join(wiring, ""), `"requires":`) {
		wiring = append(wiring, `"requires": {"interfaces": ["kb"]}`)
	}
	return files{
		"employees/" + slug + "/AGENT.md":      "The persona of " + slug + ".\n",
		"employees/" + slug + "/controls.yaml": controls,
		"employees/" + slug + "/agent.json":    "{" + strings.Join(wiring, ", ") + "}",
	}
}

// office is a company at work, with a scripted model.
type office struct {
	*service.Service
	*script
	t           testing.TB
	tree, state string
	log         *os.File
	boot, crash func()
}

func newOffice(t testing.TB, s *script, settings string, company []files) *office {
	o := &office{script: s, t: t, tree: t.TempDir(), state: must(filepath.EvalSymlinks(t.TempDir())), log: must(os.CreateTemp(t.TempDir(), "log"))}
	head, _, _ := strings.Cut(schematest.Charter, "models:")
	for _, part := range append(company, files{"charter.yaml": head + "models:\n  default: {model: usual, " + settings + "}\n  fast: {model: quick, " + settings + "}\n"}) {
		for path, content := range part {
			o.write(filepath.Join(o.tree, path), content)
		}
	}
	t.Cleanup(func() { o.crash(); o.check(o.log.Close()) })
	return o
}

// expired gives the work in flight no grace, which leaves it as a crash would.
func expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// open starts a whole controller, whose model is on loopback.
func open(t testing.TB, provider string, company ...files) *office {
	s := newScript()
	server := httptest.NewServer(modeltest.Handler(s.answer))
	t.Cleanup(server.Close)
	o := newOffice(t, s, modelAt(provider, server.URL), company)
	o.start()
	return o
}

func modelAt(provider, url string) string {
	if provider == model.OpenAI {
		url += "/v1"
	}
	return fmt.Sprintf("provider: %s, url: %q", provider, url)
}

func (o *office) start() {
	o.boot = func() {
		c, err := controller.Start(o.t.Context(), controller.Options{
			WorkTree: o.tree, State: o.state, Changes: io.Discard, Listen: "127.0.0.1:0", Stage: "production", Retention: time.Hour, Log: slog.New(slog.NewTextHandler(o.log, nil)),
		})
		o.check(err)
		o.Service, o.crash = &c.Service, func() { o.check(c.Stop(expired())) }
	}
	o.crash = func() {}
	o.boot()
}

// inBubble runs a test under a fake clock, which moves only when all else waits.
func inBubble(t *testing.T, provider string, company files, test func(*testing.T, *office)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := newScript()
		o := newOffice(t, s, modelAt(provider, "http://127.0.0.1"), []files{company})
		o.wire(inMemory{modeltest.Handler(s.answer)})
		test(t, o)
	})
}

func eachProvider(t *testing.T, test func(t *testing.T, provider string)) {
	t.Parallel()
	for _, provider := range []string{model.Anthropic, model.OpenAI} {
		t.Run(provider, func(t *testing.T) { test(t, provider) })
	}
}

type inMemory struct{ http.Handler }

func (h inMemory) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	if h.ServeHTTP(recorder, r); r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	return recorder.Result(), nil
}

// wire starts a controller's parts without its listener and its watches, which would hold a fake clock still.
func (o *office) wire(transport http.RoundTripper) {
	o.crash = func() {}
	ctx, log, m, layout := o.t.Context(), slog.New(slog.NewTextHandler(o.log, nil)), metrics.New(), workspace.Layout{State: o.state}
	reconciler := reconcile.New(reconcile.Config{Apply: func(reconcile.Version) []string { return nil }, Log: log, Now: time.Now})
	must(reconciler.OpenWorkTree(ctx, o.tree, io.Discard)).Watch(expired())
	db, current, secrets := must(store.Open(ctx, o.state)), reconciler.Current, secret.NewStore(nil, o.state)
	runs, pauses := must(run.Open(ctx, db, log, m)), must(gate.LoadPauses(ctx, db))
	door := &gate.Gate{DB: db, Origins: must(journal.LoadOrigins(ctx, db)), Runs: runs, Secrets: secrets, Layout: layout, Pauses: pauses, Metrics: m, Current: current}
	dispatcher := &dispatch.Dispatcher{Runs: runs, Metrics: m, Current: current, At: reconciler.At, Stage: "production", Paused: pauses.Reason}
	tools := &toolbox.Box{
		DB: db, Connections: &connection.Connections{Stage: "production"},
		Builtin: slices.Concat(coworker.Tools(db, dispatcher), recall.Tools(db), file.Tools(layout, secrets), kb.Tools(db), toolbox.Readers(db)),
	}
	a := &agent.Agent{DB: db, Runs: runs, Gate: door, Dispatcher: dispatcher, Tools: tools, Current: current, HTTP: &http.Client{Transport: transport}}
	workflows := &workflow.Driver{DB: db, Runs: runs, Gate: door, Dispatcher: dispatcher, Connections: tools.Connections, Tools: tools, Agent: a, Current: current}
	runs.Drivers = map[run.Kind]run.Driver{run.KindWorkflow: workflows.Advance, run.KindChat: a.Advance, run.KindMessage: a.Advance, run.KindHelper: a.Advance}
	dispatcher.Lacks, runs.Admit, runs.Abandon = workflows.Lacks, dispatcher.Admit, door.Abandon
	runs.Ended = func(tx *store.Tx, r *run.Run) error { return errors.Join(inbox.Withdraw(tx, r), a.Ended(tx, r)) }
	o.check(runs.Start(time.Hour))
	o.Service = &service.Service{DB: db, Reconciler: reconciler, Runs: runs, Dispatcher: dispatcher, Gate: door, Agent: a}
	o.crash = func() { o.check(errors.Join(runs.Stop(expired()), db.Close())) }
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (o *office) check(err error) {
	if o.t.Helper(); err != nil {
		o.t.Fatal(err)
	}
}

func (o *office) write(path, content string) {
	o.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)))
}

// path is a file of ada's.
func (o *office) path(name string) string { return filepath.Join(o.state, "workspaces", "ada", name) }

func (o *office) file(name string) string {
	content, _ := os.ReadFile(o.path(name))
	return string(content)
}

func (o *office) until(what string, holds func() bool) {
	o.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			o.t.Fatalf("gave up waiting until %s; the runs: %+v", what, must(o.List(o.t.Context(), client.RunFilter{})))
		}
	}
}

func (o *office) send(request client.ChatRequest) client.Sent {
	o.t.Helper()
	sent, err := o.Chat(o.t.Context(), dana, request)
	o.check(err)
	return sent
}

// tell starts a chat, and returns its run and its conversation.
func (o *office) tell(to, message string) (runID, conversation string) {
	o.t.Helper()
	sent := o.send(client.ChatRequest{To: to, Message: message})
	return sent.Runs[0], sent.Conversation
}

// add goes on with a chat of ada's.
func (o *office) add(conversation, message string) string {
	o.t.Helper()
	return o.send(client.ChatRequest{To: "ada", Message: message, Conversation: conversation}).Runs[0]
}

// ask returns the answer to a new chat.
func (o *office) ask(to, message string) string {
	o.t.Helper()
	id, _ := o.tell(to, message)
	return o.reaches(id, "succeeded").Output
}

func (o *office) launch(workflow, inputs string) string {
	o.t.Helper()
	request := client.RunRequest{Employee: "ada", Workflow: workflow}
	o.check(json.Unmarshal([]byte(inputs), &request.Inputs))
	r, err := o.Start(o.t.Context(), dana, request)
	o.check(err)
	return r.ID
}

// runs returns those of a kind, or all, the oldest first.
func (o *office) runs(kind run.Kind) []run.Run {
	runs := must(run.List(o.t.Context(), o.DB, run.Filter{Kind: kind, Limit: 2000}))
	slices.Reverse(runs)
	return runs
}

func (o *office) get(id string) client.Run { return must(o.Await(o.t.Context(), id, "", false)) }

// reaches waits for a run's state, and fails the test if it ends in another or its reason lacks a part.
func (o *office) reaches(id, state string, reason ...string) client.Run {
	o.t.Helper()
	o.until(id+" is "+state, func() bool {
		r := must(run.Get(o.t.Context(), o.DB, id))
		return string(r.State) == state || r.State.Ended()
	})
	r := o.get(id)
	equal(o.t, r.State, state, r.Reason, r.Output)
	contains(o.t, r.Reason, reason...)
	return r
}

func (o *office) rests() {
	o.t.Helper()
	o.until("every run has ended", func() bool { return o.count(`SELECT count(*) FROM runs WHERE ended_at IS NULL OR has_turn = 1`) == 0 })
}

func (o *office) items(count int) (items []client.Item) {
	o.t.Helper()
	o.until(fmt.Sprint(count, " items wait"), func() bool {
		items = must(o.Inbox(o.t.Context(), ""))
		return len(items) == count
	})
	return items
}

func (o *office) reply(item client.Item, answer, note string) {
	o.t.Helper()
	_, err := o.Answer(o.t.Context(), dana, item.ID, client.Answer{Answer: answer, Note: note})
	o.check(err)
}

func (o *office) count(query string) (n int) {
	o.t.Helper()
	o.check(o.DB.QueryRowContext(o.t.Context(), query).Scan(&n))
	return n
}

func equal[T comparable](t testing.TB, got, want T, notes ...any) {
	if t.Helper(); got != want {
		t.Fatalf("got %.500v\nwant %.500v\n%.1000v", fmt.Sprint(got), fmt.Sprint(want), fmt.Sprint(notes...))
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in %.3000q", part, text)
		}
	}
}

func lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if at := strings.Index(text, part); at >= 0 {
			t.Fatalf("want no %q in %.600q", part, text[max(at-300, 0):])
		}
	}
}
