package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/schema"
)

// examineHistory gives the advice that takes the company's controller.
func examineHistory(ctx context.Context, company *schema.Company) []checkup {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	controller, status, err := controllerOf(ctx, company)
	if err != nil {
		return []checkup{{"login", checkupWarning, "past runs weren't checked: " + err.Error(), "start this company's controller, and run `charter login URL`"}}
	}
	h := &pastRuns{controller: controller, company: company, now: time.Now()}
	checks := []checkup{
		checkupOf("login", nil, controller.URL+" answers", ""),
		advice("live", ailing(status), "every workflow can run, and no trigger or connection is unhealthy", "mend what it names; `charter status` has the rest"),
		advice("first run", h.untried(ctx), "each employee that starts by itself has had a run succeed",
			"start one with `charter run`, and read it with `charter runs ID --follow`: both what it did and what it left alone"),
		advice("first week", h.hurried(ctx), "no one has several triggers without a clean week behind it",
			"keep one, and give the others `workflows: {NAME: {enabled: false}}` in controls.yaml until it has run for a week with no failure"),
		advice("persona", h.rememberedRules(ctx), "no memory reads like a standing rule",
			"move the rule to the employee's AGENT.md, where it is reviewed and can't be forgotten; then `charter memory delete ID`"),
		advice("approvals", h.routineAsks(ctx), "no ask has become a routine",
			"`charter suggest` gives a narrow `always` for each; grant one at a time"),
		advice("emitters", h.cutShort(ctx), "no one waits on a workflow whose last run ended early",
			"`charter runs ID` shows the step; have it print something, or give it `allow_empty` if blank is a fair result"),
	}
	if h.failure != nil {
		return []checkup{checkupOf("login", h.failure, "", "try again, or see `charter status`").atMostWarning()}
	}
	return checks
}

func controllerOf(ctx context.Context, company *schema.Company) (*client.Client, client.Status, error) {
	controller, err := savedLogin()
	if err != nil {
		return nil, client.Status{}, errors.New("you aren't logged in")
	}
	status, err := controller.Status(ctx)
	if err == nil && status.CompanyID != company.ID.Name {
		err = fmt.Errorf("%s serves another company, %s", controller.URL, status.Company)
	}
	return controller, status, err
}

func ailing(status client.Status) (findings []string) {
	for _, w := range status.Workflows {
		if state := dispatch.WorkflowState(w.State); state == dispatch.Degraded || state == dispatch.Active && !w.Healthy {
			findings = append(findings, fmt.Sprintf("%s/%s: %s", w.Employee, w.Name, cmp.Or(w.Reason, w.Problem)))
		}
	}
	for _, c := range status.Connections {
		if c.Problem != "" {
			findings = append(findings, fmt.Sprintf("the connection %s: %s", c.Name, c.Problem))
		}
	}
	return findings
}

// pastRuns reads what a company has done. Once a request has failed, its findings are worth nothing.
type pastRuns struct {
	controller *client.Client
	company    *schema.Company
	now        time.Time
	failure    error
}

func (h *pastRuns) note(err error) { h.failure = cmp.Or(h.failure, err) }

// latest returns the zero Run if none matches.
func (h *pastRuns) latest(ctx context.Context, filter client.RunFilter) client.Run {
	filter.Limit = 1
	runs, err := h.controller.Runs(ctx, filter)
	if h.note(err); len(runs) == 0 {
		return client.Run{}
	}
	return runs[0]
}

// countTriggers counts an enabled employee's triggers, but for those of some types.
func countTriggers(e *schema.Employee, except ...schema.TriggerType) (count int) {
	for _, w := range e.Workflows {
		if e.Enabled && w.Enabled && !slices.Contains(except, w.Trigger.Type) {
			count++
		}
	}
	return count
}

func (h *pastRuns) untried(ctx context.Context) (findings []string) {
	for _, e := range h.company.Employees {
		if countTriggers(e, schema.TriggerManual) > 0 && h.latest(ctx, client.RunFilter{Employee: e.Slug, State: string(run.Succeeded)}).ID == "" {
			findings = append(findings, e.Slug+" has no run that succeeded")
		}
	}
	return findings
}

// hurried counts no handoff as a trigger, since that only carries on work that has begun.
func (h *pastRuns) hurried(ctx context.Context) (findings []string) {
	weekAgo := h.now.AddDate(0, 0, -7)
	for _, e := range h.company.Employees {
		count := countTriggers(e, schema.TriggerManual, schema.TriggerEvent)
		if count < 2 {
			continue
		}
		if failed := h.latest(ctx, client.RunFilter{Employee: e.Slug, State: string(run.Failed)}); failed.EndedAt.After(weekAgo) {
			findings = append(findings, fmt.Sprintf("%s has %d triggers, and %s failed this week", e.Slug, count, failed.ID))
		} else if !h.workedBefore(ctx, e.Slug, weekAgo) {
			findings = append(findings, fmt.Sprintf("%s has %d triggers, and hasn't worked for a week yet", e.Slug, count))
		}
	}
	return findings
}

func (h *pastRuns) workedBefore(ctx context.Context, employee string, then time.Time) bool {
	for _, err := range h.controller.Audit(ctx, client.AuditFilter{Employee: employee, Until: then.Format(time.RFC3339), Calls: true}) {
		h.note(err)
		return true
	}
	return false
}

var standingRule = regexp.MustCompile(`(?i)(^|[.!:;] )(always|never|don't|do not)\b|\bfrom now on\b`)

// rememberedRules leaves a context's memories alone, since they are about one matter.
func (h *pastRuns) rememberedRules(ctx context.Context) (findings []string) {
	holders, err := h.controller.MemoryHolders(ctx)
	h.note(err)
	for _, holder := range holders {
		if h.company.Employee(holder.Employee) == nil {
			continue
		}
		memories, err := h.controller.Memories(ctx, client.Shelf{Employee: holder.Employee})
		h.note(err)
		for _, m := range memories {
			if m.Context == "" && standingRule.MatchString(m.Text) {
				findings = append(findings, fmt.Sprintf("%s only remembers %.80q (%s)", holder.Employee, m.Text, m.ID))
			}
		}
	}
	return findings
}

func (h *pastRuns) routineAsks(ctx context.Context) (findings []string) {
	suggestions, err := h.controller.Suggest(ctx, 30, 3)
	h.note(err)
	for _, s := range suggestions {
		if strings.Contains(s.Setting, string(schema.SettingAlways)) {
			findings = append(findings, fmt.Sprintf("%s's %s %s", s.Employee, s.Operation, s.Reason))
		}
	}
	return findings
}

// cutShort finds the workflows that someone listens to, and whose last run emitted nothing for want of an output.
func (h *pastRuns) cutShort(ctx context.Context) (findings []string) {
	for e, w := range enabledWorkflows(h.company) {
		if !slices.ContainsFunc(w.Events(), func(event schema.Ref) bool { return len(h.company.Listeners(e.Slug, event.Name)) > 0 }) {
			continue
		}
		if last := h.latest(ctx, client.RunFilter{Employee: e.Slug, Workflow: w.Name}); run.State(last.State) == run.Stopped {
			findings = append(findings, fmt.Sprintf("%s/%s woke no one in %s: %s", e.Slug, w.Name, last.ID, last.Reason))
		}
	}
	return findings
}
