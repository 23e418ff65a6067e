package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

func (a *app) runCommand() *cobra.Command {
	var inputs []string
	var mode string
	var wait bool
	var request client.RunRequest
	cmd := online("run EMPLOYEE WORKFLOW", "Start a workflow", 2, 2, func(ctx context.Context, controller *client.Client, args []string) (err error) {
		request.Employee, request.Workflow = args[0], args[1]
		if request.Mode, err = schema.ParseMode(mode); err != nil {
			return usageError{err}
		}
		if request.Inputs, err = parseInputs(inputs, client.TypedInput); err != nil {
			return err
		}
		r, err := controller.Start(ctx, request)
		if err == nil && wait {
			r, err = controller.Wait(ctx, r.ID)
		}
		if err == nil {
			err = report(a, r, func() { a.printOutcome(r) })
		}
		if state := run.State(r.State); err == nil && wait && (state == run.Failed || state == run.Cancelled) {
			return exit(exitFailed)
		}
		return err
	})
	cmd.Flags().StringArrayVar(&inputs, "input", nil, "an input, as `KEY=VALUE`; a number, true, false, a list or an object is read as JSON")
	cmd.Flags().StringVar(&mode, "mode", "", "run in this `MODE`; only an owner may choose a looser one")
	cmd.Flags().StringVar(&request.Context, "context", "", "the matter that this is about; an isolated employee has memory and files for each `KEY`")
	cmd.Flags().BoolVar(&wait, "wait", false, "return when the run ends or waits")
	cmd.Flags().StringVar(&request.Key, "idempotency-key", "", "the same `KEY` again starts no second run")
	return a.reports(cmd)
}

func parseInputs(pairs []string, read func(string) json.RawMessage) (map[string]json.RawMessage, error) {
	inputs := map[string]json.RawMessage{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok || key == "" {
			return nil, usagef("--input takes KEY=VALUE, not %q", pair)
		} else if inputs[key] != nil {
			return nil, usagef("the input %q is given twice", key)
		}
		inputs[key] = read(value)
	}
	return inputs, nil
}

func (a *app) printOutcome(r client.Run) {
	if r.Reason != "" {
		r.State += ": " + strings.TrimSpace(r.Reason)
	}
	fmt.Fprintf(a.out, "%s %s/%s %s\n", r.ID, r.Employee, cmp.Or(r.Workflow, r.Kind), printable(r.State))
	if r.Output != "" {
		fmt.Fprintln(a.out, printable(strings.TrimSuffix(r.Output, "\n")))
	}
}

func (a *app) runsCommand() *cobra.Command {
	var filter client.RunFilter
	var follow, raw bool
	var step string
	cmd := online("runs [ID]", "List runs, or show one step by step", 0, 1, func(ctx context.Context, controller *client.Client, args []string) error {
		switch {
		case args[0] == "" && (follow || raw || step != ""):
			return usagef("--follow, --output and --step need a run's ID")
		case filter.Limit < 1:
			return usagef("--limit must be at least 1")
		case args[0] == "":
			return a.listRuns(ctx, controller, filter)
		case raw || step != "":
			output, err := controller.Output(ctx, args[0], step)
			if err == nil {
				_, err = a.out.Write(output)
			}
			return err
		}
		return a.showRun(ctx, controller, args[0], follow)
	})
	flags := cmd.Flags()
	flags.StringVar(&filter.Employee, "employee", "", "list only this employee's runs")
	flags.StringVar(&filter.Workflow, "workflow", "", "list only this workflow's runs")
	flags.StringVar(&filter.State, "state", "", "list only the runs in this state")
	flags.IntVar(&filter.Limit, "limit", 50, "list at most this many, the newest first")
	flags.BoolVarP(&follow, "follow", "f", false, "show each step as it happens, until the run ends")
	flags.BoolVar(&raw, "output", false, "print only the run's output, byte for byte")
	flags.StringVar(&step, "step", "", "print only the output of the step `KEY`, byte for byte")
	return a.reports(cmd)
}

