package workflow_test

import (
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/schema"
)

func TestEventsCarryTheOutputAndFollowTheBranch(t *testing.T) {
	t.Parallel()
	hear := steps(sh("a", "printf '%s %s %s' {{inputs._event_origin}} {{inputs._event_source}} {{inputs._event_payload}}"))
	o := open(t, trusted, map[string]string{
		"route": steps(when("big", "inputs.n > 5"), sh("yes", "printf %s {{inputs.n}}"), sh("no", "true")) +
			edges("START big", "big yes True", "big no False", "yes END emit=bill.big", "no END emit=bill.small"),
	}, employee("bo", "", map[string]string{"big": on("ada.bill.big") + hear, "small": on("bill.small") + hear, "any": on("bill.*") + hear}))

	o.Reaches(o.Launch("route", `{"n": 1}`), "stopped", `step "no" had no output`)
	equal(t, len(o.runs("")), 1, "an empty branch emits nothing")
	id := o.Reaches(o.Launch("route", `{"n": 9}`), "succeeded").ID
	for _, listener := range []string{"big", "any"} {
		r := o.Reaches(o.heard(listener), "succeeded")
		equal(t, r.Output, "ada bill.big 9")
		equal(t, r.Parent, id)
	}
	equal(t, len(o.runs("")), 4)
}

func TestARingOfThreeEndsAtTheDepthLimit(t *testing.T) {
	t.Parallel()
	pass := func(hears, emits string) map[string]string {
		return map[string]string{"pass": on(hears) + `"emit": "` + emits + `", ` + steps(when("always", "1 == 1"))}
	}
	o := open(t, trusted, pass("c", "a"), employee("bo", "", pass("a", "b")), employee("cy", "", pass("b", "c")))
	o.Launch("pass")
	o.Until("the ring ends", func() bool { return o.runs("pass")[0].State == "failed" })
	runs := o.runs("pass")
	equal(t, len(runs), dispatch.MaxDepth+2)
	contains(t, runs[0].Reason, "look for a ring", runs[len(runs)-1].ID)
}

func TestATightenedModeFollowsAHandoffAndALoosenedOneDoesNot(t *testing.T) {
	t.Parallel()
	o := open(t, "", map[string]string{"w": `"emit": "go", ` + steps(when("always", "1 == 1"))},
		employee("bo", "", map[string]string{"act": on("go") + steps(sh("a", "echo a"), mail("m", "x"))}))
	for _, c := range []struct {
		mode          schema.Mode
		state, reason string
	}{
		{schema.ModePlan, "failed", "is denied"},
		{schema.ModeAsk, "waiting", `step "a"`},
		{schema.ModeFullAccess, "waiting", `step "m"`},
	} {
		first := must(o.Start(t.Context(), dana, client.RunRequest{Employee: "ada", Workflow: "w", Mode: c.mode}))
		o.Reaches(first.ID, "succeeded")
		o.Reaches(o.heard("act"), c.state, c.reason)
	}
}

func TestARunKeepsItsInstructionsAndNeverItsAuthority(t *testing.T) {
	t.Parallel()
	const askFirst = "abilities: [web]\noperations:\n  mail.message.send: approval\n  ledger.bill.create: "
	version := func(text string) map[string]string {
		return map[string]string{"w": steps(mail("m", "x"), op("bill", "ledger.bill.create", text))}
	}
	o := open(t, askFirst+"always", version("first"))
	resume := func(controls, text, state, reason string) client.Run {
		t.Helper()
		id := o.Reaches(o.Launch("w"), "waiting").ID
		o.change(askFirst+controls, version(text))
		o.Reply(o.Items(1)[0], "approved", "")
		return o.Reaches(id, state, reason)
	}
	equal(t, resume("always", "second", "succeeded", "").Output, "first")
	resume("blocked", "second", "failed", "is denied")
	// The new grant was reviewed beside the new instructions, not the old.
	resume("always", "third", "failed", "is denied")
	equal(t, strings.Count(o.File("calls"), "bill "), 1)
}
