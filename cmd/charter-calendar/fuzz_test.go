package main

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/charter-controller/charter/schema/fuzztest"
)

func FuzzAnAgendaKeepsToItsPeriod(f *testing.F) {
	const short = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:a\nDTSTART;TZID=Europe/Berlin:20270104T090000\nDURATION:PT1H\nRRULE:FREQ=WEEKLY;BYDAY=MO,FR;COUNT=30\n" +
		"EXDATE;VALUE=DATE:20270108\nEND:VEVENT\nBEGIN:VEVENT\nUID:b\nDTSTART;VALUE=DATE:20270301\nDTEND;VALUE=DATE:20270303\nEND:VEVENT\nEND:VCALENDAR\n"
	a := &account{home: time.UTC, zone: time.UTC}
	fuzztest.Run(f, 300, []string{fuzztest.File(f, "testdata/standup.ics"), short}, func(t *testing.T, content string) {
		calendar, err := decode([]byte(content))
		if err != nil {
			return
		}
		g := agenda{start: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), end: time.Date(2027, 4, 15, 0, 0, 0, 0, time.UTC)}
		for _, s := range (object{Calendar: calendar}).split(a.home) {
			g.add(s)
		}
		for _, o := range g.occurrences {
			start, end := o.start.instant(), o.end.instant()
			if _, err := json.Marshal(a.view(o)); err != nil || end.Before(start) || end.Before(g.start) || !start.Before(g.end) {
				t.Errorf("an event lasts from %s to %s (%v)", start, end, err)
			}
		}
	})
}
