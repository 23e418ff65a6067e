package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Listener is a workflow with an event trigger.
type Listener struct {
	Employee *Employee
	Workflow *Workflow
}

// Listeners returns the workflows that hear an event, enabled or not. An event
// is heard by its name, and by its name after its origin: an employee or a plugin.
func (c *Company) Listeners(origin, name string) []Listener {
	var heard []Listener
	seen := map[*Workflow]bool{}
	for _, source := range SourcesOf(origin, name) {
		for _, at := range c.events.listeners[source] {
			e := c.Employee(at.employee)
			if w := e.Workflows[at.workflow]; !seen[w] {
				seen[w], heard = true, append(heard, Listener{e, w})
			}
		}
	}
	return heard
}

// SourcesOf returns every entry of an event trigger's sources that would hear
// an event. With no origin, the name is heard only as it is.
func SourcesOf(origin, name string) []string {
	sources := []string{"*"}
	spellings := []string{name}
	if origin != "" {
		spellings = append(spellings, origin+"."+name)
	}
	for _, full := range spellings {
		sources = append(sources, full)
		for i := range len(full) {
			if full[i] == '.' {
				sources = append(sources, full[:i+1]+"*")
			}
		}
	}
	return sources
}

// eventIndex says who hears each source, and whether anything emits it. It holds
// places rather than workflows, so it outlasts any edit that leaves the events as they are.
type eventIndex struct {
	listeners map[string][]workflowPlace // by source, in order
	emitters  map[string]int32           // how many workflows each source would hear
	relays    map[string]int32           // how many relay each plugin whose lines name their own events
	silent    []string                   // the sources that are heard and never emitted, in order
	warnings  Diagnostics
}

type workflowPlace struct {
	employee string
	workflow int
}

// indexEvents brings the index of previous up to date.
func (c *Company) indexEvents(previous *Company) {
	c.events = previous.events
	var leaving, joining []*Employee
	for before, after := range c.Changes(previous) {
		if !slices.EqualFunc(workflowsOf(before), workflowsOf(after), sameEvents) {
			leaving, joining = append(leaving, before), append(joining, after)
		}
	}
	if len(leaving) == 0 {
		return
	}
	x := &c.events
	*x = eventIndex{listeners: copyOf(x.listeners), emitters: copyOf(x.emitters), relays: copyOf(x.relays)}
	x.countEmitters(leaving, -1)
	x.countEmitters(joining, 1)
	x.replaceListeners(leaving, joining)
	x.findSilent(&previous.events, leaving, joining)
	c.warnOfSilentSources(&x.warnings)
}

func workflowsOf(e *Employee) []*Workflow {
	if e == nil {
		return nil
	}
	return e.Workflows
}

func sameEvents(a, b *Workflow) bool {
	return a.Name == b.Name && slices.Equal(a.RelaysAny, b.RelaysAny) && slices.Equal(a.Trigger.Sources, b.Trigger.Sources) && slices.Equal(a.HeardAs, b.HeardAs)
}

// copyOf is never nil.
func copyOf[T any](m map[string]T) map[string]T {
	if m == nil {
		return map[string]T{}
	}
	return maps.Clone(m)
}

func (x *eventIndex) countEmitters(employees []*Employee, change int32) {
	count := func(counts map[string]int32, name string) {
		if counts[name] += change; counts[name] == 0 {
			delete(counts, name)
		}
	}
	for _, e := range employees {
		for _, w := range workflowsOf(e) {
			for _, source := range w.HeardAs {
				count(x.emitters, source)
			}
			for _, plugin := range w.RelaysAny {
				count(x.relays, plugin)
			}
		}
	}
}

func (x *eventIndex) replaceListeners(leaving, joining []*Employee) {
	gone, lists := map[string]bool{}, map[string][]workflowPlace{}
	for _, e := range leaving {
		for _, w := range workflowsOf(e) {
			for _, source := range w.Trigger.Sources {
				gone[e.Slug], lists[source.Name] = true, nil
			}
		}
	}
	for _, e := range joining {
		for i, w := range workflowsOf(e) {
			for _, source := range w.Trigger.Sources {
				lists[source.Name] = append(lists[source.Name], workflowPlace{e.Slug, i})
			}
		}
	}
	for source, list := range lists {
		for _, at := range x.listeners[source] {
			if !gone[at.employee] {
				list = append(list, at)
			}
		}
		slices.SortFunc(list, func(a, b workflowPlace) int {
			return cmp.Or(strings.Compare(a.employee, b.employee), cmp.Compare(a.workflow, b.workflow))
		})
		if x.listeners[source] = list; list == nil {
			delete(x.listeners, source)
		}
	}
}

// findSilent looks only at the sources that were silent, or that a change could have silenced.
func (x *eventIndex) findSilent(before *eventIndex, leaving, joining []*Employee) {
	suspects := slices.Clone(before.silent)
	for _, e := range slices.Concat(leaving, joining) {
		for _, w := range workflowsOf(e) {
			suspects = append(append(suspects, w.HeardAs...), Names(w.Trigger.Sources)...)
		}
	}
	if !maps.Equal(before.relays, x.relays) {
		suspects = slices.Collect(maps.Keys(x.listeners))
	}
	for _, source := range suspects {
		if origin, _, _ := strings.Cut(source, "."); x.listeners[source] != nil && x.emitters[source] == 0 && x.relays[origin] == 0 {
			x.silent = append(x.silent, source)
		}
	}
	slices.Sort(x.silent)
	x.silent = slices.Compact(x.silent)
}

func (c *Company) warnOfSilentSources(found *Diagnostics) {
	for n, name := range c.events.silent {
		var hint string
		if n < maxGuesses {
			hint = DidYouMean(name, maps.Keys(c.events.emitters))
		}
		for _, at := range slices.Compact(slices.Clone(c.events.listeners[name])) {
			w := c.Employee(at.employee).Workflows[at.workflow]
			for _, source := range w.Trigger.Sources {
				if source.Name == name {
					found.Warnf(source.At, "nothing emits %q, so it never wakes %s%s", name, w.Name, hint)
				}
			}
		}
	}
}

func (c *Commons) linkEvents(e *Employee, w *Workflow) {
	for _, event := range w.Events() {
		w.HeardAs = append(w.HeardAs, SourcesOf(e.Slug, event.Name)...)
	}
	if watch := w.Trigger.Watch; watch != nil {
		for _, provider := range c.WatchProviders(e.Slug, watch.Target.Name, "") {
			w.HeardAs = append(w.HeardAs, SourcesOf("", provider.Plugin.Slug+"."+watch.Event)...)
			if provider.Plugin.Events[watch.Event].Multiplexed && !slices.Contains(w.RelaysAny, provider.Plugin.Slug) {
				w.RelaysAny = append(w.RelaysAny, provider.Plugin.Slug)
			}
		}
	}
	slices.Sort(w.HeardAs)
	w.HeardAs = slices.Compact(w.HeardAs)
}
