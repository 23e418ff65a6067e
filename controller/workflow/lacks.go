package workflow

import (
	"errors"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// Lacks returns what this machine is missing to run a workflow.
func (d *Driver) Lacks(in reconcile.Version, e *schema.Employee, w *schema.Workflow) (lacking []string) {
	note := func(err error) {
		if err != nil && !slices.Contains(lacking, err.Error()) {
			lacking = append(lacking, err.Error())
		}
	}
	for _, step := range w.Steps {
		switch step.Type {
		case schema.StepCommand:
			note(d.Shell.Sandbox.Check())
			for _, variable := range step.Command.Script.Plugins() {
				_, _, err := d.Connections.Program(in.Revision, in.Company.PluginByVariable(variable))
				note(err)
			}
		case schema.StepOperation:
			var failures []error
			providers := in.Company.Providers(e.Slug, step.Performs(), d.Connections.Stage)
			for _, provider := range providers {
				if err := d.Connections.Check(in.Revision, provider); err != nil {
					failures = append(failures, err)
				}
			}
			if len(providers) == 0 {
				note(fmt.Errorf("this version of Charter has no tool for %s", step.Performs()))
			} else if len(failures) == len(providers) {
				note(failures[0])
			}
		case schema.StepModel, schema.StepDecide, schema.StepExpert:
			note(errors.New("it has steps for a model, which this version of Charter can't run"))
		}
	}
	return lacking
}
