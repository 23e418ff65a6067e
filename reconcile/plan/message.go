package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/schema"
)

func audience(refs []schema.Ref, everyone bool) []string {
	if everyone {
		return []string{anyone}
	}
	return slices.Compact(slices.Sorted(slices.Values(schema.Names(refs))))
}

func describeAudience(names []string) string {
	if slices.Contains(names, anyone) {
		return "every employee"
	}
	return cmp.Or(schema.FewOf(names, 12), "no one")
}

// gained returns who is in is and wasn't in was.
func gained(was, is []string) []string {
	if slices.Contains(was, anyone) {
		return nil
	}
	return missing(is, was)
}

func (c *comparison) senders(before, after *schema.Employee) {
	was, is := audience(before.AcceptsFrom, before.AcceptsFrom == nil), audience(after.AcceptsFrom, after.AcceptsFrom == nil)
	if slices.Equal(was, is) {
		return
	}
	ch := Change{
		Effect: Narrows, Employee: after.Slug, Subject: "accepts_from", From: describeAudience(was), To: describeAudience(is),
		At: cmp.Or(after.ControlLine("accepts_from"), after.ControlsAt).String(), Result: Result{Among: gained(was, is)},
	}
	ch.Sentence = fmt.Sprintf("%s will take messages from %s (was: %s).", after.Slug, ch.To, ch.From)
	if lost := gained(is, was); len(lost) > 0 {
		c.Handoffs = append(c.Handoffs, Handoff{describeAudience(lost), "a message", after.Slug, false})
	}
	if len(ch.Result.Among) > 0 {
		g := c.reach()
		own := g.employee(after.Slug)
		c.Handoffs = append(c.Handoffs, Handoff{describeAudience(ch.Result.Among), "a message", after.Slug, true})
		ch.Effect = Steers
		if own.outward() {
			ch.Effect, ch.prominent = Widens, true
			if sender := c.newSender(own, was, ch.Result.Among); sender != nil {
				if path := g.pathTo(sender); path != nil {
					ch.Path = slices.Concat(path, []string{"a message", after.Slug}, pathFrom(own))
				}
			}
		}
	}
	c.add(ch)
}

// newSender picks one of those gained that may send messages, and that outside input reaches.
func (c *comparison) newSender(receiver *vertex, was, gained []string) *vertex {
	g := c.reach()
	if slices.Contains(gained, anyone) {
		via := c.hubIn(g, hub{kind: hubMessage})
		if g.pathTo(via) == nil || via.backward == receiver || slices.Contains(was, via.backward.label()) {
			return nil
		}
		return via.backward
	}
	for _, slug := range gained {
		if v := g.employee(slug); v != nil && v.profile.messages && g.pathTo(v) != nil {
			return v
		}
	}
	return nil
}
