package connection_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema/schematest"
)

// TestMain is also the server that the tests start on stdio.
func TestMain(m *testing.M) {
	if os.Getenv("BE_SERVER") == "" {
		os.Exit(m.Run())
	}
	_ = newServer().Run(context.Background(), &mcp.StdioTransport{})
}

// newServer has one tool, which does as it is told, or says which start of the server it is.
func newServer() *mcp.Server {
	started, server := time.Now().UnixNano(), mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	var handle mcp.ToolHandler
	offer := func(description string) {
		server.AddTool(&mcp.Tool{Name: "do", Description: description, InputSchema: json.RawMessage(`{"type":"object"}`)}, handle)
	}
	handle = func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var args struct{ What string }
		_ = json.Unmarshal(request.Params.Arguments, &args)
		result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: fmt.Sprint(started, " ", os.Getenv("TOKEN"))}}}
		switch args.What {
		case "fail":
			result.IsError = true
		case "refuse":
			return nil, errors.New("not today")
		case "crash":
			fmt.Fprintln(os.Stderr, "out of cheese")
			os.Exit(3)
		case "hang":
			<-ctx.Done()
		case "flood":
			result.Content = []mcp.Content{&mcp.TextContent{Text: strings.Repeat("x", tool.MaxOutput+1)}}
		case "change":
			offer("Does something else.")
		}
		return result, nil
	}
	offer("Does it.")
	return server
}

type fixture struct {
	*testing.T
	*connection.Connections
	files schematest.Files
	in    *revision.Revision
}

func newFixture(t *testing.T, files schematest.Files) *fixture {
	t.Parallel()
	layout := workspace.Layout{State: t.TempDir()}
	f := &fixture{T: t, files: schematest.Files{"employees/a/controls.yaml": ""}, Connections: &connection.Connections{
		Stage: "production", Sandbox: sandbox.New(), Secrets: secret.NewStore(nil, layout.State), Layout: layout, Log: slog.New(slog.DiscardHandler),
	}}
	t.Cleanup(f.Stop)
	f.push(files)
	return f
}

func (f *fixture) build(files schematest.Files) {
	f.Helper()
	var err error
	f.files = f.files.With(files)
	if f.in, err = revision.Build(f.Context(), f.files.Tree(), f.in); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) push(files schematest.Files) {
	f.build(files)
	f.Apply(f.in)
}

func (f *fixture) call(server, what string) (string, error) {
	call := f.Call(f.in, workspace.Desk{Employee: "a"}, "mcp."+server+".do", json.RawMessage(`{"what":"`+what+`"}`), "run-1")
	if call.Unusable != nil {
		return "", call.Unusable
	}
	output, err := call.Run(f.Context())
	return string(output), err
}

// identity is the same for as long as one process serves.
func (f *fixture) identity(server string) string {
	f.Helper()
	output, err := f.call(server, "")
	if err != nil {
		f.Fatal(err)
	}
	return output
}

func (f *fixture) await(what string, holds func(connection.Status) bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(f.Statuses()[0]); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatalf("gave up waiting until %s: %+v", what, f.Statuses()[0])
		}
	}
}

const pins = `{"tools": {"do": {"name": "do", "description": "Does it.", "inputSchema": {"type": "object"}}}}`

func stdio(t *testing.T, name, options, rest string) schematest.Files {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return schematest.Files{
		"connections/" + name + ".yaml": fmt.Sprintf("for: [a]\nmcp: {command: [%q], %s}\nenv: {BE_SERVER: 'yes'}\n%s", self, options, rest),
		"pins/" + name + ".json":        pins,
	}
}

func TestEachFailureOfAServerCostsOneCall(t *testing.T) {
	for _, c := range []struct {
		what, options, cause string
		uncertain            bool
	}{
		{"fail", "", "the server s", false},
		{"refuse", "", "not today", false},
		{"crash", "", "exit status 3: out of cheese", true},
		{"hang", "timeout_secs: 2", "its limit is 2s", true},
		{"flood", "", "the server s", true},
	} {
		t.Run(c.what, func(t *testing.T) {
			f := newFixture(t, stdio(t, "s", c.options, ""))
			if _, err := f.call("s", c.what); err == nil || !strings.Contains(err.Error(), c.cause) || errors.As(err, new(tool.Uncertain)) != c.uncertain {
				t.Errorf("got %#v (%[1]v), want %q with uncertain %v", err, c.cause, c.uncertain)
			}
			f.identity("s")
		})
	}
}

