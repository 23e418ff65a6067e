package trigger

import (
	"slices"

	"github.com/charter-controller/charter/controller/trigger/health"
	"github.com/charter-controller/charter/controller/trigger/watch"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// Changes names, as sorted "employee/workflow", the triggers that Apply touched.
// Manual ones are never among them.
type Changes struct{ Started, Restarted, Stopped []string }

// Apply makes the running triggers match a revision, which Config.Current must
// already give. Unchanged ones keep running, changed ones restart, and removed
// and disabled ones stop.
//
// It does no I/O and waits for no worker, so it can't fail: a trigger that
// can't start is unhealthy, and tries again.
func (m *Manager) Apply(live reconcile.Version) Changes {
	m.mu.Lock()
	defer m.mu.Unlock()
	var changes Changes
	if m.stopped {
		return changes
	}
	for before, after := range live.Company.Changes(m.applied) {
		if before != nil {
			m.stopUnwanted(before, after, &changes)
		}
		if after != nil {
			m.startWanted(live.Company, after, &changes)
		}
	}
	m.applied = live.Company
	if m.leads {
		m.clocks.DropUnused()
	}
	slices.Sort(changes.Started)
	slices.Sort(changes.Restarted)
	slices.Sort(changes.Stopped)
	return changes
}

// Save returns once the clocks that Apply started would catch up after a crash.
// It writes nothing unless a clock has started or stopped.
func (m *Manager) Save() error {
	m.mu.RLock()
	leads := m.leads
	if m.mu.RUnlock(); !leads {
		return nil
	}
	return m.clocks.SaveMarks()
}

func wanted(e *schema.Employee, w *schema.Workflow) bool {
	return w != nil && e.Enabled && w.Enabled && w.Trigger.Type != schema.TriggerManual
}

// stopUnwanted takes nil for an employee that is gone.
func (m *Manager) stopUnwanted(before, after *schema.Employee, changes *Changes) {
	for _, w := range before.Workflows {
		if wanted(before, w) && (after == nil || !wanted(after, after.Workflow(w.Name))) {
			m.remove(key{before.Slug, w.Name})
			changes.Stopped = append(changes.Stopped, before.Slug+"/"+w.Name)
		}
	}
}

func (m *Manager) remove(k key) {
	r := m.running[k]
	if r.status.Leave(); r.worker != nil {
		r.worker.Stop()
	}
	delete(m.running, k)
}

func (m *Manager) startWanted(company *schema.Company, e *schema.Employee, changes *Changes) {
	for _, w := range e.Workflows {
		if !wanted(e, w) {
			continue
		}
		k, digest := key{e.Slug, w.Name}, w.Trigger.Digest
		if w.Trigger.Type == schema.TriggerWatch {
			digest = watch.Digest(company, e, w, m.config.Dispatcher.Stage)
		}
		switch old, found := m.running[k]; {
		case !found:
			changes.Started = append(changes.Started, e.Slug+"/"+w.Name)
		case old.digest != digest:
			m.remove(k)
			changes.Restarted = append(changes.Restarted, e.Slug+"/"+w.Name)
		default:
			continue
		}
		status := &health.Status{Employee: e.Slug, Workflow: w.Name, Log: m.config.Log, Secrets: m.config.Secrets}
		status.Join(m.tallies[w.Trigger.Type])
		m.running[k] = running{status, digest, m.start(status, e, w)}
	}
}

func (m *Manager) start(status *health.Status, e *schema.Employee, w *schema.Workflow) worker {
	if !m.leads && w.Trigger.Type != schema.TriggerWebhook {
		return nil
	}
	switch w.Trigger.Type {
	case schema.TriggerSchedule, schema.TriggerHeartbeat:
		return m.clocks.Start(status, w.Trigger, e.Timezone)
	case schema.TriggerWatch:
		return m.watches.Start(status, w.Trigger.Watch)
	case schema.TriggerFolder:
		return m.folders.Start(status, w.Trigger.Folder)
	case schema.TriggerWebhook:
		return m.hooks.Start(status, w.Trigger.Webhook)
	default:
		return nil
	}
}
