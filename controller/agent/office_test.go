package agent_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/model/modeltest"
	"github.com/charter-controller/charter/controller/officetest"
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
	"github.com/charter-controller/charter/schema/schematest"
)

type files = schematest.Files

var dana, contains = officetest.Dana, officetest.Contains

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
	*officetest.Office
	*script
	log *os.File
}

func newOffice(t testing.TB, s *script, settings string, company []files) *office {
	log := must(os.CreateTemp(t.TempDir(), "log"))
	t.Cleanup(func() { log.Close() })
	head, _, _ := strings.Cut(schematest.Charter, "models:")
	models := files{"charter.yaml": head + "models:\n  default: {model: usual, " + settings + "}\n  fast: {model: quick, " + settings + "}\n"}
	o := &office{officetest.New(t, append(company, models)...), s, log}
	o.Options.Log = slog.New(slog.NewTextHandler(log, nil))
	return o
}

// open starts a whole controller, whose model is on loopback.
func open(t testing.TB, provider string, company ...files) *office {
	s := newScript()
	server := httptest.NewServer(modeltest.Handler(s.answer))
	t.Cleanup(server.Close)
	o := newOffice(t, s, modelAt(provider, server.URL), company)
	o.Boot()
	return o
}

func modelAt(provider, url string) string {
	if provider == model.OpenAI {
		url += "/v1"
	}
	return fmt.Sprintf("provider: %s, url: %q", provider, url)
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
	ctx, log, m, layout := o.T.Context(), o.Options.Log, metrics.New(), workspace.Layout{State: o.Options.State}
	reconciler := reconcile.New(reconcile.Config{Apply: func(reconcile.Version) []string { return nil }, Log: log, Now: time.Now})
	must(reconciler.OpenWorkTree(ctx, o.Options.WorkTree, io.Discard)).Watch(officetest.Expired())
	db, current, secrets := must(store.Open(ctx, o.Options.State)), reconciler.Current, secret.NewStore(nil, o.Options.State)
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
	runs.Ended = func(tx *store.Tx, r *run.Run) error { inbox.Withdraw(tx, r); return a.Ended(tx, r) }
	o.Check(runs.Start(time.Hour))
	o.Service = &service.Service{DB: db, Reconciler: reconciler, Runs: runs, Dispatcher: dispatcher, Gate: door, Agent: a}
	o.Crash = func() { o.Check(errors.Join(runs.Stop(officetest.Expired()), db.Close())) }
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (o *office) send(request client.ChatRequest) client.Sent {
	o.T.Helper()
	sent, err := o.Chat(o.T.Context(), dana, request)
	o.Check(err)
	return sent
}

// tell starts a chat, and returns its run and its conversation.
func (o *office) tell(to, message string) (runID, conversation string) {
	o.T.Helper()
	sent := o.send(client.ChatRequest{To: to, Message: message})
	return sent.Runs[0], sent.Conversation
}

// add goes on with a chat of ada's.
func (o *office) add(conversation, message string) string {
	o.T.Helper()
	return o.send(client.ChatRequest{To: "ada", Message: message, Conversation: conversation}).Runs[0]
}

// ask returns the answer to a new chat.
func (o *office) ask(to, message string) string {
	o.T.Helper()
	id, _ := o.tell(to, message)
	return o.Reaches(id, "succeeded").Output
}

// runs returns those of a kind, or all, the oldest first.
func (o *office) runs(kind run.Kind) []run.Run {
	runs := must(run.List(o.T.Context(), o.DB, run.Filter{Kind: kind, Limit: 2000}))
	slices.Reverse(runs)
	return runs
}

func (o *office) rests() {
	o.T.Helper()
	o.Until("every run has ended", func() bool { return o.Count(`SELECT count(*) FROM runs WHERE ended_at IS NULL OR has_turn = 1`) == 0 })
}

func equal[T comparable](t testing.TB, got, want T, notes ...any) {
	if t.Helper(); got != want {
		t.Fatalf("got %.500v\nwant %.500v\n%.1000v", fmt.Sprint(got), fmt.Sprint(want), fmt.Sprint(notes...))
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
