package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile"
)

// auditScreen is how many entries the text form shows unless it is told otherwise.
const auditScreen = 100

func (a *app) auditCommand() *cobra.Command {
	var filter client.AuditFilter
	var last int
	var verify bool
	var anchor string
	cmd := online("audit", "List each decision: its arguments, its result, and the commit, line and person behind it", 0, 0, func(ctx context.Context, controller *client.Client, _ []string) error {
		if verify || anchor != "" {
			return a.verifyJournal(ctx, controller, anchor)
		} else if last == 0 && a.format == "text" {
			last = auditScreen
		}
		filter.Backwards = last > 0
		entries := controller.Audit(ctx, filter)
		if last > 0 {
			entries = lastOf(entries, last, func() {
				fmt.Fprintf(a.err, "note: these are only the last %d entries; --limit -1 shows all\n", last)
			})
		}
		return a.printAudit(entries)
	})
	flags := cmd.Flags()
	flags.StringVar(&filter.Employee, "employee", "", "only this employee's")
	flags.StringVar(&filter.Operation, "operation", "", "only this operation, or a pattern such as ledger.*")
	flags.StringVar(&filter.Counterparty, "counterparty", "", "only calls with this counterparty")
	flags.StringVar(&filter.Since, "since", "", "from this `DATE` in the company's zone, or an RFC 3339 time")
	flags.StringVar(&filter.Until, "until", "", "up to and including this `DATE`, or before an RFC 3339 time")
	flags.IntVar(&last, "limit", 0, "only the last so many entries; -1 is all (default: 100 as text, otherwise all)")
	flags.BoolVar(&verify, "verify", false, "check the hash chain of the whole journal")
	flags.StringVar(&anchor, "anchor", "", "with --verify, a `HASH` noted earlier that the journal must still hold")
	return a.reports(cmd, "jsonl", "csv")
}

// lastOf takes entries that come newest first, and yields the first so many in order.
// It calls cut if there were more.
func lastOf(backwards iter.Seq2[client.Entry, error], count int, cut func()) iter.Seq2[client.Entry, error] {
	return func(yield func(client.Entry, error) bool) {
		var kept []client.Entry
		for entry, err := range backwards {
			if err != nil {
				yield(entry, err)
				return
			}
			if len(kept) == count {
				defer cut()
				break
			}
			kept = append(kept, entry)
		}
		for _, entry := range slices.Backward(kept) {
			if !yield(entry, nil) {
				return
			}
		}
	}
}

// printAudit streams the two formats that are for export.
func (a *app) printAudit(entries iter.Seq2[client.Entry, error]) error {
	out := bufio.NewWriter(a.out)
	lines, sheet, all := json.NewEncoder(out), csv.NewWriter(out), []client.Entry{}
	lines.SetEscapeHTML(false)
	if a.format == "csv" {
		_ = sheet.Write(auditColumns) // it is buffered, and Flush reports
	}
	for entry, err := range entries {
		switch {
		case err != nil:
		case a.format == "jsonl":
			err = lines.Encode(entry)
		case a.format == "csv":
			err = sheet.Write(auditRow(entry))
		default:
			all = append(all, entry)
		}
		if err != nil {
			return err
		}
	}
	if sheet.Flush(); a.format == "jsonl" || a.format == "csv" {
		return errors.Join(sheet.Error(), out.Flush())
	}
	return report(a, all, func() { a.printEntries(all) })
}

var auditColumns = strings.Fields("seq time event verdict employee operation args counterparty detail outcome result commit at person granted_by run step hash")

// auditRow keeps a spreadsheet from taking any cell for a formula.
func auditRow(e client.Entry) []string {
	row := []string{
		fmt.Sprint(e.Seq), e.Time.Format(time.RFC3339Nano), e.Event, e.Verdict, e.Employee, e.Operation, strings.TrimPrefix(string(e.Args), "null"),
		e.Counterparty, e.Detail, e.Outcome, e.Result, e.Commit, e.At, e.Person, e.GrantedBy, e.Run, e.Step, e.Hash,
	}
	for i, cell := range row {
		if strings.IndexAny(strings.TrimSpace(cell), "=+-@＝＋－＠") == 0 || strings.IndexAny(cell, "\t\r\n") == 0 {
			row[i] = "'" + cell
		}
	}
	return row
}

// printEntries leaves out the entries that are the outcome of one above them.
func (a *app) printEntries(entries []client.Entry) {
	if len(entries) == 0 {
		a.printf("Nothing is on record.\n")
	}
	for _, e := range entries {
		if e.Verdict == "" && e.Event != "unknown" && e.Step != "" {
			continue
		}
		a.printf("%s  %s\n", localTime(e.Time), strings.Join(strings.Fields(e.Employee+" "+e.Event+" "+e.Operation), " "))
		why := fmt.Sprintf("%s (%s)", cmp.Or(e.Detail, "by hand"), strings.TrimSpace(reconcile.Short(e.Commit)+" "+e.At))
		for _, field := range [][2]string{
			{"with", strings.TrimPrefix(string(e.Args), "null")}, {"why", why}, {"granted", e.GrantedBy}, {"person", e.Person}, {e.Outcome, strings.TrimSpace(cmp.Or(e.Result, "-"))},
		} {
			if field[0] != "" && field[1] != "" {
				shown := fmt.Sprintf("%.400s", field[1])
				if len(shown) < len(field[1]) {
					shown += "… (cut; --format json shows all)"
				}
				a.printf("  %-10s %s\n", field[0], shown)
			}
		}
	}
}

func (a *app) verifyJournal(ctx context.Context, controller *client.Client, anchor string) error {
	proof, err := controller.Verify(ctx, anchor)
	if err == nil {
		err = report(a, proof, func() {
			if proof.Problem != "" {
				a.printf("The journal doesn't hold: %s.\n", proof.Problem)
			} else {
				a.printf("The chain of %d entries holds. Keep its head elsewhere, for --anchor: %s\n", proof.Entries, proof.Head)
			}
		})
	}
	if err == nil && proof.Problem != "" {
		return exit(exitFailed)
	}
	return err
}
