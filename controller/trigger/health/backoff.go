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
