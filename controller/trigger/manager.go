// Package trigger keeps the running triggers equal to those of the live
// revision. Its subpackages turn ticks, lines, files and requests into runs.
//
// They start work only through dispatch, and never carry any out.
package trigger

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger/clock"
	"github.com/charter-controller/charter/controller/trigger/folder"
	"github.com/charter-controller/charter/controller/trigger/health"
	"github.com/charter-controller/charter/controller/trigger/hook"
	"github.com/charter-controller/charter/controller/trigger/watch"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// Config is what triggers need from the rest of the controller.
type Config struct {
	DB          *store.DB
	Dispatcher  *dispatch.Dispatcher
	Connections *connection.Connections
	Secrets     *secret.Store
	Layout      workspace.Layout
	Log         *slog.Logger
	Current     func() *reconcile.State
	// HookToken checks a Bearer for a hook of the token scheme that has no secret of its own.
	HookToken func(ctx context.Context, token, employee, workflow string) bool
}

// Health is how one trigger is doing.
type Health = health.Report

// Manager runs the triggers of one controller.
type Manager struct {
	config  Config
	clocks  *clock.Clocks
	watches *watch.Watches
	folders *folder.Folders
	hooks   *hook.Hooks
	life    context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup
	tallies map[schema.TriggerType]*health.Tally

	mu      sync.RWMutex
	stopped bool
	leads   bool
	applied *schema.Company // with no employees until the first Apply
	running map[key]running
	leaders Findings // until this node leads
}

type key struct{ employee, workflow string }

// running is an enabled trigger. One for events has no worker.
type running struct {
	status *health.Status
	digest schema.Digest
	worker worker
}

// worker is a clock, a watch, a folder or a hook. Stop doesn't wait.
type worker interface {
	Health() health.Report
	Stop()
}

// New returns a manager with no triggers. It runs until Stop, whatever becomes of ctx.
func New(ctx context.Context, config Config) (*Manager, error) {
	m := &Manager{
		config: config, applied: &schema.Company{}, running: map[key]running{},
		clocks:  &clock.Clocks{DB: config.DB, Dispatcher: config.Dispatcher, Log: config.Log, Now: time.Now},
		watches: &watch.Watches{DB: config.DB, Dispatcher: config.Dispatcher, Connections: config.Connections, Current: config.Current},
		folders: &folder.Folders{DB: config.DB, Dispatcher: config.Dispatcher, Layout: config.Layout, Current: config.Current},
		hooks:   &hook.Hooks{DB: config.DB, Dispatcher: config.Dispatcher, Layout: config.Layout, Current: config.Current, Token: config.HookToken},
	}
	m.tallies = map[schema.TriggerType]*health.Tally{
		schema.TriggerSchedule: {}, schema.TriggerHeartbeat: {}, schema.TriggerEvent: {}, schema.TriggerWatch: {}, schema.TriggerFolder: {}, schema.TriggerWebhook: {},
	}
	if err := m.folders.Listen(); err != nil {
		config.Log.Warn("the system gives no notice of new files, so folders are only scanned", "error", err)
	}
	m.life, m.stop = context.WithCancel(context.WithoutCancel(ctx))
	m.workers.Go(func() { m.hooks.CheckSecrets(m.life) })
	if config.DB.IsPostgres() {
		return m, nil
	}
	err := m.Lead(ctx)
	if err != nil {
		m.Stop()
	}
	return m, err
}

// Lead starts the clocks, watches and folders, from where the last node that ran them left off.
// Until then a node of a cluster has only hooks.
func (m *Manager) Lead(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.leads || m.stopped {
		return nil
	} else if err := m.clocks.Load(ctx); err != nil {
		return fmt.Errorf("read how far the clocks have fired: %w", err)
	}
	m.leads, m.leaders = true, Findings{}
	for _, e := range m.applied.Employees {
		for _, w := range e.Workflows {
			if k := (key{e.Slug, w.Name}); wanted(e, w) && m.running[k].worker == nil {
				m.running[k] = running{m.running[k].status, m.running[k].digest, m.start(m.running[k].status, e, w)}
			}
		}
	}
	if m.applied.Employees != nil {
		m.clocks.DropUnused()
	}
	m.workers.Go(func() { m.clocks.Run(m.life) })
	return nil
}

// Health reports on a trigger. One with nothing running that could fail is healthy.
func (m *Manager) Health(employee, workflow string) Health {
	m.mu.RLock()
	r, enabled := m.running[key{employee, workflow}]
	leaders := m.leaders
	m.mu.RUnlock()
	if r.worker != nil {
		return r.worker.Health()
	} else if found, ok := leaders.Health[employee+"/"+workflow]; ok && enabled {
		return found
	}
	return Health{Healthy: true}
}

// Count is the enabled triggers of one type.
type Count struct{ Running, Unhealthy int64 }

// Counts has every type but manual, zeros included.
func (m *Manager) Counts() map[schema.TriggerType]Count {
	m.mu.RLock()
	defer m.mu.RUnlock()
	counts := map[schema.TriggerType]Count{}
	for kind, tally := range m.tallies {
		counts[kind] = Count{tally.Running.Load(), tally.Unhealthy.Load() + m.leaders.Unhealthy[kind]}
	}
	return counts
}

// Repairs counts the times that a watch or a folder was brought back to work.
// A clock or a hook that recovers was never down: its work was refused.
func (m *Manager) Repairs() int64 {
	return m.tallies[schema.TriggerWatch].Recoveries.Load() + m.tallies[schema.TriggerFolder].Recoveries.Load()
}

// Hooks serves /hooks/<employee>/<workflow>, with the path unstripped.
func (m *Manager) Hooks() http.Handler { return m.hooks }

// Stop ends every trigger and waits for it. What each has stored stays for the next start.
func (m *Manager) Stop() {
	m.mu.Lock()
	m.stopped = true
	for k, r := range m.running {
		if _, keepsMark := r.worker.(*clock.Clock); !keepsMark {
			m.remove(k)
		}
	}
	m.mu.Unlock()
	m.stop()
	m.watches.Wait()
	m.folders.Close()
	m.workers.Wait()
}
