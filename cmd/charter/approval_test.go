package main

import (
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

// employPayer adds an employee that pays, or transfers, whatever it is told to.
func (p *person) employPayer(slug, ceiling, controls string) {
	workflow := func(operation string) string {
		return `{"trigger": {"type": "manual"}, "concurrency": 50, "activities": [{"id": "call", "type": "operation", "params": {"operation": "` + operation +
			`", "input": {"vendor": "{{inputs.vendor}}", "amountCents": "{{inputs.cents}}"}}}], "inputs": {"vendor": "Acme Paper", "cents": 100}}`
	}
	p.employ(slug, fmt.Sprintf(`{"requires": {"interfaces": ["ledger"]}, "ceiling": {%s}, "workflows": {"pay": %s, "owe": %s}}`,
		ceiling, workflow("ledger.billpayment.create"), workflow("ledger.bill.create")), controls)
	p.write("connections/books.yaml", "plugin: ledger\nfor: everyone\n")
}

func (p *person) onlyAsk() client.Item {
	p.t.Helper()
	asks := slices.DeleteFunc(ask[[]client.Item](p, "inbox"), func(item client.Item) bool { return item.Kind != "ask" })
	if len(asks) != 1 {
		p.t.Fatalf("want one ask, got %+v", asks)
	}
	return asks[0]
}

func TestApproveAlwaysBecomesASignedCommitOfOneLine(t *testing.T) {
	t.Parallel()
	dana := found(t)
	ash := dana.invite("ash", "approver")
	dana.employPayer("payer", `"ledger.bill.create": "approval"`, "")
	dana.commit("Grow")
	s := dana.host()
	ash.join(s)

	dana.takeBill(4205)
	item := dana.onlyAsk()
	contains(t, ash.exits(1, "charter", "approve", item.ID, "--always"), "only an owner")
	contains(t, dana.must("charter", "approve", item.ID, "--always", "--max-cents", "5000"), "succeeded", "The standing grant is live")

	before := dana.read(bookkeeperControls)
	dana.must("git", "pull", "-q")
	if want := strings.Replace(before, "create: approval", "create: {setting: always, max_cents: 5000}", 1); dana.read(bookkeeperControls) != want {
		t.Fatalf("the commit left:\n%s", dana.read(bookkeeperControls))
	}
	contains(t, dana.must("git", "show", "--stat", "--format=%an"), "dana", "signoffs/", "2 files changed")
	if r := dana.takeBill(5000); r.State != "succeeded" {
		t.Fatalf("within the grant: %+v", r)
	}
	entries := ask[[]client.Entry](dana, "audit", "--operation", "ledger.bill.create", "--limit", "2")
	contains(t, entries[0].GrantedBy, dana.head()[:7], "signed by dana")

	// It isn't offered where it would drop a limit, or where a ceiling would overrule it.
	for why, start := range map[string]func(){
		"within limits that this would drop": func() { dana.takeBill(5001) },
		"the ceiling in agent.json":          func() { dana.must("charter", "run", "payer", "owe", "--wait") },
	} {
		start()
		if item = dana.onlyAsk(); item.AlwaysOffered {
			t.Fatalf("offered in spite of %s", why)
		}
		contains(t, dana.exits(1, "charter", "approve", item.ID, "--always"), why, "nothing was approved")
		dana.must("charter", "reject", item.ID)
	}
}

func TestApproveAlwaysWaitsOnABranchForASecondOwner(t *testing.T) {
	t.Parallel()
	dana := found(t)
	olly := dana.invite("olly", "owner")
	dana.write("charter.yaml", dana.read("charter.yaml")+"signoffs_needed: 2\n")
	live := dana.commit("Two must sign")
	s := dana.host()

	dana.takeBill(100)
	item := ask[client.Item](dana, "approve", dana.onlyAsk().ID, "--always")
	if item.Grant.Live || item.Grant.Branch == "" || ask[client.Status](dana, "status").Live != live {
		t.Fatalf("one owner made a grant live: %+v", item.Grant)
	}
	olly.join(s).must("git", "merge", "-q", "origin/"+item.Grant.Branch)
	contains(t, olly.exits(1, "git", "push"), "signed by dana")
	olly.must("charter", "sign", "--yes")
	if olly.must("git", "push"); dana.takeBill(200).State != "succeeded" {
		t.Fatal("the grant isn't in force")
	}
}

func TestFiftyConcurrentPaymentsNeverPassADailyLimit(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		limits, bound string
		payers, want  int
	}{
		"the grant's cents":    {", max_cents_per_day: 1050", "spend_per_day_cents\nvalue: 100000", 1, 10},
		"the grant's count":    {", max_per_day: 7", "spend_per_day_cents\nvalue: 100000", 1, 7},
		"the company's cents":  {"", "spend_per_day_cents\nvalue: 1200", 5, 12},
		"one counterparty's":   {"", "spend_per_counterparty_day_cents\nvalue: 399", 5, 3},
		"the company's counts": {"", "irreversible_per_day\nvalue: 9", 5, 9},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dana := found(t)
			for i := range c.payers {
				dana.employPayer(fmt.Sprint("payer-", i), "", "operations: {ledger.billpayment.create: {setting: always"+c.limits+"}}")
			}
			dana.write("company/standards/unattended-spend.md", "---\nid: company.unattended."+c.bound+"\n---\n")
			dana.must("git", "rm", "-rq", "tests")
			dana.commit("Pay")
			s := dana.host()
			dana.must("charter", "run", "payer-0", "owe", "--input", "cents=900000", "--wait")
			dana.must("charter", "approve", dana.onlyAsk().ID)

			var payments sync.WaitGroup
			api := dana.api()
			for i := range 50 {
				payments.Go(func() {
					if _, err := api.Start(t.Context(), client.RunRequest{Employee: fmt.Sprint("payer-", i%c.payers), Workflow: "pay"}); err != nil {
						t.Error(err)
					}
				})
			}
			payments.Wait()
			states := map[string]int{}
			for _, r := range dana.awaitRuns("pay", 50) {
				states[r.State]++
			}
			if paid := strings.Count(s.books(), "-1.00"); paid != c.want || states["succeeded"] != c.want || states["waiting"] != 50-c.want {
				t.Fatalf("want %d payments; the books have %d, and the runs are %v", c.want, paid, states)
			}
		})
	}
}

