package run

import "sync"

// watchers tells those who follow a run that it has changed.
type watchers struct {
	mu    sync.Mutex
	byRun map[string]map[chan struct{}]bool
}

// Watch returns a channel that receives after each change to a run or its
// steps, and a function that ends the watch. Changes may be told as one.
func (e *Engine) Watch(runID string) (changed <-chan struct{}, stop func()) {
	w, c := &e.watchers, make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byRun[runID] == nil {
		w.byRun[runID] = map[chan struct{}]bool{}
	}
	w.byRun[runID][c] = true
	return c, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if delete(w.byRun[runID], c); len(w.byRun[runID]) == 0 {
			delete(w.byRun, runID)
		}
	}
}

func (w *watchers) notify(runID string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for c := range w.byRun[runID] {
		nudge(c)
	}
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
