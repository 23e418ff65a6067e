package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

func (a *app) checkCommand() *cobra.Command {
	return a.reports(command("check", "Check the work tree: schemas, references, policy and tests", 0, 0, a.check), "github", "gitlab")
}

func (a *app) check(ctx context.Context, _ []string) error {
	found := schema.Diagnostics{}
	var invalid *revision.Invalid
	built, err := buildWorkTree(ctx, nil)
	switch {
	case errors.As(err, &invalid):
		found = invalid.Diagnostics
	case err != nil:
		return err
	default:
		found = append(found, built.Warnings...)
	}
	result := struct {
		Diagnostics schema.Diagnostics `json:"diagnostics"`
	}{found}
	if a.format == "gitlab" {
		err = writeJSON(a.out, codeQuality(found))
	} else {
		err = report(a, result, func() { a.printCheck(built, found) })
	}
	if err == nil && invalid != nil {
		return exit(exitFailed)
	}
	return err
}

func (a *app) printCheck(built *revision.Revision, found schema.Diagnostics) {
	if a.format == "github" {
		for _, d := range found {
			fmt.Fprintln(a.out, annotation(d))
		}
	} else {
		printDiagnostics(a.out, found)
	}
	errs := len(found.Errors())
	if warnings := plural(len(found)-errs, "warning"); built == nil {
		a.printf("Invalid: %s, %s.\n", plural(errs, "error"), warnings)
	} else {
		a.printf("Valid: %s, %s.\n", plural(len(built.Company.Employees), "employee"), warnings)
	}
}

// annotation is a workflow command of GitHub Actions, which Gitea Actions reads too.
func annotation(d schema.Diagnostic) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	file := strings.NewReplacer(":", "%3A", ",", "%2C").Replace(data.Replace(d.File))
	return fmt.Sprintf("::%s file=%s,line=%d,col=%d::%s", d.Severity, file, max(d.Line, 1), max(d.Column, 1), data.Replace(d.Message))
}

// finding is one entry of GitLab's code quality report.
type finding struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func codeQuality(found schema.Diagnostics) []finding {
	findings := make([]finding, len(found))
	for i, d := range found {
		f := finding{Description: d.Message, CheckName: "charter", Fingerprint: schema.DigestOf(d.String()).String(), Severity: "minor"}
		if d.Severity == schema.SeverityError {
			f.Severity = "blocker"
		}
		f.Location.Path, f.Location.Lines.Begin = d.File, int(max(d.Line, 1))
		findings[i] = f
	}
	return findings
}
