package dispatch

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// Event is something that happened, for whoever listens.
type Event struct {
	Origin  string // the employee that emits it; empty for a watch's <plugin>.<event>
	Name    string
	Payload run.Data
	Cause   *run.Run // nil for a watch's line
	// Confined is set if the cause worked in an isolated context, which its listeners then keep to.
	Confined bool
	// Claim, if set, makes the same event again start nothing.
	Claim string
}

// Emit starts a run for each enabled listener. The work behind an event is
// already accepted, so a full line doesn't turn it away: checkRoom stops new work
// upstream instead. What can't run is put on record as a failed run, not dropped.
//
// A watch's line is the exception: it can wait, so a full line is ErrFull, and
// the caller must then drop its transaction.
func (d *Dispatcher) Emit(tx *store.Tx, event Event) error {
	for _, listener := range d.Current().Live.Company.Listeners(event.Origin, event.Name) {
		if !listener.Employee.Enabled || !listener.Workflow.Enabled {
			continue
		}
		scope := listener.Employee.Slug + "/" + listener.Workflow.Name
		earlier, err := claimant(tx, scope, event.Claim)
		if err != nil {
			return err
		} else if earlier != "" {
			continue
		}
		req := Request{
			Employee: listener.Employee.Slug, Workflow: listener.Workflow.Name, Trigger: schema.TriggerEvent, PayloadKey: "_event_payload", Payload: event.Payload,
			Inputs: map[string]json.RawMessage{"_event_source": quote(event.Name), "_event_origin": quote(event.Origin)},
		}
		r, err := newRun(listener.Workflow, req)
		if err == nil && event.Cause != nil {
			r.Confined = event.Confined
			err = Inherit(tx, r, event.Cause)
		} else if err == nil {
			err = d.checkRoom(tx, req)
		}
		if err == nil {
			err = d.Runs.Create(tx, r)
		}
		if err == nil {
			err = claim(tx, scope, event.Claim, r.ID)
		}
		if d.count(tx, schema.TriggerEvent, err); err != nil {
			return fmt.Errorf("%s: %w", scope, err)
		}
	}
	return nil
}

// Inherit ties a run to its cause. A tightened mode follows the work, and a loosened
// one doesn't. Past a limit on chains, it makes the run a failed one.
func Inherit(tx *store.Tx, r, cause *run.Run) error {
	r.Parent, r.Root, r.Depth, r.StartedBy, r.Context = cause.ID, cause.Root, cause.Depth+1, cause.StartedBy, cause.Context
	if cause.LoosenedFrom == 0 {
		r.Mode = cause.Mode
	}
	chain, err := run.CountChain(context.Background(), tx, r.Root)
	if r.Depth > MaxDepth {
		r.State, r.Reason = run.Failed, fmt.Sprintf("the work was handed on more than %d times since %s, which is the limit; look for a ring of events or messages", MaxDepth, r.Root)
	} else if chain >= MaxChain {
		r.State, r.Reason = run.Failed, fmt.Sprintf("%s has set off %d runs, which is the limit", r.Root, MaxChain)
	}
	return err
}

func quote(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}
