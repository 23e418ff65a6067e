package run

import (
	"sync"

	"github.com/charter-controller/charter/controller/store"
)

// watchers tells those who follow a run that it has changed.
type watchers struct {
	mu    sync.Mutex
	byRun map[string]map[chan struct{}]bool
}

// Watch returns a channel that receives after each change, and a function that
// ends the watch. A key is a run's id, for changes to it and its steps, or a context,
// for each time that one of its runs waits or ends. Changes may be told as one.
func (e *Engine) Watch(keys ...string) (changed <-chan struct{}, stop func()) {
	w, c := &e.watchers, make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, key := range keys {
		if w.byRun[key] == nil {
			w.byRun[key] = map[chan struct{}]bool{}
		}
		w.byRun[key][c] = true
	}
	return c, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, key := range keys {
			if delete(w.byRun[key], c); len(w.byRun[key]) == 0 {
				delete(w.byRun, key)
			}
		}
	}
}

// Touch tells those on this node who watch a run or a context of a change that isn't stored.
func (e *Engine) Touch(key string) { e.watchers.notify(key) }

// Changed tells those on every node of a stored change that the engine doesn't see.
func (e *Engine) Changed(tx *store.Tx, key string) { e.tell(tx, topicChanged, key) }

// notify takes no key to mean all.
func (w *watchers) notify(key string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	told := w.byRun
	if key != "" {
		told = map[string]map[chan struct{}]bool{key: w.byRun[key]}
	}
	for _, watching := range told {
		for c := range watching {
			nudge(c)
		}
	}
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
