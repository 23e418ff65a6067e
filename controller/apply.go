package controller

import (
	"fmt"
	"strings"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// maxNamed is how many triggers or workflows one line of a push's reply names.
const maxNamed = 10

// apply makes what runs match a revision that has just gone live, and says what it did.
func (c *Controller) apply(live reconcile.Version) (said []string) {
	before := c.applied
	c.applied = live
	c.Gate.Secrets.Learn(live.Revision)
	changes := c.Triggers.Apply(live)
	for _, group := range []struct {
		verb  string
		names []string
	}{{"started", changes.Started}, {"restarted", changes.Restarted}, {"stopped", changes.Stopped}} {
		if len(group.names) > 0 {
			said = append(said, fmt.Sprintf("triggers %s: %s", group.verb, strings.Join(abridge(group.names), ", ")))
		}
	}
	degraded := abridge(c.newlyDegraded(before, live))
	for _, line := range degraded {
		c.Log.Warn("a workflow can't run", "workflow", line)
	}
	return append(said, degraded...)
}

func (c *Controller) newlyDegraded(before, live reconcile.Version) (lines []string) {
	previous := &schema.Company{}
	if before.Revision != nil {
		previous = before.Company
	}
	for _, e := range live.Company.ChangedSince(previous) {
		for _, w := range e.Workflows {
			standing := c.Dispatcher.Standing(live, e, w)
			if standing.State != dispatch.Degraded {
				continue
			}
			if old, oldWorkflow, err := dispatch.Find(previous, e.Slug, w.Name); err != nil || c.Dispatcher.Standing(before, old, oldWorkflow) != standing {
				lines = append(lines, fmt.Sprintf("%s/%s is degraded: %s", e.Slug, w.Name, standing.Reason))
			}
		}
	}
	return lines
}

func abridge(lines []string) []string {
	if len(lines) <= maxNamed {
		return lines
	}
	return append(lines[:maxNamed:maxNamed], fmt.Sprintf("and %d more, which `charter status` lists", len(lines)-maxNamed))
}
