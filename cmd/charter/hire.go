package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

func (a *app) hireCommands() []*cobra.Command {
	return []*cobra.Command{a.marketCommand(), a.hireCommand(), a.updateCommand(), a.retireCommand(), a.importCommand(), a.publishCommand()}
}

// hiring is the flags of the commands that install.
type hiring struct {
	as, prefer string
	inputs     []string
	servers    connecting
}

func (h *hiring) inputFlag(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&h.inputs, "input", nil, "an input's value, as `KEY=VALUE` or EMPLOYEE.KEY=VALUE")
}

func (h *hiring) preferFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&h.prefer, "prefer", "", "where your files and the new ones clash, take `ours or theirs`")
}

func (a *app) hireCommand() *cobra.Command {
	var h hiring
	cmd := a.installing("hire (CODE | NAME | PATH | URL)", "Install an employee, skill, plugin, workflow or collection, with all that it requires", 1, &h, hire.Install)
	h.inputFlag(cmd)
	cmd.Flags().StringVar(&h.as, "as", "", "hire the employee under another `NAME`")
	cmd.Flags().StringSliceVar(&h.servers.users, "for", nil, "the `EMPLOYEES` that may use a connector's servers, or everyone")
	return cmd
}

func (a *app) updateCommand() *cobra.Command {
	var h hiring
	cmd := a.installing("update [PACKAGE[@RANGE]]", "Bring installed packages up to date, keeping controls.yaml and your edits", 0, &h, hire.Update)
	h.preferFlag(cmd)
	return cmd
}

func (a *app) importCommand() *cobra.Command {
	var h hiring
	cmd := a.installing("import DIR", "Take in a Nebo folder of employees, skills, plugins, teams and layers", 1, &h, hire.Import)
	h.inputFlag(cmd)
	h.preferFlag(cmd)
	return cmd
}

func (a *app) retireCommand() *cobra.Command {
	return a.reports(command("retire EMPLOYEE", "Remove an employee, and its name from the files that list it", 1, 1, func(ctx context.Context, args []string) error {
		done, err := editCompany(ctx, func(before *revision.Revision) (hire.Change, error) {
			return hire.Retire(before.Tree, before.Company, args[0])
		})
		if err != nil {
			return err
		}
		return report(a, done.Change, func() {
			a.printChange(done.Change)
			a.printf("Read `charter plan`, and commit.\n")
		})
	}))
}

func (a *app) installing(use, short string, least int, h *hiring, install func(context.Context, hire.Request) (hire.Change, error)) *cobra.Command {
	return a.reports(command(use, short, least, 1, func(ctx context.Context, args []string) error {
		request, err := h.request(args[0])
		if err != nil {
			return err
		}
		request.Ask, request.History = a.asker(ctx), history()
		var connections []*connectionFile
		done, err := editCompany(ctx, func(before *revision.Revision) (hire.Change, error) {
			request.Tree, request.Company = before.Tree, before.Company
			change, err := install(ctx, request)
			if err == nil {
				connections, err = h.connect(before, change)
			}
			return change, err
		})
		if clash := new(hire.Clash); errors.As(err, &clash) {
			return fmt.Errorf("%w, so nothing was written; --prefer ours or --prefer theirs settles it", err)
		} else if err != nil {
			return err
		}
		return report(a, done.Change, func() { a.printInstalled(done, connections) })
	}))
}

func (h *hiring) request(what string) (request hire.Request, err error) {
	request = hire.Request{What: what, As: h.as, Prefer: source.Side(h.prefer)}
	if !slices.Contains([]source.Side{"", source.Ours, source.Theirs}, request.Prefer) {
		return request, usagef("--prefer must be ours or theirs, not %q", h.prefer)
	}
	request.Inputs, err = parseInputs(h.inputs, func(text string) json.RawMessage {
		quoted, _ := json.Marshal(text) // any string can be encoded
		return quoted
	})
	return request, err
}

