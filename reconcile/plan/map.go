package plan

import (
	"slices"

	"github.com/charter-controller/charter/reconcile/revision"
)

// Map is who can hand work to whom in one revision, by the same reckoning as a
// plan's paths. It doesn't change, so any number of goroutines may read it.
type Map struct {
	reach *reach
	// Exposed has, by slug, those who act outward unasked and whom outside input can reach.
	Exposed []string
}

// PlaceKind says what a place on the map is.
type PlaceKind string

const (
	PlaceOutside  PlaceKind = "outside"
	PlaceEmployee PlaceKind = "employee"
	PlaceChannel  PlaceKind = "channel" // an event, a message, a team or a shared store
	PlaceAct      PlaceKind = "act"
)

// Place is one stop on a path.
type Place struct {
	Kind  PlaceKind
	Label string
}

// Way is a channel, with those at its other end.
type Way struct {
	Via     string
	IsEvent bool
	Others  []string // the first few
	Count   int
}

// MapOf works the map out.
func (p *Planner) MapOf(in *revision.Revision) *Map {
	p.forgetIfBloated()
	m := &Map{reach: p.reachIn(in)}
	m.reach.trace()
	for _, v := range m.reach.all {
		if v.entrance != "" && v.profile.act != "" {
			m.Exposed = append(m.Exposed, v.label())
		}
	}
	return m
}

// Path returns a shortest way from outside input to an employee, if there is one,
// and on to the gravest thing that it does outward without asking, if there is one.
func (m *Map) Path(slug string) (path []Place) {
	own := m.reach.employee(slug)
	if own == nil {
		return nil
	}
	for v := own; v != nil; v = v.backward {
		kind := PlaceChannel
		if v.profile != nil {
			kind = PlaceEmployee
		}
		if path = append(path, Place{kind, v.label()}); len(path) == maxPath {
			path = append(path, Place{PlaceChannel, "…"})
			break
		}
	}
	if own.entrance != "" {
		path = append(path, Place{PlaceOutside, own.entrance})
	}
	if slices.Reverse(path); own.profile.act != "" {
		path = append(path, Place{PlaceAct, own.profile.act})
	}
	return path
}

// Ways returns the channels by which others can hand an employee work, and by which it can hand them work.
func (m *Map) Ways(slug string) (in, out []Way) {
	own := m.reach.employee(slug)
	if own == nil {
		return nil, nil
	}
	ways := func(channels, opposite []*vertex, ends func(*vertex) []*vertex) (found []Way) {
		for _, via := range channels {
			way := Way{Via: via.label(), IsEvent: via.kind == hubEvent || via.kind == hubRelay}
			for _, other := range ends(via) {
				if other == own || slices.Contains(way.Others, other.label()) {
					continue
				} else if len(way.Others) == maxDrawn { // a crowd is counted, not walked
					if way.Count = len(ends(via)); slices.Contains(opposite, via) {
						way.Count--
					}
					break
				}
				way.Others, way.Count = append(way.Others, other.label()), way.Count+1
			}
			if way.Count > 0 {
				found = append(found, way)
			}
		}
		return found
	}
	return ways(own.in, own.out, func(via *vertex) []*vertex { return via.in }), ways(own.out, own.in, func(via *vertex) []*vertex { return via.out })
}
