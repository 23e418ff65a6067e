package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// entrance is a way in for the outside world that a workflow opens.
type entrance struct {
	digest, about string
	at            schema.Pos
}

func entrancesOf(company *schema.Company, e *schema.Employee) map[string]entrance {
	entrances := map[string]entrance{}
	for _, w := range running(e) {
		opened := entrance{digest: w.Trigger.Digest.String(), at: w.Trigger.At}
		switch t := w.Trigger; {
		case t.Webhook != nil && t.Webhook.Scheme == "public":
			opened.about = fmt.Sprintf("from anyone who can reach /hooks/%s/%s", e.Slug, w.Name)
		case t.Webhook != nil:
			opened.about = fmt.Sprintf("from /hooks/%s/%s, checked by the %s scheme", e.Slug, w.Name, t.Webhook.Scheme)
			if t.Webhook.Secret != "" {
				opened.about += " with " + string(t.Webhook.Secret)
			}
		case t.Folder != nil:
			opened.about = "from, and read, the folder " + t.Folder.Path
		case t.Watch != nil && !declared(company, e, t.Watch):
			opened.about = fmt.Sprintf("from the command %q, which %s doesn't declare", t.Watch.Command, t.Watch.Target.Name)
		case t.Watch != nil:
			// Inputs can fill a declared command, and the event picks what is read.
			opened.about = fmt.Sprintf("from %s, on its event %q", t.Watch.Target.Name, cmp.Or(t.Watch.Event, t.Watch.Command))
		default:
			continue
		}
		entrances[string(w.Trigger.Type)+" "+w.Name] = opened
	}
	return entrances
}

func declared(company *schema.Company, e *schema.Employee, watch *schema.Watch) bool {
	providers := company.WatchProviders(e.Slug, watch.Target.Name, "")
	return watch.Command == "" || len(providers) > 0 && !slices.ContainsFunc(providers, func(p schema.Provider) bool {
		for _, event := range p.Plugin.Events {
			if event.Command == watch.Command {
				return false
			}
		}
		return true
	})
}

func running(e *schema.Employee) []*schema.Workflow {
	if e == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.Workflows), func(w *schema.Workflow) bool { return !w.Enabled })
}

func (c *comparison) entrances(before, after *schema.Employee) {
	was, is := entrancesOf(c.base.Company, before), entrancesOf(c.head.Company, after)
	for _, subject := range keys(was, is) {
		old, now := was[subject], is[subject]
		if now.digest == "" || old.digest == now.digest && old.about == now.about {
			continue // one that closes goes with its workflow
		}
		v := c.reach().employees[after.Slug]
		name, isWatch := strings.CutPrefix(subject, "watch ")
		if isWatch && !v.outward() && declared(c.head.Company, after, after.Workflow(name).Trigger.Watch) {
			continue // only wiring, which has its own line
		}
		ch := Change{
			Effect: Widens, Employee: after.Slug, Subject: subject, From: old.about, To: now.about, At: now.at.String(),
			Sentence: fmt.Sprintf("%s will take work %s.", after.Slug, now.about), Result: Result{Exactly: now.digest}, stands: true,
		}
		if v.outward() {
			ch.Path = append([]string{subject, after.Slug}, pathFrom(v)...)
		}
		c.add(ch)
	}
}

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
	own, via := g.employees[e.Slug], g.hubs[h]
	if via == nil || h.kind == hubRelay && len(via.in) == 0 {
		return
	}
	ch := Change{Effect: Widens, Employee: e.Slug, Subject: verb + " " + h.label(), To: h.label(), At: at.String(), stands: true}
	if verb == "emits" {
		c.draw([]*vertex{own}, via.label, via.out, true)
		if !via.outward() {
			return
		}
		ch.Sentence = fmt.Sprintf("%s can hand work to %s, by the event %s.", e.Slug, via.onward.label, via.label)
		ch.Path = g.across(own, via)
	} else {
		c.draw(via.in, via.label, []*vertex{own}, true)
		if !own.outward() {
			return
		}
		ch.Sentence = fmt.Sprintf("%s will take work from whoever emits %s.", e.Slug, via.label)
		ch.Path = g.across(via, own)
	}
	c.add(ch)
}