func TestAnAskOutlivesAKillAndIsOnlyEverDecidedByAPost(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.host()
	dana.takeBill(700)
	item := dana.onlyAsk()
	s.kill()
	s.start()
	if status, _ := s.request("GET", "/api/v1/inbox/"+item.ID+"?answer=approved", dana.api().Token, ""); status != http.StatusMethodNotAllowed || dana.onlyAsk().ID != item.ID {
		t.Fatalf("a GET answered %d", status)
	}
	// The workflow changes while the call waits. What was approved is what runs, once.
	dana.replace("employees/bookkeeper/agent.json", `"{{inputs._event_payload.amountCents}}"`, "999999")
	dana.deploy("Change the amount")
	dana.must("charter", "approve", item.ID)
	if dana.awaitRuns("record-bill", 1); !strings.Contains(s.books(), "7.00") || strings.Contains(s.books(), "9999") {
		t.Fatalf("the books:\n%s", s.books())
	}
	if dana.takeBill(700).State != "waiting" {
		t.Fatal("an approval was used twice")
	}
}

func TestAuditReplayAndSuggest(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.employPayer("payer", "", "operations:\n  ledger.invoice.create: always # for the new year\n")
	dana.commit("Grow")
	s := dana.host()
	answer := func(verb, vendor string, cents int) {
		dana.must("charter", "run", "payer", "owe", "--input", "vendor="+vendor, "--input", fmt.Sprint("cents=", cents), "--wait")
		dana.must("charter", verb, dana.onlyAsk().ID)
	}
	answer("approve", "Acme", 100)
	answer("approve", "Birch", 900)
	answer("approve", "Acme", 300)

	contains(t, dana.must("charter", "suggest", "--apply"), "was approved every time that it was answered in 30 days (3 in all)", "has not used its grant")
	want := "operations:\n  ledger.bill.create: {setting: always, max_cents: 900, counterparties: [\"acme\",\"birch\"]}\n  ledger.invoice.create: approval # for the new year\n"
	if got := dana.read("employees/payer/controls.yaml"); got != want {
		t.Fatalf("the suggestions left:\n%s", got)
	}
	answer("reject", "Acme", 200)
	answer("reject", "=cmd|' /C calc'!A0", 200)
	contains(t, dana.exits(3, "charter", "plan"), "Of 5 calls in 30 days, 4 that asked would run unasked; you rejected 1 of those.")
	if suggestions := ask[[]client.Suggestion](dana, "suggest", "payer", "ledger.bill.create"); len(suggestions) != 0 {
		t.Fatalf("a rejected ask is still suggested: %+v", suggestions)
	}

	birch := ask[[]client.Entry](dana, "audit", "--counterparty", "BIRCH", "--employee", "payer", "--operation", "ledger.*", "--since", "2020-01-01")
	if len(birch) != 4 || birch[0].Verdict != "ask" || birch[0].Outcome != "approved" || birch[2].Verdict != "allow" || birch[2].Person != "dana" ||
		birch[2].Commit != dana.head() || birch[2].At == "" || !strings.Contains(birch[2].Result, `"amountCents":900`) || !strings.Contains(string(birch[2].Args), "Birch") {
		t.Fatalf("Birch's entries: %+v", birch)
	}
	if old := ask[[]client.Entry](dana, "audit", "--until", "2020-01-01"); len(old) != 0 {
		t.Fatalf("entries from before the company: %+v", old)
	}
	contains(t, dana.exits(1, "charter", "audit", "--since", "01/02/2027"), "neither a date")
	rows, err := csv.NewReader(strings.NewReader(dana.must("charter", "audit", "--format", "csv"))).ReadAll()
	if err != nil || len(rows) != 17 || rows[16][7] != "'=cmd|' /c calc'!a0" {
		t.Fatalf("%v: %q", err, rows)
	}
	var last client.Entry
	for line := range strings.Lines(dana.must("charter", "audit", "--format", "jsonl")) {
		if err := json.Unmarshal([]byte(line), &last); err != nil {
			t.Fatal(err)
		}
	}
	contains(t, dana.must("charter", "audit", "--verify"), "16 entries", last.Hash)

	db, err := sql.Open("sqlite", "file:"+s.state+"/charter.db?_pragma=busy_timeout(60000)")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for _, tamper := range [][2]string{
		{"DELETE FROM journal WHERE seq = 16", "cut short"},
		{"UPDATE journal SET person = 'ash' WHERE seq = 6", "entry 6 is not as it was written"},
		{"DELETE FROM journal WHERE seq = 2", "entry 2 is missing"},
	} {
		if _, err := db.Exec(tamper[0]); err != nil {
			t.Fatal(err)
		}
		contains(t, dana.exits(1, "charter", "audit", "--verify", "--anchor", last.Hash), tamper[1])
	}
}
