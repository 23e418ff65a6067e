// Package clock fires schedules and heartbeats, all from one goroutine. Each
// has a stored mark that says how far it has fired, and that moves in the
// transaction which makes the run.
//
// It works out no dates itself: schema/when does.
package clock

import (
	"time"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/trigger/health"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/when"
)

// punctual is how late a heartbeat may fire and still keep its rhythm.
const punctual = 5 * time.Second

// Clock is one running schedule or heartbeat.
type Clock struct {
	*health.Status
	all       *Clocks
	schedule  *when.Schedule
	heartbeat *when.Heartbeat
	zone      *time.Location
	digest    schema.Digest

	// Guarded by all.mu.
	mark  time.Time // every tick up to here has been dealt with
	next  time.Time
	place int // in the heap, or outside
}

const outside = -1

func (c *Clock) key() key { return key{c.Employee, c.Workflow} }

// after returns the first tick later than t, or the zero time if there is none.
func (c *Clock) after(t time.Time) time.Time {
	if c.heartbeat != nil {
		return c.heartbeat.Next(t, c.zone).In(c.zone)
	}
	return c.schedule.Next(t, c.zone)
}

// tick is one firing, which stands for all that were missed before it.
type tick struct {
	*Clock
	due     time.Time
	moveTo  time.Time // the mark once it is stored
	refusal error
}

func (c *Clock) tickAt(now time.Time) *tick {
	t := &tick{Clock: c, due: c.next, moveTo: now}
	if c.heartbeat != nil && now.Sub(t.due) < min(punctual, c.heartbeat.Every) {
		t.moveTo = t.due
	}
	return t
}

// request claims a schedule's instant, which comes round again if the system's time is set back.
func (t *tick) request() dispatch.Request {
	request := dispatch.Request{Employee: t.Employee, Workflow: t.Workflow, Trigger: schema.TriggerHeartbeat}
	if t.schedule != nil {
		request.Trigger, request.Claim = schema.TriggerSchedule, "tick "+t.due.UTC().Format(time.RFC3339)
	}
	return request
}

// byNext is a heap of clocks, the earliest first.
type byNext []*Clock

func (h byNext) Len() int           { return len(h) }
func (h byNext) Less(i, j int) bool { return h[i].next.Before(h[j].next) }

func (h byNext) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].place, h[j].place = i, j
}

func (h *byNext) Push(item any) {
	c := item.(*Clock)
	c.place = len(*h)
	*h = append(*h, c)
}

func (h *byNext) Pop() any {
	last := len(*h) - 1
	c := (*h)[last]
	(*h)[last], c.place = nil, outside
	*h = (*h)[:last]
	return c
}
