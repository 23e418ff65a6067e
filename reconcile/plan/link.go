package plan

import (
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// linker gathers the ways by which work passes. Each joins an employee and a hub.
type linker struct {
	*stops
	staff  []*profile // by slug
	byStop []*profile // nil for a hub, and for an employee that is absent or disabled
	links  []link
}

type link struct{ from, to stop }

func (p *Planner) reachIn(in *revision.Revision) *reach {
	l := linker{stops: &p.stops, staff: p.profilesIn(in)}
	l.byStop = make([]*profile, len(l.hubs))
	most := 0
	for _, own := range l.staff {
		l.byStop[own.self], most = own, most+len(own.takes)+len(own.sends)
	}
	l.links = make([]link, 0, most)
	l.linkHubs()
	l.linkMessages()
	l.linkTeams(in.Company.Teams)
	g := l.graph()
	g.traceActs()
	return g
}

func (l *linker) link(from, to stop) { l.links = append(l.links, link{from, to}) }

// linkHubs leaves out a hub that no one takes from, and a plugin's events that no one relays.
func (l *linker) linkHubs() {
	sent, taken := make([]bool, len(l.hubs)), make([]bool, len(l.hubs))
	for _, own := range l.staff {
		for _, via := range own.sends {
			sent[via] = true
		}
	}
	for _, own := range l.staff {
		for _, via := range own.takes {
			if taken[via] = sent[via] || l.hubs[via].kind != hubRelay; taken[via] {
				l.link(via, own.self)
			}
		}
	}
	for _, own := range l.staff {
		for _, via := range own.sends {
			if taken[via] {
				l.link(own.self, via)
			}
		}
	}
}

// linkMessages adds the messages and replies that an employee takes from coworkers that it names.
func (l *linker) linkMessages() {
	opened := map[stop]bool{}
	bridge := func(from *profile, kind string, to *profile) {
		via := l.of(hub{kind, l.hubs[to.self].name})
		if l.link(from.self, via); !opened[via] {
			opened[via] = true
			l.link(via, to.self)
		}
	}
	for _, own := range l.staff {
		for _, sender := range own.senders {
			other := l.byStop[sender]
			if other == nil {
				continue
			}
			mutual := other.accepts(own)
			if other.messages {
				bridge(other, hubMessage, own)
			} else if mutual && own.asks() {
				bridge(other, hubReply, own)
			}
			if mutual && other.asks() && !own.messages {
				bridge(own, hubReply, other)
			}
		}
	}
	for _, own := range l.staff {
		for _, expert := range own.experts {
			if from := l.byStop[expert]; from != nil {
				bridge(from, hubReply, own)
			}
		}
	}
}

func (l *linker) linkTeams(teams []*schema.Team) {
	for _, team := range teams {
		via := l.of(hub{hubTeam, team.Slug})
		for _, member := range team.Members {
			number, known := l.numbers[hub{hubEmployee, member.Name}]
			if !known || l.byStop[number] == nil {
				continue
			}
			if l.link(via, number); l.byStop[number].posts {
				l.link(number, via)
			}
		}
	}
}

// graph makes the vertices in one piece, and their lists in another, since this is on the path of a push.
func (l *linker) graph() *reach {
	type degree struct{ in, out int32 }
	degrees, hubs := make([]degree, len(l.hubs)), 0
	for _, k := range l.links {
		degrees[k.to].in++
		if degrees[k.from].out++; degrees[k.from].out == 1 && l.hubs[k.from].kind != hubEmployee {
			hubs++
		}
	}
	g := &reach{at: make([]*vertex, len(l.hubs)), all: make([]*vertex, len(l.staff))}
	vertices, ends := make([]vertex, len(l.staff)+hubs), make([]*vertex, 2*len(l.links))
	vertexAt := func(number stop) *vertex {
		if g.at[number] == nil {
			v, d := &vertices[0], degrees[number]
			v.hub, v.in, v.out = &l.hubs[number], ends[:0:d.in], ends[d.in:][:0:d.out]
			g.at[number], vertices, ends = v, vertices[1:], ends[d.in+d.out:]
		}
		return g.at[number]
	}
	for i, own := range l.staff {
		g.all[i] = vertexAt(own.self)
		g.all[i].profile = own
	}
	for _, k := range l.links {
		from, to := vertexAt(k.from), vertexAt(k.to)
		from.out, to.in = append(from.out, to), append(to.in, from)
	}
	return g
}
