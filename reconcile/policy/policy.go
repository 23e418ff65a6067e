// Package policy holds each employee's effective view to the company's own
// CUE constraints, the #Employee of policy/*.cue.
//
// That CUE comes from whoever opened a pull request, and a dozen lines of it
// can take all of a machine. So it is only ever evaluated in a child process,
// with capped time and memory, and with no imports but CUE's standard library.
package policy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// request and reply are what pass between the two processes.
type request struct {
	Files []schema.File
	Views []json.RawMessage
}

type reply struct {
	Faults     []finding // in the policy itself
	Mentions   []mention
	Violations [][]finding // for each view
}

type finding struct {
	At      schema.Pos // in the policy
	Path    []string   // in the view
	Message string
}

// Check returns an error diagnostic for each violation, and for each fault in
// the policy, and a warning for a name in it that no employee has. The error
// is for a failure that says nothing about the files.
func Check(ctx context.Context, company *schema.Company, grants *grant.Table, employees []*schema.Employee) (schema.Diagnostics, error) {
	if len(company.Policies) == 0 {
		return nil, nil
	}
	// Employees that look alike to the policy are evaluated once.
	viewer, req := newViewer(company, grants), request{Files: company.Policies}
	indexOf, viewOf := map[string]int{}, make([]int, len(employees))
	for i, e := range employees {
		view := viewer.view(e)
		if _, seen := indexOf[string(view)]; !seen {
			indexOf[string(view)] = len(req.Views)
			req.Views = append(req.Views, view)
		}
		viewOf[i] = indexOf[string(view)]
	}
	rep, err := evaluateApart(ctx, req)
	if err != nil {
		return nil, err
	}
	found := checkMentions(company, rep.Mentions)
	for _, fault := range rep.Faults {
		found.Errorf(fault.At, "%s", fault.Message)
	}
	if found.HasErrors() {
		return found, nil
	}
	for i, e := range employees {
		for _, violation := range rep.Violations[viewOf[i]] {
			found.Errorf(viewer.place(e, violation.Path), "%s breaks the policy at %s: %s", e.Slug, violation.At, violation.Message)
		}
	}
	return found, nil
}

func evaluateApart(ctx context.Context, req request) (reply, error) {
	self, err := os.Executable()
	if err != nil {
		return reply{}, fmt.Errorf("evaluate the policy: %w", err)
	}
	input, err := json.Marshal(req)
	if err != nil {
		return reply{}, fmt.Errorf("evaluate the policy: %w", err)
	}
	child := exec.CommandContext(ctx, self)
	child.Args, child.Env, child.Stdin = []string{workerName}, []string{"GORACE=atexit_sleep_ms=0"}, bytes.NewReader(input)
	output, err := child.Output()

	var exit *exec.ExitError
	if ctx.Err() == nil && errors.As(err, &exit) && exit.Exited() {
		cause, _, _ := strings.Cut(string(exit.Stderr), "\n")
		if strings.Contains(cause, "stack exceeds") {
			cause = "it is nested too deeply"
		}
		return reply{Faults: []finding{{At: schema.Pos{File: req.Files[0].Path}, Message: "the policy can't be evaluated: " + cause}}}, nil
	}
	var rep reply
	if err == nil {
		err = json.Unmarshal(output, &rep)
	}
	if err != nil {
		return reply{}, fmt.Errorf("evaluate the policy: %w", errors.Join(err, ctx.Err()))
	}
	return rep, nil
}
