package schema

import (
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
			e := c.Employees[at.employee]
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

// eventIndex holds places rather than workflows, so it outlasts any edit that leaves the events as they are.
type eventIndex struct {
	listeners map[string][]workflowPlace // by source
	silent    Diagnostics
}

type workflowPlace struct{ employee, workflow int32 }

// hasEventsOf reports whether the employees that changed hear and emit what they did, from the same places.
func (c *Company) hasEventsOf(previous *Company) bool {
	if previous.events.listeners == nil || len(previous.Employees) != len(c.Employees) {
		return false
	}
	alike := func(a, b *Workflow) bool {
		return a.Name == b.Name && a.RelaysAny == b.RelaysAny && slices.Equal(a.Trigger.Sources, b.Trigger.Sources) && slices.Equal(a.HeardAs, b.HeardAs)
	}
	for i, e := range c.Employees {
		if before := previous.Employees[i]; before != e && (before.Slug != e.Slug || !slices.EqualFunc(before.Workflows, e.Workflows, alike)) {
			return false
		}
	}
	return true
}

func (c *Company) indexEvents() {
	c.events = eventIndex{listeners: make(map[string][]workflowPlace, len(c.Employees))}
	for i, e := range c.Employees {
		for j, w := range e.Workflows {
			for _, source := range w.Trigger.Sources {
				c.events.listeners[source.Name] = append(c.events.listeners[source.Name], workflowPlace{int32(i), int32(j)})
			}
		}
	}
	c.warnOfSilentSources(&c.events.silent)
}

// warnOfSilentSources finds the listeners that nothing can wake.
func (c *Company) warnOfSilentSources(found *Diagnostics) {
	heard := make(map[string]bool, len(c.events.listeners))
	relaying := map[string]bool{} // plugins whose lines name their own events
	for _, e := range c.Employees {
		for _, w := range e.Workflows {
			for _, source := range w.HeardAs {
				if c.events.listeners[source] != nil {
					heard[source] = true
				}
			}
			if w.RelaysAny != "" {
				relaying[w.RelaysAny] = true
			}
		}
	}
	hints := map[string]string{}
	for _, e := range c.Employees {
		for _, w := range e.Workflows {
			for _, source := range w.Trigger.Sources {
				if origin, _, _ := strings.Cut(source.Name, "."); heard[source.Name] || relaying[origin] {
					continue
				}
				if _, guessed := hints[source.Name]; !guessed && len(hints) < maxGuesses {
					hints[source.Name] = DidYouMean(source.Name, c.emitted)
				}
				found.Warnf(source.At, "nothing emits %q, so it never wakes %s%s", source.Name, w.Name, hints[source.Name])
			}
		}
	}
}

func (c *Company) emitted(yield func(string) bool) {
	for _, e := range c.Employees {
		for _, w := range e.Workflows {
			for _, source := range w.HeardAs {
				if !yield(source) {
					return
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
			if provider.Plugin.Events[watch.Event].Multiplexed && w.RelaysAny == "" {
				w.RelaysAny = provider.Plugin.Slug
			}
		}
	}
	slices.Sort(w.HeardAs)
	w.HeardAs = slices.Compact(w.HeardAs)
}
