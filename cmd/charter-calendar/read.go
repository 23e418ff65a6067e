package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-ical"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

const (
	defaultDays, maxDays       = 30, 731
	defaultResults, maxResults = 100, 1000
)

// event is an occurrence as an employee sees it.
type event struct {
	ID          string     `json:"id"`
	Occurrence  string     `json:"occurrence,omitempty"`
	Title       string     `json:"title"`
	Start       string     `json:"start"`
	End         string     `json:"end"`
	AllDay      bool       `json:"allDay"`
	Status      string     `json:"status"`
	Busy        bool       `json:"busy"`
	Location    string     `json:"location,omitempty"`
	Description string     `json:"description,omitempty"`
	Recurrence  string     `json:"recurrence,omitempty"`
	Organizer   string     `json:"organizer,omitempty"`
	Attendees   []attendee `json:"attendees,omitempty"`
	Guests      []string   `json:"guests"`
	ETag        string     `json:"etag,omitempty"`
}

func (a *account) view(o occurrence) event {
	e := event{
		ID: o.uid, Title: text(o.event, ical.PropSummary), Start: o.start.show(a.zone), End: o.end.show(a.zone),
		AllDay: o.start.allDay, Status: o.status(), Busy: a.busy(o), Location: text(o.event, ical.PropLocation),
		Description: text(o.event, ical.PropDescription), Recurrence: text(o.main(), ical.PropRecurrenceRule),
		Attendees: attendeesOf(o.event), Guests: o.guests(a.email), ETag: o.etag,
	}
	if !o.original.isZero() {
		e.Occurrence = o.original.show(a.zone)
	}
	if organizer := o.event.Props.Get(ical.PropOrganizer); organizer != nil {
		e.Organizer = addressOf(*organizer)
	}
	return e
}

const cancelled = "cancelled"

func statusOf(c *ical.Component) string {
	return cmp.Or(strings.ToLower(strings.TrimSpace(text(c, ical.PropStatus))), "confirmed")
}

// status is cancelled for every occurrence of an event that is.
func (o occurrence) status() string {
	if main := o.main(); statusOf(main) == cancelled && !has(main, ical.PropRecurrenceID) {
		return cancelled
	}
	return statusOf(o.event)
}

func (a *account) busy(o occurrence) bool {
	declined := slices.ContainsFunc(attendeesOf(o.event), func(p attendee) bool { return p.Email == a.email && p.Response == "declined" })
	return !declined && o.status() != cancelled && !strings.EqualFold(text(o.event, ical.PropTransparency), "TRANSPARENT")
}

// agenda is what takes place in a period, earliest first.
type agenda struct {
	start, end  time.Time
	occurrences []occurrence
	problems    []string
}

func (a *account) agenda(f plugin.Flags, args []string, required ...string) (agenda, error) {
	var startText, endText string
	f.Line(&startText, "start", maxLine)
	f.Line(&endText, "end", maxLine)
	if err := f.Parse(args, required...); err != nil {
		return agenda{}, err
	}
	start, startErr := a.parseMoment("start", startText)
	end, err := a.parseMoment("end", endText)
	if err := cmp.Or(startErr, err); err != nil {
		return agenda{}, err
	}
	start = cmp.Or(start, momentAt(time.Now().Truncate(time.Second)))
	g := agenda{start: start.instant(), end: cmp.Or(end, start.addDays(defaultDays)).instant()}
	if !g.end.After(g.start) {
		return g, errOrder
	} else if g.end.After(g.start.AddDate(0, 0, maxDays)) {
		return g, fmt.Errorf("the period may be at most %d days long", maxDays)
	}

	objects, problems, err := a.store.search(filter{start: g.start, end: g.end})
	g.problems = problems
	for _, o := range objects {
		for _, s := range o.split(a.home) {
			g.add(s)
		}
	}
	slices.SortStableFunc(g.occurrences, func(a, b occurrence) int {
		return cmp.Or(a.start.instant().Compare(b.start.instant()), cmp.Compare(a.uid, b.uid))
	})
	return g, err
}

var errOrder = errors.New("end must be after start; an end that is a date is the day after the last")

func (g *agenda) add(s *series) {
	all, err := s.occurrences(g.start, g.end)
	if err != nil {
		g.problems = append(g.problems, fmt.Sprintf("%s: the event %.100q: %v", s.path, s.uid, err))
	}
	for _, o := range all {
		start, end := o.start.instant(), o.end.instant()
		if o.status() != cancelled && start.Before(g.end) && (end.After(g.start) || start.Equal(g.start)) {
			g.occurrences = append(g.occurrences, o)
		}
	}
}

type results struct {
	Results  []event  `json:"results"`
	Total    int      `json:"total"`
	Problems []string `json:"problems,omitempty"`
}

func listEvents(a *account, args []string) (any, error) {
	var (
		query string
		limit int64 = defaultResults
	)
	f := a.flags()
	f.Line(&query, "query", maxLine)
	f.Positive(&limit, "limit", maxResults)
	g, err := a.agenda(f, args)
	found := results{Results: []event{}, Problems: g.problems}
	for _, o := range g.occurrences {
		words := text(o.event, ical.PropSummary) + "\n" + text(o.event, ical.PropLocation) + "\n" + text(o.event, ical.PropDescription)
		if !strings.Contains(strings.ToLower(words), strings.ToLower(query)) {
			continue
		}
		if found.Total++; found.Total <= int(limit) {
			found.Results = append(found.Results, a.view(o))
		}
	}
	return found, err
}

func getEvent(a *account, args []string) (any, error) {
	var t target
	if err := t.flags(a).Parse(args, "id"); err != nil {
		return nil, err
	}
	o, err := t.find(a)
	if err != nil {
		return nil, err
	}
	return a.view(o), nil
}

type period struct {
	Start string `json:"start"`
	End   string `json:"end"`
}

type availability struct {
	Busy []period `json:"busy"`
	Free []period `json:"free"`
}

func getAvailability(a *account, args []string) (any, error) {
	var minutes int64
	f := a.flags()
	f.Positive(&minutes, "minutes", maxDays*24*60)
	g, err := a.agenda(f, args, "start", "end")
	if err != nil {
		return nil, err
	} else if len(g.problems) > 0 {
		return nil, fmt.Errorf("no time can be called free while events can't be read: %s", strings.Join(g.problems, "; "))
	}

	found := availability{Busy: []period{}, Free: []period{}}
	show := func(t time.Time) string { return momentAt(t).show(a.zone) }
	reached := g.start
	freeUntil := func(t time.Time) {
		if t.After(reached) && t.Sub(reached) >= time.Duration(minutes)*time.Minute {
			found.Free = append(found.Free, period{show(reached), show(t)})
		}
	}
	for _, o := range g.occurrences {
		start := slices.MaxFunc([]time.Time{o.start.instant(), reached}, time.Time.Compare)
		end := slices.MinFunc([]time.Time{o.end.instant(), g.end}, time.Time.Compare)
		if !a.busy(o) || !end.After(start) {
			continue
		}
		if freeUntil(start); start.After(reached) || len(found.Busy) == 0 {
			found.Busy = append(found.Busy, period{Start: show(start)})
		}
		found.Busy[len(found.Busy)-1].End, reached = show(end), end
	}
	freeUntil(g.end)
	return found, nil
}
