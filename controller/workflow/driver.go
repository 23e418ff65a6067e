// Package workflow drives a run through its graph. Each turn walks the graph
// from the top, taking finished steps from their records, so a run goes on from
// a crash as it does from a wait, and a finished step never runs again.
//
// One goroutine walks, and only calls run beside it. It acts only through the gate.
package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/shell"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

// Driver advances runs of workflows.
type Driver struct {
	DB          *store.DB
	Runs        *run.Engine
	Gate        *gate.Gate
	Dispatcher  *dispatch.Dispatcher
	Connections *connection.Connections
	Tools       *toolbox.Box
	Agent       *agent.Agent
	Shell       shell.Shell
	Current     func() *reconcile.State
}

// Advance is the run.Driver for workflows.
func (d *Driver) Advance(ctx context.Context, r *run.Run) (run.Outcome, error) {
	if r.Commit == "" {
		return run.Outcome{State: run.Waiting, Reason: gate.WaitingPaused}, nil
	}
	t := &turn{Driver: d, run: r, bodies: map[string][]*schema.Step{}, returns: make(chan returned, maxCalls)}
	outcome, err := t.checkStanding(ctx)
	if err == nil && outcome.State == "" {
		outcome, err = t.prepare(ctx)
	}
	if err == nil && outcome.State == "" {
		outcome, err = t.take(ctx)
	}
	if err != nil {
		return run.Outcome{}, errors.New(d.Gate.Secrets.MaskText(err.Error()))
	}
	outcome.Reason = d.Gate.Secrets.MaskText(outcome.Reason)
	return outcome, nil
}

func failed(err error) (run.Outcome, error) {
	return run.Outcome{State: run.Failed, Reason: err.Error()}, nil
}

// checkStanding ends a run whose workflow was removed, switched off or degraded
// while it was in line. Once it has taken a step, only the gate can stop it.
func (t *turn) checkStanding(ctx context.Context) (run.Outcome, error) {
	if !t.run.IsNew {
		if begun, err := run.HasSteps(ctx, t.DB, t.run.ID); err != nil || begun {
			return run.Outcome{}, err
		}
	}
	live := t.Current().Live
	standing := dispatch.Standing{State: dispatch.Disabled, Reason: "its workflow was removed before it started"}
	if e, w, err := dispatch.Find(live.Company, t.run.Employee, t.run.Workflow); err == nil {
		standing = t.Dispatcher.Standing(live, e, w)
	}
	switch standing.State {
	case dispatch.Disabled:
		return run.Outcome{State: run.Cancelled, Reason: standing.Reason}, nil
	case dispatch.Degraded:
		return failed(errors.New("the workflow is degraded: " + standing.Reason))
	}
	return run.Outcome{}, nil
}

// prepare finds the run's instructions and inputs. It returns an outcome only for a run that can't go on.
func (t *turn) prepare(ctx context.Context) (_ run.Outcome, err error) {
	if t.began, err = t.Dispatcher.Began(ctx, t.run); errors.Is(err, reconcile.ErrGone) {
		return failed(fmt.Errorf("its workflow has changed, and %w", err))
	} else if err != nil {
		return run.Outcome{}, err
	}
	if t.employee, t.workflow, err = dispatch.Find(t.began.Company, t.run.Employee, t.run.Workflow); err != nil {
		return failed(err)
	}
	for _, step := range t.workflow.Steps {
		t.bodies[step.Within] = append(t.bodies[step.Within], step)
	}
	inputs, err := t.readInputs(ctx)
	if err != nil {
		return run.Outcome{}, err
	}
	for _, key := range t.workflow.Required {
		if inputs[key] == nil {
			return failed(fmt.Errorf("the workflow needs the input %q", key))
		}
	}
	encoded, err := tool.Encode(inputs)
	t.inputs = expr.JSONValue(encoded)
	return run.Outcome{}, err
}

func (t *turn) readInputs(ctx context.Context) (map[string]json.RawMessage, error) {
	var given map[string]json.RawMessage
	stored, err := t.run.Input.Bytes(ctx, t.DB)
	if err == nil {
		err = json.Unmarshal(stored, &given)
	}
	inputs := map[string]json.RawMessage{}
	maps.Copy(inputs, t.workflow.Inputs)
	maps.Copy(inputs, given)
	if err == nil && t.run.PayloadKey != "" {
		var payload expr.Value
		payload, err = t.value(ctx, t.run.Payload)
		inputs[t.run.PayloadKey] = payload.JSON()
	}
	return inputs, err
}
