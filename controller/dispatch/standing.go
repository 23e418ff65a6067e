package dispatch

import (
	"fmt"
	"slices"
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

// Runnable returns a workflow that is active, or else ErrUnknown or ErrInactive.
func (d *Dispatcher) Runnable(in reconcile.Version, employee, workflow string) (*schema.Employee, *schema.Workflow, error) {
	e, w, err := Find(in.Company, employee, workflow)
	if err == nil {
		err = d.checkActive(in, e, w)
	}
	return e, w, err
}

func (d *Dispatcher) checkActive(in reconcile.Version, e *schema.Employee, w *schema.Workflow) error {
	if standing := d.Standing(in, e, w); standing.State != Active {
		return fmt.Errorf("%s/%s is %s, so %w: %s", e.Slug, w.Name, standing.State, ErrInactive, standing.Reason)
	}
	return nil
}

// Lacking sums up an employee's degraded workflows: which they are, and each
// thing that they lack, once. Both are empty if there are none, or e is nil.
func (d *Dispatcher) Lacking(in reconcile.Version, e *schema.Employee) (workflows, what string) {
	if e == nil {
		return "", ""
	}
	var names, reasons []string
	for _, w := range e.Workflows {
		if standing := d.Standing(in, e, w); standing.State == Degraded {
			names = append(names, w.Name)
			for reason := range strings.SplitSeq(standing.Reason, "; ") {
				if !slices.Contains(reasons, reason) {
					reasons = append(reasons, reason)
				}
			}
		}
	}
	return schema.ListOf(names, "and"), strings.Join(reasons, "; ")
}
