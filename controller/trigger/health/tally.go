package health

import "sync/atomic"

// Tally sums the triggers of one type as they change, so that reading it takes
// no longer for a larger company.
type Tally struct {
	Running, Unhealthy atomic.Int64
	Recoveries         atomic.Int64 // times that an unhealthy one became healthy
}

// Join counts the trigger in a tally until Leave. Call it before the worker starts.
func (s *Status) Join(tally *Tally) {
	s.tally = tally
	tally.Running.Add(1)
}

// Leave takes the trigger out of its tally, whatever its worker says afterwards.
func (s *Status) Leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tally.Running.Add(-1); s.problem() != "" {
		s.tally.Unhealthy.Add(-1)
	}
	s.tally = nil
}

func (t *Tally) note(wasHealthy, isHealthy bool) {
	switch {
	case t == nil || wasHealthy == isHealthy:
	case isHealthy:
		t.Unhealthy.Add(-1)
		t.Recoveries.Add(1)
	default:
		t.Unhealthy.Add(1)
	}
}
