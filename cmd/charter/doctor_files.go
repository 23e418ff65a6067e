package main

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// examineFiles gives the advice that the repository alone has grounds for.
func examineFiles(built *revision.Revision, stage string) []checkup {
	company := built.Company
	return []checkup{
		advice("controls", undecidedControls(built, stage), "each connected operation that is hard to undo has a setting that someone chose",
			"read `charter grants EMPLOYEE`, and set each to approval, blocked or always under `operations` in its controls.yaml"),
		advice("accounts", personalAccounts(company), "no connection is to a person's own account",
			"connect an account that belongs to the job, such as support@, since an employee can reach all that is in it"),
		advice("proof of work", unprovenSteps(company), "no workflow ends on a model's word alone",
			"name the tool that must be called in the step's `requires_tools`, or make the call in an operation step after it"),
		advice("timing", doubtfulTimes(company, time.Now()), "no clock seems to be in the wrong zone, and each folder waits for its files",
			"set `timezone` in charter.yaml; give a folder a `debounce_secs` of 2 or more"),
		advice("handoffs", unheardSources(built), "each event that is listened for has someone to emit it",
			"spell the event alike in `emit` and in `sources`, with the same case, and switch on the workflow that emits it"),
	}
}

func enabledWorkflows(company *schema.Company) iter.Seq2[*schema.Employee, *schema.Workflow] {
	return func(yield func(*schema.Employee, *schema.Workflow) bool) {
		for _, e := range company.Employees {
			for _, w := range e.Workflows {
				if e.Enabled && w.Enabled && !yield(e, w) {
					return
				}
			}
		}
	}
}

// undecidedControls finds the gated operations that an employee has an account for, and that only a default settles.
func undecidedControls(built *revision.Revision, stage string) (findings []string) {
	for _, e := range built.Company.Employees {
		var undecided []string
		for _, operation := range built.Grants.Job(e.Slug) {
			d := built.Grants.Grant(e.Slug, operation).Within
			if !d.Mark.Gated() || d.Rule != grant.RuleMode && d.Rule != grant.RuleCritical {
				continue
			}
			// A raw call is held to what the plugin binds, so it needs no setting of its own.
			if providers := built.Company.Providers(e.Slug, operation, stage); len(providers) > 0 && (providers[0].Plugin == nil || providers[0].Plugin.RawOperation() != operation) {
				undecided = append(undecided, operation)
			}
		}
		if len(undecided) > 0 {
			findings = append(findings, fmt.Sprintf("%s has no setting for %s", e.Slug, schema.ListOf(undecided, "and")))
		}
	}
	return findings
}

// personalAccounts finds the connections that have a person's address, or their name before the @.
func personalAccounts(company *schema.Company) (findings []string) {
	people := slices.Sorted(maps.Keys(company.People))
	for _, c := range company.Connections {
		values := append(slices.Collect(maps.Values(c.Env)), c.Account)
		for _, name := range people {
			email := company.People[name].Email
			if slices.ContainsFunc(values, func(value string) bool {
				user, _, isAddress := strings.Cut(value, "@")
				return isAddress && (strings.EqualFold(value, email) || strings.EqualFold(user, name))
			}) {
				findings = append(findings, fmt.Sprintf("%s seems to be %s's own account", c.Name, name))
			}
		}
	}
	return findings
}

// unprovenSteps finds the model steps that would succeed by saying so: nothing follows them, and they must call nothing.
func unprovenSteps(company *schema.Company) (findings []string) {
	for e, w := range enabledWorkflows(company) {
		followed := map[string]bool{}
		for _, step := range w.Steps {
			for _, edge := range step.In {
				followed[edge.From] = true
			}
		}
		for _, step := range w.Steps {
			if step.Model != nil && len(step.Model.RequiresTools) == 0 && !followed[step.ID] {
				findings = append(findings, fmt.Sprintf("%s/%s can succeed with nothing done, at its step %q", e.Slug, w.Name, step.ID))
			}
		}
	}
	return findings
}

// doubtfulTimes takes the zone of now for the one that the user thinks in.
func doubtfulTimes(company *schema.Company, now time.Time) (findings []string) {
	zone, offset := now.Zone()
	for e, w := range enabledWorkflows(company) {
		switch t := w.Trigger; {
		case t.Folder != nil && t.Folder.Debounce < time.Second:
			findings = append(findings, fmt.Sprintf("%s/%s can fire while a file is being written, and again after", e.Slug, w.Name))
		case (t.Schedule != nil || t.Heartbeat != nil) && e.Timezone == time.UTC && offset != 0:
			findings = append(findings, fmt.Sprintf("%s/%s goes by UTC, and this machine by %s", e.Slug, w.Name, zone))
		}
	}
	return findings
}

// unheardSources finds the events that nothing emits, as check does, and those whose emitters are all switched off.
func unheardSources(built *revision.Revision) (findings []string) {
	for _, warning := range built.Warnings {
		if strings.HasPrefix(warning.Message, "nothing emits") {
			findings = append(findings, fmt.Sprintf("%s: %s", warning.Pos, warning.Message))
		}
	}
	emitted := map[string]bool{}
	for _, e := range built.Company.Employees {
		for _, w := range e.Workflows {
			for _, source := range w.HeardAs {
				emitted[source] = emitted[source] || e.Enabled && w.Enabled
			}
		}
	}
	for e, w := range enabledWorkflows(built.Company) {
		for _, source := range w.Trigger.Sources {
			if on, known := emitted[source.Name]; known && !on {
				findings = append(findings, fmt.Sprintf("%s/%s waits for %q, and all that emits it is switched off", e.Slug, w.Name, source.Name))
			}
		}
	}
	return findings
}