func TestAServerThatDiesIsStartedAgain(t *testing.T) {
	f := newFixture(t, stdio(t, "s", "", ""))
	f.await("it is healthy", func(s connection.Status) bool { return s.State == connection.Healthy })
	_, _ = f.call("s", "crash")
	f.await("its end is seen", func(s connection.Status) bool { return strings.Contains(s.Problem, "out of cheese") })
	f.await("it is repaired", func(s connection.Status) bool { return s.State == connection.Healthy })
}

func TestOnlyWhatChangesIsRestarted(t *testing.T) {
	token := filepath.Join(t.TempDir(), "token")
	rotate := func(value string) {
		if err := os.WriteFile(token, []byte(value), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	rotate("first-token")
	f := newFixture(t, stdio(t, "s", "", "secrets: {TOKEN: 'file:"+token+"'}").With(stdio(t, "other", "", "")))
	first, other := f.identity("s"), f.identity("other")

	f.push(schematest.Files{"connections/other.yaml": strings.Replace(f.files["connections/other.yaml"], "[a]", "everyone", 1)})
	if f.identity("s") != first {
		t.Error("an unrelated push restarted the server")
	}
	rotate("second-token")
	if got := f.identity("s"); !strings.HasSuffix(got, "second-token") {
		t.Errorf("after a rotation it has %q", got)
	}
	// A call may be decided a moment before its revision is applied.
	f.build(stdio(t, "s", "", ""))
	if got := f.identity("s"); strings.Contains(got, "token") {
		t.Errorf("the call went to the server of an older revision: %q", got)
	}
	f.push(stdio(t, "s", "", "stages: [dev]"))
	if statuses := f.Statuses(); len(statuses) != 1 || f.identity("other") != other {
		t.Errorf("only the other server should run, and never have restarted: %+v", statuses)
	}
}

func TestAChangedToolIsWithheld(t *testing.T) {
	f := newFixture(t, stdio(t, "s", "", ""))
	if _, err := f.call("s", "change"); err != nil {
		t.Fatal(err)
	}
	f.await("the notification is heard", func(s connection.Status) bool { return len(s.Withheld) == 1 })
	if _, err := f.call("s", ""); err == nil || !strings.Contains(err.Error(), `description was "Does it.", and is now "Does something else."`) {
		t.Errorf("got %v", err)
	}
	f.push(schematest.Files{"pins/s.json": `{"tools": {}}`})
	if _, err := f.call("s", ""); err == nil || !strings.Contains(err.Error(), "isn't pinned") {
		t.Errorf("got %v", err)
	}
}

func TestAMappedToolHasNoOtherName(t *testing.T) {
	f := newFixture(t, stdio(t, "s", "", "tools: {do: drive.file.search}"))
	if _, err := f.call("s", ""); err == nil || !strings.Contains(err.Error(), "another operation") {
		t.Errorf("got %v", err)
	}
}

func TestAServerOverHTTP(t *testing.T) {
	var handler atomic.Pointer[http.Handler]
	serve := func(h http.Handler) { handler.Store(&h) }
	restart := func(stateless bool) {
		server := newServer()
		serve(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: stateless}))
	}
	restart(false)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (*handler.Load()).ServeHTTP(w, r) }))
	t.Cleanup(web.Close)
	f := newFixture(t, schematest.Files{"connections/s.yaml": fmt.Sprintf("for: [a]\nmcp: {url: %q}", web.URL), "pins/s.json": pins})
	first := f.identity("s")

	restart(true) // it has forgotten the session
	if f.identity("s") == first {
		t.Error("the old server answered")
	}

	var followed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { followed.Store(true) }))
	t.Cleanup(elsewhere.Close)
	serve(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	if _, err := f.call("s", ""); err == nil || errors.As(err, new(tool.Uncertain)) || followed.Load() {
		t.Errorf("got %v; the redirect was followed: %v", err, followed.Load())
	}
}

func TestAServerIsNotGivenTheControllersState(t *testing.T) {
	f := newFixture(t, nil)
	if err := workspace.Make(f.Layout.Common("b")); err != nil {
		t.Fatal(err)
	}
	f.push(stdio(t, "s", fmt.Sprintf("read: [%q]", f.Layout.Common("b")), ""))
	f.await("it is refused", func(s connection.Status) bool { return strings.Contains(s.Problem, "overlaps the controller's state") })
}
