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

// runTests holds the employees to tests/*.yaml.
func (r *Revision) runTests(employees []*schema.Employee) (failures schema.Diagnostics) {
	for _, test := range r.Company.Tests {
		args, err := grant.ReadArgs(test.Args)
		if err != nil {
			failures.Errorf(test.At, "%v", err)
			continue
		}
		operations := []string{test.Operation.Name}
		if pattern := op.Pattern(test.Operation.Name); !pattern.Exact() {
			operations = slices.DeleteFunc(slices.Sorted(maps.Keys(r.Company.Catalog.Operations)), func(name string) bool { return !pattern.Match(name) })
			if len(operations) == 0 { // a server's tools, which no catalog lists
				operations = []string{test.Operation.Name}
			}
		}
		subjects := employees
		if test.Employee.Name != "*" {
			subjects = []*schema.Employee{r.Company.Employee(test.Employee.Name)}
		}
		for _, e := range subjects {
			for _, operation := range operations {
				d := r.Grants.Decide(grant.Call{Employee: e.Slug, Operation: operation, Args: args, Mode: test.Mode, Day: beforeAnyExpiry})
				if !slices.Contains(test.Expect, d.Verdict.String()) {
					failures.Errorf(test.At, "%s: expected %s for %s on %s, but it is %s: %s (%s)",
						title(test), strings.Join(test.Expect, " or "), e.Slug, operation, d.Verdict, d.Reason(), d.At)
					break
				}
			}
		}
	}
	return failures
}

func title(test schema.Test) string {
	if test.Name == "" {
		return "test failed"
	}
	return "test \"" + test.Name + "\" failed"
}
