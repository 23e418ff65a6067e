package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

// tillProgram hangs on its first call, fails on its second, and then works.
const tillProgram = `#!/bin/sh
cd "$CHARTER_WORKSPACE"
[ -e first ] || { : >first; sleep 600; }
[ -e second ] || { : >second; echo "the bank is shut" >&2; exit 1; }
echo paid
`

func TestACallThatWasCutOffStaysInDoubtIfRepeatingItFails(t *testing.T) {
	t.Parallel()
	dana := found(t)
	ash := dana.invite("ash", "approver")
	dana.employPayer("payer", "", "")
	dana.write("plugins/till/plugin.json", `{"slug": "till", "auth": {"type": "env"}, "interfaceBindings": {"ledger.billpayment.create": "pay {vendor} {amountCents} {clientKey}"}}`)
	dana.write("plugins/till/till", tillProgram)
	if err := os.Chmod(filepath.Join(dana.dir, "plugins/till/till"), 0o755); err != nil {
		t.Fatal(err)
	}
	dana.write("connections/books.yaml", "plugin: till\nfor: [payer]\n")
	dana.commit("Pay through the till")
	s := dana.host()
	ash.join(s)

	r := ask[client.Run](dana, "run", "payer", "pay", "--wait")
	if _, err := dana.api().Answer(t.Context(), dana.onlyAsk().ID, client.Answer{Answer: "approved"}); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the call is under way", func() bool { return exists(filepath.Join(s.state, "workspaces", "payer", "first")) })
	s.kill()
	s.start()
	dana.awaitRuns("pay", 1)
	item := ask[[]client.Item](dana, "inbox")[0]
	if item.Kind != "unknown" || item.Run != r.ID {
		t.Fatalf("no one is told that the payment may have been made: %+v", item)
	}
	contains(t, item.Reason, "the bank is shut")
	contains(t, ash.exits(1, "charter", "reject", item.ID), "only an owner")
	dana.must("charter", "resolve", item.ID, "--retry")
	contains(t, dana.awaitRuns("pay", 1)[0].Output, "paid")
}

func TestOnlyAnOwnerPutsAwayANotice(t *testing.T) {
	t.Parallel()
	dana := found(t)
	ash := dana.invite("ash", "approver")
	dana.employ("clerk", `{"workflows": {"fail": {"trigger": {"type": "manual"},
		"activities": [{"id": "a", "type": "command", "params": {"command": "exit 3"}, "on_error": {"fallback": "notify_owner"}}]}}}`, "")
	dana.commit("Fail")
	ash.join(dana.host())
	dana.exits(1, "charter", "run", "clerk", "fail", "--wait")
	id := ask[[]client.Item](dana, "inbox")[0].ID
	contains(t, ash.exits(1, "charter", "resolve", id, "--done"), "only an owner")
	dana.must("charter", "resolve", id, "--done")
}

func TestStandingGrantsMadeAtOnceAllGoLive(t *testing.T) {
	t.Parallel()
	const payers = 4
	dana := found(t)
	for i := range payers {
		dana.employPayer(fmt.Sprint("payer-", i), "", "")
		dana.must("rm", fmt.Sprintf("employees/payer-%d/controls.yaml", i))
	}
	dana.commit("Grow")
	dana.host()
	for i := range payers {
		dana.must("charter", "run", fmt.Sprint("payer-", i), "owe", "--wait")
	}
	var answers sync.WaitGroup
	api, asks := dana.api(), ask[[]client.Item](dana, "inbox")
	for _, item := range asks {
		answers.Go(func() {
			if answered, err := api.Answer(t.Context(), item.ID, client.Answer{Answer: "approved", Always: true}); err != nil || !answered.Grant.Live {
				t.Errorf("%v: %+v", err, answered.Grant)
			}
		})
	}
	if answers.Wait(); len(asks) != payers {
		t.Fatalf("the inbox held %+v", asks)
	}
}

