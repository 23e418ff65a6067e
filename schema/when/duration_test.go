package when

import (
	"testing"
	"time"
)

func TestLengthsOfTime(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"30s": 30 * time.Second, "1h15m": 75 * time.Minute, "1h 15m": 75 * time.Minute, "250ms": 250 * time.Millisecond,
		"1d": 24 * time.Hour, "1.5d": 36 * time.Hour, "2d3h": 51 * time.Hour,
	} {
		if interval, wait := must(ParseInterval(text)), must(ParseDuration(text)); interval != want || wait != want {
			t.Errorf("%q gave %v and %v", text, interval, wait)
		}
	}
	if interval, wait := must(ParseInterval("30")), must(ParseDuration("30")); interval != 30*time.Minute || wait != 30*time.Second {
		t.Errorf("a bare 30 gave %v and %v", interval, wait)
	}
	for _, text := range []string{"", "d", "-5m", "1h30", "1w", "soon", "200000d", "99999999999999999999h"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("ParseDuration(%q) = %v", text, got)
		}
	}
	if _, err := ParseInterval("0"); err == nil {
		t.Error("an interval of 0 was accepted")
	}
}
