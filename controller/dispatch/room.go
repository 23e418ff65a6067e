package dispatch

import (
	"cmp"
	"context"
	"fmt"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// checkRoom refuses work for a full line, and work that would be handed on to
// one. An event is never turned away, so this is what bounds its listener's line.
func (d *Dispatcher) checkRoom(tx *store.Tx, req Request) error {
	if err := d.checkTick(tx, req); err != nil {
		return err
	}
	company := d.Current().Live.Company
	e, w, err := Find(company, req.Employee, req.Workflow)
	if err != nil {
		return err
	}
	for i, line := range downstream(company, schema.Listener{Employee: e, Workflow: w}) {
		switch count, err := run.CountNotBegun(context.Background(), tx, line.Employee.Slug, line.Workflow.Name); {
		case err != nil:
			return err
		case count >= MaxQueued && i == 0:
			return ErrFull
		case count >= MaxQueued:
			return fmt.Errorf("its events lead to %s/%s, and %w", line.Employee.Slug, line.Workflow.Name, ErrFull)
		}
	}
	return nil
}

// downstream returns a workflow, and then each that its events can set off before the chain is too deep.
func downstream(company *schema.Company, first schema.Listener) []schema.Listener {
	all, seen := []schema.Listener{first}, map[*schema.Workflow]bool{first.Workflow: true}
	for depth, done := 0, 0; depth < MaxDepth; depth++ {
		level := all[done:]
		done = len(all)
		for _, from := range level {
			for _, event := range from.Workflow.Events() {
				for _, next := range company.Listeners(from.Employee.Slug, event.Name) {
					if !seen[next.Workflow] && next.Employee.Enabled && next.Workflow.Enabled {
						all, seen[next.Workflow] = append(all, next), true
					}
				}
			}
		}
	}
	return all
}

// checkTick keeps ticks from piling up behind a slow run. A heartbeat also
// skips while its last run works or waits; tomorrow's schedule doesn't.
func (d *Dispatcher) checkTick(tx *store.Tx, req Request) error {
	if req.Trigger != schema.TriggerSchedule && req.Trigger != schema.TriggerHeartbeat {
		return nil
	}
	if why := d.Paused(req.Employee); why != "" {
		return fmt.Errorf("%w: %s", ErrInactive, why)
	}
	if req.Trigger == schema.TriggerHeartbeat {
		if open, err := run.HasOpen(context.Background(), tx, req.Employee, req.Workflow); err != nil || open {
			return cmp.Or(err, ErrBusy)
		}
	} else if count, err := run.CountNotBegun(context.Background(), tx, req.Employee, req.Workflow); err != nil || count > 0 {
		return cmp.Or(err, ErrBusy)
	}
	return nil
}
