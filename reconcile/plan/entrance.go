package plan

import (
	"cmp"
	"fmt"
	"maps"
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
			opened.about = "from the folder " + t.Folder.Path + ", and can read the files there"
		case t.Watch != nil && !declared(company, e, t.Watch):
			opened.about = fmt.Sprintf("from the command %q, which %s doesn't declare", t.Watch.Command, t.Watch.Target.Name)
		case t.Watch != nil:
			// Inputs can fill a declared command, and the event picks what is read.
			opened.about = fmt.Sprintf("from %s, whenever that reports %q", t.Watch.Target.Name, cmp.Or(t.Watch.Event, t.Watch.Command))
		default:
			continue
		}
		entrances[string(w.Trigger.Type)+" "+w.Name] = opened
	}
	return entrances
}

// declared reports whether each plugin that could feed a watch has its command among its own events.
func declared(company *schema.Company, e *schema.Employee, watch *schema.Watch) bool {
	if watch.Command == "" {
		return true
	}
	providers := company.WatchProviders(e.Slug, watch.Target.Name, "")
	for _, p := range providers {
		events := slices.Collect(maps.Values(p.Plugin.Events))
		if !slices.ContainsFunc(events, func(event schema.PluginEvent) bool { return event.Command == watch.Command }) {
			return false
		}
	}
	return len(providers) > 0
}

func (c *comparison) entrances(before, after *schema.Employee) {
	was, is := entrancesOf(c.base.Company, before), entrancesOf(c.head.Company, after)
	for _, subject := range keys(was, is) {
		old, now := was[subject], is[subject]
		if now.digest == "" || old.digest == now.digest && old.about == now.about {
			continue // one that closes goes with its workflow
		}
		v := c.reach().employee(after.Slug)
		name, isWatch := strings.CutPrefix(subject, "watch ")
		if isWatch && !v.outward() && declared(c.head.Company, after, after.Workflow(name).Trigger.Watch) {
			continue // only wiring, which has its own line
		}
		ch := Change{
			Effect: Widens, Employee: after.Slug, Subject: subject, From: old.about, To: now.about, At: now.at.String(),
			Sentence: fmt.Sprintf("%s will take work %s.", after.Slug, now.about), Result: Result{Exactly: now.digest}, prominent: true,
		}
		if v.outward() {
			ch.Path = append([]string{subject, after.Slug}, pathFrom(v)...)
		}
		c.add(ch)
	}
}
