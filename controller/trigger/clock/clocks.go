package clock

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger/health"
	"github.com/charter-controller/charter/schema"
)

const (
	// Timers don't follow the system's time, so a change to it is noticed only on waking.
	longestSleep = 10 * time.Second
	retryAfter   = time.Second
	// These bound how long one commit keeps other writers waiting.
	ticksInCommit, marksInCommit = 100, 1000
)

// Clocks is every running schedule and heartbeat. Set its fields, then call Load and Run.
type Clocks struct {
	DB         *store.DB
	Dispatcher *dispatch.Dispatcher
	Log        *slog.Logger
	Now        func() time.Time

	wake    chan struct{}
	writing sync.Mutex // keeps an older mark from being stored after a newer one

	mu       sync.Mutex
	running  map[key]*Clock
	waiting  byNext
	stored   map[key]mark // what the last process left, until DropUnused
	unsaved  map[key]bool // clocks that started or stopped since their mark was written
	lastSeen time.Time
}

// Load reads the marks that the last process left.
func (cs *Clocks) Load(ctx context.Context) (err error) {
	cs.wake, cs.running, cs.unsaved = make(chan struct{}, 1), map[key]*Clock{}, map[key]bool{}
	cs.stored, err = loadMarks(ctx, cs.DB)
	return err
}

// Start runs a clock from its stored mark, or from now if it is new or changed. It does no I/O.
func (cs *Clocks) Start(status *health.Status, trigger schema.Trigger, zone *time.Location) *Clock {
	c := &Clock{Status: status, all: cs, schedule: trigger.Schedule, heartbeat: trigger.Heartbeat, zone: zone, digest: trigger.Digest, place: outside}
	cs.mu.Lock()
	defer cs.mu.Unlock()
	c.mark = cs.now()
	if left := cs.stored[c.key()]; left.digest == c.digest.String() && !left.at.After(c.mark) {
		c.mark = left.at.Time
	} else {
		cs.unsaved[c.key()] = true
	}
	delete(cs.stored, c.key())
	cs.running[c.key()] = c
	cs.plan(c, c.after(c.mark))
	cs.nudge()
	return c
}

// Stop also drops the clock's mark, so that the time until it runs again is not caught up.
func (c *Clock) Stop() {
	cs := c.all
	cs.mu.Lock()
	defer cs.mu.Unlock()
	delete(cs.running, c.key())
	cs.unsaved[c.key()] = true
	cs.plan(c, time.Time{})
	cs.nudge()
}

// DropUnused drops the loaded marks that no clock has started from: their
// triggers were removed or disabled while the controller was down.
func (cs *Clocks) DropUnused() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for k := range cs.stored {
		cs.unsaved[k] = true
		cs.nudge()
	}
	cs.stored = nil
}

// Run fires the clocks until ctx ends.
func (cs *Clocks) Run(ctx context.Context) {
	for ctx.Err() == nil {
		err := errors.Join(cs.SaveMarks(), cs.fire(cs.due()))
		sleep := cs.untilNext()
		if err != nil {
			cs.Log.Warn("the clocks can't be stored, and will be tried again", "error", err)
			sleep = retryAfter
		}
		select {
		case <-time.After(sleep):
		case <-cs.wake:
		case <-ctx.Done():
		}
	}
	if err := cs.SaveMarks(); err != nil {
		cs.Log.Warn("the newest clocks weren't stored, and won't catch up after the restart", "error", err)
	}
}

// now leaves out the monotonic reading, since ticks are due by the wall clock.
func (cs *Clocks) now() time.Time { return cs.Now().Truncate(time.Millisecond) }

func (cs *Clocks) nudge() {
	select {
	case cs.wake <- struct{}{}:
	default:
	}
}

// plan sets when a clock is next due. The zero time is never.
func (cs *Clocks) plan(c *Clock, next time.Time) {
	if c.place != outside {
		heap.Remove(&cs.waiting, c.place)
	}
	if c.next = next; !next.IsZero() {
		heap.Push(&cs.waiting, c)
	}
	c.Due(next)
}

