package main

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

// succeeded gives a call's reply to a test, which it fails on an error.
func succeeded[Reply any](reply Reply, err error) func(testing.TB) Reply {
	return func(t testing.TB) Reply {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
		return reply
	}
}

// refused wants a call to have failed with a status and all of the words.
func refused(t *testing.T, err error, status int, words ...string) {
	t.Helper()
	if problem, ok := errors.AsType[*client.Problem](err); !ok || problem.Status != status {
		t.Fatalf("want status %d, and got: %#v", status, err)
	}
	contains(t, err.Error(), words...)
}

func (p *person) review(ref string) client.Review {
	return succeeded(p.api().Review(p.t.Context(), ref))(p.t)
}

func (p *person) sign(review client.Review) (client.Proposal, error) {
	return p.api().Sign(p.t.Context(), review.Ref, review.Digest)
}

func (p *person) pendingRefs() (refs string) {
	for _, pending := range succeeded(p.api().Pending(p.t.Context()))(p.t) {
		refs += fmt.Sprintf("[%s %s]", pending.Kind, pending.Ref)
	}
	return refs
}

func (p *person) pushBranch(name string) string {
	p.commit("Change " + name)
	p.must("git", "push", "-qf", "origin", "HEAD:refs/heads/"+name)
	return "refs/heads/" + name
}

func TestAnOwnerSignsAndMergesAMembersBranch(t *testing.T) {
	t.Parallel()
	dana, ctx := found(t), t.Context()
	mia := dana.invite("mia", "member")
	dana.commit("Invite mia")
	s := dana.host()
	mia.join(s)

	mia.replace(bookkeeperControls, "create: approval", "create: {setting: always, max_cents: 100}")
	ref := mia.pushBranch("bills")
	mia.must("git", "push", "-q", "origin", "HEAD:refs/heads/charter/proposal-x", "HEAD~:refs/heads/merged")
	if refs := mia.pendingRefs(); refs != "[branch refs/heads/bills]" {
		t.Fatalf("what waits: %s", refs)
	}
	small := mia.review(ref)
	contains(t, small.Author+small.Title+small.Plan.Text()+small.Diff, "miaChange bills", "up to 1.00", "+  ledger.bill.create: {setting: always")
	_, err := mia.sign(small)
	refused(t, err, http.StatusForbidden, "only an owner")

	// What was pushed after the owner looked isn't signed.
	mia.replace(bookkeeperControls, "max_cents: 100}", "max_cents: 9000}")
	mia.pushBranch("bills")
	_, err = dana.sign(small)
	refused(t, err, http.StatusConflict, "no longer the one that was shown")

	// A change elsewhere leaves the review good, and makes the merge a real one.
	large := dana.review(ref)
	dana.write("notes.txt", "A note.\n")
	dana.deploy("Add a note")
	if again := dana.review(ref); again.Diff != large.Diff {
		t.Fatalf("the diff has more than the branch's change:\n%s", again.Diff)
	}
	merged := succeeded(dana.sign(large))(t)
	if run := dana.takeBill(8000); !merged.Live || run.State != "succeeded" || dana.pendingRefs() != "" {
		t.Fatalf("%+v, and then %+v", merged, run)
	}
	dana.must("git", "pull", "-q")
	dana.must("git", "fsck", "--strict")
	contains(t, dana.head()+dana.read("notes.txt"), merged.Commit, "A note.")
	_, err = dana.sign(large)
	refused(t, err, http.StatusNotFound, "no change waits")

	history := succeeded(mia.api().History(ctx, 0))(t)
	if top := history[0]; len(history) != 3 || top.Commit != merged.Commit || top.Subject != "Merge bills" || top.Cause != "merged by dana, signed by dana" {
		t.Fatalf("%+v", history)
	}
	contains(t, succeeded(mia.api().RevisionPlan(ctx, history[0].Seq))(t).Plan.Text(), "up to 90.00", "signed by dana")
	contains(t, succeeded(mia.api().RevisionPlan(ctx, history[2].Seq))(t).Plan.Summary, "operator's word")
	if older := succeeded(mia.api().History(ctx, history[1].Seq))(t); len(older) != 1 || older[0] != history[2] {
		t.Fatalf("the next page: %+v", older)
	}
	_, err = mia.api().RevisionPlan(ctx, 99)
	refused(t, err, http.StatusNotFound, "no revision 99")

	for want, edit := range map[string]string{"conflict in " + bookkeeperControls: "create: blocked", "would have errors": "create: approval"} {
		mia.must("git", "reset", "-q", "--hard", history[2].Commit)
		mia.replace(bookkeeperControls, "create: approval", edit)
		mia.write("employees/odd/agent.json", "{")
		faulty := dana.review(mia.pushBranch("faulty"))
		_, err = dana.sign(faulty)
		refused(t, err, http.StatusConflict, want, faulty.Problem)
	}
	_, err = dana.api().Review(ctx, "refs/heads/charter/proposal-x")
	refused(t, err, http.StatusBadRequest, "inbox")
}

