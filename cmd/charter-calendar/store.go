package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/emersion/go-ical"
)

// A store holds iCalendar objects. It may return more of them than were asked for.
type store interface {
	check() error
	// search returns the objects that match, and why it couldn't read others.
	search(filter) (objects []object, problems []string, err error)
	// put writes an object, unless what is at its path no longer has its ETag. A new object has none.
	put(object) error
}

// A filter asks for one UID, or for a period.
type filter struct {
	uid        string
	start, end time.Time
}

type object struct {
	*ical.Calendar
	path, etag string
}

var (
	errChanged = errors.New("someone else has changed the event; get it again before you change it")
	errNoEvent = errors.New("there is no event with that id")
)

// A series is the components of an object that have one UID: an event, and any occurrences that differ from it.
type series struct {
	object
	uid    string
	events []*ical.Component
	home   *time.Location
	zones  map[string]*time.Location // by TZID, shared by the object's series
}

func (o object) split(home *time.Location) (all []*series) {
	byUID, zones := map[string]*series{}, map[string]*time.Location{}
	for _, event := range o.Events() {
		uid := text(event.Component, ical.PropUID)
		if byUID[uid] == nil || uid == "" {
			byUID[uid] = &series{object: o, uid: uid, home: home, zones: zones}
			all = append(all, byUID[uid])
		}
		byUID[uid].events = append(byUID[uid].events, event.Component)
	}
	return all
}

func (a *account) find(uid string) (found *series, _ error) {
	objects, problems, err := a.store.search(filter{uid: uid})
	if err != nil {
		return nil, err
	}
	for _, o := range objects {
		for _, s := range o.split(a.home) {
			if s.uid == uid && found != nil {
				return nil, fmt.Errorf("both %s and %s hold the event %s; remove one", found.path, s.path, uid)
			} else if s.uid == uid {
				found = s
			}
		}
	}
	if found == nil && len(problems) > 0 {
		return nil, fmt.Errorf("%w, unless it is among what can't be read: %s", errNoEvent, strings.Join(problems, "; "))
	} else if found == nil {
		return nil, errNoEvent
	}
	return found, nil
}

// main returns the event itself. A guest of single occurrences has only those, and then it is the first.
func (s *series) main() *ical.Component {
	for _, event := range s.events {
		if !has(event, ical.PropRecurrenceID) {
			return event
		}
	}
	return s.events[0]
}

func has(c *ical.Component, name string) bool { return c.Props.Get(name) != nil }

var unescape = strings.NewReplacer(`\\`, `\`, `\;`, ";", `\,`, ",", `\n`, "\n", `\N`, "\n")

// text returns a property's value. The library's own reader stops at a bare comma, which many programs write.
func text(c *ical.Component, name string) string {
	if p := c.Props.Get(name); p != nil {
		return unescape.Replace(p.Value)
	}
	return ""
}

// setRaw sets a property whose value is not text, and so is not escaped.
func setRaw(c *ical.Component, name, value string) {
	c.Props.Set(&ical.Prop{Name: name, Params: ical.Params{}, Value: value})
}

// survive turns a panic into an error, since the iCalendar decoder panics on some malformed parameters.
func survive(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("malformed iCalendar data: %v", cause)
	}
}
