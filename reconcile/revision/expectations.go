package revision

import (
	"maps"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// beforeAnyExpiry is the day on which tests run. A commit that is valid today
// must still be valid when the controller restarts next year.
const beforeAnyExpiry = "0000-01-01"

// maxFailures keeps a test that fails for everyone from filling the screen.
const maxFailures = 10

// runTests holds the employees to tests/*.yaml.
func (r *Revision) runTests(employees []*schema.Employee) (failures schema.Diagnostics) {
	for _, test := range r.Company.Tests {
		args, err := grant.ReadArgs(test.Args)
		if err != nil {
			failures.Errorf(test.At, "%v", err)
			continue
		}
		subjects := employees
		if test.Employee.Name != "*" {
			subjects = []*schema.Employee{r.Company.Employee(test.Employee.Name)}
		}
		failed, operations := 0, r.operationsOf(op.Pattern(test.Operation.Name))
		for _, e := range subjects {
			for _, operation := range operations(e) {
				d := r.Grants.Decide(grant.Call{Employee: e.Slug, Operation: operation, Args: args, Mode: test.Mode, Day: beforeAnyExpiry})
				if slices.Contains(test.Expect, d.Verdict.String()) {
					continue
				}
				if failed++; failed <= maxFailures {
					failures.Errorf(test.At, "%s: expected %s for %s on %s, but it is %s: %s (%s)",
						title(test), strings.Join(test.Expect, " or "), e.Slug, operation, d.Verdict, d.Reason(), d.At)
				}
				break
			}
		}
		if failed > maxFailures {
			failures.Errorf(test.At, "%s: it also fails for %d more employees", title(test), failed-maxFailures)
		}
	}
	return failures
}

// operationsOf returns what a test's operation stands for. A pattern is all
// that the catalog lists under it, and whatever else in the job it matches: a
// server's tools, and an operation that only a control or a ceiling names.
func (r *Revision) operationsOf(pattern op.Pattern) func(*schema.Employee) []string {
	if pattern.Exact() {
		only := []string{string(pattern)}
		return func(*schema.Employee) []string { return only }
	}
	catalog := r.Company.Catalog.Operations
	listed := slices.DeleteFunc(slices.Sorted(maps.Keys(catalog)), func(name string) bool { return !pattern.Match(name) })
	if len(listed) == 0 {
		listed = []string{string(pattern)}
	}
	return func(e *schema.Employee) []string {
		names := slices.Clip(listed)
		for _, name := range r.Grants.Job(e.Slug) {
			_, inCatalog := catalog[name]
			server := op.Capability(name) == "mcp" || op.Capability(name) == "app"
			if !inCatalog && pattern.Match(name) && (server || op.Pattern(name).Exact()) {
				names = append(names, name)
			}
		}
		return names
	}
}

func title(test schema.Test) string {
	if test.Name == "" {
		return "test failed"
	}
	return "test \"" + test.Name + "\" failed"
}
