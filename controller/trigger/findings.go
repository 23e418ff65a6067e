package trigger

import (
	"github.com/charter-controller/charter/controller/trigger/hook"
	"github.com/charter-controller/charter/schema"
)

// Findings is how the clocks, watches and folders are doing, which in a cluster only the leader sees.
type Findings struct {
	Health    map[string]Health            `json:"health"` // by "employee/workflow"
	Unhealthy map[schema.TriggerType]int64 `json:"unhealthy"`
}

// Findings returns this node's own. They leave out the hooks, which every node runs.
func (m *Manager) Findings() Findings {
	f := Findings{Health: map[string]Health{}, Unhealthy: map[schema.TriggerType]int64{}}
	for kind, tally := range m.tallies {
		f.Unhealthy[kind] = tally.Unhealthy.Load()
	}
	delete(f.Unhealthy, schema.TriggerWebhook)
	m.mu.RLock()
	defer m.mu.RUnlock()
	for _, r := range m.running {
		if _, isHook := r.worker.(*hook.Hook); r.worker != nil && !isHook {
			f.Health[r.status.Name()] = r.worker.Health()
		}
	}
	return f
}

// Adopt makes the leader's findings what this node reports, unless it leads.
func (m *Manager) Adopt(f Findings) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.leads {
		m.leaders = f
	}
}
