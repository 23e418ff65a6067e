package workflow

import (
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
			note(d.lacksProvider(in, e.Slug, step.Performs()))
		case schema.StepModel:
			_, err := d.Agent.Client(in, step.Model.Model.Name)
			note(err)
			for _, entry := range step.Model.RequiresTools {
				note(d.Tools.Lacks(in, e.Slug, entry))
			}
		case schema.StepDecide:
			if _, err := d.Agent.Client(in, step.Decide.Model.Name); step.Decide.Default == nil {
				note(err)
			}
		case schema.StepExpert:
			_, err := d.Agent.Client(in, "")
			note(err)
		}
	}
	return lacking
}

// lacksProvider is content with any one that works.
func (d *Driver) lacksProvider(in reconcile.Version, employee, operation string) (first error) {
	providers := in.Company.Providers(employee, operation, d.Connections.Stage)
	if len(providers) == 0 {
		return d.Tools.Lacks(in, employee, operation)
	}
	for _, provider := range providers {
		if err := d.Connections.Check(in.Revision, provider); err == nil {
			return nil
		} else if first == nil {
			first = err
		}
	}
	return first
}