// closedEvent only draws: the workflow's own line says what changed.
func (c *comparison) closedEvent(e *schema.Employee, verb string, h hub) {
	if c.baseGraph == nil {
		c.baseGraph = (&Planner{c.profiles}).reachIn(c.base)
	}
	own, via := []*vertex{c.baseGraph.employees[e.Slug]}, c.baseGraph.hubs[h]
	if via != nil && verb == "emits" {
		c.draw(own, via.label, via.out, false)
	} else if via != nil {
		c.draw(via.in, via.label, own, false)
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
			labels = append(labels, v.label)
		}
		return labels
	}
	for _, sender := range names(from) {
		for _, receiver := range names(to) {
			c.Handoffs = append(c.Handoffs, Handoff{sender, via, receiver, added})
		}
	}
}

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
	return cmp.Or(list(names, 12), "no one")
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
		At: cmp.Or(after.ControlLines["accepts_from"], after.ControlsAt).String(), Result: Result{Among: gained(was, is)},
	}
	ch.Sentence = fmt.Sprintf("%s will take messages from %s (was: %s).", after.Slug, ch.To, ch.From)
	if lost := gained(is, was); len(lost) > 0 {
		c.Handoffs = append(c.Handoffs, Handoff{describeAudience(lost), "a message", after.Slug, false})
	}
	if len(ch.Result.Among) > 0 {
		g := c.reach()
		own := g.employees[after.Slug]
		c.Handoffs = append(c.Handoffs, Handoff{describeAudience(ch.Result.Among), "a message", after.Slug, true})
		if ch.Effect = Steers; own.outward() {
			ch.Effect, ch.stands = Widens, true
			if via := cmp.Or(g.hubs[hub{hubMessage, after.Slug}], g.hubs[hub{kind: hubMessage}]); via != nil && (len(after.AcceptsFrom) == 0 || via.hub.name != "") {
				ch.Path = g.across(via, own)
			}
		}
	}
	c.add(ch)
}

func teamsOf(company *schema.Company) map[string]*schema.Team {
	teams := map[string]*schema.Team{}
	for _, team := range company.Teams {
		teams[team.Slug] = team
	}
	return teams
}

func (c *comparison) teams() {
	was, is := teamsOf(c.base.Company), teamsOf(c.head.Company)
	for _, slug := range keys(was, is) {
		old, now, subject := cmp.Or(was[slug], &schema.Team{}), is[slug], "team "+slug
		if now == nil {
			c.add(Change{Effect: Narrows, Subject: subject, At: old.At.String(), Sentence: "The " + subject + " is dissolved."})
			continue
		}
		at, members, oldMembers := now.At.String(), schema.Names(now.Members), schema.Names(old.Members)
		if left := missing(oldMembers, members); len(left) > 0 {
			c.add(Change{Effect: Narrows, Subject: subject + " leavers", At: at, Sentence: fmt.Sprintf("The %s loses %s.", subject, list(left, 12))})
			c.Handoffs = append(c.Handoffs, Handoff{list(left, maxDrawn), "membership", subject, false})
		}
		if joined := missing(members, oldMembers); len(joined) > 0 {
			ch := Change{Effect: Steers, Subject: subject + " members", From: list(oldMembers, 12), To: list(members, 12), At: at, Result: Result{Among: joined}}
			ch.Sentence = fmt.Sprintf("The %s gains %s; its members can hand each other work.", subject, list(joined, 12))
			if c.steer(&ch, c.vertices(members)...); ch.NeedsSignoff {
				ch.Effect = Widens
			}
			c.add(ch)
			c.Handoffs = append(c.Handoffs, Handoff{list(joined, maxDrawn), "membership", subject, true})
		}
		if was[slug] != nil && now.Lead.Name != "" && old.Lead.Name != now.Lead.Name {
			c.add(Change{
				Effect: Widens, Subject: subject + " lead", From: old.Lead.Name, To: now.Lead.Name, At: at, Result: Result{Exactly: now.Lead.Name},
				Sentence: fmt.Sprintf("Posts to the %s will go to %s (was: %s).", subject, now.Lead.Name, cmp.Or(old.Lead.Name, "no one")),
			})
		}
		if old.Digest != now.Digest {
			ch := Change{Effect: Steers, Subject: subject + " mission", At: at, Result: Result{Exactly: now.Digest.String()}, Sentence: "The " + subject + " has a new mission."}
			c.steer(&ch, c.vertices(members)...)
			c.add(ch)
		}
	}
}

func (c *comparison) vertices(slugs []string) []*vertex {
	vertices := make([]*vertex, len(slugs))
	for i, slug := range slugs {
		vertices[i] = c.reach().employees[slug]
	}
	return vertices
}
