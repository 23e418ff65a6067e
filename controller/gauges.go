package controller

import (
	"context"
	"time"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/reconcile"
)

func (c *Controller) addGauges() {
	state := func(name, help string, labels []string, read func(*reconcile.State, metrics.Report)) {
		c.metrics.Gauge(name, help, labels, func(report metrics.Report) error { read(c.Reconciler.Current(), report); return nil })
	}
	state("revision_info", "The live commit.", []string{"commit"}, func(s *reconcile.State, report metrics.Report) { report(1, s.Live.Commit) })
	state("sync_state", "1 for how the live commit stands to the branch, and 0 for the others.", []string{"state"}, func(s *reconcile.State, report metrics.Report) {
		for _, sync := range []reconcile.Sync{reconcile.Synced, reconcile.Held, reconcile.Invalid, reconcile.Unreachable} {
			if sync == s.Sync {
				report(1, string(sync))
			} else {
				report(0, string(sync))
			}
		}
	})
	state("last_fetch_age_seconds", "Time since the last good fetch of a followed remote.", nil, func(s *reconcile.State, report metrics.Report) {
		if !s.FetchedAt.IsZero() {
			report(time.Since(s.FetchedAt).Seconds())
		}
	})
	state("employees", "Employees in the live revision.", nil, func(s *reconcile.State, report metrics.Report) { report(float64(len(s.Live.Company.Employees))) })
	state("pauses", "Pauses in force, on one employee or on all.", nil, func(_ *reconcile.State, report metrics.Report) { report(float64(len(c.Gate.Pauses.All()))) })
	state("connections", "Connections, by the outcome of their latest check.", []string{"state"}, func(_ *reconcile.State, report metrics.Report) {
		counts := map[connection.State]float64{connection.Starting: 0, connection.Healthy: 0, connection.Unhealthy: 0}
		for _, s := range c.Connections.Statuses() {
			counts[s.State]++
		}
		for state, count := range counts {
			report(count, string(state))
		}
	})
	state("tools_withheld", "Tools of MCP servers that aren't pinned, or differ from their pins.", nil, func(_ *reconcile.State, report metrics.Report) {
		count := 0
		for _, s := range c.Connections.Statuses() {
			count += len(s.Withheld)
		}
		report(float64(count))
	})
	state("triggers_unhealthy", "Triggers that can't do their work.", []string{"type"}, func(_ *reconcile.State, report metrics.Report) {
		for kind, count := range c.Triggers.Unhealthy() {
			report(float64(count), string(kind))
		}
	})

	c.metrics.Gauge("runs_open", "Runs that haven't ended.", []string{"state"}, func(report metrics.Report) error {
		counts, err := run.CountOpen(context.Background(), c.DB)
		if err != nil {
			return err
		}
		for _, state := range []run.State{run.Queued, run.Running, run.Waiting} {
			report(float64(counts[state]), string(state))
		}
		return nil
	})
	backlog := func(name, help string, value func(inbox.Backlog) float64) {
		c.metrics.Gauge(name, help, []string{"kind"}, func(report metrics.Report) error {
			backlogs, err := inbox.Backlogs(context.Background(), c.DB)
			for _, b := range backlogs {
				report(value(b), string(b.Kind))
			}
			return err
		})
	}
	backlog("inbox_waiting", "Items that wait for a person.", func(b inbox.Backlog) float64 { return float64(b.Items) })
	backlog("inbox_oldest_age_seconds", "How long the oldest item has waited.", func(b inbox.Backlog) float64 {
		if b.Items == 0 {
			return 0
		}
		return time.Since(b.Oldest.Time).Seconds()
	})
}
