package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"slices"
	"strings"

	"github.com/emersion/go-ical"
)

type attendee struct {
	Email    string `json:"email"`
	Name     string `json:"name,omitempty"`
	Response string `json:"response"`
}

func attendeesOf(c *ical.Component) (all []attendee) {
	for _, p := range c.Props.Values(ical.PropAttendee) {
		response := cmp.Or(strings.ToLower(p.Params.Get(ical.ParamParticipationStatus)), "needs-action")
		all = append(all, attendee{addressOf(p), p.Params.Get(ical.ParamCommonName), response})
	}
	return all
}

// addressOf returns where a server would mail someone. A value that gives no address is returned as it is,
// and since no `to` can name it, its event can't be changed.
func addressOf(p ical.Prop) string {
	value := strings.ToLower(strings.TrimSpace(p.Value))
	if address, ok := strings.CutPrefix(value, "mailto:"); ok {
		return address
	}
	return cmp.Or(strings.ToLower(p.Params.Get(ical.ParamEmail)), value)
}

// guests returns everyone but self whom a change could reach: of any occurrence, and by any alarm.
func (s *series) guests(self string) []string {
	found := map[string]bool{}
	for pending := slices.Clone(s.events); len(pending) > 0; pending = append(pending[1:], pending[0].Children...) {
		for _, p := range slices.Concat(pending[0].Props.Values(ical.PropAttendee), pending[0].Props.Values(ical.PropOrganizer)) {
			found[addressOf(p)] = true
		}
	}
	delete(found, self)
	return append([]string{}, slices.Sorted(maps.Keys(found))...)
}

// checkGuests refuses a change that would reach someone whom the gate hasn't seen.
func (s *series) checkGuests(self string, to []*mail.Address) error {
	unnamed := slices.DeleteFunc(s.guests(self), func(guest string) bool {
		return slices.ContainsFunc(to, func(named *mail.Address) bool { return strings.ToLower(named.Address) == guest })
	})
	if len(unnamed) > 0 {
		return fmt.Errorf("the server would mail this event's guests, so `to` must name them all; it lacks %s", strings.Join(unnamed, ", "))
	}
	return nil
}

// invite adds those who aren't guests yet.
func (s *series) invite(c *ical.Component, self string, to []*mail.Address) error {
	known := append(s.guests(self), self)
	for _, guest := range to {
		if slices.Contains(known, strings.ToLower(guest.Address)) {
			continue
		}
		known = append(known, strings.ToLower(guest.Address))
		switch {
		case strings.ContainsAny(guest.Address, "%?#&"): // in a mailto: URI these could add or change a recipient
			return fmt.Errorf("%s can't be invited: an invitation can't carry %%, ?, # or & in an address", guest.Address)
		case self == "" && !has(c, ical.PropOrganizer):
			return errors.New("set CALENDAR_EMAIL to invite people; it is the organizer's address")
		case !has(c, ical.PropOrganizer):
			setRaw(c, ical.PropOrganizer, "mailto:"+self)
		}
		p := &ical.Prop{Name: ical.PropAttendee, Value: "mailto:" + guest.Address, Params: ical.Params{
			ical.ParamParticipationStatus: {"NEEDS-ACTION"}, ical.ParamRSVP: {"TRUE"},
		}}
		if guest.Name != "" {
			p.Params.Set(ical.ParamCommonName, strings.NewReplacer(`"`, "'", "^", "").Replace(guest.Name))
		}
		c.Props.Add(p)
	}
	return nil
}
