package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/emersion/go-ical"
)

// iCalendar's layouts.
const (
	dayLayout   = "20060102"
	clockLayout = "20060102T150405"
)

// A moment is a day or a time as a calendar on a wall has it. Events recur on the wall, and are placed in a zone afterwards.
type moment struct {
	wall   time.Time // its fields, in UTC
	zone   *time.Location
	allDay bool
}

func wallOf(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// instant follows RFC 5545 where time.Date promises nothing: a time that occurs twice is the first,
// and one that the clocks skip has the offset from before the change.
func (m moment) instant() time.Time {
	withOffsetOf := func(days int) time.Time {
		_, offset := m.wall.AddDate(0, 0, days).In(m.zone).Zone()
		return m.wall.Add(-time.Duration(offset) * time.Second)
	}
	before, after := withOffsetOf(-1), withOffsetOf(1)
	if !wallOf(before, m.zone).Equal(m.wall) && wallOf(after, m.zone).Equal(m.wall) {
		return after
	}
	return before
}

func (m moment) addDays(days int) moment {
	m.wall = m.wall.AddDate(0, 0, days)
	return m
}

func (m moment) isZero() bool { return m.zone == nil }

// show returns a day, or a time with its offset in zone.
func (m moment) show(zone *time.Location) string {
	if m.allDay {
		return m.wall.Format(time.DateOnly)
	}
	return m.instant().In(zone).Format(time.RFC3339)
}

func momentAt(t time.Time) moment { return moment{wall: t.UTC(), zone: time.UTC} }

// parseMoment reads a field of a call. No text gives the zero moment.
func (a *account) parseMoment(field, text string) (moment, error) {
	if text == "" {
		return moment{}, nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		t, err := time.Parse(layout, strings.Replace(text, " ", "T", 1))
		m := moment{t.Truncate(time.Second), a.zone, layout == time.DateOnly}
		switch {
		case err != nil || t.Year() < 1900 || t.Year() > lastYear:
			continue
		case strings.Contains(layout, "Z"):
			return momentAt(m.wall), nil
		case !m.allDay && !wallOf(m.instant(), m.zone).Equal(m.wall):
			return m, fmt.Errorf("%s: there is no %s in %s, since the clocks skip it", field, text, m.zone)
		}
		return m, nil
	}
	return moment{}, fmt.Errorf("%s is %q; it must be like 2027-01-31, 2027-01-31T09:30 or 2027-01-31T09:30:00+01:00, from 1900 to %d", field, text, lastYear)
}

// moments reads all values of a property of dates or times.
func (s *series) moments(c *ical.Component, name string) (all []moment, err error) {
	for _, p := range c.Props.Values(name) {
		for value := range strings.SplitSeq(strings.TrimSpace(p.Value), ",") {
			m := moment{zone: s.home, allDay: len(value) == len(dayLayout)}
			clock, utc := strings.CutSuffix(value, "Z")
			if m.wall, err = time.Parse(clockLayout[:min(max(len(clock), len(dayLayout)), len(clockLayout))], clock); err != nil {
				return nil, fmt.Errorf("its %s, %.40q, is not a date or a time", name, value)
			}
			if tzid := p.Params.Get(ical.ParamTimezoneID); utc {
				m.zone = time.UTC
			} else if tzid != "" && !m.allDay {
				if m.zone, err = s.zone(tzid); err != nil {
					return nil, err
				}
			}
			all = append(all, m)
		}
	}
	return all, nil
}

// moment returns the zero moment if the property is absent.
func (s *series) moment(c *ical.Component, name string) (moment, error) {
	all, err := s.moments(c, name)
	return cmp.Or(all...), err
}

// setMoment writes a day, or a time in the zone that tzid names, which is UTC if it is empty.
func (s *series) setMoment(c *ical.Component, name string, m moment, tzid string) error {
	p := ical.NewProp(name)
	switch {
	case m.allDay:
		p.SetDate(m.wall)
	case tzid == "":
		p.SetDateTime(m.instant().UTC())
	default:
		zone, err := s.zone(tzid)
		if err != nil {
			return err
		}
		p.Params.Set(ical.ParamTimezoneID, tzid)
		p.Value = wallOf(m.instant(), zone).Format(clockLayout)
	}
	c.Props.Set(p)
	return nil
}

// A length is days on the wall, then exact time. A day isn't always 24 hours.
type length struct {
	days  int
	exact time.Duration
}

func (l length) after(start moment) moment {
	end := start.addDays(l.days)
	if l.exact == 0 {
		return end
	}
	return momentAt(end.instant().Add(l.exact))
}

// span returns when a component starts, and how long it lasts.
func (s *series) span(c *ical.Component) (start moment, l length, err error) {
	start, startErr := s.moment(c, ical.PropDateTimeStart)
	end, err := s.moment(c, ical.PropDateTimeEnd)
	switch duration := c.Props.Get(ical.PropDuration); {
	case startErr != nil || err != nil:
		return start, l, cmp.Or(startErr, err)
	case start.isZero():
		return start, l, fmt.Errorf("it has no %s", ical.PropDateTimeStart)
	case !end.isZero() && start.allDay:
		l.days = int(end.wall.Sub(start.wall) / (24 * time.Hour))
	case !end.isZero():
		l.exact = end.instant().Sub(start.instant())
	case duration != nil:
		days := *duration
		days.Value, _, _ = strings.Cut(days.Value, "T")
		nominal, _ := days.Duration() // it can be read if the whole can
		whole, err := duration.Duration()
		if err != nil {
			return start, l, err
		}
		l = length{int(nominal / (24 * time.Hour)), whole - nominal}
	}
	if l.days < 0 || l.exact < 0 {
		return start, l, errors.New("it ends before it starts")
	} else if start.allDay && l == (length{}) {
		l.days = 1
	}
	return start, l, nil
}
