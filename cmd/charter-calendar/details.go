package main

import (
	"cmp"
	"errors"
	"net/mail"
	"strings"
	"time"

	"github.com/emersion/go-ical"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// details are the fields that create and update take. What is blank is left as it is.
type details struct {
	title, location, description string
	start, end, recurrence       string
}

func (d *details) define(f plugin.Flags) {
	f.Line(&d.title, "title", maxLine)
	f.Line(&d.location, "location", maxLine)
	f.Text(&d.description, "description", maxDescription)
	f.Line(&d.start, "start", maxLine)
	f.Line(&d.end, "end", maxLine)
	f.Line(&d.recurrence, "recurrence", maxLine)
}

func (d details) apply(a *account, s *series, c *ical.Component, to []*mail.Address) error {
	newlines := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	for name, value := range map[string]string{ical.PropSummary: d.title, ical.PropLocation: d.location, ical.PropDescription: d.description} {
		if value != "" {
			c.Props.SetText(name, newlines.Replace(value))
		}
	}
	if d.start != "" || d.end != "" || d.recurrence != "" {
		if err := d.schedule(a, s, c); err != nil {
			return err
		}
	}
	return s.invite(c, a.email, to)
}

// times returns when the event is to start and end. One that is only moved keeps its length.
func (d details) times(a *account, s *series, c *ical.Component) (start, end moment, err error) {
	start, startErr := a.parseMoment("start", d.start)
	end, err = a.parseMoment("end", d.end)
	if err := cmp.Or(startErr, err); err != nil {
		return start, end, err
	}
	if has(c, ical.PropDateTimeStart) {
		old, l, err := s.span(c)
		if err != nil {
			return start, end, err
		}
		if start = cmp.Or(start, old); start.allDay == old.allDay {
			end = cmp.Or(end, l.after(start))
		}
	}
	if start.allDay {
		end = cmp.Or(end, start.addDays(1))
		start.zone, end.zone = s.home, s.home
	}
	switch {
	case end.isZero():
		err = errors.New("--end is required, unless start is a date")
	case start.allDay != end.allDay:
		err = errors.New("start and end must both be dates, or both be times")
	case d.end != "" && !end.instant().After(start.instant()):
		err = errOrder
	}
	return start, end, err
}

func (d details) schedule(a *account, s *series, c *ical.Component) error {
	start, end, err := d.times(a, s, c)
	if err != nil {
		return err
	}
	if d.recurrence != "" && has(c, ical.PropRecurrenceID) {
		return errors.New("one occurrence can't have a recurrence of its own")
	} else if d.recurrence != "" {
		setRaw(c, ical.PropRecurrenceRule, strings.TrimPrefix(strings.ToUpper(strings.Trim(d.recurrence, "; ")), "RRULE:"))
	}
	exceptions := len(s.events) > 1 || has(c, ical.PropExceptionDates) || has(c, ical.PropRecurrenceDates)
	if recurs(c) && exceptions && (d.start != "" || d.recurrence != "") {
		return errors.New("the event has exceptions, which a new start or recurrence would lose; change one occurrence, or cancel it and create another")
	}

	// A recurring event needs a zone, to keep its hour when the clocks change. One that has a zone keeps it.
	var tzid string
	if old := c.Props.Get(ical.PropDateTimeStart); old != nil && recurs(c) {
		tzid = old.Params.Get(ical.ParamTimezoneID)
	}
	if tzid == "" && recurs(c) && !start.allDay && a.zone != time.UTC && (d.start != "" || d.recurrence != "") {
		tzid = a.zone.String()
		s.describe(a.zone, start.instant())
	}
	if d.start != "" || d.recurrence != "" {
		err = s.setMoment(c, ical.PropDateTimeStart, start, tzid)
	}
	c.Props.Del(ical.PropDuration)
	if err := cmp.Or(err, s.setMoment(c, ical.PropDateTimeEnd, end, tzid)); err != nil || !has(c, ical.PropRecurrenceRule) {
		return err
	}
	return s.checkRule(c)
}

// checkRule refuses a start that its rule doesn't give, since programs disagree on what that means.
func (s *series) checkRule(c *ical.Component) error {
	start, _, err := s.span(c)
	if err != nil {
		return err
	}
	firsts, err := expand(text(c, ical.PropRecurrenceRule), start, start.wall, start.wall)
	if err == nil && len(firsts) == 0 {
		return errors.New("start must be the first occurrence that the recurrence gives")
	}
	return err
}
