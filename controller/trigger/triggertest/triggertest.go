// Package triggertest gives tests a real store, dispatcher and revision for
// triggers to fire into. Runs are stored, and never advance. No program imports it.
package triggertest

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger"
	"github.com/charter-controller/charter/controller/trigger/health"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

// Steps is what makes a binding start runs of its own.
const Steps = `"activities": [{"id": "note", "type": "command", "params": {"command": "true"}}]`

// Ada is a company whose one employee has one workflow, ada/job.
func Ada(trigger string) schematest.Files {
	return schematest.Files{"employees/ada/agent.json": `{"workflows": {"job": {"trigger": ` + trigger + `, ` + Steps + `}}}`}
}

// World is a controller with no engine running.
type World struct {
	trigger.Config
	Degraded, Paused atomic.Bool

	t     testing.TB
	state atomic.Pointer[reconcile.State]
}

// New makes files the live revision of an empty store.
func New(t testing.TB, files schematest.Files) *World {
	w := &World{t: t}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	w.Must(err)
	w.DB, err = store.Open(t.Context(), dir)
	w.Must(err)
	t.Cleanup(func() { w.Must(w.DB.Close()) })
	w.Log, w.Layout, w.Secrets, w.Current = slog.New(slog.DiscardHandler), workspace.Layout{State: dir}, secret.NewStore(nil, dir), w.state.Load
	w.Connections = &connection.Connections{Stage: schema.StageProduction, Secrets: w.Secrets, Layout: w.Layout}
	w.HookToken = func(_ context.Context, token, employee, workflow string) bool {
		return token == "for "+employee+"/"+workflow
	}
	w.Dispatcher = &dispatch.Dispatcher{
		Metrics: metrics.New(), Current: w.Current, Stage: schema.StageProduction,
		Lacks: func(reconcile.Version, *schema.Employee, *schema.Workflow) []string {
			return map[bool][]string{true: {"install hledger"}}[w.Degraded.Load()]
		},
		Paused: func(string) string { return map[bool]string{true: "paused by dana"}[w.Paused.Load()] },
	}
	w.Dispatcher.Runs, err = run.Open(t.Context(), w.DB, w.Log, w.Dispatcher.Metrics)
	w.Must(err)
	w.state.Store(&reconcile.State{})
	w.Push(files)
	return w
}

// Must ends the test on an error.
func (w *World) Must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// Push makes files the live revision.
func (w *World) Push(files schematest.Files) reconcile.Version {
	w.t.Helper()
	built, err := revision.Build(w.t.Context(), files.Tree(), w.Current().Live.Revision)
	w.Must(err)
	w.state.Store(&reconcile.State{Live: reconcile.Version{Revision: built}})
	return w.Current().Live
}

// Manager runs the live revision's triggers until the test ends.
func (w *World) Manager() *trigger.Manager {
	m, err := trigger.New(w.t.Context(), w.Config)
	w.Must(err)
	w.t.Cleanup(m.Stop)
	m.Apply(w.Current().Live)
	return m
}

// Job returns a new status for ada/job, and its trigger.
func (w *World) Job() (*health.Status, schema.Trigger) {
	return &health.Status{Employee: "ada", Workflow: "job", Log: w.Log, Secrets: w.Secrets}, w.Current().Live.Company.Employee("ada").Workflow("job").Trigger
}

// Exec changes the store behind the controller's back.
func (w *World) Exec(statement string) {
	w.t.Helper()
	w.Must(w.DB.Update(context.Background(), func(tx *store.Tx) error {
		_, err := tx.Exec(statement)
		return err
	}))
}

// BreakStore makes every new run fail to be stored, until mend is called.
func (w *World) BreakStore() (mend func()) {
	w.Exec(`CREATE TRIGGER broken BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'disk is full'); END`)
	return func() { w.Exec(`DROP TRIGGER broken`) }
}

// EndRuns ends the runs there are, and each new one at once.
func (w *World) EndRuns() {
	const end = `UPDATE runs SET state = 'succeeded', ended_at = 1 WHERE ended_at IS NULL;`
	w.Exec(end + `CREATE TRIGGER ending AFTER INSERT ON runs BEGIN ` + end + ` END`)
}

// Fill fills a workflow's queue, with runs that Payloads leaves out.
func (w *World) Fill(employee, workflow string) {
	w.Must(w.DB.Update(context.Background(), func(tx *store.Tx) (err error) {
		for i := 0; i < dispatch.MaxQueued && err == nil; i++ {
			err = w.Dispatcher.Runs.Create(tx, &run.Run{Employee: employee, Workflow: workflow, Trigger: schema.TriggerManual})
		}
		return err
	}))
}

// Payloads returns those of an employee's runs, oldest first.
func (w *World) Payloads(employee string) (payloads []string) {
	stored, err := store.All(w.t.Context(), w.DB, store.Column[run.Data], `SELECT payload FROM runs WHERE employee = $1 AND trigger_type <> 'manual' ORDER BY seq`, employee)
	w.Must(err)
	for _, data := range stored {
		content, err := data.Bytes(w.t.Context(), w.DB)
		w.Must(err)
		payloads = append(payloads, string(content))
	}
	return payloads
}

// WantRuns ends the test unless ada has exactly so many.
func (w *World) WantRuns(want int, when string) {
	w.t.Helper()
	if got := w.Payloads("ada"); len(got) != want {
		w.t.Fatalf("%s: %d runs, want %d: %.300q", when, len(got), want, got)
	}
}

// Until waits for a condition.
func (w *World) Until(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting until %s", what)
		}
	}
}