func TestTheControllerIsOneSignerOfAQuorum(t *testing.T) {
	t.Parallel()
	dana := found(t)
	omar := dana.invite("omar", "owner")
	dana.write("charter.yaml", dana.read("charter.yaml")+"\nsignoffs_needed: 2\n")
	dana.commit("Need two")
	omar.join(dana.host())
	omar.replace(bookkeeperControls, "create: approval", "create: always")
	ref := omar.pushBranch("bills")
	if half := succeeded(dana.sign(dana.review(ref)))(t); half.Live || half.Branch != "bills" {
		t.Fatalf("after one signature: %+v", half)
	}
	_, err := omar.sign(omar.review(ref))
	refused(t, err, http.StatusConflict, "counts as one", "charter sign")

	omar.must("git", "pull", "-q", "origin", "bills")
	omar.must("charter", "sign", "--yes")
	omar.must("git", "push", "-q", "origin", "HEAD:bills")
	if whole := succeeded(dana.sign(dana.review(ref)))(t); !whole.Live || whole.Commit != omar.head() {
		t.Fatalf("after two: %+v", whole)
	}
}

func TestASignedHeldTipGoesLive(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.follow(dana.pushToBare())
	push := func(old, replacement, state string) client.Review {
		dana.replace(bookkeeperControls, old, replacement)
		dana.commit("Edit")
		dana.must("git", "push", "-qf")
		if head := ask[client.Head](dana, "sync"); head.State != state || dana.pendingRefs() != "[held refs/heads/main]" {
			t.Fatalf("%+v, with %s", head, dana.pendingRefs())
		}
		return dana.review("refs/heads/main")
	}
	first := push("create: approval", "create: always", "held")
	contains(t, first.Plan.Summary()+first.Diff, "needs an owner's sign-off", "+  ledger.bill.create: always")
	contains(t, push("bill.create", "bill.craete", "invalid").Problem, "did you mean")
	last := push("bill.craete", "bill.create", "held")
	_, err := dana.sign(first)
	refused(t, err, http.StatusConflict, "no longer the one that was shown")
	if !succeeded(dana.sign(last))(t).Live || dana.takeBill(100).State != "succeeded" {
		t.Fatal("the grant isn't live")
	}
	accepted := succeeded(dana.api().RevisionPlan(t.Context(), 2))(t)
	if accepted.Cause != "accepted by dana, signed by dana" || !strings.Contains(accepted.Plan.Text(), "signed by dana") {
		t.Fatalf("%s:\n%s", accepted.Cause, accepted.Plan.Text())
	}

	dana.must("git", "reset", "-q", "--hard", "HEAD~3")
	rewritten := push("create: approval", "create: blocked", "held")
	if contains(t, rewritten.Plan.Text(), "History was rewritten"); !succeeded(dana.sign(rewritten))(t).Live {
		t.Fatal("the rewritten history isn't live")
	}
}

