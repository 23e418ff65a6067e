package store

import (
	"fmt"
	"sync"
	"time"
)

const (
	// leastJump is more than a time service corrects a running machine by.
	leastJump = time.Minute
	// After a jump, calls wait a little for it to be undone, and what can't be taken back waits longer.
	holdCalls, holdExpiry = 30 * time.Second, time.Hour
	// lookEvery is how closely a jump is dated on an idle controller.
	lookEvery = 30 * time.Second
)

// clockWatch notices when the system's time parts from the time that has passed.
// Days, expiries and retention all go by the first. To it, a machine that has slept has had a jump.
type clockWatch struct {
	began time.Time

	mu       sync.Mutex
	believed time.Duration // the system's lead over the time passed, before the jumps that are in doubt
	lead     time.Duration // as last seen
	jumpedAt time.Duration // after began
}

// reading is both clocks at one moment, each counted from the start.
type reading struct{ system, passed time.Duration }

func (w *clockWatch) read() reading {
	now := time.Now()
	return reading{now.Round(0).Sub(w.began), now.Sub(w.began)} // Round drops the monotonic reading
}

// doubt returns how far the time has jumped, if it did so lately and hasn't come back.
func (w *clockWatch) doubt(now reading, lately time.Duration) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now.passed-w.jumpedAt >= holdExpiry {
		w.believed = w.lead
	}
	lead := now.system - now.passed
	if (lead - w.lead).Abs() >= leastJump {
		w.jumpedAt = now.passed
	} else {
		w.believed += lead - w.lead // a small correction is no jump, however many there are
	}
	w.lead = lead
	if jump := lead - w.believed; jump.Abs() >= leastJump && now.passed-w.jumpedAt < lately {
		return jump
	}
	return 0
}

func (w *clockWatch) problem(now reading) *Problem {
	jump, way := w.doubt(now, holdCalls), "forward"
	if jump == 0 {
		return nil
	} else if jump < 0 {
		way = "back"
	}
	return &Problem{Why: fmt.Sprintf("the clock has jumped %s by %s, and must be steady for %s", way, jump.Abs().Round(time.Second), holdCalls)}
}

// TrustsClock reports whether things may be expired or deleted for their age.
func (db *DB) TrustsClock() bool { return db.clock.doubt(db.clock.read(), holdExpiry) == 0 }
