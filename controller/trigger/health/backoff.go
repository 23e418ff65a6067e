package health

import (
	"context"
	"time"
)

// Backoff is a wait that doubles with each failure in a row.
type Backoff struct {
	First, Longest time.Duration
	last           time.Duration
}

// Next returns the wait after one more failure.
func (b *Backoff) Next() time.Duration {
	b.last = max(b.First, min(2*b.last, b.Longest))
	return b.last
}

// Reset ends a row of failures.
func (b *Backoff) Reset() { b.last = 0 }

// Sleep waits, and returns false if ctx ends first.
func Sleep(ctx context.Context, wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

// Gathered shortens a long wait to end on a round instant. A process pays far
// more for waking than for the little that it then does, so a thousand idle
// triggers should wake a few times together, not once each.
func Gathered(wait time.Duration) time.Duration {
	const beat = 5 * time.Second
	if wait < 2*beat {
		return wait
	}
	return time.Until(time.Now().Add(wait).Truncate(beat))
}
