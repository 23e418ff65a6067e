package budget_test

import (
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/budget"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger/triggertest"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestTodayFollowsSpendingRevisionsAndDays(t *testing.T) {
	files := schematest.Files{"employees/ada/controls.yaml": "budget: {tokens_per_day: 100}", "employees/bo/controls.yaml": "budget: {tokens_per_day: 1000}"}
	w, now := triggertest.New(t, files), time.Now()
	var today budget.Today
	spend := func(employee string, tokens int64) {
		limits := []budget.Limit{{Scope: budget.DayScope(w.Current().Live.Grants.Day(now), employee)}, {Scope: "run r"}}
		w.Must(w.DB.Update(t.Context(), func(tx *store.Tx) error { return budget.Settle(tx, "holder", limits, budget.Tokens{Input: tokens}) }))
	}
	for _, step := range []struct {
		what string
		do   func()
		want budget.Standing
	}{
		{"nothing", func() {}, budget.Standing{Budgeted: 1100}},
		{"both spend", func() { spend("ada", 80); spend("bo", 100) }, budget.Standing{Used: 180, Budgeted: 1100, LargestShare: 0.8, Near: 1}},
		{"a second look", func() {}, budget.Standing{Used: 180, Budgeted: 1100, LargestShare: 0.8, Near: 1}},
		{"ada runs out", func() { spend("ada", 20) }, budget.Standing{Used: 200, Budgeted: 1100, LargestShare: 1, Spent: 1}},
		{"a higher budget", func() { files["employees/ada/controls.yaml"] = "budget: {tokens_per_day: 200}"; w.Push(files) }, budget.Standing{Used: 200, Budgeted: 1200, LargestShare: 0.5}},
		{"ada is retired", func() { delete(files, "employees/ada/controls.yaml"); w.Push(files) }, budget.Standing{Used: 200, Budgeted: 1000, LargestShare: 0.1}},
		{"another day", func() { now = now.Add(25 * time.Hour) }, budget.Standing{Budgeted: 1000}},
	} {
		step.do()
		if got, err := today.Standing(t.Context(), w.DB, w.Current().Live, now); err != nil || got != step.want {
			t.Errorf("after %s: %+v, %v; want %+v", step.what, got, err, step.want)
		}
	}
}
