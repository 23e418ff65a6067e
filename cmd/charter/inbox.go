package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/inbox"
)

func (a *app) inboxCommand() *cobra.Command {
	return a.reports(online("inbox", "List what waits for a person", 0, 0, func(ctx context.Context, controller *client.Client, _ []string) error {
		items, err := controller.Inbox(ctx)
		if err != nil {
			return err
		}
		return report(a, items, func() {
			if len(items) == 0 {
				a.printf("Nothing waits.\n")
			}
			for i, item := range items {
				if i > 0 {
					a.printf("\n")
				}
				a.printItem(item)
			}
		})
	}))
}

// printItem shows every argument whole, since they are what is approved.
func (a *app) printItem(item client.Item) {
	next := "charter resolve %s --done"
	switch inbox.Kind(item.Kind) {
	case inbox.KindAsk:
		next = "charter approve %s, or charter reject %[1]s"
		a.printf("%s asks to %s\n", item.Employee, item.Summary)
	case inbox.KindUnknown:
		next += " if it happened, or --retry if it didn't"
		a.printf("Outcome unknown: %s was cut off trying to %s\n", item.Employee, item.Summary)
	default:
		a.printf("%s: %s\n", item.Employee, item.Summary)
	}
	var rows [][]string
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{"  " + name, value})
		}
	}
	add("operation", item.Operation)
	for key, value := range gjson.ParseBytes(item.Args).ForEach {
		// Quoted, so that no value can pass for another line.
		add("  "+key.String(), strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&", `\\`, `\\`).Replace(value.Raw))
	}
	if item.At != "" {
		item.Reason += " (" + item.At + ")"
	}
	if item.OwnerOnly {
		item.Reason += "; only an owner may answer"
	}
	add("why", item.Reason)
	add("since", strings.TrimSuffix(localTime(item.CreatedAt)+", in "+item.Run, ", in "))
	a.table(rows)
	a.printf("  "+next+"\n", item.ID)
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
		if inbox.Kind(item.Kind) != inbox.KindNotice {
			ctx, cancel := context.WithTimeout(ctx, settleTime)
			defer cancel()
			r, _ = controller.Wait(ctx, item.Run)
		}
		return report(a, item, func() {
			if a.printf("%s: %s\n", item.ID, item.Answer); r.ID != "" {
				a.printOutcome(r)
			}
		})
	}))
}

func (a *app) approveCommand() *cobra.Command {
	return a.answering("approve ID", "Let one call that asked go ahead", &client.Answer{Answer: string(inbox.Approved)})
}

func (a *app) rejectCommand() *cobra.Command {
	answer := &client.Answer{Answer: string(inbox.Rejected)}
	cmd := a.answering("reject ID", "Refuse one call, which fails its run", answer)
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
