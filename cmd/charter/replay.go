package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile/plan"
)

const (
	replayDays = 30
	// With more calls than this, the newest are taken, and the replay says over how many days.
	maxReplayed   = 20_000
	replayTimeout = 10 * time.Second
)

// replayedPlan is a plan as it is reported.
type replayedPlan struct {
	*plan.Plan
	Replay *plan.Replay `json:"replay,omitempty"`
}

// replay is nil unless a verdict can have changed, and the company's controller has calls on record.
func (a *app) replay(ctx context.Context, c *comparison) *plan.Replay {
	controller, err := savedLogin()
	if err != nil || !slices.ContainsFunc(c.plan.Changes, func(ch plan.Change) bool { return ch.Effect == plan.Widens || ch.Effect == plan.Narrows }) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, replayTimeout)
	defer cancel()
	if head, err := controller.Head(ctx); err != nil || head.CompanyID != c.base.Company.ID.Name {
		return nil
	}
	var calls []plan.PastCall
	days := replayDays
	for e, err := range controller.Audit(ctx, client.AuditFilter{Since: time.Now().AddDate(0, 0, -days).Format(time.RFC3339), Calls: true, Backwards: true}) {
		if err != nil {
			fmt.Fprintf(a.err, "note: past calls aren't replayed, since %s\n", printable(err.Error()))
			return nil
		}
		calls = append(calls, plan.PastCall{Time: e.Time, Employee: e.Employee, Operation: e.Operation, Args: e.Args, Verdict: e.Verdict, Rejected: e.Outcome == "rejected"})
		if len(calls) == maxReplayed {
			days = int(math.Ceil(time.Since(e.Time).Hours() / 24))
			break
		}
	}
	if len(calls) == 0 {
		return nil
	}
	slices.Reverse(calls)
	return plan.ReplayCalls(c.base.Grants, c.head.Grants, calls, days)
}

func (a *app) printReplay(replay *plan.Replay) {
	if replay == nil {
		return
	}
	totals, details := replay.Sentences()
	a.printf("%s\n", totals)
	for _, detail := range details {
		a.printf("  %s\n", detail)
	}
}

func replayMarkdown(replay *plan.Replay) string {
	if replay == nil {
		return ""
	}
	totals, _ := replay.Sentences()
	return "\n" + plan.Escape(totals) + "\n"
}
