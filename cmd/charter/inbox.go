package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/reconcile"
)

func (a *app) inboxCommand() *cobra.Command {
	return a.reports(online("inbox", "List what waits for a person", 0, 0, func(ctx context.Context, controller *client.Client, _ []string) error {
		items, err := controller.Inbox(ctx)
		if err != nil {
			return err
		}
		// What holds up a run comes first.
		slices.SortStableFunc(items, func(a, b client.Item) int { return cmp.Compare(min(len(b.Operation), 1), min(len(a.Operation), 1)) })
		return report(a, items, func() {
			if len(items) == 0 {
				a.printf("Nothing waits.\n")
			}
			for i, item := range items {
				if i > 0 {
					a.printf("\n")
				}
				fmt.Fprint(a.out, item.Text(math.MaxInt)) // whole, since the arguments are what is approved
			}
		})
	}))
}

// settleTime is how long an answer waits to show what came of it.
const settleTime = 10 * time.Second

func (a *app) answering(use, short string, answer *client.Answer) *cobra.Command {
	return a.reports(online(use, short, 1, 1, func(ctx context.Context, controller *client.Client, args []string) error {
		item, err := controller.Answer(ctx, args[0], *answer)
		if err != nil {
			return err
		}
		// The answer stands whatever happens here, so a run that is slow or gone is no failure.
		var r client.Run
		if kind := inbox.Kind(item.Kind); kind != inbox.KindProposal && kind != inbox.KindNotice {
			ctx, cancel := context.WithTimeout(ctx, settleTime)
			defer cancel()
			r, _ = controller.Wait(ctx, item.Run)
		}
		err = report(a, item, func() {
			if a.printf("%s: %s\n", item.ID, item.Answer); r.ID != "" {
				a.printOutcome(r)
			}
			a.printCommit(committed(item), item.Grant)
		})
		return cmp.Or(err, uncommitted(item))
	}))
}

// committed names what an answer to an item puts in the repository.
func committed(item client.Item) string {
	if inbox.Kind(item.Kind) == inbox.KindProposal {
		return "change"
	}
	return "standing grant"
}

func uncommitted(item client.Item) error {
	if item.Grant == nil || item.Grant.Problem == "" {
		return nil
	}
	return fmt.Errorf("it was approved, but the %s isn't in place: %s", committed(item), item.Grant.Problem)
}

func (a *app) printCommit(what string, p *client.Proposal) {
	switch {
	case p == nil:
	case p.Live:
		a.printf("The %s is live, in commit %s. Run git pull to get it.\n", what, reconcile.Short(p.Commit))
	case p.PullRequest != "":
		a.printf("The %s goes live once this is merged: %s\n", what, p.PullRequest)
	case p.Branch != "":
		a.printf("The %s goes live once the branch %s has its sign-offs and is merged.\n", what, p.Branch)
	case p.Problem == "":
		a.printf("The %s is in commit %s, which isn't live yet; `charter status` says why.\n", what, reconcile.Short(p.Commit))
	}
}

func (a *app) approveCommand() *cobra.Command {
	answer := &client.Answer{Answer: string(inbox.Approved)}
	cmd := a.answering("approve ID", "Let one call that asked go ahead, or accept a proposal", answer)
	cmd.Flags().BoolVar(&answer.Always, "always", false, "as an owner, also commit a standing grant of this operation to this employee")
	maxCents := cmd.Flags().Int64("max-cents", 0, "with --always, grant it only up to this amount")
	cmd.PreRun = func(*cobra.Command, []string) {
		if cmd.Flags().Changed("max-cents") {
			answer.MaxCents = maxCents
		}
	}
	return cmd
}

func (a *app) rejectCommand() *cobra.Command {
	answer := &client.Answer{Answer: string(inbox.Rejected)}
	cmd := a.answering("reject ID", "Refuse one call, which fails its run, or a proposal", answer)
	cmd.Flags().StringVar(&answer.Note, "reason", "", "why, for the record")
	return cmd
}

func (a *app) resolveCommand() *cobra.Command {
	answer := &client.Answer{}
	var done, retry bool
	cmd := a.answering("resolve ID (--done | --retry)", "Say what came of a call that was cut off, or put away a notice", answer)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if answer.Answer = string(inbox.Done); done == retry {
			return usagef("give one of --done and --retry")
		} else if retry {
			answer.Answer = string(inbox.Retry)
		}
		return nil
	}
	cmd.Flags().BoolVar(&done, "done", false, "it did happen: go on without repeating it")
	cmd.Flags().BoolVar(&retry, "retry", false, "it didn't happen: make the call again")
	cmd.Flags().StringVar(&answer.Note, "output", "", "with --done, the `TEXT` that later steps get as its output")
	return cmd
}
