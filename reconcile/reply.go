package reconcile

import (
	"errors"
	"fmt"
	"io"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// maxListed keeps a push's reply readable. `charter check` lists all.
const maxListed = 50

func listDiagnostics(found schema.Diagnostics) (text string) {
	for _, d := range found[:min(len(found), maxListed)] {
		text += "  " + plan.Plain(d.String()) + "\n"
	}
	if len(found) > maxListed {
		text += fmt.Sprintf("  and %d more, which `charter check` lists\n", len(found)-maxListed)
	}
	return text
}

func newWarnings(before, after schema.Diagnostics) (added schema.Diagnostics) {
	type identity struct{ file, message string }
	known := make(map[identity]bool, len(before))
	for _, d := range before {
		known[identity{d.File, d.Message}] = true
	}
	for _, d := range after {
		if !known[identity{d.File, d.Message}] {
			added = append(added, d)
		}
	}
	return added
}

// describeLive is what a person is told of a revision that has gone live, after its headline.
func describeLive(before, live Version, p *plan.Plan, applied []string) string {
	text := p.Summary() + "\n" + p.Text()
	for _, line := range applied {
		text += "  " + plan.Plain(line) + "\n"
	}
	return text + listDiagnostics(newWarnings(before.Warnings, live.Warnings))
}

func describePreview(out io.Writer, branch string, p *plan.Plan, err error) {
	var invalid *revision.Invalid
	switch {
	case errors.As(err, &invalid):
		fmt.Fprintf(out, "Stored, not applied. Merged into %s, it would have errors:\n%s", branch, listDiagnostics(invalid.Diagnostics.Errors()))
	case err != nil:
		fmt.Fprintf(out, "Stored, not applied. It can't be planned against %s: %v.\n", branch, err)
	default:
		fmt.Fprintf(out, "Stored, not applied. Merged into %s: %s\n%s", branch, p.Summary(), p.Text())
	}
}
