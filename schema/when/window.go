package when

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"
)

const minutesInDay = 24 * 60

// A Window is a part of each day, from its opening up to but not including its
// close. It may cross midnight. The zero Window is always open.
type Window struct {
	opens, closes int // minutes after midnight
}

var windowForm = regexp.MustCompile(`^(\d\d?):([0-5]\d) *- *(\d\d?):([0-5]\d)$`)

// ParseWindow reads "HH:MM-HH:MM". A close of 23:59 means the end of the day,
// and empty text is always open.
func ParseWindow(text string) (Window, error) {
	if text == "" {
		return Window{}, nil
	}
	m := windowForm.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return Window{}, fmt.Errorf(`%q is not a window like "08:00-18:00"`, text)
	}
	w := Window{opens: digits(m[1])*60 + digits(m[2]), closes: digits(m[3])*60 + digits(m[4])}
	switch {
	case w.opens >= minutesInDay || w.closes > minutesInDay:
		return Window{}, fmt.Errorf("the window %q names a time that no day has", text)
	case w.opens == w.closes:
		return Window{}, fmt.Errorf("the window %q closes as it opens; for the whole day, leave it out", text)
	case w.closes == minutesInDay-1:
		w.closes = minutesInDay
	}
	return w, nil
}

// Contains reports whether the window is open at t, by the clocks of zone.
func (w Window) Contains(t time.Time, zone *time.Location) bool {
	hour, minute, _ := t.In(zone).Clock()
	now := hour*60 + minute
	if w.opens < w.closes {
		return w.opens <= now && now < w.closes
	}
	return now >= w.opens || now < w.closes
}

// String returns "HH:MM-HH:MM", or nothing for the zero Window.
func (w Window) String() string {
	if w == (Window{}) {
		return ""
	}
	return fmt.Sprintf("%02d:%02d-%02d:%02d", w.opens/60, w.opens%60, w.closes/60, w.closes%60)
}

// openings returns the schedule on which the window opens.
func (w Window) openings() *Schedule {
	const all = ^uint64(0)
	return &Schedule{wall: &cron.SpecSchedule{
		Second: 1, Minute: 1 << (w.opens % 60), Hour: 1 << (w.opens / 60),
		Dom: all, Month: all, Dow: all, Location: time.UTC,
	}}
}

// A Heartbeat fires at an interval while its window is open.
type Heartbeat struct {
	Every  time.Duration
	Window Window
}

// Next returns the time one interval later than after or, if the window is
// closed by then, its next opening.
func (h Heartbeat) Next(after time.Time, zone *time.Location) time.Time {
	next := after.Add(h.Every)
	// More than one turn is needed only when a clock change skips the whole window.
	for !h.Window.Contains(next, zone) {
		next = h.Window.openings().Next(next, zone)
	}
	return next
}
