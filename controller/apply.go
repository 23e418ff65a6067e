package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// maxNamed is how many triggers or workflows one line of a push's reply names.
const maxNamed = 10

// apply makes what runs match a revision that has just gone live, and says what it did.
func (c *Controller) apply(live reconcile.Version) (said []string) {
	before := c.applied
	if c.applied = live; before.Revision == nil {
		before.Revision = &revision.Revision{Company: &schema.Company{}}
	}
	changed := live.Company.ChangedSince(before.Company)
	c.noteOrigins(live, changed)
	c.Gate.Secrets.Learn(live.Revision, before.Company)
	c.Connections.Apply(live.Revision)
	if err := c.ApplySeats(context.Background(), live.Company); err != nil {
		c.Log.Warn("the tokens of retired employees don't work, but can't be deleted yet", "error", err)
	}
	if live.Company.Commons != before.Company.Commons {
		if err := c.Auth.EndDeparted(context.Background(), live.Company); err != nil {
			c.Log.Warn("the tokens of people who have left don't work, but can't be deleted yet", "error", err)
		}
	}
	changes := c.Triggers.Apply(live)
	if err := c.Triggers.Save(); err != nil {
		c.Log.Warn("the new clocks can't be stored yet, and until then won't catch up after a crash", "error", err)
	}
	for _, group := range []struct {
		verb  string
		names []string
	}{{"started", changes.Started}, {"restarted", changes.Restarted}, {"stopped", changes.Stopped}} {
		if len(group.names) > 0 {
			said = append(said, fmt.Sprintf("triggers %s: %s", group.verb, strings.Join(abridge(group.names), ", ")))
		}
	}
	degraded := abridge(c.newlyDegraded(before, live, changed))
	for _, line := range degraded {
		c.Log.Warn("a workflow can't run", "workflow", line)
	}
	return append(said, degraded...)
}

func (c *Controller) noteOrigins(live reconcile.Version, changed []*schema.Employee) {
	ctx := context.Background()
	if overtaken, err := c.reloadOrigins(ctx, live); err != nil {
		c.Log.Warn("can't read who signed the grants", "error", err)
	} else if overtaken {
		return
	}
	cause, err := record{c.DB}.cause(ctx, live.Commit)
	if err = errors.Join(err, c.Gate.Origins.Follow(ctx, c.DB, live, changed, cause)); err != nil {
		c.Log.Warn("can't store who signed the grants", "error", err)
	}
}

func (c *Controller) newlyDegraded(before, live reconcile.Version, changed []*schema.Employee) (lines []string) {
	for _, e := range changed {
		workflows, what := c.Dispatcher.Lacking(live, e)
		if workflows == "" {
			continue
		}
		if were, lacked := c.Dispatcher.Lacking(before, before.Company.Employee(e.Slug)); were != workflows || lacked != what {
			lines = append(lines, fmt.Sprintf("degraded: %s's %s: %s", e.Slug, workflows, what))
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