func TestAControlIsCommittedAsItWasShown(t *testing.T) {
	t.Parallel()
	const bill = "ledger.bill.create"
	dana, ctx := found(t), t.Context()
	mia := dana.invite("mia", "member")
	dana.replace(bookkeeperControls, "create: approval", "create:\n    setting: always\n    max_cents: 5000 # agreed in May\n    max_per_day: 3")
	dana.employPayer("payer", `"ledger.billpayment.create": "approval"`, "")
	dana.commit("Grant small bills")
	mia.join(dana.host())
	plan := func(p *person, setting string, maxCents *int64) (client.ControlRequest, client.Review) {
		request := client.ControlRequest{Employee: "bookkeeper", Operation: bill, Setting: setting, MaxCents: maxCents}
		review := succeeded(p.api().PlanControl(ctx, request))(t)
		request.Digest = review.Digest
		return request, review
	}
	// set returns the commit, as git shows it.
	set := func(p *person, request client.ControlRequest) string {
		t.Helper()
		result := succeeded(p.api().SetControl(ctx, request))(t)
		if dana.must("git", "pull", "-q"); !result.Live || result.Commit != dana.head() {
			t.Fatalf("%+v", result)
		}
		return dana.must("git", "show")
	}

	raise, _ := plan(dana, "always", new(int64(9000)))
	if _, review := plan(mia, "always", raise.MaxCents); review.Digest != "" || !strings.Contains(review.Problem, "only an owner") {
		t.Fatalf("a member is offered a widening: %+v", review)
	}
	_, err := mia.api().SetControl(ctx, raise)
	refused(t, err, http.StatusForbidden, "only an owner")

	lower, _ := plan(mia, "always", new(int64(2000)))
	if commit := set(mia, lower); strings.Contains(commit, "signoffs/") || !strings.Contains(commit, "Author: mia") {
		t.Fatalf("a narrowing is its author's, and needs no attestation:\n%s", commit)
	}
	_, err = dana.api().SetControl(ctx, raise)
	refused(t, err, http.StatusConflict, "no longer the one that was shown")
	raise, _ = plan(dana, "always", raise.MaxCents)
	contains(t, set(dana, raise), "+signer: dana")
	contains(t, dana.read(bookkeeperControls), "max_cents: 9000 # agreed in May\n    max_per_day: 3")

	for _, bad := range []struct {
		request client.ControlRequest
		status  int
		want    string
	}{
		{client.ControlRequest{Employee: "bookkeeper", Operation: bill, Setting: "always"}, http.StatusConflict, "change nothing"},
		{client.ControlRequest{Employee: "bookkeeper", Operation: "ledger.transfer.create", Setting: "always"}, http.StatusConflict, "reserves it to an owner"},
		{client.ControlRequest{Employee: "payer", Operation: "ledger.billpayment.create", Setting: "always"}, http.StatusConflict, "the ceiling"},
		{client.ControlRequest{Employee: "bookkeeper", Operation: "ledger.bill.craete", Setting: "blocked"}, http.StatusConflict, "did you mean"},
		{client.ControlRequest{Employee: "bookkeper", Operation: bill, Setting: "blocked"}, http.StatusBadRequest, "did you mean"},
		{client.ControlRequest{Employee: "bookkeeper", Operation: bill + "\nmode: full_access", Setting: "blocked"}, http.StatusBadRequest, "invalid"},
		{client.ControlRequest{Employee: "bookkeeper", Operation: bill, Setting: "{setting: always}"}, http.StatusBadRequest, "must be always, approval or blocked"},
		{client.ControlRequest{Employee: "bookkeeper", Operation: bill, Setting: "blocked", MaxCents: new(int64(1))}, http.StatusBadRequest, "only with always"},
	} {
		_, err := dana.api().PlanControl(ctx, bad.request)
		refused(t, err, bad.status, bad.want)
	}

	block, review := plan(mia, "blocked", nil)
	contains(t, review.Plan.Text(), "removes the limits", "up to 90.00, 3 a day at most")
	_, err = mia.api().SetControl(ctx, client.ControlRequest{Employee: "bookkeeper", Operation: bill, Setting: "blocked"})
	refused(t, err, http.StatusBadRequest, "digest")
	if set(mia, block); dana.takeBill(100).State != "failed" {
		t.Fatal("the block isn't in force")
	}
}
