package change_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/change"
	"github.com/charter-controller/charter/schema"
)

const (
	monday  = `{"name": "weekly", "task": "List the unpaid bills.", "cron": "0 9 * * 1"}`
	command = `{"name": "tidy", "definition": {"activities": [{"id": "a", "type": "command", "params": {"command": "echo hi"}}]}}`
	webhook = `{"name": "door", "definition": {"description": "Greet.", "trigger": {"type": "webhook", "scheme": "public"}}}`
)

func (o *office) lastEntry() journal.Entry {
	entries := must(journal.OfRun(o.t.Context(), o.DB, "run-1"))
	return entries[len(entries)-1]
}

func TestEveryMondayWaitsForAnOwner(t *testing.T) {
	o := found(t, 1).hosted()
	before, id := o.live().Commit, o.propose("create_workflow", monday)
	o.expectWaiting(1, 1)
	o.says(o.waiting()[0].Text(math.MaxInt), "ann proposes: Add the workflow weekly to ann", "plan ", `| +                "cron": "0 9 * * 1"`, "set off by sam", "charter approve "+id)
	for _, answer := range []string{"approved", "rejected"} {
		if _, err := o.Answer(t.Context(), auth.Identity{Person: "al", Role: schema.RoleApprover}, id, client.Answer{Answer: answer}); !errors.Is(err, service.ErrForbidden) {
			t.Fatalf("an approver's answer: %v", err)
		}
	}
	if o.start(); o.live().Commit != before {
		t.Fatal("it went live by itself")
	}
	o.accept(id)
	o.expectWaiting(0, 0)
	o.says(o.file("employees/ann/agent.json"), strings.TrimSuffix(annWiring, "\n    }\n}\n"), `"weekly"`)
	if e := o.lastEntry(); e.Event != "approved" || e.Person != "dana" || e.Commit != o.live().Commit {
		t.Fatalf("the journal has %+v", e)
	}
	if _, err := o.answer(id, "rejected"); !errors.Is(err, inbox.ErrAnswered) {
		t.Fatalf("a second answer: %v", err)
	}
}

func TestRejectingRemovesTheBranch(t *testing.T) {
	o := found(t, 1).hosted()
	before, id := o.live().Commit, o.propose("create_workflow", command)
	must(o.answer(id, "rejected"))
	o.expectWaiting(0, 0)
	if _, err := o.answer(id, "approved"); !errors.Is(err, inbox.ErrAnswered) || o.live().Commit != before {
		t.Fatalf("approving it afterwards: %v", err)
	}
}

