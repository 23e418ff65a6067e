package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller"
	"github.com/charter-controller/charter/controller/store"
)

const clerkWiring = `{"requires": {"interfaces": ["ledger"]}, "workflows": {
	"take": {"trigger": {"type": "webhook"}, "emit": "desk-%d.closed",
		"activities": [{"id": "read", "type": "operation", "params": {"operation": "ledger.balance.get", "input": {"account": "expenses"}}}]},
	"follow": {"trigger": {"type": "event", "sources": ["desk-%d.closed"]},
		"activities": [{"id": "bill", "type": "operation", "params": {"operation": "ledger.bill.create", "input": {"vendor": "Acme", "amountCents": 100}}}]}}}`

// hostCrowd hosts so many clerks. Each hears another's event, may message everyone, and has left
// 100 journal rows and 10 runs. One in ten waits for an approval. What is rare is the oldest.
func hostCrowd(t testing.TB, clerks int) (*person, *controller.Controller) {
	dana := found(t)
	dana.replace("connections/books.yaml", "[bookkeeper]", "everyone")
	var stream strings.Builder
	fmt.Fprintf(&stream, "commit refs/heads/main\ncommitter dana <dana@alder.example> now\ndata 4\nHire\nfrom %s\n", dana.commit("Share the books"))
	for i := range clerks {
		for name, content := range map[string]string{
			"AGENT.md":   fmt.Sprintf("---\nname: Clerk %d\ndescription: Looks after desk %[1]d.\n---\n\nCheck each entry twice.\n", i),
			"agent.json": fmt.Sprintf(clerkWiring, i, (7*i+1)%clerks),
			"controls.yaml": fmt.Sprintf("department: %s\noperations:\n  ledger.bill.create: %s\n",
				[]string{"accounting", "sales", "legal", "marketing"}[i%4], []string{"always", "approval", "{setting: always, max_cents: 500}"}[i%3]),
		} {
			fmt.Fprintf(&stream, "M 644 inline employees/clerk-%d/%s\ndata %d\n%s\n", i, name, len(content), content)
		}
	}
	hire := dana.command("git", "fast-import", "--quiet", "--date-format=now")
	hire.Stdin = strings.NewReader(stream.String())
	succeeded(hire.Output())(t)
	c := dana.hostHere()

	fill := func(rows int, insert string) {
		if err := c.DB.Update(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Exec(`WITH RECURSIVE n (i) AS (VALUES (0) UNION ALL SELECT i + 1 FROM n WHERE i + 1 < $1) INSERT INTO `+insert+` FROM n`, rows, store.Now())
			return err
		}); err != nil {
			t.Fatal(err)
		}
	}
	fill(100*clerks, `journal (at, event, run_id, step_key, employee, operation, args, counterparty, detail, commit_hash, place, person, granted_by, hash)
		SELECT $2, CASE i % 2 WHEN 0 THEN 'allowed' ELSE 'succeeded' END, 'run-' || (i / 10), 'step-' || (i / 2), 'clerk-' || (i / 100),
			CASE WHEN i < 20 THEN 'mail.message.send' ELSE 'ledger.bill.create' END, CAST('{}' AS BLOB), CASE WHEN i < 20 THEN 'birch' ELSE 'acme' END, '', '', '', '', '', ''`)
	fill(10*clerks, `runs (id, kind, employee, workflow, concurrency, trigger_type, started_by, mode, loosened_from, parent, root, depth, payload_key, state, created_at, ended_at)
		SELECT 'run-' || i, 'workflow', 'clerk-' || (i / 10), 'follow', 1, 'manual', '', 0, 0, '', '', 0, '', CASE WHEN i < 10 THEN 'failed' ELSE 'succeeded' END, $2, $2`)
	fill(clerks/10, `inbox (id, kind, employee, operation, args, via, summary, reason, place, owner_only, run_id, step_key, created_at)
		SELECT 'ask-' || i, 'ask', 'clerk-' || i, 'ledger.bill.create', CAST('{"vendor": "Acme", "amountCents": 100}' AS BLOB), '', 'record a bill', '', '', 0, 'run-' || i, 'bill', $2`)
	return dana, c
}
