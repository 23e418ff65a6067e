package service

import (
	"context"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/budget"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// What is here is for the console, and like the repository is anyone's to read.

// WorkflowsOf says how each of an employee's workflows stands, in their order.
func (s *Service) WorkflowsOf(in reconcile.Version, e *schema.Employee) (workflows []client.Workflow) {
	for _, w := range e.Workflows {
		standing, health := s.Dispatcher.Standing(in, e, w), s.Triggers.Health(e.Slug, w.Name)
		workflows = append(workflows, client.Workflow{
			Employee: e.Slug, Name: w.Name, State: string(standing.State), Reason: standing.Reason, Trigger: string(w.Trigger.Type),
			Healthy: health.Healthy, Problem: health.Problem, Next: health.Next, Last: health.Last,
		})
	}
	return workflows
}

func (s *Service) kitOf(in reconcile.Version, employee string) toolbox.Kit {
	return toolbox.Kit{Box: s.Agent.Tools, Run: &run.Run{Employee: employee}, Began: in}
}

// ConnectionsOf returns those that an employee may use in this stage, and says what its job still lacks.
func (s *Service) ConnectionsOf(in reconcile.Version, e *schema.Employee) (connections []client.Connection, lacking []string) {
	own := in.Company.ConnectionsFor(e.Slug)
	connections = slices.DeleteFunc(s.connections(), func(c client.Connection) bool {
		return !slices.ContainsFunc(own, func(mine *schema.Connection) bool { return mine.Name == c.Name })
	})
	return connections, s.kitOf(in, e.Slug).Unconnected(in)
}

// Performs reports whether anything is set up to perform an operation for an employee.
func (s *Service) Performs(in reconcile.Version, employee, operation string) bool {
	t, builtin := s.Agent.Tools.BuiltinFor(operation)
	return builtin && (t.Lacks == nil || t.Lacks(in.Company) == nil) || len(in.Company.Providers(employee, operation, s.Connections.Stage)) > 0
}

// TakesAmount reports whether a limit in cents can be measured on an operation's calls.
func (s *Service) TakesAmount(in reconcile.Version, employee, operation string) bool {
	t, _ := s.kitOf(in, employee).Find(in, op.ToolName(operation)) // one that isn't there takes nothing
	return in.Company.Catalog.Lookup(operation).Money || len(gjson.GetBytes(t.InputSchema, "properties.[amountCents,amount_cents]").Array()) > 0
}

// TokensToday returns what counts against an employee's tokens_per_day.
func (s *Service) TokensToday(ctx context.Context, employee string) (int64, error) {
	return budget.Spent(ctx, s.DB, budget.DayScope(s.Reconciler.Current().Live.Grants.Day(time.Now()), employee))
}
