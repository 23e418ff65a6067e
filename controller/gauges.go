package controller

import (
	"context"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/budget"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// addGauges adds what is read at each scrape. None of it looks at the journal,
// or at every employee more than once for a revision.
func (c *Controller) addGauges() {
	c.addSyncGauges()
	c.addHealthGauges()
	c.addWorkGauges()
	c.addGrantGauge()
	c.addSpendGauges()
	c.addTokenGauges()
}

func (c *Controller) addSyncGauges() {
	var (
		info       = metrics.Gauge("revision_info", "The live commit.", "commit")
		liveAt     = metrics.Gauge("revision_live_timestamp_seconds", "When the live commit went live.")
		syncState  = metrics.Gauge("sync_state", "1 for how the live commit stands to the branch, and 0 for the others.", "state")
		fetchAge   = metrics.Gauge("last_fetch_age_seconds", "Time since the last good fetch of a followed remote.")
		pushToLive = metrics.Gauge("push_to_live_seconds", "How long the latest push took to go live.")
		employees  = metrics.Gauge("employees", "Employees in the live revision.")
		pauses     = metrics.Gauge("pauses", "Pauses in force, on one employee or on all.")
	)
	c.metrics.Read(func(report metrics.Report) error {
		s := c.Reconciler.Current()
		report(info, 1, s.Live.Commit)
		report(liveAt, float64(s.LiveAt.Unix()))
		for state, value := range map[reconcile.Sync]float64{reconcile.Synced: 0, reconcile.Held: 0, reconcile.Invalid: 0, reconcile.Unreachable: 0, s.Sync: 1} {
			report(syncState, value, string(state))
		}
		if !s.FetchedAt.IsZero() {
			report(fetchAge, time.Since(s.FetchedAt).Seconds())
		}
		if took := c.Reconciler.PushToLive(); took > 0 {
			report(pushToLive, took.Seconds())
		}
		report(employees, float64(len(s.Live.Company.Employees)))
		report(pauses, float64(len(c.Gate.Pauses.All())))
		return nil
	})
}

func (c *Controller) addHealthGauges() {
	var (
		connections = metrics.Gauge("connections", "Connections, by the outcome of their latest check.", "state")
		withheld    = metrics.Gauge("tools_withheld", "Tools of MCP servers that aren't pinned, or differ from their pins.")
		triggers    = metrics.Gauge("triggers", "Triggers that are enabled.", "type")
		unhealthy   = metrics.Gauge("triggers_unhealthy", "Triggers that can't do their work.", "type")
		repairs     = metrics.Counter("drift_repairs_total", "Times that a failed watch, folder or connection was brought back to what the revision says.", "kind")
	)
	c.metrics.Read(func(report metrics.Report) error {
		counts := c.Connections.Counts()
		for state, count := range counts.ByState {
			report(connections, float64(count), string(state))
		}
		report(withheld, float64(counts.Withheld))
		report(repairs, float64(counts.Repairs), "connection")
		for kind, count := range c.Triggers.Counts() {
			report(triggers, float64(count.Running), string(kind))
			report(unhealthy, float64(count.Unhealthy), string(kind))
		}
		report(repairs, float64(c.Triggers.Repairs()), "trigger")
		return nil
	})
}

func (c *Controller) addWorkGauges() {
	var (
		open    = metrics.Gauge("runs_open", "Runs that haven't ended. Those that are queued are the depth of the queue.", "state")
		waiting = metrics.Gauge("inbox_waiting", "Items that wait for a person.", "kind")
		oldest  = metrics.Gauge("inbox_oldest_age_seconds", "How long the oldest item has waited.", "kind")
	)
	c.metrics.Read(func(report metrics.Report) error {
		counts, err := run.CountOpen(context.Background(), c.DB)
		if err != nil {
			return err
		}
		for state, count := range counts {
			report(open, float64(count), string(state))
		}
		backlogs, err := inbox.Backlogs(context.Background(), c.DB)
		for _, b := range backlogs {
			var age time.Duration
			if b.Items > 0 {
				age = time.Since(b.Oldest.Time)
			}
			report(waiting, float64(b.Items), string(b.Kind))
			report(oldest, age.Seconds(), string(b.Kind))
		}
		return err
	})
}

func (c *Controller) addGrantGauge() {
	var (
		grants  = metrics.Gauge("unattended_grants", "Pairs of an employee and a gated or critical operation that runs without asking, within its limits.", "mark")
		mu      sync.Mutex
		counted *revision.Revision
		byMark  map[schema.Mark]int
	)
	c.metrics.Read(func(report metrics.Report) error {
		mu.Lock()
		defer mu.Unlock()
		if live := c.Reconciler.Current().Live.Revision; live != counted {
			counted, byMark = live, countUnattended(live)
		}
		for mark, count := range byMark {
			report(grants, float64(count), mark.String())
		}
		return nil
	})
}

func countUnattended(in *revision.Revision) map[schema.Mark]int {
	byMark := map[schema.Mark]int{schema.MarkGated: 0, schema.MarkCritical: 0}
	for slug := range in.Company.Slugs {
		for _, mark := range in.Grants.Unattended(slug) {
			if mark.Gated() {
				byMark[mark]++
			}
		}
	}
	return byMark
}

func (c *Controller) addSpendGauges() {
	var (
		spend  = metrics.Gauge("unattended_spend_today_cents", "Money moved without asking in the company's day.")
		calls  = metrics.Gauge("unattended_calls_today", "Gated and critical calls made without asking in the company's day.")
		bounds = map[schema.Bound]metrics.Family{
			schema.BoundSpendPerDay:        metrics.Gauge("unattended_spend_bound_cents", "The company's bound on a day's unattended spend, if it has one."),
			schema.BoundIrreversiblePerDay: metrics.Gauge("unattended_calls_bound", "The company's bound on a day's unattended gated and critical calls, if it has one."),
		}
	)
	c.metrics.Read(func(report metrics.Report) error {
		for bound, family := range bounds {
			if most := c.Reconciler.Current().Live.Company.Bounds[bound]; most != schema.Unlimited {
				report(family, float64(most))
			}
		}
		gatedCalls, cents, err := c.Gate.UsedToday()
		if err != nil {
			return err
		}
		report(spend, float64(cents))
		report(calls, float64(gatedCalls))
		return nil
	})
}

func (c *Controller) addTokenGauges() {
	var (
		used      = metrics.Gauge("budget_used_tokens", "Tokens counted against the employees' daily budgets in the company's day.")
		budgeted  = metrics.Gauge("budget_limit_tokens", "The sum of the enabled employees' daily budgets.")
		largest   = metrics.Gauge("budget_largest_used_ratio", "The largest share of its daily budget that an employee has used.")
		employees = metrics.Gauge("budget_employees", "Employees that have used 80% of their daily budget (near), or 95% (spent).", "state")
		today     budget.Today
	)
	c.metrics.Read(func(report metrics.Report) error {
		s, err := today.Standing(context.Background(), c.DB, c.Reconciler.Current().Live, time.Now())
		if err != nil {
			return err
		}
		report(used, float64(s.Used))
		report(budgeted, float64(s.Budgeted))
		report(largest, s.LargestShare)
		report(employees, float64(s.Near), "near")
		report(employees, float64(s.Spent), "spent")
		return nil
	})
}
