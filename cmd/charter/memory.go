package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/client"
)

func (a *app) memoryCommand() *cobra.Command {
	cmd := a.reports(online("memory", "See and correct what employees remember, your preferences and the knowledge base", 0, 0, a.showHolders))

	var shelf client.Shelf
	inContext := func(cmd *cobra.Command) *cobra.Command {
		cmd.Flags().StringVar(&shelf.Context, "context", "", "the context with this `KEY`, for an employee that is isolated")
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if shelf.Employee = args[0]; shelf.Employee == "" { // which the API would take for the caller's preferences
				return usagef("the employee's name is empty")
			}
			return run(cmd, args)
		}
		return cmd
	}
	list := func(ctx context.Context, controller *client.Client, _ []string) error {
		return a.showMemories(controller.Memories(ctx, shelf))
	}
	add := func(ctx context.Context, controller *client.Client, args []string) error {
		m, err := controller.WriteMemory(ctx, client.MemoryRequest{Shelf: shelf, Text: args[len(args)-1]})
		return reportDone(a, m, err, "Remembered, as "+m.ID)
	}
	preferences := online("preferences", "List your preferences", 0, 0, list)
	preferences.Flags().StringVar(&shelf.Person, "person", "", "for an owner: those of `NAME`, who has left the company")

	for _, sub := range []*cobra.Command{
		inContext(online("list EMPLOYEE", "List what an employee remembers, the newest first", 1, 1, list)),
		inContext(online("search EMPLOYEE WORDS", "Search what an employee remembers", 2, 2, func(ctx context.Context, controller *client.Client, args []string) error {
			return a.showMemories(controller.SearchMemories(ctx, shelf, args[1]))
		})),
		inContext(online("add EMPLOYEE TEXT", "Give an employee something to remember", 2, 2, add)),
		online("correct ID TEXT", "Replace the text of a memory or a preference", 2, 2, func(ctx context.Context, controller *client.Client, args []string) error {
			m, err := controller.WriteMemory(ctx, client.MemoryRequest{ID: args[0], Text: args[1]})
			return reportDone(a, m, err, "Corrected "+m.ID)
		}),
		online("delete ID", "Delete a memory or a preference", 1, 1, func(ctx context.Context, controller *client.Client, args []string) error {
			m, err := controller.DeleteMemory(ctx, args[0])
			return reportDone(a, m, err, fmt.Sprintf("Deleted %s, which said %q", m.ID, m.Text))
		}),
		online("prefer TEXT", "Add a preference of yours, for employees that have inherit_user", 1, 1, add),
		preferences,
	} {
		cmd.AddCommand(a.reports(takingIDs(sub)))
	}
	cmd.AddCommand(a.kbCommand())
	return cmd
}

// takingIDs keeps an empty ID, such as an unset variable gives, from turning a change into an addition.
func takingIDs(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.MatchAll(cmd.Args, func(cmd *cobra.Command, args []string) error {
		if strings.HasPrefix(cmd.Use, cmd.Name()+" ID") && args[0] == "" {
			return usagef("the id is empty")
		}
		return nil
	})
	return cmd
}

// reportDone reports what a change returned, or as text, one sentence.
func reportDone[T any](a *app, changed T, err error, sentence string) error {
	if err != nil {
		return err
	}
	return report(a, changed, func() { a.printf("%s.\n", sentence) })
}

func (a *app) showHolders(ctx context.Context, controller *client.Client, _ []string) error {
	holders, err := controller.MemoryHolders(ctx)
	if err != nil {
		return err
	}
	return report(a, holders, func() {
		if len(holders) == 0 {
			a.printf("Nothing is remembered yet. See `charter memory --help`.\n")
			return
		}
		rows := [][]string{{"WHOSE", "MEMORIES", "CONTEXTS"}}
		for _, h := range holders {
			rows = append(rows, []string{cmp.Or(h.Employee, h.Person+" (preferences)"), fmt.Sprint(h.Notes), fmt.Sprint(h.Contexts)})
		}
		a.table(rows)
	})
}

func (a *app) showMemories(memories []client.Memory, err error) error {
	if err != nil {
		return err
	}
	return report(a, memories, func() {
		if len(memories) == 0 {
			a.printf("There are none.\n")
		}
		for _, m := range memories {
			a.printf("%s  %s  %s  by %s\n", m.ID, strings.TrimSpace(m.Layer+" "+m.Context), localTime(m.WrittenAt), m.WrittenBy)
			for line := range strings.SplitSeq(printable(m.Text), "\n") {
				fmt.Fprintln(a.out, "  "+line)
			}
		}
	})
}
