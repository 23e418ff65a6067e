// Package officetest runs a whole controller in a test's own process, live on a
// folder, and waits for what it does. No program imports it.
package officetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/controller/store/storetest"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

// Dana is the owner in schematest.Charter.
var Dana = auth.Identity{Person: "dana", Role: schema.RoleOwner}

// Office is a company at work. Where no employee is named, ada is meant.
type Office struct {
	*service.Service
	T          testing.TB
	Options    controller.Options
	Controller *controller.Controller
	// Crash stops the controller with no grace, which leaves its calls as a crash would.
	Crash func()
}

// New writes a company, with schematest.Charter unless it has a charter.yaml. Boot starts it.
func New(t testing.TB, company ...schematest.Files) *Office {
	state, err := filepath.EvalSymlinks(t.TempDir())
	o := &Office{T: t, Crash: func() {}, Options: controller.Options{
		WorkTree: t.TempDir(), State: state, Changes: io.Discard, Listen: "127.0.0.1:0", Stage: schema.StageProduction, Retention: time.Hour,
		Log: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelError})),
	}}
	o.Check(err)
	for _, files := range append([]schematest.Files{{"charter.yaml": schematest.Charter}}, company...) {
		o.Edit(files)
	}
	t.Cleanup(func() { o.Crash() })
	return o
}

// Boot starts the controller, or starts it again after Crash.
func (o *Office) Boot() {
	o.Options.Database = storetest.AddressOf(o.T, o.Options.State)
	c, err := controller.Start(o.T.Context(), o.Options)
	o.Check(err)
	o.Controller, o.Service, o.Crash = c, &c.Service, func() { o.Check(c.Stop(Expired())) }
}

// Expired is a context that gives no time at all.
func Expired() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// Check ends the test on an error.
func (o *Office) Check(err error) {
	if o.T.Helper(); err != nil {
		o.T.Fatal(err)
	}
}

// Edit writes files of the company.
func (o *Office) Edit(files schematest.Files) {
	for path, content := range files {
		o.Write(filepath.Join(o.Options.WorkTree, path), content)
	}
}

// Write makes a file, and the folders above it.
func (o *Office) Write(path, content string) {
	o.Check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)))
}

// Path is of a file in the workspace.
func (o *Office) Path(name string) string {
	return filepath.Join(o.Options.State, "workspaces", "ada", name)
}

// File reads one in the workspace, and is empty if there is none.
func (o *Office) File(name string) string {
	content, _ := os.ReadFile(o.Path(name))
	return string(content)
}

// Until waits for a condition.
func (o *Office) Until(what string, holds func() bool) {
	o.T.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			runs, err := o.List(o.T.Context(), client.RunFilter{})
			o.T.Fatalf("gave up waiting until %s; the runs: %+v %v", what, runs, err)
		}
	}
}

// Launch starts a workflow, given as NAME or EMPLOYEE/NAME. Inputs are JSON objects.
func (o *Office) Launch(workflow string, inputs ...string) (id string) {
	o.T.Helper()
	request := client.RunRequest{Employee: "ada", Workflow: workflow}
	if slug, name, ok := strings.Cut(workflow, "/"); ok {
		request.Employee, request.Workflow = slug, name
	}
	for _, object := range inputs {
		o.Check(json.Unmarshal([]byte(object), &request.Inputs))
	}
	r, err := o.Start(o.T.Context(), Dana, request)
	o.Check(err)
	return r.ID
}

// Get returns a run as it is now.
func (o *Office) Get(id string) client.Run {
	o.T.Helper()
	r, err := o.Await(o.T.Context(), id, "", false)
	o.Check(err)
	return r
}

// Reaches waits for a run's state, and fails the test if it ends in another or its reason lacks a part.
func (o *Office) Reaches(id, state string, reason ...string) (r client.Run) {
	o.T.Helper()
	there := func(now run.State) bool { return string(now) == state || now.Ended() }
	o.Until(id+" is "+state, func() bool {
		stored, err := run.Get(o.T.Context(), o.DB, id) // which is much less to read
		if o.Check(err); !there(stored.State) {
			return false
		}
		r = o.Get(id)
		return there(run.State(r.State))
	})
	if r.State != state {
		o.T.Fatalf("%s is %s, not %s: %s %.1000s", id, r.State, state, r.Reason, r.Output)
	}
	Contains(o.T, r.Reason, reason...)
	return r
}

// Items waits until the inbox has just so many.
func (o *Office) Items(count int) (items []client.Item) {
	o.T.Helper()
	o.Until(fmt.Sprint(count, " items wait"), func() bool {
		var err error
		items, err = o.Inbox(o.T.Context(), "")
		o.Check(err)
		return len(items) == count
	})
	return items
}

// Reply answers an item as Dana.
func (o *Office) Reply(item client.Item, answer, note string) {
	o.T.Helper()
	_, err := o.Answer(o.T.Context(), Dana, item.ID, client.Answer{Answer: answer, Note: note})
	o.Check(err)
}

// Count returns the one number that a query of the store gives.
func (o *Office) Count(query string) (n int) {
	o.T.Helper()
	o.Check(o.DB.QueryRowContext(o.T.Context(), query).Scan(&n))
	return n
}

// Contains ends the test unless text has each part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("want %q in %.3000q", part, text)
		}
	}
}
