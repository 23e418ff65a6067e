package main

import (
	"context"

	"github.com/spf13/cobra"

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
