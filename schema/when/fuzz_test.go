package when

import (
	"testing"
	"time"

	"github.com/charter-controller/charter/schema/fuzztest"
)

func FuzzAScheduleMovesOnAndSkipsNothing(f *testing.F) {
	zone, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		f.Fatal(err)
	}
	seeds := []string{"30 2 * * 1-5", "0 */15 8-18 1,15 JAN-MAR ? 2027", "weekdays at 8", "every 15 minutes", "daily at 2:30am", "@hourly"}
	fuzztest.Run(f, 400, seeds, func(t *testing.T, text string) {
		schedule, err := ParseSchedule(text)
		if err != nil {
			return
		}
		after := time.Date(2027, 3, 28, 1, 40, 0, 0, zone) // the clocks are about to change
		for range 3 {
			next := schedule.Next(after, zone)
			if next.IsZero() {
				return
			}
			if between := schedule.Next(after.Add(next.Sub(after)/2), zone); !next.After(after) || !between.Equal(next) {
				t.Fatalf("after %s comes %s, but from halfway there, %s", after, next, between)
			}
			after = next
		}
	})
}

func FuzzALengthOfTimeReadsBackAsItself(f *testing.F) {
	fuzztest.Run(f, 300, []string{"30s", "1h15m", "3d", "90", "1.5h"}, func(t *testing.T, text string) {
		for _, parse := range []func(string) (time.Duration, error){ParseDuration, ParseInterval} {
			if length, err := parse(text); err == nil {
				if again, err := parse(length.String()); length < 0 || again != length {
					t.Errorf("%s became %s (%v)", length, again, err)
				}
			}
		}
	})
}

func FuzzAHeartbeatFallsInItsWindow(f *testing.F) {
	fuzztest.Run(f, 200, []string{"08:00-18:30", "22:00-06:00", "0:00-23:59"}, func(t *testing.T, text string) {
		window, err := ParseWindow(text)
		if err != nil {
			return
		}
		after := time.Date(2027, 1, 4, 18, 10, 0, 0, time.UTC)
		next := Heartbeat{time.Hour, window}.Next(after, time.UTC)
		if again, err := ParseWindow(window.String()); again != window || !next.After(after) || !window.Contains(next, time.UTC) {
			t.Errorf("%s reads back as %s (%v), and next beats at %s", window, again, err, next)
		}
	})
}
