package main

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"slices"
	"strconv"
	"time"

	"github.com/emersion/go-ical"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// propRequest holds a digest of the call that made an event, to tell a retry from another use of its key.
const propRequest = "X-CHARTER-REQUEST"

func createEvent(a *account, args []string) (any, error) {
	var (
		d   details
		to  []*mail.Address
		key = rand.Text()
	)
	f := a.flags()
	d.define(f)
	f.Addresses(&to, "to", maxGuests)
	f.Text(&key, "key", maxLine)
	if err := f.Parse(args, "title", "start"); err != nil {
		return nil, err
	}
	// Accounts share no UID, even for one key: their invitations may meet in a guest's calendar.
	uid, request := digest(a.email, key), digest(d, to, a.zone)
	c, calendar := ical.NewComponent(ical.CompEvent), ical.NewCalendar()
	c.Props.SetText(ical.PropUID, uid)
	setRaw(c, propRequest, request)
	calendar.Props.SetText(ical.PropVersion, "2.0")
	calendar.Props.SetText(ical.PropProductID, "-//Charter//charter-calendar//EN")
	calendar.Children = append(calendar.Children, c)
	s := object{Calendar: calendar, path: uid + ".ics"}.split(a.home)[0]
	if err := d.apply(a, s, c, to); err != nil {
		return nil, err
	}

	// A server may keep an object under a name of its own, so look for the UID before relying on the path.
	earlier, err := a.find(uid)
	if errors.Is(err, errNoEvent) {
		created, saveErr := a.save(s, c)
		if !errors.Is(saveErr, errChanged) {
			return created, saveErr
		}
		earlier, err = a.find(uid)
	}
	if err != nil {
		return nil, err
	} else if made := text(earlier.main(), propRequest); made != "" && made != request {
		return nil, fmt.Errorf("the key %q was used for the event %s, with other arguments", key, uid)
	}
	o, err := earlier.first(earlier.main())
	if err != nil {
		return nil, err
	}
	return a.view(o), nil
}

func digest(values ...any) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", values)))
}

// save stamps a component and stores its object. The result has no ETag, since a server may rewrite what it is given.
func (a *account) save(s *series, c *ical.Component) (event, error) {
	c.Props.SetDateTime(ical.PropDateTimeStamp, time.Now().UTC())
	c.Props.SetDateTime(ical.PropLastModified, time.Now().UTC())
	o, err := s.first(c)
	if err != nil {
		return event{}, err
	}
	saved := a.view(o)
	saved.ETag = ""
	return saved, a.store.put(s.object)
}

// target names an event, or one occurrence of it.
type target struct{ id, occurrence string }

func (t *target) flags(a *account) plugin.Flags {
	f := a.flags()
	f.Line(&t.id, "id", maxLine)
	f.Line(&t.occurrence, "occurrence", maxLine)
	return f
}

func (t target) find(a *account) (occurrence, error) {
	original, err := a.parseMoment("occurrence", t.occurrence)
	if err != nil {
		return occurrence{}, err
	}
	s, err := a.find(t.id)
	if err != nil {
		return occurrence{}, err
	}
	return s.pick(original)
}

// change is what update and cancel have in common.
type change struct {
	target
	etag string
	to   []*mail.Address
}

func (ch *change) flags(a *account) plugin.Flags {
	f := ch.target.flags(a)
	f.Line(&ch.etag, "etag", maxLine)
	f.Addresses(&ch.to, "to", maxGuests)
	return f
}

// begin returns what is to be changed, if it may be.
func (ch *change) begin(a *account, f plugin.Flags, args []string) (occurrence, error) {
	if err := f.Parse(args, "id"); err != nil {
		return occurrence{}, err
	}
	o, err := ch.find(a)
	switch {
	case err != nil:
		return o, err
	case o.etag == "":
		return o, errors.New("the server gives no ETag, so a change could overwrite someone else's")
	case ch.etag != "" && ch.etag != o.etag:
		return o, errChanged
	}
	return o, o.checkGuests(a.email, ch.to)
}

// own returns the component to edit, with its sequence raised. An occurrence that has none of its own gets one.
func (o occurrence) own() (*ical.Component, error) {
	c := o.event
	if !o.original.isZero() && !has(c, ical.PropRecurrenceID) {
		c = &ical.Component{Name: c.Name, Props: maps.Clone(c.Props), Children: c.Children}
		for _, name := range []string{ical.PropRecurrenceRule, ical.PropRecurrenceDates, ical.PropExceptionDates, ical.PropDuration} {
			c.Props.Del(name)
		}
		c.Props[ical.PropAttendee] = slices.Clone(c.Props[ical.PropAttendee])
		tzid := c.Props.Get(ical.PropDateTimeStart).Params.Get(ical.ParamTimezoneID)
		err := errors.Join(o.setMoment(c, ical.PropRecurrenceID, o.original, tzid),
			o.setMoment(c, ical.PropDateTimeStart, o.start, tzid), o.setMoment(c, ical.PropDateTimeEnd, o.end, tzid))
		if err != nil {
			return nil, err
		}
		o.Children, o.events = append(o.Children, c), append(o.events, c)
	}
	raiseSequence(c)
	return c, nil
}

// raiseSequence makes guests' calendars take this version over the one they have.
func raiseSequence(c *ical.Component) {
	sequence, _ := strconv.Atoi(text(c, ical.PropSequence)) // none is 0
	setRaw(c, ical.PropSequence, strconv.Itoa(sequence+1))
}

func updateEvent(a *account, args []string) (any, error) {
	var (
		ch change
		d  details
	)
	f := ch.flags(a)
	d.define(f)
	o, err := ch.begin(a, f, args)
	switch {
	case err != nil:
		return nil, err
	case o.status() == cancelled:
		return nil, errors.New("the event is cancelled; create another")
	case d == (details{}) && ch.to == nil:
		return nil, errors.New("there is nothing to change; give a title, start, end, location, description, recurrence or to")
	}
	c, err := o.own()
	if err == nil {
		err = d.apply(a, o.series, c, ch.to)
	}
	if err != nil {
		return nil, err
	}
	return a.save(o.series, c)
}

// cancelEvent marks an event, and keeps it. Cancelling it again writes nothing.
func cancelEvent(a *account, args []string) (any, error) {
	var ch change
	o, err := ch.begin(a, ch.flags(a), args)
	if err != nil {
		return nil, err
	} else if o.status() == cancelled && (ch.occurrence != "" || o.original.isZero()) {
		return a.view(o), nil
	}
	c, err := o.own()
	if err != nil {
		return nil, err
	}
	for _, other := range o.events {
		if other != c && ch.occurrence == "" {
			raiseSequence(other)
			setRaw(other, ical.PropStatus, string(ical.EventCancelled))
		}
	}
	setRaw(c, ical.PropStatus, string(ical.EventCancelled))
	return a.save(o.series, c)
}
