package run

import "github.com/charter-controller/charter/controller/store"

// What the nodes of a cluster tell each other of runs.
const (
	topicQueued    store.Topic = "queued"    // a queue has a job
	topicChanged   store.Topic = "changed"   // a run or a context, for those who watch it
	topicSignalled store.Topic = "signalled" // a run that may be in its turn
	topicCancelled store.Topic = "cancelled"
)

func (e *Engine) handlers() map[store.Topic]func(key string) {
	return map[store.Topic]func(string){
		topicQueued:  e.queue.bell.ring,
		topicChanged: e.watchers.notify,
		topicSignalled: func(runID string) {
			if t := e.turnOf(runID); t != nil {
				nudge(t.signals)
			}
		},
		topicCancelled: func(runID string) {
			if t := e.turnOf(runID); t != nil {
				t.cancel(ErrCancelled)
			}
		},
		store.TopicLeft: func(string) { nudge(e.nodeLeft) },
	}
}

// tell acts on news here and on every other node, once the change is durable.
func (e *Engine) tell(tx *store.Tx, topic store.Topic, key string) {
	tx.Tell(topic, key)
	tx.After(func() { e.heard[topic](key) })
}
