package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-ical"
	"github.com/teambition/rrule-go"
)

const (
	maxOccurrences = 100_000 // of one rule, counted from its first
	maxTimesADay   = 48
)

// An occurrence is one time that an event takes place.
type occurrence struct {
	*series
	event      *ical.Component
	start, end moment
	original   moment // where the rule put it; zero for an event that doesn't recur
}

func recurs(c *ical.Component) bool {
	return has(c, ical.PropRecurrenceRule) || has(c, ical.PropRecurrenceDates)
}

// first returns a component as it is written.
func (s *series) first(c *ical.Component) (occurrence, error) {
	start, l, err := s.span(c)
	if err != nil {
		return occurrence{}, err
	}
	if p := c.Props.Get(ical.PropRecurrenceID); p != nil && p.Params.Get(ical.ParamRange) != "" {
		return occurrence{}, errors.New("RANGE=THISANDFUTURE is not supported")
	}
	original, err := s.moment(c, ical.PropRecurrenceID)
	return occurrence{s, c, start, l.after(start), original}, err
}

// occurrences returns all that were moved or changed, and at least those others that touch a period.
func (s *series) occurrences(from, until time.Time) (all []occurrence, _ error) {
	main, replaced := s.main(), map[int64]bool{}
	start, l, err := s.span(main)
	if err != nil {
		return nil, err
	}
	for _, event := range s.events {
		if event == main && recurs(main) && !has(main, ical.PropRecurrenceID) {
			continue
		}
		o, err := s.first(event)
		if err != nil {
			return nil, err
		}
		if !o.original.isZero() {
			if start.allDay { // some programs name the day by its midnight
				o.original = moment{o.original.wall.Truncate(24 * time.Hour), start.zone, true}
			}
			replaced[o.original.instant().Unix()] = true
		}
		all = append(all, o)
	}
	if !recurs(main) || has(main, ical.PropRecurrenceID) {
		return slices.DeleteFunc(all, func(o occurrence) bool { return o.original.isZero() && replaced[o.start.instant().Unix()] }), nil
	}
	starts, err := s.starts(main, from.AddDate(0, 0, -l.days).Add(-l.exact), until)
	for _, start := range starts {
		if !replaced[start.instant().Unix()] {
			all = append(all, occurrence{s, main, start, l.after(start), start})
		}
	}
	return all, err
}

// starts returns a component's recurrence set, from a little before a period to a little after it.
func (s *series) starts(c *ical.Component, from, until time.Time) ([]moment, error) {
	first, _, spanErr := s.span(c)
	all, addedErr := s.moments(c, ical.PropRecurrenceDates)
	excluded, err := s.moments(c, ical.PropExceptionDates)
	if err := cmp.Or(spanErr, addedErr, err); err != nil {
		return nil, err
	} else if has(c, "EXRULE") || len(c.Props.Values(ical.PropRecurrenceRule)) > 1 {
		return nil, errors.New("EXRULE and a second RRULE are not supported")
	}
	all = append(all, first)
	if has(c, ical.PropRecurrenceRule) {
		ruled, err := expand(text(c, ical.PropRecurrenceRule), first, from.UTC().AddDate(0, 0, -2), until.UTC().AddDate(0, 0, 2))
		if err != nil {
			return nil, err
		}
		all = append(all, ruled...)
	}

	days, instants := map[string]bool{}, map[int64]bool{}
	for _, m := range excluded {
		if m.allDay || first.allDay {
			days[m.wall.Format(dayLayout)] = true
		} else {
			instants[m.instant().Unix()] = true
		}
	}
	return slices.DeleteFunc(all, func(m moment) bool {
		at := m.instant().Unix()
		drop := instants[at] || days[m.wall.Format(dayLayout)]
		instants[at] = true // once is enough
		return drop
	}), nil
}

// expand returns what a rule gives between two times on the wall.
func expand(value string, first moment, from, until time.Time) (all []moment, _ error) {
	value = strings.ToUpper(strings.Trim(value, "; \t"))
	options, err := rrule.StrToROption(value)
	if err != nil {
		return nil, fmt.Errorf("the recurrence %.100q is not a rule such as FREQ=WEEKLY;BYDAY=MO: %w", value, err)
	}
	if options.Freq > rrule.DAILY || max(len(options.Byhour), 1)*max(len(options.Byminute), 1)*max(len(options.Bysecond), 1) > maxTimesADay {
		return nil, fmt.Errorf("the recurrence %.100q is finer than FREQ=DAILY with %d times a day, which is the limit", value, maxTimesADay)
	}
	_, last, _ := strings.Cut(value, "UNTIL=")
	switch last, _, _ = strings.Cut(last, ";"); {
	case len(last) == len(dayLayout):
		options.Until = options.Until.Add(24*time.Hour - time.Second)
	case strings.HasSuffix(last, "Z") && !first.allDay:
		options.Until = wallOf(options.Until, first.zone)
	}
	if options.Dtstart = first.wall; options.Until.IsZero() || until.Before(options.Until) {
		options.Until = until
	}
	rule, err := rrule.NewRRule(*options)
	if err != nil {
		return nil, fmt.Errorf("the recurrence %.100q: %w", value, err)
	}
	next := rule.Iterator()
	for range maxOccurrences {
		wall, ok := next()
		if !ok {
			return all, nil
		} else if !wall.Before(from) {
			all = append(all, moment{wall, first.zone, first.allDay})
		}
	}
	return nil, fmt.Errorf("it recurs more than %d times, which is the limit", maxOccurrences)
}

// pick returns the event as a whole, or with an original start, that occurrence of it.
func (s *series) pick(original moment) (occurrence, error) {
	if original.isZero() {
		return s.first(s.main())
	}
	if original.allDay {
		original.zone = s.home
	}
	all, err := s.occurrences(original.instant(), original.instant())
	for _, o := range all {
		if !o.original.isZero() && o.original.instant().Equal(original.instant()) {
			return o, err
		}
	}
	return occurrence{}, cmp.Or(err, errors.New("the event has no such occurrence; give the `occurrence` that a list shows"))
}
