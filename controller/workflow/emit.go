package workflow

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// emit ends a run whose branches have all ended. Each event is emitted once,
// however many branches lead to it.
func (t *turn) emit(ctx context.Context, top *frame) (run.Outcome, error) {
	outputs, payloads := map[string]run.Data{}, map[string]map[string]run.Data{}
	for _, end := range t.workflow.Ends {
		last := top.result(end.From)
		if !last.leadsAlong(end) {
			continue
		} else if last.skipped {
			t.empty = cmp.Or(t.empty, fmt.Sprintf("step %q failed and was skipped, so there was nothing to emit", end.From))
			continue
		}
		outputs[end.From] = last.output
		events := t.workflow.Emits
		if end.Emit.Name != "" {
			events = []schema.Ref{end.Emit}
		}
		for _, event := range events {
			if payloads[event.Name] == nil {
				payloads[event.Name] = map[string]run.Data{}
			}
			payloads[event.Name][end.From] = last.carried
		}
	}
	outcome := run.Outcome{State: run.Succeeded, Reason: t.empty}
	if len(outputs) == 0 && t.empty != "" {
		outcome.State = run.Stopped
	} else if len(outputs) == 0 {
		outcome.Reason = "no branch led to the end, so nothing was emitted"
	}
	var err error
	var events []dispatch.Event
	for _, name := range slices.Sorted(maps.Keys(payloads)) {
		event := dispatch.Event{Origin: t.run.Employee, Name: name, Cause: t.run, Confined: t.desk(t.Current().Live).Context != ""}
		if event.Payload, err = t.merge(ctx, payloads[name]); err != nil {
			return outcome, err
		}
		events = append(events, event)
	}
	outcome.Then = func(tx *store.Tx) error {
		for _, event := range events {
			if err := t.Dispatcher.Emit(tx, event); err != nil {
				return err
			}
		}
		return nil
	}
	outcome.Output, err = t.merge(ctx, outputs)
	return outcome, err
}
