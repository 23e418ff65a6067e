package main

import (
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

const bookkeeperControls = "employees/bookkeeper/controls.yaml"

func (p *person) takeBill(cents int) client.Run {
	p.t.Helper()
	before := len(p.awaitRuns("record-bill", 0))
	p.must("charter", "run", "receptionist", "take-bill", "--input", fmt.Sprint("amountCents=", cents), "--wait")
	return p.awaitRuns("record-bill", before+1)[0]
}

func TestAPushChangesWhatAnEmployeeDoesAndMayDo(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.host()

	// A run asks, and records the bill once it is approved.
	if r := dana.takeBill(4205); r.State != "waiting" || s.books() != "" {
		t.Fatalf("before approval the run is %s, and the books hold %q", r.State, s.books())
	}
	items := ask[[]client.Item](dana, "inbox")
	if len(items) != 1 || items[0].Operation != "ledger.bill.create" || items[0].Employee != "bookkeeper" {
		t.Fatalf("inbox: %+v", items)
	}
	dana.must("charter", "approve", items[0].ID)
	dana.awaitRuns("record-bill", 1)
	contains(t, s.books(), "Acme Paper", "42.05")
	contains(t, dana.exits(1, "charter", "approve", items[0].ID), "no longer waits")

	// Push blocked: the next call is denied, and so is one that asked before.
	asked := dana.takeBill(1100)
	dana.replace(bookkeeperControls, "create: approval", "create: blocked")
	dana.commit("Block bills")
	contains(t, dana.must("git", "push"), "Live:", "bookkeeper may not record a bill")
	if r := dana.takeBill(1300); r.State != "failed" || !strings.Contains(r.Reason, "denied") || !strings.Contains(r.Reason, bookkeeperControls+":7") {
		t.Fatalf("after the push: %+v", r)
	}
	dana.must("charter", "approve", ask[[]client.Item](dana, "inbox")[0].ID)
	dana.awaitRuns("record-bill", 3)
	if r := ask[client.Run](dana, "runs", asked.ID); r.State != "failed" || strings.Contains(s.books(), "11.00") {
		t.Fatalf("an approval outlived its permission: %+v", r)
	}

	// Push a new schedule, and it fires.
	dana.replace("employees/receptionist/agent.json", `"workflows": {`, `"workflows": {
		"tick": {"trigger": {"type": "schedule", "cron": "* * * * * *"}, "activities": [{"id": "say", "type": "command", "params": {"command": "printf tock"}}]},`)
	live := dana.commit("Add a schedule")
	pushed := dana.must("git", "push")
	if contains(t, pushed, "triggers started: receptionist/tick"); strings.Contains(pushed, "balances") {
		t.Fatalf("an unchanged trigger was touched:\n%s", pushed)
	}
	if r := dana.awaitRuns("tick", 1)[0]; r.State != "succeeded" || r.Output != "tock" {
		t.Fatalf("tick: %+v", r)
	}

	// Push a typo: it is refused, and the old revision keeps running.
	dana.replace(bookkeeperControls, "bill.create", "bill.craete")
	dana.commit("Slip")
	contains(t, dana.exits(1, "git", "push"), bookkeeperControls+`:7:3: unknown operation "ledger.bill.craete"; did you mean "ledger.bill.create"?`)
	dana.awaitRuns("tick", len(dana.awaitRuns("tick", 1))+1)
	dana.must("git", "reset", "-q", "--hard", "HEAD~")

	// Restart: the same commit is live, whatever has become of the folder that seeded it.
	s.stop()
	dana.write("README.md", "Not pushed.\n")
	dana.commit("Stay local")
	s.start()
	if status := ask[client.Status](dana, "status"); status.Live != live || status.Tip != live || status.State != "synced" {
		t.Fatalf("after a restart: %+v, want %s live", status.Head, live)
	}
	dana.awaitRuns("tick", len(dana.awaitRuns("tick", 1))+1)

	// A changed trigger restarts, and a removed one stops.
	dana.replace("employees/receptionist/agent.json", "* * * * * *", "0 0 1 1 *")
	contains(t, dana.deploy("Tick yearly"), "triggers restarted: receptionist/tick")
	dana.write("employees/receptionist/controls.yaml", "workflows: {tick: {enabled: false}}\n")
	contains(t, dana.deploy("Stop ticking"), "triggers stopped: receptionist/tick")
}

func TestOfTwoRacingPushesOneWinsAndNothingIsLost(t *testing.T) {
	t.Parallel()
	dana := found(t)
	sam := dana.invite("sam", "member")
	dana.commit("Invite sam")
	s := dana.host()
	sam.join(s)

	for round := range 3 {
		racers, outputs, codes := []*person{dana, sam}, make([]string, 2), make([]int, 2)
		for i, p := range racers {
			p.must("git", "pull", "-q", "--rebase")
			p.write(fmt.Sprintf("notes/%d-%d.txt", round, i), "mine\n")
			p.commit("Race")
		}
		var race sync.WaitGroup
		for i, p := range racers {
			race.Go(func() { _, outputs[i], codes[i] = p.try("git", "push") })
		}
		race.Wait()
		if codes[0]+codes[1] != 1 {
			t.Fatalf("exactly one push must win, but they exited with %v:\n%s", codes, outputs)
		}
		winner, loser := codes[0], codes[1]
		if live := ask[client.Status](dana, "status").Live; live != racers[winner].head() {
			t.Fatalf("%s is live, not the winner's commit", live)
		}
		contains(t, outputs[loser], "pull")
		racers[loser].must("git", "pull", "-q", "--rebase")
		racers[loser].must("git", "push")
	}
	dana.must("git", "pull", "-q", "--rebase")
	if notes := strings.Fields(dana.must("git", "ls-files", "notes")); len(notes) != 6 {
		t.Fatalf("the repository has %q", notes)
	}
}

func TestALargePushAndAShallowClone(t *testing.T) {
	t.Parallel()
	dana := found(t)
	sam := dana.invite("sam", "member")
	dana.commit("Invite sam")
	s := dana.host()

	noise := make([]byte, 5<<20)
	rand.Read(noise)
	dana.write("docs/scan.bin", string(noise))
	dana.commit("Add a scan")
	contains(t, dana.must("git", "push"), "Live:")

	if sam.join(s, "--depth", "1"); sam.read("docs/scan.bin") != string(noise) || sam.must("git", "rev-list", "--count", "HEAD") != "1\n" {
		t.Fatal("the shallow clone isn't the tip alone")
	}
	sam.replace(bookkeeperControls, "create: approval", "create: blocked")
	commit := sam.commit("Block bills")
	if sam.must("git", "push"); ask[client.Status](sam, "status").Live != commit {
		t.Fatal("a push from a shallow clone didn't go live")
	}
}

func TestRemovingTheLastEmployeeStopsEverythingAndKeepsItsHistory(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.host()
	asked := dana.takeBill(900)

	dana.must("git", "rm", "-rq", "employees", "connections")
	dana.commit("Close the company")
	contains(t, dana.must("git", "push"), "bookkeeper is retired", "triggers stopped")
	dana.must("charter", "approve", ask[[]client.Item](dana, "inbox")[0].ID)
	if r := dana.awaitRuns("record-bill", 1)[0]; r.ID != asked.ID || r.State != "failed" || s.books() != "" {
		t.Fatalf("a retired employee's run: %+v", r)
	}
	if len(ask[client.Status](dana, "status").Workflows) != 0 || !exists(s.state+"/workspaces/receptionist/arrived.log") {
		t.Fatal("retiring must stop the workflows, and keep the files")
	}
}
