package main

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-ical"
)

const (
	lastYear       = 2200
	describedYears = 25 // of the changes of offset written out for other programs
	maxObservances = 250
	offsetLayout   = "-0700"
)

func namedZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil || name == "Local" {
		return nil, fmt.Errorf("%q is not a time zone such as Europe/Berlin", name)
	}
	return zone, nil
}

// zone resolves a TZID by its name, or else, as for Outlook's names, by the object's own description.
func (s *series) zone(tzid string) (*time.Location, error) {
	if zone := s.zones[tzid]; zone != nil {
		return zone, nil
	}
	zone, err := namedZone(tzid)
	if description := s.description(tzid); err != nil && description != nil {
		if zone, err = s.readZone(description); err != nil {
			err = fmt.Errorf("the time zone %q: %w", tzid, err)
		}
	}
	s.zones[tzid] = zone
	return zone, err
}

func (s *series) description(tzid string) *ical.Component {
	for _, child := range s.Children {
		if child.Name == ical.CompTimezone && text(child, ical.PropTimezoneID) == tzid {
			return child
		}
	}
	return nil
}

// A shift is the instant from which one of a zone's offsets holds.
type shift struct {
	at     int64
	offset byte // its index
}

func (s *series) readZone(description *ical.Component) (*time.Location, error) {
	if n := len(description.Children); n == 0 || n > maxObservances {
		return nil, fmt.Errorf("it must have from 1 to %d offsets", maxObservances)
	}
	var (
		offsets []int32
		shifts  []shift
	)
	for i, observance := range description.Children {
		from, fromErr := readOffset(observance, ical.PropTimezoneOffsetFrom)
		to, toErr := readOffset(observance, ical.PropTimezoneOffsetTo)
		// Its times are on the wall as it was before the change. Without the object, they can't name a zone in turn.
		before := &series{object: object{Calendar: ical.NewCalendar()}, home: time.FixedZone("", from), zones: map[string]*time.Location{}}
		starts, err := before.starts(observance, time.Time{}, time.Date(lastYear+1, 1, 1, 0, 0, 0, 0, time.UTC))
		if err := cmp.Or(fromErr, toErr, err); err != nil {
			return nil, err
		} else if len(shifts)+len(starts) > maxOccurrences {
			return nil, errors.New("it changes too often")
		}
		for _, start := range starts {
			shifts = append(shifts, shift{start.instant().Unix(), byte(i)})
		}
		offsets = append(offsets, int32(to))
	}
	slices.SortFunc(shifts, func(a, b shift) int { return cmp.Compare(a.at, b.at) })
	return time.LoadLocationFromTZData("", zoneFile(offsets, shifts))
}

func readOffset(observance *ical.Component, name string) (int, error) {
	value := strings.TrimSpace(text(observance, name))
	t, err := time.Parse(offsetLayout+"00", (value + "00")[:min(len(value)+2, len(offsetLayout)+2)])
	if err != nil {
		return 0, fmt.Errorf("its %s, %.20q, is not an offset", name, value)
	}
	_, offset := t.Zone()
	return offset, nil
}

// zoneFile encodes a zone as RFC 8536 has it, which is the only way to make a time.Location with changes.
func zoneFile(offsets []int32, shifts []shift) []byte {
	header := func(counts ...int) []byte {
		data := append([]byte("TZif2"), make([]byte, 15+3*4)...)
		for _, count := range counts { // of shifts, of offsets, and of the bytes of names
			data = binary.BigEndian.AppendUint32(data, uint32(count))
		}
		return data
	}
	data := append(header(0, 0, 0), header(len(shifts), len(offsets), 1)...)
	for _, s := range shifts {
		data = binary.BigEndian.AppendUint64(data, uint64(s.at))
	}
	for _, s := range shifts {
		data = append(data, s.offset)
	}
	for _, offset := range offsets {
		data = append(binary.BigEndian.AppendUint32(data, uint32(offset)), 0, 0)
	}
	return append(data, 0)
}

// describe adds the VTIMEZONE that other programs need to read a zone's name, unless it is there.
func (s *series) describe(zone *time.Location, from time.Time) {
	if s.description(zone.String()) != nil {
		return
	}
	description := ical.NewComponent(ical.CompTimezone)
	description.Props.SetText(ical.PropTimezoneID, zone.String())
	for t := from.AddDate(-1, 0, 0).In(zone); !t.IsZero() && t.Year() <= from.Year()+describedYears; {
		observance, before := ical.NewComponent(ical.CompTimezoneStandard), t.Add(-time.Second)
		if t.IsDST() {
			observance.Name = ical.CompTimezoneDaylight
		}
		if len(description.Children) == 0 || before.Format(offsetLayout) != t.Format(offsetLayout) {
			setRaw(observance, ical.PropDateTimeStart, wallOf(before, zone).Add(time.Second).Format(clockLayout))
			setRaw(observance, ical.PropTimezoneOffsetFrom, before.Format(offsetLayout))
			setRaw(observance, ical.PropTimezoneOffsetTo, t.Format(offsetLayout))
			description.Children = append(description.Children, observance)
		}
		// No zone changes twice in a day, and ZoneBounds can return its own argument at the end of a leap year.
		_, t = t.Add(24 * time.Hour).ZoneBounds()
	}
	s.Children = slices.Insert(s.Children, 0, description)
}