func (a *app) listRuns(ctx context.Context, controller *client.Client, filter client.RunFilter) error {
	const pageSize = 1000
	runs := []client.Run{}
	for wanted := filter.Limit; len(runs) < wanted; filter.Before = runs[len(runs)-1].ID {
		filter.Limit = min(wanted-len(runs), pageSize)
		page, err := controller.Runs(ctx, filter)
		if err != nil {
			return err
		}
		if runs = append(runs, page...); len(page) < filter.Limit {
			break
		}
	}
	return report(a, runs, func() {
		if len(runs) == 0 {
			a.printf("No runs.\n")
			return
		}
		rows := [][]string{{"ID", "STARTED", "EMPLOYEE", "WORKFLOW", "TRIGGER", "STATE", "NOTE"}}
		for _, r := range runs {
			rows = append(rows, []string{r.ID, localTime(r.CreatedAt), r.Employee, r.Workflow, r.Trigger, r.State, fmt.Sprintf("%.100s", strings.TrimSpace(r.Reason))})
		}
		a.table(rows)
	})
}

func (a *app) showRun(ctx context.Context, controller *client.Client, id string, follow bool) error {
	shown := map[string]client.Step{}
	for r := (client.Run{}); ; {
		first := r.ID == ""
		var err error
		if r, err = controller.Run(ctx, id, r.Version); err != nil {
			return err
		}
		if a.format == "text" {
			if first {
				a.printOrigin(r)
			}
			for _, step := range r.Steps {
				if before := shown[step.Key]; before.State != step.State || before.Error != step.Error {
					shown[step.Key] = step
					if before.Key != "" { // only what is new
						step.Input, step.Decisions = "", step.Decisions[min(len(before.Decisions), len(step.Decisions)):]
					}
					a.printStep(step)
				}
			}
		}
		if !follow || run.State(r.State).Ended() {
			return report(a, r, func() {
				r.Output = "" // its step has shown it
				a.printf("\n")
				a.printOutcome(r)
			})
		}
		// Each reply holds every step, so a long run is asked for less often.
		time.Sleep(min(time.Duration(len(r.Steps))*time.Millisecond/2, 10*time.Second))
	}
}

func (a *app) printOrigin(r client.Run) {
	a.printf("Started %s by %s trigger", localTime(r.CreatedAt), r.Trigger)
	for _, part := range [][2]string{{", for ", r.StartedBy}, {", after ", r.Parent}, {", in mode ", r.Mode}, {", at commit ", reconcile.Short(r.Commit)}} {
		if part[1] != "" {
			a.printf("%s%s", part[0], part[1])
		}
	}
	a.printf(".\n")
}

func (a *app) printStep(step client.Step) {
	took := ""
	if !step.EndedAt.IsZero() {
		took = " in " + step.EndedAt.Sub(step.StartedAt).Round(time.Millisecond).String()
	}
	a.printf("\n%s  %s: %s%s\n", step.StartedAt.Local().Format(time.TimeOnly), step.Key, step.State, took)
	field := func(name, text string) {
		if text = strings.TrimSpace(text); text != "" {
			fmt.Fprintf(a.out, "  %-9s %s\n", name, strings.ReplaceAll(printable(text), "\n", "\n            "))
		}
	}
	field("input", step.Input)
	for _, d := range step.Decisions {
		said := []string{d.Operation}
		if d.Person != "" {
			said = append(said, "on the word of "+d.Person)
		}
		if d.Reason != "" {
			said = append(said, d.Reason)
		}
		field(d.Event, fmt.Sprintf("%s (%s)", strings.Join(said, "; "), strings.TrimSpace(reconcile.Short(d.Commit)+" "+d.At)))
	}
	if len(step.Output) < step.OutputSize {
		step.Output += fmt.Sprintf("… (%d bytes; --step shows all)", step.OutputSize)
	}
	field("output", step.Output)
	field("note", step.Error)
}

func (a *app) cancelCommand() *cobra.Command {
	return a.reports(online("cancel ID", "End a run, and any program that it is running", 1, 1, func(ctx context.Context, controller *client.Client, args []string) error {
		r, err := controller.Cancel(ctx, args[0])
		if err != nil {
			return err
		}
		return report(a, r, func() { a.printOutcome(r) })
	}))
}
