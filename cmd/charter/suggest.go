package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile/edit"
	"github.com/charter-controller/charter/reconcile/source"
)

func (a *app) suggestCommand() *cobra.Command {
	var days, approvals int
	var apply bool
	cmd := online("suggest [EMPLOYEE [OPERATION]]", "List asks that were always approved and grants that were never used, as ready edits", 0, 2, func(ctx context.Context, controller *client.Client, args []string) error {
		all, err := controller.Suggest(ctx, days, approvals)
		if err != nil {
			return err
		}
		chosen := []client.Suggestion{}
		for _, s := range all {
			if (args[0] == "" || args[0] == s.Employee) && (args[1] == "" || args[1] == s.Operation) {
				chosen = append(chosen, s)
			}
		}
		if apply {
			if err := applySuggestions(ctx, controller, chosen); err != nil {
				return err
			}
		}
		return report(a, chosen, func() { a.printSuggestions(chosen, apply) })
	})
	cmd.Flags().IntVar(&days, "days", 30, "how far back to look")
	cmd.Flags().IntVar(&approvals, "approvals", 3, "how often an ask must have been approved")
	cmd.Flags().BoolVar(&apply, "apply", false, "make the edits in the work tree, for you to plan and commit")
	return a.reports(cmd)
}

func (a *app) printSuggestions(suggestions []client.Suggestion, applied bool) {
	for _, s := range suggestions {
		a.printf("%s %s: %s.\n  In %s:\n    %s: %s\n", s.Employee, s.Reason, s.Operation, s.File, s.Operation, s.Setting)
	}
	switch {
	case len(suggestions) == 0:
		a.printf("There is nothing to suggest.\n")
	case applied:
		a.printf("The files are edited. Next: charter plan\n")
	default:
		a.printf("To make an edit: charter suggest EMPLOYEE OPERATION --apply\n")
	}
}

// applySuggestions works out every edit before it writes any.
func applySuggestions(ctx context.Context, controller *client.Client, suggestions []client.Suggestion) error {
	dir, err := companyRoot()
	if err != nil {
		return err
	}
	if head, err := controller.Head(ctx); err != nil {
		return err
	} else if err := checkSameCompany(dir, head); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	edited := map[string][]byte{}
	for _, s := range suggestions {
		content, seen := edited[s.File]
		if !seen {
			if content, err = root.ReadFile(s.File); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if edited[s.File], err = edit.SetControl(content, s.Operation, s.Setting); err != nil {
			return fmt.Errorf("%s: %w", s.File, err)
		}
	}
	return source.WriteFiles(dir, edited)
}
