// Package revision turns a tree into one immutable, checked value: the company
// and its grants. Build is `charter check`, and it is what every push goes through.
//
// It reads nothing but the tree, and runs nothing that it finds there.
package revision

import (
	"context"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/policy"
	"github.com/charter-controller/charter/schema"
)

// Revision is a valid state of the repository.
type Revision struct {
	Tree     schema.Tree
	Company  *schema.Company
	Grants   *grant.Table
	Warnings schema.Diagnostics

	checked        checks
	policyWarnings schema.Diagnostics
}

// Invalid is the error for a tree that was read, and has errors in it.
type Invalid struct {
	Diagnostics schema.Diagnostics // the warnings too
}

func (e *Invalid) Error() string {
	errs := e.Diagnostics.Errors()
	if len(errs) == 1 {
		return errs[0].String()
	}
	return fmt.Sprintf("%s (and %d more)", errs[0], len(errs)-1)
}

// Build loads a tree, compiles its grants, and runs its policies and tests.
// The error is an *Invalid if the fault is in the files.
//
// It reuses what is unchanged since previous, which may be nil. The result is
// the same either way.
func Build(ctx context.Context, tree schema.Tree, previous *Revision) (*Revision, error) {
	if previous == nil {
		previous = &Revision{}
	}
	company, found, err := schema.Load(tree, previous.Company)
	if err != nil {
		return nil, err
	}
	if found.HasErrors() {
		return nil, &Invalid{found}
	}
	r := &Revision{Tree: tree, Company: company}
	var warnings schema.Diagnostics
	r.Grants, warnings = grant.Compile(company, previous.Grants)

	r.checked = checksOf(company)
	found = slices.Concat(found, warnings, r.runTests(r.changedSince(previous, r.checked.tests == previous.checked.tests)))
	samePolicy := r.checked.policies == previous.checked.policies
	r.policyWarnings = previous.policyWarnings
	if !samePolicy || !sameStaff(company, previous.Company) {
		if r.policyWarnings, err = policy.Check(ctx, company, r.Grants, r.changedSince(previous, samePolicy)); err != nil {
			return nil, err
		}
	}
	if found = append(found, r.policyWarnings...).Sorted(); found.HasErrors() {
		return nil, &Invalid{found}
	}
	r.Warnings = found
	return r, nil
}

// sameStaff is false after a retirement too, since that changes what a policy may name.
func sameStaff(a, b *schema.Company) bool {
	return a.Commons == b.Commons && slices.Equal(a.Employees, b.Employees)
}

// checks identifies the company's own tests and policies.
type checks struct{ tests, policies schema.Digest }

func checksOf(company *schema.Company) checks {
	var tests, policies []string
	for _, test := range company.Tests {
		tests = append(tests, test.Digest().String())
	}
	for _, policy := range company.Policies {
		policies = append(policies, policy.Path, policy.Text)
	}
	return checks{schema.DigestOf(tests...), schema.DigestOf(policies...)}
}

// changedSince returns the employees that a check must look at. One that is
// unchanged has passed the same check before, or previous wouldn't exist.
func (r *Revision) changedSince(previous *Revision, sameCheck bool) []*schema.Employee {
	if !sameCheck {
		return r.Company.Employees
	}
	return r.Company.ChangedSince(previous.Company)
}
