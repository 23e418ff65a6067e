package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/reconcile"
)

func (a *app) statusCommand() *cobra.Command {
	return a.reports(online("status", "Show what is live, and how each workflow stands", 0, 0, func(ctx context.Context, controller *client.Client, _ []string) error {
		status, err := controller.Status(ctx)
		if err != nil {
			return err
		}
		return report(a, status, func() {
			a.printHead(status.Head)
			a.printPauses(status.Paused)
			rows := [][]string{{"EMPLOYEE", "WORKFLOW", "STATE", "TRIGGER", "NEXT", "NOTE"}}
			for _, w := range status.Workflows {
				if !w.Healthy {
					w.Trigger += " (unhealthy)"
				}
				rows = append(rows, []string{w.Employee, w.Name, w.State, w.Trigger, localTime(w.Next), cmp.Or(w.Reason, w.Problem)})
			}
			if len(rows) > 1 {
				a.printf("\n")
				a.table(rows)
			}
			a.printConnections(status.Connections)
			a.printNodes(status.Nodes)
		})
	}))
}

func (a *app) printHead(head client.Head) {
	a.printf("%s: %s is live, since %s (%s, stage %s).\n", head.Company, reconcile.Short(head.Live), localTime(head.LiveAt), head.Source, head.Stage)
	switch reconcile.Sync(head.State) {
	case reconcile.Synced:
		a.printf("State: synced\n")
	case reconcile.Unreachable:
		a.printf("State: unreachable. The last good fetch was at %s: %s\n", localTime(head.FetchedAt), head.Reason)
	default:
		a.printf("State: %s, at %s: %s\n", head.State, reconcile.Short(head.Tip), head.Reason)
	}
	if head.Problem != "" {
		a.printf("Problem: %s. No call is made until that has passed; then work goes on by itself.\n", head.Problem)
	}
	if head.NotifyProblem != "" {
		a.printf("Notifications: %s\n", head.NotifyProblem)
	}
	if head.ForgeProblem != "" {
		a.printf("Forge: %s\n", head.ForgeProblem)
	}
}

func (a *app) printNodes(nodes []client.Node) {
	if len(nodes) == 0 {
		return
	}
	rows := [][]string{{"NODE", "HOST", "NOTE"}}
	for _, n := range nodes {
		var notes []string
		if n.Leads {
			notes = append(notes, "leads")
		}
		if n.Answered {
			notes = append(notes, "answered this")
		}
		rows = append(rows, []string{n.ID, n.Host, strings.Join(notes, ", ")})
	}
	a.printf("\n")
	a.table(rows)
}

func (a *app) printPauses(pauses []client.Pause) {
	for _, p := range pauses {
		if p.Employee == gate.Everyone {
			p.Employee = "every employee"
		}
		a.printf("Paused: %s, by %s since %s\n", p.Employee, p.By, localTime(p.Since))
	}
}

func (a *app) syncCommand() *cobra.Command {
	var request client.SyncRequest
	cmd := online("sync", "Fetch now, and say whether the tip went live", 0, 0, func(ctx context.Context, controller *client.Client, _ []string) error {
		head, err := controller.Sync(ctx, request)
		if err == nil {
			err = report(a, head, func() { a.printHead(head) })
		}
		switch state := reconcile.Sync(head.State); {
		case err != nil, state == reconcile.Synced:
			return err
		case state == reconcile.Held:
			return exit(exitNeedsSignoff)
		}
		return exit(exitFailed)
	})
	cmd.Flags().StringVar(&request.Accept, "accept", "", "as an owner, sign off on the held tip `COMMIT`, even if it rewrites history")
	return a.reports(cmd)
}

func (a *app) pauseCommand() *cobra.Command {
	return a.pausing("pause [EMPLOYEE]", "Stop an employee, or all of them, at once and without git", (*client.Client).Pause)
}

func (a *app) resumeCommand() *cobra.Command {
	return a.pausing("resume [EMPLOYEE]", "As an owner, lift the pause on an employee, or the one on all", (*client.Client).Resume)
}

func (a *app) pausing(use, short string, change func(*client.Client, context.Context, string) ([]client.Pause, error)) *cobra.Command {
	return a.reports(online(use, short, 0, 1, func(ctx context.Context, controller *client.Client, args []string) error {
		pauses, err := change(controller, ctx, cmp.Or(args[0], gate.Everyone))
		if err != nil {
			return err
		}
		return report(a, pauses, func() {
			if a.printPauses(pauses); len(pauses) == 0 {
				a.printf("No one is paused.\n")
			}
		})
	}))
}

func (a *app) printConnections(connections []client.Connection) {
	if len(connections) == 0 {
		return
	}
	rows := [][]string{{"CONNECTION", "KIND", "ACCOUNT", "STATE", "NOTE"}}
	for _, c := range connections {
		rows = append(rows, []string{c.Name, c.Kind, c.Account, c.State, c.Problem})
	}
	fmt.Fprintln(a.out)
	a.table(rows)
	for _, c := range connections {
		if len(c.Withheld) > 0 {
			a.printf("\nWithheld from %s, until `charter pin %[1]s` is committed and signed:\n", c.Name)
		}
		for _, w := range c.Withheld {
			a.printf("  %s: %s\n", w.Tool, w.Reason)
			a.printDifferences(w.Differences)
		}
	}
}
