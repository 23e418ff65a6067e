package store

import (
	"strings"
	"testing"
	"time"
)

func TestAJumpOfTheClockIsDoubtedUntilItIsUndoneOrHasLasted(t *testing.T) {
	const day, second = 24 * time.Hour, time.Second
	type look struct {
		passed, lead time.Duration
		problem      string
		trusted      bool
	}
	for name, looks := range map[string][]look{
		"corrections":        {{second, 40 * second, "", true}, {2 * second, 80 * second, "", true}, {3 * second, 120 * second, "", true}},
		"forward and undone": {{second, 400 * day, "forward by 9600h", false}, {9 * second, 400 * day, "forward", false}, {10 * second, second, "", true}},
		"undone late":        {{second, day, "forward", false}, {time.Minute, day, "", false}, {2 * time.Minute, 0, "", true}},
		"back for good":      {{day, -day, "back by 24h", false}, {day + holdCalls, -day, "", false}, {day + holdExpiry, -day, "", true}, {2 * day, 0, "forward", false}},
	} {
		var w clockWatch
		for i, l := range looks {
			now, said := reading{l.passed + l.lead, l.passed}, ""
			if p := w.problem(now); p != nil {
				said = p.Why
			}
			if trusted := w.doubt(now, holdExpiry) == 0; !strings.Contains(said, l.problem) || (said == "") != (l.problem == "") || trusted != l.trusted {
				t.Errorf("%s, look %d: %q, and trusted is %t", name, i, said, trusted)
			}
		}
	}
}
