package plan_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

func build(t rapid.TB, files schematest.Files, previous *revision.Revision) *revision.Revision {
	t.Helper()
	built, err := revision.Build(context.Background(), files.Tree(), previous)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return built
}

func find(p *plan.Plan, employee, subject string) *plan.Change {
	for i, ch := range p.Changes {
		if ch.Employee == employee && ch.Subject == subject {
			return &p.Changes[i]
		}
	}
	return nil
}

func widens(p *plan.Plan, employee, subject string) bool {
	ch := find(p, employee, subject)
	return ch != nil && ch.Effect == plan.Widens && ch.NeedsSignoff
}

const bound = "company.unattended.spend_per_operation_cents"

// widensForAll reports whether a line about the company, not about one employee's grant, loosens an operation.
func widensForAll(p *plan.Plan, operation string) bool {
	return widens(p, "", bound) || widens(p, "", "mark of "+operation)
}

func TestTheSecondImplementationAgreesWithTheTable(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		c := newCompany(dice(t))
		table := build(t, c.files(), nil).Grants
		for k := range calls {
			if c.Staff[k.employee] == nil {
				continue
			}
			args, err := grant.ReadArgs(fmt.Appendf(nil, `{"amountCents": %d, "to": %q}`, k.cents, k.to))
			if err != nil {
				t.Fatal(err)
			}
			if d := table.Decide(grant.Call{Employee: k.employee, Operation: k.operation, Args: args, Mode: schema.Mode(c.mode(k))}); int(d.Verdict) != c.verdict(k) {
				t.Fatalf("%+v: the table says %d, since %s; the test says %d", k, d.Verdict, d.Reason(), c.verdict(k))
			}
		}
	})
}

func TestEveryLooserVerdictIsCalledAWidening(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var planner plan.Planner // kept warm, as the controller's is
		r := dice(t)
		before := newCompany(r)
		base := build(t, before.files(), nil)
		for range 4 {
			after := before.edited(r, 1, 3)
			head := build(t, after.files(), base)
			// Each edit is also undone, so that a deletion is as common as an addition.
			warm := planner.Compare(base, head)
			if cold := new(plan.Planner).Compare(base, head); !reflect.DeepEqual(warm, cold) {
				t.Fatalf("a warm planner says:\n%s\nand a new one:\n%s", warm.Text(), cold.Text())
			}
			checkPlan(t, before, after, warm)
			checkPlan(t, after, before, planner.Compare(head, base))
			before, base = after, head
		}
	})
}

func checkPlan(t *rapid.T, before, after *company, p *plan.Plan) {
	for k := range calls {
		if after.verdict(k) <= before.verdict(k) || widensForAll(p, k.operation) || widens(p, k.employee, "employee") {
			continue
		}
		if ch := find(p, k.employee, k.operation); ch != nil && ch.Effect != plan.Widens {
			t.Fatalf("%+v is looser, and the plan says that it %s: %s", k, ch.Effect, ch.Sentence)
		}
		if !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, k.operation) && widens(p, k.employee, pattern) }) {
			t.Fatalf("%+v is looser, and the plan doesn't say so:\n%s", k, p.Text())
		}
	}
	for slug, w := range after.Staff {
		if before.Staff[slug] == nil || !after.outward(slug, len(slugs)) {
			continue
		}
		if ch := find(p, slug, "persona"); w.Persona != before.Staff[slug].Persona && !before.Staff[slug].Disabled && (ch == nil || !ch.NeedsSignoff) {
			t.Fatalf("%s acts outward, and is steered with no sign-off:\n%s", slug, p.Text())
		}
		for _, sender := range slugs {
			if sender != slug && after.handsWork(sender, slug) && !before.handsWork(sender, slug) && p.Unsigned() == 0 {
				t.Fatalf("%s can newly hand work to %s with no sign-off:\n%s", sender, slug, p.Text())
			}
		}
	}
	if reflect.DeepEqual(before, after) && len(p.Changes) > 0 {
		t.Fatalf("nothing changed, and the plan says:\n%s", p.Text())
	}
}

// Whoever holds a sign-off may go on editing. Whatever it still covers must be no looser than what was signed.
func TestWhatASignedPlanCoversIsNoLooser(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var planner plan.Planner
		r := dice(t)
		live := newCompany(r)
		shown := live.edited(r, 5, 20)
		base := build(t, live.files(), nil)
		signed := planner.Compare(base, build(t, shown.files(), base))
		for range 4 {
			sent := shown.edited(r, 1, 2)
			actual := planner.Compare(base, build(t, sent.files(), base))
			if slices.ContainsFunc(actual.Changes, func(ch plan.Change) bool {
				claim := find(signed, ch.Employee, ch.Subject)
				return ch.Effect == plan.Widens && (claim == nil || claim.Effect != plan.Widens || !claim.Result.Covers(ch.Result))
			}) {
				continue
			}
			for k := range calls {
				if sent.verdict(k) > max(live.verdict(k), shown.verdict(k)) && !widensForAll(signed, k.operation) {
					t.Fatalf("%+v is looser than what was signed:\n%s\nand this passed:\n%s", k, signed.Text(), actual.Text())
				}
			}
		}
	})
}
