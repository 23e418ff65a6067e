// Package when reads schedules, intervals and daily windows, and says when
// each next falls due.
//
// It never reads the clock: the caller gives the time and the zone.
package when

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // zones must work on a host that has no zone files

	cron "github.com/netresearch/go-cron"
)

// The years that a schedule may name. They also bound the search for its next time.
const (
	firstYear = 1970
	lastYear  = 2199
)

const everyHour = 1<<24 - 1

// A Schedule is a set of wall-clock times.
type Schedule struct {
	source string
	// wall is only ever asked about UTC, as a calendar without clock changes.
	wall *cron.SpecSchedule
}

// ParseSchedule reads cron (five fields, with optional seconds before and a
// year after) or a phrase such as "weekdays at 8" or "every 15 minutes".
func ParseSchedule(text string) (*Schedule, error) {
	wall, err := parseWall(strings.ToLower(strings.Join(strings.Fields(text), " ")))
	if err != nil {
		return nil, fmt.Errorf("%q is not a schedule: %w", text, err)
	}
	start := time.Date(firstYear, time.January, 1, 0, 0, -1, 0, time.UTC)
	if wall.Second == 0 || wall.Minute == 0 || wall.Hour == 0 || wall.Next(start).IsZero() {
		return nil, fmt.Errorf("the schedule %q can never fire: there is no such date and time", text)
	}
	return &Schedule{source: text, wall: wall}, nil
}

var longNumber = regexp.MustCompile(`[1-9]\d{2,}`)

func parseWall(text string) (*cron.SpecSchedule, error) {
	if strings.Contains(text, "tz=") {
		return nil, errors.New("its zone comes from the employee's timezone, so leave out TZ=")
	}
	if text == "" || 'a' <= text[0] && text[0] <= 'z' {
		var err error
		if text, err = phraseToCron(text); err != nil {
			return nil, err
		}
	}
	// The parser lists every year of a range, however long.
	for _, number := range longNumber.FindAllString(text, -1) {
		if year, err := strconv.Atoi(number); err != nil || year < firstYear || year > lastYear {
			return nil, fmt.Errorf("%s is out of range; only a year, from %d to %d, has so many digits", number, firstYear, lastYear)
		}
	}
	const options = cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow |
		cron.YearOptional | cron.Descriptor | cron.Extended | cron.DowOrDom
	parsed, err := cron.MustNewParser(options).WithMaxSearchYears(lastYear - firstYear + 1).Parse(text)
	if err != nil {
		return nil, err
	}
	wall, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return nil, errors.New("for a plain interval, use a heartbeat")
	}
	wall.Location = time.UTC
	return wall, nil
}

// String returns the schedule as it was written.
func (s *Schedule) String() string { return s.source }

// Next returns the first firing later than after, or the zero time if there is none.
//
// A schedule that names its hours fires once when the clocks change: at the
// change for a time that is skipped, and on the first pass for one that is
// repeated. A schedule for every hour keeps its pace through both.
func (s *Schedule) Next(after time.Time, zone *time.Location) time.Time {
	namesHours := s.wall.Hour&everyHour != everyHour
	from := after.Truncate(time.Second).Add(time.Second).In(zone)
	for {
		start, end := steadySpan(from)
		offset := offsetAt(from)
		if namesHours && !start.IsZero() {
			setBack := offsetAt(start.Add(-time.Second)) - offset
			if repeatEnds := start.Add(setBack); from.Before(repeatEnds) {
				from = repeatEnds
			}
		}
		wall := s.wall.Next(from.UTC().Add(offset - time.Second))
		if wall.IsZero() {
			return time.Time{}
		}
		next := wall.Add(-offset).In(zone)
		if end.IsZero() || next.Before(end) {
			return next
		}
		if skipped := offsetAt(end) - offset; namesHours && next.Before(end.Add(skipped)) {
			return end
		}
		from = end
	}
}

// steadySpan returns a span around t in which the clocks don't change. A zero
// time is an open end.
func steadySpan(t time.Time) (start, end time.Time) {
	start, end = t.ZoneBounds()
	if !end.IsZero() && !end.After(t) {
		// Past a zone's listed changes, ZoneBounds ends a leap year a day early.
		end = end.Add(24 * time.Hour)
	}
	return start, end
}

func offsetAt(t time.Time) time.Duration {
	_, seconds := t.Zone()
	return time.Duration(seconds) * time.Second
}
