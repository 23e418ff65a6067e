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

	checked checks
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
	if len(found.Errors()) > 0 {
		return nil, &Invalid{found}
	}
	r := &Revision{Tree: tree, Company: company}
	var warnings schema.Diagnostics
	r.Grants, warnings = grant.Compile(company, previous.Grants)

	r.checked = checksOf(company)
	found = slices.Concat(found, warnings, r.runTests(r.changedSince(previous, r.checked.tests == previous.checked.tests)))
	samePolicy := r.checked.policies == previous.checked.policies
	if unchecked := r.changedSince(previous, samePolicy); len(unchecked) > 0 || !samePolicy {
		violations, err := policy.Check(ctx, company, r.Grants, unchecked)
		if err != nil {
			return nil, err
		}
		found = append(found, violations...)
	}
	if found = found.Sorted(); len(found.Errors()) > 0 {
		return nil, &Invalid{found}
	}
	r.Warnings = found
	return r, nil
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
	var changed []*schema.Employee
	for _, e := range r.Company.Employees {
		if previous.Company.Employee(e.Slug) != e {
			changed = append(changed, e)
		}
	}
	return changed
}