func (cs *Clocks) untilNext() time.Duration {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if len(cs.waiting) == 0 {
		return longestSleep
	}
	return min(cs.waiting[0].next.Sub(cs.now()), longestSleep)
}

// due takes the ticks of one commit off the heap.
func (cs *Clocks) due() (ticks []*tick) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	now := cs.now()
	if now.Before(cs.lastSeen) {
		cs.setBack(now)
	}
	cs.lastSeen = now
	for len(ticks) < ticksInCommit && len(cs.waiting) > 0 && !cs.waiting[0].next.After(now) {
		c := heap.Pop(&cs.waiting).(*Clock)
		if c.heartbeat != nil && !c.heartbeat.Window.Contains(now, c.zone) {
			cs.plan(c, c.after(now.Add(-c.heartbeat.Every))) // the next opening
		} else {
			ticks = append(ticks, c.tickAt(now))
		}
	}
	return ticks
}

// setBack keeps a mark that now lies in the future from silencing its clock until then.
func (cs *Clocks) setBack(now time.Time) {
	for k, c := range cs.running {
		if c.mark.After(now) {
			c.mark, cs.unsaved[k] = now, true
			cs.plan(c, c.after(now))
			cs.nudge()
		}
	}
}

// fire stores the ticks' runs and marks together. If it fails, they are all still due.
func (cs *Clocks) fire(ticks []*tick) error {
	if len(ticks) == 0 {
		return nil
	}
	cs.writing.Lock()
	defer cs.writing.Unlock()
	err := cs.DB.Update(context.Background(), func(tx *store.Tx) error {
		for _, t := range ticks {
			if _, t.refusal = cs.Dispatcher.Start(tx, t.request()); t.refusal != nil && !dispatch.Refused(t.refusal) {
				return t.refusal
			}
			if err := (mark{t.key(), t.digest.String(), store.Time{Time: t.moveTo}}).save(tx); err != nil {
				return err
			}
		}
		return nil
	})
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for _, t := range ticks {
		if cs.running[t.key()] != t.Clock {
			continue
		} else if err != nil {
			t.Set(fmt.Errorf("its tick can't be stored yet: %w", err))
			cs.plan(t.Clock, t.due)
			continue
		}
		t.mark = t.moveTo
		if second := t.after(t.due); !second.IsZero() && !second.After(t.mark) {
			cs.missed(t, "late")
		}
		cs.plan(t.Clock, t.after(t.mark))
		if t.refusal == nil {
			t.Fired(t.moveTo)
		} else if !errors.Is(t.refusal, dispatch.ErrDuplicate) {
			t.Set(fmt.Errorf("its last tick was skipped: %w", t.refusal))
			cs.missed(t, "skipped")
		}
	}
	return err
}

func (cs *Clocks) missed(t *tick, reason string) {
	cs.Dispatcher.Metrics.TriggerMisses.WithLabelValues(string(t.request().Trigger), reason).Inc()
}

// SaveMarks returns once the marks of the clocks that have started or stopped
// are stored. If it fails, Run tries again.
func (cs *Clocks) SaveMarks() error {
	cs.writing.Lock()
	defer cs.writing.Unlock()
	for marks := cs.takeUnsaved(); len(marks) > 0; marks = cs.takeUnsaved() {
		err := cs.DB.Update(context.Background(), func(tx *store.Tx) error {
			for _, m := range marks {
				if err := m.save(tx); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			cs.mu.Lock()
			for _, m := range marks {
				cs.unsaved[m.key] = true
			}
			cs.mu.Unlock()
			return err
		}
	}
	return nil
}

func (cs *Clocks) takeUnsaved() (marks []mark) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for k := range cs.unsaved {
		m := mark{key: k}
		if c := cs.running[k]; c != nil {
			m.digest, m.at.Time = c.digest.String(), c.mark
		}
		delete(cs.unsaved, k)
		if marks = append(marks, m); len(marks) == marksInCommit {
			break
		}
	}
	return marks
}
