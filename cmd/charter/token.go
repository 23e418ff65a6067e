package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
)

func (a *app) tokenCommand() *cobra.Command {
	var request client.TokenRequest
	cmd := online("token", "Print a new token: your own, a webhook's, or an employee's for /mcp", 0, 0, func(ctx context.Context, controller *client.Client, _ []string) error {
		token, err := controller.NewToken(ctx, request)
		if err != nil {
			return err
		}
		return report(a, token, func() { a.printf("%s\n", token.Token) })
	})
	flags := cmd.Flags()
	flags.StringVar(&request.Hook, "hook", "", "make it good only for the webhook of `EMPLOYEE/WORKFLOW`")
	flags.StringVar(&request.Employee, "employee", "", "make it good only for /mcp, where an outside agent works as `EMPLOYEE`")
	flags.StringVar(&request.Context, "context", "", "the `KEY` of the matter that the agent works on (default: one of the token's own)")
	flags.StringVar(&request.Scope, "scope", "", "give the agent only the tools of this `SCOPE` in agent.json")
	flags.IntVar(&request.Days, "days", 0, "how many `DAYS` an employee's token lasts (default 30)")
	return a.reports(cmd)
}

func (a *app) tokensCommand() *cobra.Command {
	cmd := online("tokens", "List your tokens and sessions, or as an owner, everyone's", 0, 0, func(ctx context.Context, controller *client.Client, _ []string) error {
		tokens, err := controller.Tokens(ctx)
		if err != nil {
			return err
		}
		return report(a, tokens, func() {
			rows := [][]string{{"ID", "KIND", "PERSON", "FOR", "MADE", "EXPIRES", ""}}
			for _, t := range tokens {
				var current string
				if t.Current {
					current = "this one"
				}
				rows = append(rows, []string{t.ID, t.Kind, t.Person, t.Subject, localTime(t.CreatedAt), localTime(t.Expires), current})
			}
			a.table(rows)
		})
	})
	cmd.AddCommand(a.revokeCommand())
	return a.reports(cmd)
}

func (a *app) revokeCommand() *cobra.Command {
	var employee string
	cmd := online("revoke (ID | --employee EMPLOYEE)", "End a token, or all of an employee's", 0, 1, func(ctx context.Context, controller *client.Client, ids []string) (err error) {
		if (ids[0] == "") == (employee == "") {
			return usagef("give either a token's id, as `charter tokens` lists it, or --employee")
		} else if employee != "" {
			if ids, err = employeeTokens(ctx, controller, employee); err != nil {
				return err
			}
		}
		for _, id := range ids {
			if err := controller.RevokeToken(ctx, id); err != nil {
				return err
			}
		}
		a.printf("Ended %s.\n", plural(len(ids), "token"))
		return nil
	})
	cmd.Flags().StringVar(&employee, "employee", "", "end every token with which an outside agent works as `EMPLOYEE`")
	return cmd
}

func employeeTokens(ctx context.Context, controller *client.Client, employee string) (ids []string, err error) {
	tokens, err := controller.Tokens(ctx)
	for _, t := range tokens {
		if t.Kind == string(auth.KindEmployee) && t.Subject == employee {
			ids = append(ids, t.ID)
		}
	}
	if err == nil && len(ids) == 0 {
		err = errors.New(employee + " has no token that you may end; an owner sees and ends all, and anyone can run charter pause")
	}
	return ids, err
}
