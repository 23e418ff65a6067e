package clock_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger/clock"
	"github.com/charter-controller/charter/controller/trigger/triggertest"
)

const hourly = `{"type": "schedule", "cron": "0 * * * *"}`

// rig runs ada/job in fake time, which begins at midnight UTC.
type rig struct {
	*triggertest.World
	*testing.T
	clock *clock.Clock
	zone  *time.Location
	skew  atomic.Int64
	stop  func()
}

func inBubble(t *testing.T, name, trigger string, test func(*rig)) {
	inBubbleOn(t, "2000-01-01", name, trigger, test)
}

// inBubbleOn reaches the day before anything runs, or each timer would fire for all the years between.
func inBubbleOn(t *testing.T, day, name, trigger string, test func(*rig)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			from, err := time.Parse(time.DateOnly, day)
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Until(from))
			test(&rig{World: triggertest.New(t, triggertest.Ada(trigger)), T: t, zone: time.UTC})
		})
	})
}

func (r *rig) boot(enabled bool) {
	all := &clock.Clocks{DB: r.DB, Dispatcher: r.Dispatcher, Log: r.World.Log, Now: func() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) }}
	r.Must(all.Load(r.Context()))
	if status, trigger := r.Job(); enabled {
		r.clock = all.Start(status, trigger, r.zone)
	}
	all.DropUnused()
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { all.Run(ctx) })
	r.stop = func() { cancel(); running.Wait() }
	r.Cleanup(r.stop)
}

func (r *rig) after(wait time.Duration, want int, when string) {
	r.Helper()
	time.Sleep(wait)
	synctest.Wait()
	r.WantRuns(want, when)
}

func (r *rig) wantProblem(text string) {
	r.Helper()
	if h := r.clock.Health(); h.Healthy || !strings.Contains(h.Problem, text) {
		r.Fatalf("health is %+v, want the problem %q", h, text)
	}
}

func TestKnownAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		trigger, zone, from string
		want                []string // in UTC, over the three days that follow
	}{
		"spring":    {`"schedule", "cron": "30 2 * * *"`, "Europe/Berlin", "2026-03-28", []string{"28 01:30", "29 01:00", "30 00:30"}},
		"autumn":    {`"schedule", "cron": "30 1 * * *"`, "America/New_York", "2026-10-31", []string{"31 05:30", "01 05:30", "02 06:30"}},
		"midnight":  {`"schedule", "cron": "0 0 * * *"`, "America/Santiago", "2026-09-05", []string{"05 04:00", "06 04:00", "07 03:00"}},
		"half hour": {`"schedule", "cron": "15 2 * * *"`, "Australia/Lord_Howe", "2026-10-02", []string{"02 15:45", "03 15:30", "04 15:15"}},
		"weekdays":  {`"schedule", "cron": "0 9 * * 1-5"`, "UTC", "2026-01-02", []string{"02 09:00"}},
		"1d":        {`"heartbeat", "interval": "1d"`, "UTC", "2026-01-02", []string{"03 00:00", "04 00:00", "05 00:00"}},
	} {
		inBubbleOn(t, c.from, name, `{"type": `+c.trigger+`}`, func(r *rig) {
			var err error
			r.zone, err = time.LoadLocation(c.zone)
			r.Must(err)
			r.EndRuns()
			r.boot(true)
			r.after(72*time.Hour, len(c.want), "in three days")
			times, err := store.All(r.Context(), r.DB, store.Column[store.Time], `SELECT created_at FROM runs ORDER BY seq`)
			r.Must(err)
			if !slices.EqualFunc(times, c.want, func(got store.Time, want string) bool { return got.Format("02 15:04") == want }) {
				r.Errorf("fired at %v, want %v", times, c.want)
			}
		})
	}
}

func TestDowntime(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile func(*rig)
		want      int
	}{
		"one catch-up":        {func(r *rig) { r.stop() }, 1},
		"changed":             {func(r *rig) { r.stop(); r.Push(triggertest.Ada(`{"type": "schedule", "cron": "1 * * * *"}`)) }, 0},
		"disabled":            {func(r *rig) { r.clock.Stop(); r.stop() }, 0},
		"disabled while down": {func(r *rig) { r.stop(); r.boot(false); r.stop() }, 0},
	} {
		inBubble(t, name, hourly, func(r *rig) {
			r.EndRuns()
			r.boot(true)
			c.meanwhile(r)
			time.Sleep(5*time.Hour + 10*time.Minute)
			for range 2 {
				r.boot(true)
				r.after(time.Minute, c.want, "after a restart")
				r.stop()
			}
		})
	}
	inBubble(t, "outside the window", `{"type": "heartbeat", "interval": "1h", "window": "00:00-04:00"}`, func(r *rig) {
		r.boot(true)
		r.stop()
		time.Sleep(12 * time.Hour)
		r.boot(true)
		r.after(12*time.Hour-time.Second, 0, "while it is closed")
		r.after(time.Second, 1, "as it opens")
	})
}

func TestTroubles(t *testing.T) {
	inBubble(t, "time is set", hourly, func(r *rig) {
		r.EndRuns()
		r.boot(true)
		r.after(90*time.Minute, 1, "at 01:30")
		r.skew.Store(int64(-time.Hour))
		r.after(time.Hour, 1, "at 01:30 again")
		r.skew.Store(int64(1000 * time.Hour))
		r.after(time.Minute, 2, "once set forwards")
		r.skew.Store(0)
		r.after(time.Hour, 3, "once put right")
	})
	inBubble(t, "no pile of heartbeats", `{"type": "heartbeat", "interval": "1m"}`, func(r *rig) {
		r.boot(true)
		r.after(235*time.Minute, 1, "behind a slow run")
		r.wantProblem("hasn't ended")
		r.EndRuns()
		r.after(time.Minute, 2, "once it has ended")
	})
	inBubble(t, "refused ticks", hourly, func(r *rig) {
		r.boot(true)
		r.Paused.Store(true)
		r.after(time.Hour, 0, "paused")
		r.wantProblem("paused by dana")
		r.Paused.Store(false)
		r.Degraded.Store(true)
		r.after(time.Hour, 0, "degraded")
		r.wantProblem("install hledger")
		r.Degraded.Store(false)
		r.stop()
		r.boot(true)
		r.after(time.Minute, 0, "restarted")
		r.Push(triggertest.Ada(hourly).With(map[string]string{"employees/ada/controls.yaml": "enabled: false"}))
		r.after(time.Hour, 0, "disabled, and not yet stopped")
	})
	inBubble(t, "failing store", hourly, func(r *rig) {
		r.boot(true)
		mend := r.BreakStore()
		r.after(time.Hour, 0, "while it fails")
		r.wantProblem("disk is full")
		mend()
		r.after(time.Minute, 1, "once it works")
	})
}
