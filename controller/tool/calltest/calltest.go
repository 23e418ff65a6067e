// Package calltest calls tools for their tests, with no gate before them.
package calltest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema/schematest"
)

// Ada is an employee with some tools.
type Ada struct {
	tool.Caller
	Layout workspace.Layout
	Tools  []tool.Tool

	t *testing.T
}

// Hire loads a company that has the employee ada. She may use all its skills.
func Hire(t *testing.T, files schematest.Files) *Ada {
	t.Helper()
	built, err := revision.Build(t.Context(), schematest.Files{"employees/ada/controls.yaml": ""}.With(files).Tree(), nil)
	if err != nil {
		t.Fatal(err)
	}
	state, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	live := reconcile.Version{Revision: built}
	return &Ada{t: t, Layout: workspace.Layout{State: state}, Caller: tool.Caller{
		Run: &run.Run{Employee: "ada"}, Began: live, Live: live, Employee: built.Company.Employee("ada"),
		Desk: workspace.Desk{Employee: "ada"}, Skills: built.Company.Skills,
	}}
}

// Put writes a file, by a path that is absolute or in her workspace.
func (a *Ada) Put(path, content string) {
	a.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.Layout.Workspace(a.Desk), path)
	}
	if err := workspace.Make(filepath.Dir(path)); err != nil {
		a.t.Fatal(err)
	} else if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		a.t.Fatal(err)
	}
}

// Bind readies a call of the tool with this name.
func (a *Ada) Bind(name, args string) tool.Call {
	return a.Tools[slices.IndexFunc(a.Tools, func(t tool.Tool) bool { return t.Name == name })].Bind(a.Caller, []byte(args))
}

// Call returns a tool's output, or "error: " and its failure.
func (a *Ada) Call(name, args string) string {
	call := a.Bind(name, args)
	var output []byte
	err := call.Unusable
	if err == nil {
		output, err = call.Run(a.t.Context())
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return string(output)
}

// Want makes calls in order. Each is a tool's name, its arguments, and a part of what Call must return.
func (a *Ada) Want(calls ...[3]string) {
	a.t.Helper()
	for _, c := range calls {
		if got := a.Call(c[0], c[1]); !strings.Contains(got, c[2]) {
			a.t.Errorf("%s %.200s gave %.500q, want %q", c[0], c[1], got, c[2])
		}
	}
}
