package main

import (
	"testing"
	"time"

	"github.com/emersion/go-ical"
	"pgregory.net/rapid"
)

func TestADescribedZoneReadsBackAsItself(t *testing.T) {
	names := []string{"Europe/Berlin", "Europe/Dublin", "America/Santiago", "Australia/Lord_Howe", "Asia/Kolkata", "Africa/Casablanca"}
	rapid.Check(t, func(t *rapid.T) {
		zone, err := namedZone(rapid.SampledFrom(names).Draw(t, "zone"))
		if err != nil {
			t.Fatal(err)
		}
		s := &series{object: object{Calendar: ical.NewCalendar()}}
		from := time.Date(2027, 1, rapid.IntRange(1, 2000).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		s.describe(zone, from)
		read, err := s.readZone(s.Children[0])
		if err != nil {
			t.Fatal(err)
		}
		for at := from; at.Year() < from.Year()+describedYears; at = at.Add(97 * time.Hour) {
			if wall := wallOf(at, zone); !wallOf(at, read).Equal(wall) || !wallOf(moment{wall: wall, zone: read}.instant(), zone).Equal(wall) {
				t.Fatalf("%s is %s in %s, and read back as %s", at, wall, zone, wallOf(at, read))
			}
		}
	})
}
