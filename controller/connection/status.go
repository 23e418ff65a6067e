package connection

import (
	"maps"
	"slices"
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
