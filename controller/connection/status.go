package connection

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charter-controller/charter/schema"
)

// State is how a connection's latest check went.
type State string

const (
	Starting  State = "starting" // it hasn't been checked since it last changed
	Healthy   State = "healthy"
	Unhealthy State = "unhealthy"
)

// Status is how one connection stands.
type Status struct {
	*schema.Connection
	State     State
	Problem   string
	CheckedAt time.Time
	Withheld  []Withheld
}

// Statuses reports on the connections of this stage, by name.
func (c *Connections) Statuses() (statuses []Status) {
	c.links.mu.Lock()
	all := c.links.byName // Apply replaces the map, and never changes it after
	c.links.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(all)) {
		statuses = append(statuses, all[name].status())
	}
	return statuses
}

func (l *link) status() Status {
	want, latest := l.want.Load(), l.health.Load()
	s := Status{Connection: want.Connection, State: Starting}
	if latest == nil {
		return s
	}
	if s.State, s.Problem, s.CheckedAt = Healthy, latest.problem, latest.at; s.Problem != "" {
		s.State = Unhealthy
	}
	if latest.offered == nil {
		return s
	}
	pins := want.in.Company.Pins[want.Name()].Tools
	names := slices.AppendSeq(slices.Collect(maps.Keys(pins)), maps.Keys(latest.offered))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if w, withheld := compare(name, pins[name].Definition, latest.offered[name]); withheld {
			s.Withheld = append(s.Withheld, w)
		}
	}
	return s
}

// Counts sums the Statuses.
type Counts struct {
	ByState  map[State]int
	Withheld int
	Repairs  int64 // times that an unhealthy connection became healthy with no change to the repository
}

// Counts takes no longer for more connections.
func (c *Connections) Counts() Counts {
	t := &c.links.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	return Counts{map[State]int{Starting: t.byState[Starting], Healthy: t.byState[Healthy], Unhealthy: t.byState[Unhealthy]}, t.withheld, t.repairs.Load()}
}

// tally keeps the Counts as the links change.
type tally struct {
	repairs atomic.Int64

	mu       sync.Mutex
	byState  map[State]int
	withheld int
}

// share is what one link adds to the tally.
type share struct {
	state    State // empty while it isn't counted
	withheld int
	dropped  bool // for good, though its last check may yet report
}

func (t *tally) recount(l *link) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !l.share.dropped {
		now := l.status()
		t.replace(l, share{state: now.State, withheld: len(now.Withheld)})
	}
}

func (t *tally) drop(l *link) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.replace(l, share{dropped: true})
}

func (t *tally) replace(l *link, now share) {
	if t.byState == nil {
		t.byState = map[State]int{}
	}
	t.byState[l.share.state]--
	t.byState[now.state]++
	t.withheld += now.withheld - l.share.withheld
	l.share = now
}