func TestRepeatsAreOneAndProposalsAreBounded(t *testing.T) {
	o := found(t, 1).hosted()
	first := must(o.call("once", "create_workflow", monday))
	if again := o.propose("create_workflow", monday); again != first {
		t.Fatalf("the same change is %s and %s", first, again)
	}
	must(o.answer(first, "rejected"))
	if again := must(o.start().call("once", "create_workflow", monday)); again != first {
		t.Fatalf("the same call made %s and %s", first, again)
	}
	var calls sync.WaitGroup
	for i := range 60 {
		calls.Go(func() {
			_, err := o.call(fmt.Sprint(i), "create_workflow", fmt.Sprintf(`{"name": "retry-%d", "task": "Try again.", "cron": "* * * * *"}`, i))
			if err != nil && !errors.Is(err, change.ErrRefused) {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	if o.expectWaiting(change.MaxOpen, change.MaxOpen); len(o.live().Company.Employee("ann").Workflows) != 1 {
		t.Fatal("a schedule went live")
	}
}

func TestProposalsMergeWithWhatWentLiveSince(t *testing.T) {
	o := found(t, 1).hosted()
	ids := []string{o.propose("create_workflow", monday), o.propose("create_workflow", webhook), o.propose("update_employee", `{"remember": "Sign as Alder."}`)}
	o.write("employees/ann/AGENT.md", strings.Replace(o.file("employees/ann/AGENT.md"), "---\n", "---\ndescription: Books.\n", 1))
	o.deploy()
	for _, id := range ids {
		o.accept(id)
	}
	o.says(o.file("employees/ann/agent.json"), `"digest"`, `"weekly"`, `"door"`)
	o.says(o.file("employees/ann/AGENT.md"), "description: Books.", "Keep the books.\n\nSign as Alder.\n")
}

func TestAConflictLeavesAllAsItWas(t *testing.T) {
	o := found(t, 1).hosted()
	id := o.propose("update_employee", `{"persona": "Pay the bills."}`)
	o.write("employees/ann/AGENT.md", "File the bills.\n")
	o.deploy()
	_, err := o.answer(id, "approved")
	o.says(err, "did not go live", "conflict in employees/ann/AGENT.md")
	o.says(o.file("employees/ann/AGENT.md"), "File the bills.")
	must(o.answer(id, "rejected"))
}

func TestWhatHasGrownWiderIsShownAgain(t *testing.T) {
	o := found(t, 1).hosted()
	id := o.propose("update_employee", `{"remember": "Pay at once."}`)
	o.write("employees/ann/AGENT.md", strings.Replace(o.file("employees/ann/AGENT.md"), "---\n", "---\ndescription: Books.\n", 1))
	o.write("employees/ann/controls.yaml", "interfaces: [ledger]\noperations: {ledger.billpayment.create: always}\n")
	o.deploy()
	before := o.live().Commit
	_, err := o.answer(id, "approved")
	if o.expectWaiting(1, 1); o.live().Commit != before {
		t.Fatal("it went live")
	}
	renewed := o.waiting()[0].ID
	o.says(err, id+" did not go live", "what was shown doesn't cover this", renewed)
	o.accept(renewed)
}

func TestTheStoredCommitIsAcceptedAndNotTheBranch(t *testing.T) {
	o := found(t, 1).hosted()
	id := o.propose("create_workflow", command)
	o.git("pull", "-q", "origin", "charter/"+id)
	o.write("employees/ann/controls.yaml", "mode: full_access\n")
	o.commit()
	o.git("push", "-q", "origin", "HEAD:charter/"+id)
	if o.accept(id); o.live().Company.Employee("ann").Mode != schema.ModeAutomatic {
		t.Fatal("what was pushed to the branch went live")
	}
	o.expectWaiting(0, 1)
}

func TestAProposalThatWasMergedByHandLeaves(t *testing.T) {
	o := found(t, 1).hosted()
	byHand, cutOff := o.propose("create_workflow", monday), o.propose("update_employee", `{"remember": "Be brief."}`)
	o.ok(o.DB.Update(t.Context(), func(tx *store.Tx) error { return change.MarkAccepting(tx, cutOff, "omar") }))
	_, err := o.answer(cutOff, "rejected")
	o.says(err, "omar is accepting")
	for id, want := range map[string]string{byHand: "withdrawn ", cutOff: "approved omar"} {
		o.git("pull", "-q", "--squash", "--no-rebase", "origin", "charter/"+id)
		o.deploy()
		o.waiting()
		if e := o.lastEntry(); fmt.Sprint(e.Event, " ", e.Person) != want {
			t.Fatalf("the journal has %+v, want %s", e, want)
		}
	}
	o.expectWaiting(0, 0)
}

func TestAQuorumLeavesASignedBranch(t *testing.T) {
	o := found(t, 2).hosted()
	before := o.live().Commit
	result := must(o.answer(o.propose("hire_employee", `{"name": "Cy", "persona": "Sell."}`), "approved")).Grant
	if result.Live || o.live().Commit != before {
		t.Fatalf("one owner of two was enough: %+v", result)
	}
	o.git("pull", "-q", "origin", result.Branch)
	o.says(o.git("grep", "signer:"), "dana")
	o.accept(o.propose("delete_workflow", `{"name": "digest"}`)) // which only narrows
}

func TestAForgeSeesNothingUntilItIsAccepted(t *testing.T) {
	o := found(t, 1)
	forge := o.followed()
	o.accept(o.propose("create_workflow", monday))
	protected := o.propose("create_workflow", command)
	o.expectWaiting(1, 0)
	o.ok(os.WriteFile(filepath.Join(forge, "hooks", "update"), []byte("#!/bin/sh\ntest $1 != refs/heads/main\n"), 0o755))
	item, err := o.answer(protected, "approved")
	if o.ok(err); item.Grant.Live {
		t.Fatal("it went past the protection")
	}
	o.expectWaiting(0, 1)
	o.ok(os.Remove(filepath.Join(forge, "hooks", "update")))
	o.git("pull", "-q", "origin", item.Grant.Branch)
	o.git("push", "-q", "origin", "main")
	o.ok(o.Reconciler.Sync(t.Context()))
	o.says(o.file("employees/ann/agent.json"), `"weekly"`, `"tidy"`)
}

func TestDevSaysWhyNot(t *testing.T) {
	o := found(t, 1)
	o.options.WorkTree = o.dir
	_, err := o.start().call("key", "create_workflow", monday)
	o.says(err, "nothing was proposed", "charter dev runs the work tree")
}
