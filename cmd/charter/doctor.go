package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// checkup is one thing that doctor looked at.
type checkup struct {
	Name   string `json:"name"`
	State  string `json:"state"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// The states of a checkup. Only a failure changes the exit code.
const (
	checkupOK      = "ok"
	checkupWarning = "warning"
	checkupFailed  = "failed"
)

// checkupOf passes with the detail, or fails with the error and the fix.
func checkupOf(name string, err error, detail, fix string) checkup {
	if err != nil {
		return checkup{name, checkupFailed, err.Error(), fix}
	}
	return checkup{name, checkupOK, detail, ""}
}

func (c checkup) atMostWarning() checkup {
	if c.State == checkupFailed {
		c.State = checkupWarning
	}
	return c
}

func (a *app) doctorCommand() *cobra.Command {
	var state, stage string
	cmd := command("doctor", "Check that this machine has what the company needs, and say how to mend what it lacks", 0, 0, func(ctx context.Context, _ []string) error {
		checks, err := examine(ctx, state, stage)
		if err != nil {
			return err
		}
		result := struct {
			Checks []checkup `json:"checks"`
		}{checks}
		err = report(a, result, func() {
			var rows [][]string
			for _, c := range checks {
				if rows = append(rows, []string{c.State, c.Name, strings.ReplaceAll(c.Detail, "\n", "; ")}); c.Fix != "" {
					rows = append(rows, []string{"", "", "To fix: " + c.Fix})
				}
			}
			a.table(rows)
		})
		if err == nil && slices.ContainsFunc(checks, func(c checkup) bool { return c.State == checkupFailed }) {
			return exit(exitFailed)
		}
		return err
	})
	cmd.Flags().StringVar(&state, "state", "", "decrypt age: secrets with the key of the controller whose state is in `DIR`")
	cmd.Flags().StringVar(&stage, "stage", schema.StageProduction, "check the connections of this `STAGE`")
	return a.reports(cmd)
}

// examine reaches no server, and runs no plugin.
func examine(ctx context.Context, state, stage string) ([]checkup, error) {
	if state == "" {
		scratch, err := os.MkdirTemp("", "charter-doctor-") // for plugins that are in the repository
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
		state = scratch
	}
	connections, err := besideController(state)
	if err != nil {
		return nil, err
	}
	version, err := git(ctx, ".", "version")
	checks := []checkup{
		checkupOf("git", err, version, "install git, and put it on PATH"),
		checkupOf("sandbox", connections.Sandbox.Check(), connections.Sandbox.Name(), "install bubblewrap, as with `apt install bubblewrap` or `dnf install bubblewrap`"),
	}
	if _, err := companyRoot(); err != nil {
		checks = append(checks, checkupOf("company", err, "", "run this in a company's repository to check its connections too").atMostWarning())
	} else if built, err := buildWorkTree(ctx, nil); err != nil {
		checks = append(checks, checkupOf("company", err, "", "run `charter check`, which lists every problem"))
	} else {
		checks = append(append(checks, checkupOf("company", nil, built.Company.Name, "")), examineProviders(connections, built, stage)...)
	}
	login, err := savedLogin()
	if err != nil {
		return append(checks, checkupOf("login", errors.New("there is none"), "", "charter login URL").atMostWarning()), nil
	}
	return append(checks, checkupOf("login", nil, "saved for "+login.URL+"; `charter status` tries it", "")), nil
}

func examineProviders(connections *connection.Connections, built *revision.Revision, stage string) (checks []checkup) {
	program := func(name string, p schema.Provider) checkup {
		return checkupOf(name, connections.CheckProgram(built, p), "it has what it needs to run", "install what it names, or correct the name in the repository")
	}
	for _, slug := range slices.Sorted(maps.Keys(built.Company.Plugins)) {
		if plugin := built.Company.Plugins[slug]; plugin.Auth == nil {
			checks = append(checks, program("plugin "+slug, schema.Provider{Plugin: plugin}))
		}
	}
	for _, c := range built.Company.Connections {
		if !slices.Contains(c.Stages, stage) {
			continue
		}
		if c.URL == "" {
			checks = append(checks, program("connection "+c.Name, schema.Provider{Plugin: built.Company.Plugins[c.Plugin.Name], Connection: c}))
		}
		for _, variable := range slices.Sorted(maps.Keys(c.Secrets)) {
			checks = append(checks, examineSecret(connections.Secrets, built, fmt.Sprintf("secret %s of %s", variable, c.Name), c.Secrets[variable]))
		}
	}
	return checks
}

func examineSecret(secrets *secret.Store, built *revision.Revision, name string, reference schema.SecretRef) checkup {
	value, err := secrets.Get(built, reference)
	scheme, where, _ := strings.Cut(string(reference), ":")
	fix := map[string]string{
		"env":  "set " + where + " in the controller's environment",
		"file": "put the value in " + where + ", readable by the controller's user alone",
		"age":  "charter secret set " + where,
	}[scheme]
	if errors.Is(err, secret.ErrNoKey) {
		return checkupOf(name, nil, "secrets/"+where+".age is there; with --state, it is decrypted too", "")
	} else if err == nil && !secrets.In([]byte(value)) {
		return checkup{name, checkupWarning, "it is too short to be masked in what programs print", "choose a longer one"}
	}
	return checkupOf(name, err, string(reference)+" can be read", fix)
}
