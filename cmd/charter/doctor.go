package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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

// maxFindings is how many things one piece of advice names.
const maxFindings = 5

// advice passes with no findings, and is otherwise a warning that lists them.
func advice(name string, findings []string, fine, fix string) checkup {
	if len(findings) == 0 {
		return checkup{name, checkupOK, fine, ""}
	} else if more := len(findings) - maxFindings; more > 0 {
		findings = append(findings[:maxFindings:maxFindings], fmt.Sprintf("and %d more", more))
	}
	return checkup{name, checkupWarning, strings.Join(findings, "\n"), fix}
}

func (a *app) doctorCommand() *cobra.Command {
	var x examination
	cmd := command("doctor", "Check this machine and the company's habits, and say how to mend what is amiss", 0, 0, func(ctx context.Context, _ []string) error {
		checks, err := x.run(ctx)
		if err != nil {
			return err
		}
		result := struct {
			Checks []checkup `json:"checks"`
		}{checks}
		err = report(a, result, func() {
			var rows [][]string
			for _, c := range checks {
				for line := range strings.SplitSeq(c.Detail, "\n") {
					rows, c.State, c.Name = append(rows, []string{c.State, c.Name, line}), "", ""
				}
				if c.Fix != "" {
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
	cmd.Flags().StringVar(&x.state, "state", "", "decrypt age: secrets with the key of the controller whose state is in `DIR`")
	cmd.Flags().StringVar(&x.stage, "stage", schema.StageProduction, "check the connections of this `STAGE`")
	cmd.Flags().BoolVar(&x.askModels, "ask-models", false, "send each model that employees think with a short request, which costs a few tokens")
	return a.reports(cmd)
}

// examination is what doctor was asked to look at.
type examination struct {
	state, stage string
	askModels    bool
}

// run changes nothing, and runs no plugin.
func (x examination) run(ctx context.Context) ([]checkup, error) {
	if x.state == "" {
		scratch, err := os.MkdirTemp("", "charter-doctor-") // for plugins that are in the repository
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(scratch)
		x.state = scratch
	}
	connections, err := besideController(x.state)
	if err != nil {
		return nil, err
	}
	checks := examineMachine(ctx, connections)
	if _, err := companyRoot(); err != nil {
		return append(checks, checkupOf("company", err, "", "run this in a company's repository to check that too").atMostWarning()), nil
	}
	built, err := buildWorkTree(ctx, nil)
	if err != nil {
		return append(checks, checkupOf("company", err, "", "run `charter check`, which lists every problem")), nil
	}
	return slices.Concat(checks,
		[]checkup{checkupOf("company", nil, built.Company.Name, "")},
		examinePrograms(connections, built, x.stage),
		examineSecrets(connections.Secrets, built, x.stage),
		examineModels(ctx, connections.Secrets, built, x.askModels),
		examineFiles(built, x.stage),
		examineHistory(ctx, built.Company),
	), nil
}
