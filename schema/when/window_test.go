package when

import (
	"strings"
	"testing"
	"time"
)

func TestWindow(t *testing.T) {
	zone := must(time.LoadLocation("Asia/Kolkata"))
	for _, c := range []struct{ text, shown, open, closed string }{
		{"", "", "00:00 12:00 23:59", ""},
		{"8:00-20:00", "08:00-20:00", "08:00 19:59", "07:59 20:00"},
		{"22:00-06:00", "22:00-06:00", "22:00 00:00 05:59", "21:59 06:00"},
		{"18:00-00:00", "18:00-00:00", "23:59", "00:00"},
		{"00:00-23:59", "00:00-24:00", "00:00 23:59", ""},
	} {
		window := must(ParseWindow(c.text))
		if window.String() != c.shown || must(ParseWindow(c.shown)) != window {
			t.Errorf("%q is shown as %q", c.text, window)
		}
		for want, clocks := range map[bool]string{true: c.open, false: c.closed} {
			for clock := range strings.FieldsSeq(clocks) {
				if at := must(time.Parse(stamp, "2027-01-02T"+clock+"+05:30")); window.Contains(at.UTC(), zone) != want {
					t.Errorf("%q open at %s: want %v", c.text, clock, want)
				}
			}
		}
	}
	for _, text := range []string{"8-20", "08:00", "24:00-08:00", "08:00-24:01", "08:60-09:00", "08:00-08:00"} {
		if _, err := ParseWindow(text); err == nil {
			t.Errorf("ParseWindow(%q) succeeded", text)
		}
	}
}

func TestHeartbeat(t *testing.T) {
	berlin := must(time.LoadLocation("Europe/Berlin"))
	for _, c := range []struct{ every, window, after, want string }{
		{"30m", "", "2027-01-02T23:45+01:00", "2027-01-03T00:15+01:00"},
		{"2h", "08:00-20:00", "2027-01-02T09:10+01:00", "2027-01-02T11:10+01:00"},
		{"2h", "08:00-20:00", "2027-01-02T19:00+01:00", "2027-01-03T08:00+01:00"},
		{"1h", "22:00-06:00", "2027-01-02T05:30+01:00", "2027-01-02T22:00+01:00"},
		{"2h", "08:00-20:00", "2027-03-27T19:00+01:00", "2027-03-28T08:00+02:00"},
		{"1h", "02:30-05:00", "2027-03-27T19:00+01:00", "2027-03-28T03:00+02:00"},
		{"1h", "02:10-02:50", "2027-03-27T19:00+01:00", "2027-03-29T02:10+02:00"},
	} {
		heartbeat := Heartbeat{Every: must(ParseInterval(c.every)), Window: must(ParseWindow(c.window))}
		if got := heartbeat.Next(must(time.Parse(stamp, c.after)), berlin).Format(stamp); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
