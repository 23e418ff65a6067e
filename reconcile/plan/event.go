package plan

import (
	"fmt"

	"github.com/charter-controller/charter/schema"
)

func hubsOf(e *schema.Employee, of func(*schema.Workflow) []hub) (hubs []hub, at map[hub]schema.Pos) {
	at = map[hub]schema.Pos{}
	for _, w := range running(e) {
		for _, h := range of(w) {
			if _, seen := at[h]; !seen {
				hubs, at[h] = append(hubs, h), w.At
			}
		}
	}
	return hubs, at
}

// events finds the events that an employee newly emits or hears. One that leads
// to an act outward widens. Any other is only wiring, which has its own line.
func (c *comparison) events(before, after *schema.Employee) {
	for _, side := range []struct {
		verb string
		of   func(*schema.Workflow) []hub
	}{{"emits", emitted}, {"hears", heard}} {
		oldHubs, was := hubsOf(before, side.of)
		hubs, is := hubsOf(after, side.of)
		for _, h := range hubs {
			if _, known := was[h]; !known {
				c.newEvent(after, side.verb, h, is[h])
			}
		}
		for _, h := range oldHubs {
			if _, kept := is[h]; !kept {
				c.closedEvent(before, side.verb, h)
			}
		}
	}
}

func (c *comparison) newEvent(e *schema.Employee, verb string, h hub, at schema.Pos) {
	g := c.reach()
	own, via := g.employee(e.Slug), c.hubIn(g, h)
	if via == nil {
		return
	}
	ch := Change{Effect: Widens, Employee: e.Slug, Subject: verb + " " + h.label(), To: h.label(), At: at.String(), prominent: true}
	if verb == "emits" {
		c.draw([]*vertex{own}, via.label(), via.out, true)
		if !via.outward() {
			return
		}
		ch.Sentence = fmt.Sprintf("%s can hand work to %s, by the event %s.", e.Slug, via.onward.label(), via.label())
		ch.Path = g.across(own, via)
	} else {
		c.draw(via.in, via.label(), []*vertex{own}, true)
		if !own.outward() {
			return
		}
		ch.Sentence = fmt.Sprintf("%s will take work from whoever emits %s.", e.Slug, via.label())
		ch.Path = g.across(via, own)
	}
	c.add(ch)
}

// closedEvent only draws: the workflow's own line says what changed.
func (c *comparison) closedEvent(e *schema.Employee, verb string, h hub) {
	if c.baseGraph == nil {
		c.baseGraph = c.reachIn(c.base)
	}
	own, via := []*vertex{c.baseGraph.employee(e.Slug)}, c.hubIn(c.baseGraph, h)
	if via != nil && verb == "emits" {
		c.draw(own, via.label(), via.out, false)
	} else if via != nil {
		c.draw(via.in, via.label(), own, false)
	}
}

// maxDrawn is how many employees on one side of a handoff are named in the picture.
const maxDrawn = 4

func (c *comparison) draw(from []*vertex, via string, to []*vertex, added bool) {
	names := func(side []*vertex) (labels []string) {
		if len(side) > maxDrawn {
			return []string{counted(len(side), "employee", "employees")}
		}
		for _, v := range side {
			labels = append(labels, v.label())
		}
		return labels
	}
	for _, sender := range names(from) {
		for _, receiver := range names(to) {
			c.Handoffs = append(c.Handoffs, Handoff{sender, via, receiver, added})
		}
	}
}