func TestACallWithNoAmountNeitherTakesNorLiftsALimitInCents(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.employPayer("payer", "", "")
	dana.commit("Grow")
	dana.host()
	suggestions := func() string { return dana.must("charter", "suggest", "--approvals", "1") }

	// Until the approved call is made there is nothing to measure.
	dana.must("charter", "run", "payer", "owe", "--input", "cents=700", "--wait")
	dana.must("charter", "pause")
	dana.must("charter", "approve", dana.onlyAsk().ID)
	contains(t, suggestions(), "nothing to suggest")
	dana.must("charter", "resume")
	eventually(t, "the call is made", func() bool { return dana.awaitRuns("owe", 1)[0].State == "succeeded" })

	dana.must("charter", "run", "payer", "owe", "--input", "cents=0", "--wait")
	id := dana.onlyAsk().ID
	contains(t, dana.exits(1, "charter", "approve", id, "--always", "--max-cents", "500"), "has no amount")
	dana.must("charter", "approve", id)
	contains(t, suggestions(), "max_cents: 700")
}

func TestNoSlipPassesForAnAnswer(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.host()
	dana.must("charter", "cancel", dana.takeBill(100).ID)
	eventually(t, "the journal says what came of the ask", func() bool {
		return ask[[]client.Entry](dana, "audit", "--employee", "bookkeeper")[0].Outcome == "withdrawn"
	})
	contains(t, dana.must("charter", "audit", "--limit", "1"), "only the last 1 entries")
	contains(t, dana.exits(1, "charter", "audit", "--employee", "bookkeper"), `did you mean "bookkeeper"?`)
	contains(t, dana.exits(1, "charter", "audit", "--operation", "ledger.bill.craete"), `did you mean "ledger.bill.create"?`)
	contains(t, dana.exits(1, "charter", "resume", "bookkeper"), `did you mean "bookkeeper"?`)
	status, reply := s.request("POST", "/api/v1/runs", dana.api().Token, `{"employee": "receptionist", "workflow": "take-bill"}, "mode": "plan"}`)
	if status != http.StatusBadRequest || !strings.Contains(reply, "goes on after") {
		t.Fatalf("a run started without its mode: %d %s", status, reply)
	}
}

func TestAPaymentThatTimesOutReachesAPersonUnlessARetrySettlesIt(t *testing.T) {
	t.Parallel()
	dana := found(t)
	// The till hangs on its first call, fails on its second, and then works.
	dana.write("plugins/till/plugin.json", `{"slug": "till", "auth": {"type": "env"}, "permissions": {"maxTimeoutSeconds": 3},
		"interfaceBindings": {"ledger.billpayment.create": "pay {amountCents} {clientKey}"}}`)
	dana.write("plugins/till/till", tillProgram)
	dana.write("connections/till.yaml", "plugin: till\nfor: [tries-1, tries-2, tries-3]\n")
	for attempts := 1; attempts <= 3; attempts++ {
		dana.employ(fmt.Sprint("tries-", attempts), fmt.Sprintf(`{"requires": {"interfaces": ["ledger"]}, "workflows": {"pay": {"trigger": {"type": "manual"}, "activities": [
			{"id": "pay", "type": "operation", "on_error": {"retry": %d}, "params": {"operation": "ledger.billpayment.create", "input": {"amountCents": 1}}}]}}}`, attempts),
			"operations: {ledger.billpayment.create: {setting: always, max_cents: 1}}")
	}
	dana.commit("Pay through the till")
	dana.host()
	for attempts := 1; attempts <= 3; attempts++ {
		dana.must("charter", "run", fmt.Sprint("tries-", attempts), "pay")
	}
	got := map[string]string{}
	for _, r := range dana.awaitRuns("pay", 3) {
		got[r.Employee] = r.State
	}
	for _, item := range ask[[]client.Item](dana, "inbox") {
		got[item.Employee] += ", " + item.Kind
	}
	if want := "map[tries-1:failed, unknown tries-2:failed, unknown tries-3:succeeded]"; fmt.Sprint(got) != want {
		t.Fatalf("got %v, want %s", got, want)
	}
}
