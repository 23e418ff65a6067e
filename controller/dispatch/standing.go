package dispatch

import (
	"strings"

	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// WorkflowState says whether a workflow can run.
type WorkflowState string

const (
	Active   WorkflowState = "active"
	Degraded WorkflowState = "degraded" // it is kept, and lacks something
	Disabled WorkflowState = "disabled"
)

// Standing is a workflow's state, and what would make it active.
type Standing struct {
	State  WorkflowState
	Reason string
}

// Standing is worked out afresh each time, so a workflow recovers as soon as
// what it lacked is there.
func (d *Dispatcher) Standing(in reconcile.Version, e *schema.Employee, w *schema.Workflow) Standing {
	switch {
	case !e.Enabled:
		return Standing{Disabled, "the employee is disabled in " + e.ControlsAt.File}
	case !w.Enabled:
		return Standing{Disabled, "it is switched off in " + e.ControlsAt.File}
	}
	var lacking []string
	for _, need := range in.Company.Needs(e, w, d.Stage) {
		lacking = append(lacking, need.Message)
	}
	if len(lacking) == 0 {
		lacking = d.Lacks(in, e, w)
	}
	if len(lacking) > 0 {
		return Standing{Degraded, strings.Join(lacking, "; ")}
	}
	return Standing{State: Active}
}
