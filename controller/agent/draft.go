package agent

import "sync"

// drafts holds the replies that are still streaming, by run. None is stored.
type drafts struct {
	mu    sync.Mutex
	byRun map[string][]byte
}

func (d *drafts) add(runID, piece string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byRun == nil {
		d.byRun = map[string][]byte{}
	}
	d.byRun[runID] = append(d.byRun[runID], piece...)
}

func (d *drafts) drop(runID string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.byRun, runID)
}

// Draft returns as much as has come of the reply that a run is waiting for.
func (a *Agent) Draft(runID string) string {
	a.drafts.mu.Lock()
	draft := string(a.drafts.byRun[runID])
	a.drafts.mu.Unlock()
	return a.Gate.Secrets.MaskStart(draft)
}
