package main

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// verdict is one decision, as the offline commands report it.
type verdict struct {
	Employee  string         `json:"employee"`
	Operation string         `json:"operation"`
	Mark      schema.Mark    `json:"mark"`
	Verdict   string         `json:"verdict"`
	OwnerOnly bool           `json:"owner_only"`
	Reason    string         `json:"reason"`
	At        string         `json:"at"`
	Limits    *schema.Limits `json:"limits,omitempty"`
	Otherwise string         `json:"otherwise,omitempty"`

	words string
}

func verdictOf(d grant.Decision) verdict {
	return verdict{
		Employee: d.Employee, Operation: d.Operation, Mark: d.Mark, Verdict: d.Verdict.String(),
		OwnerOnly: d.Verdict == grant.AskOwner, Reason: d.Reason(), At: d.At.String(),
	}
}

func (a *app) canCommand() *cobra.Command {
	var arguments, mode string
	cmd := command("can EMPLOYEE OPERATION", "Give the verdict on one call, and why", 2, 2, func(ctx context.Context, args []string) error {
		call := grant.Call{Employee: args[0], Operation: args[1]}
		var err error
		if call.Mode, err = schema.ParseMode(mode); err != nil {
			return usageError{err}
		}
		if call.Args, err = grant.ReadArgs(json.RawMessage(arguments)); err != nil {
			return usageError{err}
		}
		built, err := a.buildFor(ctx, call.Employee, call.Operation)
		if err != nil {
			return err
		}
		call.Day = built.Grants.Day(time.Now())
		v := verdictOf(built.Grants.Decide(call))
		return report(a, v, func() {
			if v.OwnerOnly {
				v.Verdict += " (an owner)"
			}
			a.printf("%s: %s (%s)\n", v.Verdict, v.Reason, v.At)
		})
	})
	cmd.Flags().StringVar(&arguments, "args", "", "the call's arguments, as a `JSON` object")
	cmd.Flags().StringVar(&mode, "mode", "", "decide as in a run with this `MODE`")
	return a.reports(cmd)
}

// buildFor builds the work tree, and checks the names that a command was given.
func (a *app) buildFor(ctx context.Context, employee, operation string) (*revision.Revision, error) {
	if operation != "" && !op.Valid(operation) {
		return nil, usagef("%q isn't the name of an operation, which looks like ledger.bill.create", operation)
	}
	built, err := buildWorkTree(ctx, nil)
	if err != nil {
		return nil, err
	}
	if company := built.Company; employee != "" && company.Employee(employee) == nil {
		return nil, fmt.Errorf("there is no employee %q%s", employee, schema.DidYouMean(employee, company.Slugs))
	} else if operation != "" && !company.Catalog.Knows(op.Pattern(operation)) {
		fmt.Fprintf(a.err, "warning: %s isn't in the catalog, so it counts as gated%s\n", operation, company.Catalog.DidYouMean(operation))
	}
	return built, nil
}

func (a *app) grantsCommand() *cobra.Command {
	return a.reports(command("grants [EMPLOYEE]", "List what an employee, or each of them, may do", 0, 1, func(ctx context.Context, args []string) error {
		built, err := a.buildFor(ctx, args[0], "")
		if err != nil {
			return err
		}
		grants := []verdict{}
		for slug := range built.Company.Slugs {
			if args[0] == "" || slug == args[0] {
				for _, operation := range built.Grants.Job(slug) {
					grants = append(grants, grantOf(built.Grants.Grant(slug, operation)))
				}
			}
		}
		return a.reportGrants(grants, "No employee has anything in its job.")
	}))
}

func (a *app) whoCommand() *cobra.Command {
	return a.reports(command("who OPERATION", "List the employees that may perform an operation, or ask to", 1, 1, func(ctx context.Context, args []string) error {
		built, err := a.buildFor(ctx, "", args[0])
		if err != nil {
			return err
		}
		grants := []verdict{}
		for slug := range built.Company.Slugs {
			if g := built.Grants.Grant(slug, args[0]); g.Within.Verdict != grant.Deny {
				grants = append(grants, grantOf(g))
			}
		}
		return a.reportGrants(grants, "It is denied to every employee.")
	}))
}

func grantOf(g grant.Grant) verdict {
	v := verdictOf(g.Within)
	if v.words = g.Authority().String(); g.Limits != nil {
		v.Limits, v.Otherwise = g.Limits, g.Past.Verdict.String()
	}
	return v
}

func (a *app) reportGrants(grants []verdict, none string) error {
	return report(a, grants, func() {
		if len(grants) == 0 {
			fmt.Fprintln(a.out, none)
			return
		}
		rows := [][]string{{"EMPLOYEE", "OPERATION", "MARK", "VERDICT", "MEANING", "DECIDED AT"}}
		for _, v := range grants {
			rows = append(rows, []string{v.Employee, v.Operation, v.Mark.String(), v.Verdict, v.words, v.At})
		}
		a.table(rows)
	})
}
