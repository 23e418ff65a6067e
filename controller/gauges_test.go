package controller

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/budget"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema/schematest"
)

// startCrowd runs a company in which each employee has two triggers and a standing
// grant, has spent tokens today and left 100 journal rows. One in ten waits for an approval.
func startCrowd(b *testing.B, employees int) *Controller {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	dir := b.TempDir()
	write := func(path, content string) {
		must(os.MkdirAll(filepath.Dir(filepath.Join(dir, path)), 0o700))
		must(os.WriteFile(filepath.Join(dir, path), []byte(content), 0o600))
	}
	const steps = `"activities": [{"id": "note", "type": "command", "params": {"command": "true"}}]`
	write("charter.yaml", schematest.Charter)
	for i := range employees {
		write(fmt.Sprintf("employees/e%d/AGENT.md", i), "You keep books.")
		write(fmt.Sprintf("employees/e%d/controls.yaml", i), "operations: {ledger.bill.create: always}")
		write(fmt.Sprintf("employees/e%d/agent.json", i), `{"requires": {"interfaces": ["ledger"]}, "workflows": {
			"a": {"trigger": {"type": "heartbeat", "interval": "1d"}, `+steps+`}, "b": {"trigger": {"type": "webhook"}, `+steps+`}}}`)
	}
	c, err := Start(b.Context(), Options{
		WorkTree: dir, Changes: io.Discard, State: b.TempDir(), Listen: "127.0.0.1:0", Stage: "production", Retention: time.Hour, Log: slog.New(slog.DiscardHandler),
	})
	must(err)
	b.Cleanup(func() { must(c.Stop(context.Background())) })

	fill := func(rows int, insert string) {
		must(c.DB.Update(b.Context(), func(tx *store.Tx) error {
			_, err := tx.Exec(`WITH RECURSIVE n (i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i + 1 < $1) INSERT INTO `+insert+` FROM n`,
				rows, store.Time{Time: time.Now().Add(-10 * time.Minute)})
			return err
		}))
	}
	fill(100*employees, `journal (at, event, run_id, step_key, employee, operation, args, counterparty, detail, commit_hash, place, person, granted_by, hash)
		SELECT $2, 'allowed', '', '', 'e' || (i / 100), 'ledger.bill.create', '{}', '', '', '', '', '', '', ''`)
	fill(employees, `spending (scope, holder, tokens, at) SELECT '`+budget.DayScope(c.Reconciler.Current().Live.Grants.Day(time.Now()), "e")+`' || i, '', 10, $2`)
	fill(employees/10, `runs (id, kind, employee, workflow, concurrency, trigger_type, started_by, mode, loosened_from, parent, root, depth, payload_key, state, created_at)
		SELECT 'run-' || i, 'workflow', 'e' || i, 'a', 1, 'manual', '', 0, 0, '', '', 0, '', 'waiting', $2`)
	fill(employees/10, `inbox (id, kind, employee, operation, args, via, summary, reason, place, owner_only, run_id, step_key, created_at)
		SELECT 'ask-' || i, 'ask', 'e' || i, 'ledger.bill.create', '{}', '', '', '', '', 0, 'run-' || i, 'note', $2`)
	return c
}

// The larger may take three times as long as the smaller. first-ms is the first scrape of a revision.
func BenchmarkScrape(b *testing.B) {
	for _, employees := range []int{1000, 10_000} {
		b.Run(fmt.Sprint("employees=", employees), func(b *testing.B) {
			handler := startCrowd(b, employees).metrics.Handler()
			scrape := func() string {
				recorder := httptest.NewRecorder()
				handler.ServeHTTP(recorder, httptest.NewRequest(http.MethodGet, "/metrics", nil))
				return recorder.Body.String()
			}
			began := time.Now()
			text := scrape()
			first := time.Since(began)
			for series, want := range map[string]int{
				`unattended_grants{mark="gated"}`: employees, `triggers{type="webhook"}`: employees, "budget_used_tokens": 10 * employees,
				`runs_open{state="waiting"}`: employees / 10, `inbox_waiting{kind="ask"}`: employees / 10,
			} {
				if !strings.Contains(text, fmt.Sprintf("\ncharter_%s %d\n", series, want)) {
					b.Fatalf("%s isn't %d:\n%s", series, want, text)
				}
			}
			for b.Loop() {
				scrape()
			}
			b.ReportMetric(first.Seconds()*1000, "first-ms")
		})
	}
}