// connect adds to a change the connections of its connectors.
func (h *hiring) connect(before *revision.Revision, change hire.Change) (all []*connectionFile, err error) {
	if given := len(h.servers.users) > 0; !given && len(change.Connectors) > 0 {
		return nil, usagef("this connects servers; say who may use them, with --for EMPLOYEE or --for everyone")
	} else if given && len(change.Connectors) == 0 {
		return nil, usagef("--for says who may use a connector's servers, and this installs no connector")
	}
	for _, name := range slices.Sorted(maps.Keys(change.Connectors)) {
		files, err := h.servers.fromServers("the connector "+name, change.Connectors[name])
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			if connectionNamed(before, f.name) != nil || change.Files[f.path()] != nil {
				return nil, fmt.Errorf("there is a connection named %s already", f.name)
			}
			change.Files[f.path()], all = f.encode(), append(all, f)
		}
	}
	return all, nil
}

// asker puts questions to the person at the terminal. It is nil if there is none.
func (a *app) asker(ctx context.Context) func(hire.Input) (json.RawMessage, error) {
	if !a.atTerminal() {
		return nil
	}
	lines := bufio.NewScanner(a.in)
	return func(in hire.Input) (json.RawMessage, error) {
		for {
			fmt.Fprint(a.err, printable(question(in)))
			typed := make(chan bool, 1)
			go func() { typed <- lines.Scan() }()
			select {
			case <-ctx.Done():
				return nil, errors.New("interrupted; nothing was written")
			case more := <-typed:
				if !more || strings.TrimSpace(lines.Text()) == "" {
					return nil, lines.Err()
				}
			}
			value, err := in.Parse(strings.TrimSpace(lines.Text()))
			if err == nil {
				return value, nil
			}
			fmt.Fprintln(a.err, printable(err.Error()))
		}
	}
}

func question(in hire.Input) string {
	var choices []string
	for _, option := range in.Options {
		choices = append(choices, option.Text)
	}
	lines := []string{in.Employee + " asks: " + cmp.Or(in.Label, in.Key), in.About, strings.Join(choices, " | "), in.Key + " (empty to set it later): "}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n  ")
}

func (a *app) printInstalled(done edited, connections []*connectionFile) {
	if len(done.Files) == 0 {
		a.printChange(done.Change)
		a.printf("Everything is up to date.\n")
		return
	}
	var rows [][]string
	for _, p := range done.Packages {
		version := p.Version
		if p.Was != "" && p.Was != p.Version {
			version = p.Was + " -> " + p.Version
		}
		rows = append(rows, []string{p.Kind, p.Name, version, p.Code})
	}
	a.table(rows)
	a.printChange(done.Change)
	if more := len(done.after.Warnings) - len(done.before.Warnings); more > 0 {
		a.printf("`charter check` has %s.\n", plural(more, "new warning"))
	}
	if len(connections) > 0 {
		a.sayWhatIsNext(done.after, connections)
	} else {
		a.printf("Read `charter plan` for what this lets each employee do. Then commit, and have an owner run `charter sign`.\n")
	}
}

func (a *app) printChange(change hire.Change) {
	for _, line := range slices.Concat(change.Notes, strings.Split(change.Summary, "\n")) {
		if line != "" {
			a.printf("%s\n", line)
		}
	}
	var unset []string
	keys := map[string][]string{}
	for _, in := range change.Missing {
		keys[in.Employee] = append(keys[in.Employee], in.Key)
	}
	for _, slug := range slices.Sorted(maps.Keys(keys)) {
		unset = append(unset, schema.ListOf(keys[slug], "and")+", under `inputs` in employees/"+slug+"/controls.yaml")
	}
	a.printList("In no marketplace, so hire them by path, or list them under `without` in controls.yaml:", change.Lacking)
	a.printList("Left to set:", unset)
	a.printList("Left to connect:", change.ToConnect)
}

func (a *app) printList(title string, items []string) {
	if len(items) > 0 {
		a.printf("%s\n", title)
	}
	for _, item := range items {
		a.printf("  %s\n", item)
	}
}
