package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

func TestDevIsLiveOnSaveAndOnlyWhenWhole(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.serve("charter", "dev")
	eventually(t, "dev has logged its folder in", func() bool { return strings.Contains(s.output(), "Live at") })
	status := func() client.Status { return ask[client.Status](dana, "status") }
	first := status().Live

	// Wiring without a persona is half an employee.
	dana.write("employees/greeter/agent.json", `{"workflows": {"greet": {"trigger": {"type": "manual"}, "activities": [{"id": "a", "type": "command", "params": {"command": "printf hello"}}]}}}`)
	eventually(t, "the half-written folder is refused", func() bool { return status().State == "invalid" })
	if contains(t, status().Reason, "needs a file named AGENT.md"); status().Live != first {
		t.Fatal("half a folder went live")
	}
	dana.write("employees/greeter/AGENT.md", "You greet.\n")
	eventually(t, "the whole folder is live", func() bool { return status().State == "synced" })
	if r := ask[client.Run](dana, "run", "greeter", "greet", "--wait"); r.Output != "hello" {
		t.Fatalf("the new employee's run: %+v", r)
	}

	// A connection is for production unless it says otherwise.
	dana.replace("connections/books.yaml", "stages: [production, dev]\n", "")
	eventually(t, "the books are out of reach", func() bool { return status().Workflows[0].State == "degraded" })
	contains(t, dana.exits(1, "charter", "run", "bookkeeper", "balances"), "in stage dev")

	s.stop()
	contains(t, dana.exits(1, "charter", "status"), "not logged in")
}

func TestMetricsAndLogs(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.host()
	series := func() (all string, count int) {
		_, all = s.request("GET", "/metrics", "", "")
		return all, strings.Count(all, "\ncharter_")
	}
	dana.takeBill(100)
	dana.write("README.md", "Ours.\n")
	dana.deploy("Reword")
	metrics, before := series()
	contains(t, metrics, `charter_revision_info{commit="`+dana.head()+`"} 1`, `charter_sync_state{state="synced"} 1`, `charter_runs_open{state="waiting"} 1`,
		`charter_inbox_waiting{kind="ask"} 1`, `charter_decisions_total{mark="gated",verdict="ask"} 1`, `charter_reconcile_duration_seconds_count{result="live"} 1`)

	// The number of series doesn't grow with the company, and a revision that is gone stops reporting.
	old := dana.head()
	for i := range 50 {
		dana.employ(fmt.Sprint("clerk-", i), dana.read("employees/receptionist/agent.json"), "")
	}
	dana.deploy("Hire")
	dana.must("charter", "run", "clerk-7", "take-bill", "--wait")
	metrics, after := series()
	if contains(t, metrics, "charter_employees 52"); after != before || after > 250 || strings.Contains(metrics, old) || strings.Contains(metrics, "clerk") {
		t.Fatalf("%d series became %d:\n%s", before, after, metrics)
	}

	s.stop()
	for line := range strings.Lines(s.output()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestServeRefusesWhatItCannotRun(t *testing.T) {
	t.Parallel()
	dana := found(t)
	state := filepath.Join(t.TempDir(), "state")
	serve := func(dir string) string {
		return dana.exits(1, "charter", "serve", "--host", dir, "--state", state, "--listen", "127.0.0.1:0")
	}
	contains(t, serve(t.TempDir()), "not a git repository")
	dana.replace(bookkeeperControls, "department", "departtment")
	dana.commit("Slip")
	contains(t, serve("."), bookkeeperControls+":1:1", `did you mean "department"?`)

	// The mended commit needn't descend from the one that was refused.
	dana.must("git", "reset", "-q", "--hard", "HEAD~")
	s := &server{owner: dana, url: "http://127.0.0.1:0", words: []string{"charter", "serve", "--host", ".", "--state", state, "--log-format", "json"}}
	t.Cleanup(s.kill)
	s.start()
	contains(t, serve("."), "another controller is using")
	s.stop()
	contains(t, serve(found(t).dir), "that of another company")
}

func TestASymlinkNeverLeadsOutOfTheRepository(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.host()
	outside := filepath.Join(t.TempDir(), "private.md")
	if err := os.WriteFile(outside, []byte("---\nnot yaml: [the private words\n---\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	dana.must("ln", "-sf", outside, "employees/bookkeeper/AGENT.md")
	dana.commit("Link")
	for _, output := range []string{dana.exits(1, "charter", "check"), dana.exits(1, "git", "push")} {
		contains(t, output, "employees/bookkeeper/AGENT.md: this is a symbolic link")
	}
}

func TestTheDemoTellsItsStoryAndLeavesTheUsersSettingsAlone(t *testing.T) {
	t.Parallel()
	you := newPerson(t, "you")
	contains(t, you.must("charter", "demo", "--exit", t.TempDir()),
		"closer asks to send mail to ann@example.com", "asks to record a bill", `"number":"A-1001"`, "ledger.bill.create is denied", "Refused: 1 change needs an owner's sign-off", `"vendor":"Birch Couriers"`, "Three things to try")
	if exists(you.home+"/.gitconfig") || exists(you.home+"/.config/charter/login.json") {
		t.Fatal("the demo changed the user's own settings")
	}
}
