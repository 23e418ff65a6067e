package agent

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// MaxPending is how many calls may wait for a person in one context.
const MaxPending = 20

// ErrTooManyPending is for a call that would have been one more. Nothing of it is stored.
var ErrTooManyPending = fmt.Errorf("%d calls already wait for a person, which is the limit; this one was not made, so try it again once some are answered", MaxPending)

const (
	callStep = "call" // the one step of a run of run.KindCall
	// noOperation is what the journal says of a name that is no tool's.
	noOperation = "unknown.tool.call"
)

// conversational is the tools that need a conversation of Charter's own.
var conversational = []string{toolbox.FindTools, toolbox.ReadResult, "delegate"}

// callInput is the input of such a run. The arguments are its payload.
type callInput struct {
	Tool  string `json:"tool"`
	Scope string `json:"scope,omitempty"`
}

// Call makes an outside agent's call, as a run of its own. The run has its first
// turn here, and goes to the queue only if it must wait or is cut off.
func (a *Agent) Call(ctx context.Context, as Outsider, name string, args json.RawMessage) (Reply, error) {
	live := a.Current().Live
	e := live.Company.Employee(as.Employee)
	if e == nil {
		return Reply{}, fmt.Errorf("%w: %s has been retired", dispatch.ErrInactive, as.Employee)
	}
	input := callInput{Tool: fmt.Sprintf("%.200s", a.Gate.Secrets.MaskText(name)), Scope: as.Scope}
	encoded, _ := tool.Encode(input) // strings always encode
	args = compactJSON(args)
	r := &run.Run{
		Kind: run.KindCall, Trigger: schema.TriggerType(run.KindCall), Employee: e.Slug, Concurrency: dispatch.Conversing, StartedBy: as.Person, Context: as.Context,
		Input: run.DataOf(encoded), PayloadKey: "arguments", Payload: run.DataOf(args), Commit: live.Commit, Instructions: e.Instructions(""),
	}
	step := run.Step{Key: callStep}
	err := a.Runs.TakeFirstTurn(r, func(ctx context.Context, turn *run.FirstTurn) (err error) {
		bind, unknown := a.bindCall(r, live, input, args)
		if unknown != nil {
			bind = toolbox.Refused(tool.Call{Operation: noOperation, Barred: unknown.Error()})
		}
		step, err = a.Gate.PassFirst(ctx, gate.Request{Run: r, Began: live, Step: step, Bind: bind}, turn, func(step run.Step) run.Outcome {
			outcome := outcomeOf(step)
			if outcome.State == run.Waiting {
				outcome.Then = func(tx *store.Tx) error { return checkPending(ctx, tx, as) }
			}
			return outcome
		})
		return a.masked(err)
	})
	if err != nil {
		return Reply{}, err
	}
	return a.replyOf(ctx, r, step)
}

// compactJSON gives arguments one spelling. None are an empty object.
func compactJSON(args json.RawMessage) json.RawMessage {
	var out bytes.Buffer
	if json.Compact(&out, args) != nil || out.String() == "null" {
		return json.RawMessage("{}")
	}
	return out.Bytes()
}

func checkPending(ctx context.Context, tx *store.Tx, as Outsider) error {
	count, err := run.CountWaitingCalls(ctx, tx, as.Employee, as.Context)
	if err == nil && count > MaxPending {
		return ErrTooManyPending
	}
	return err
}

// bindCall fails only for a name that is no tool's.
func (a *Agent) bindCall(r *run.Run, began reconcile.Version, input callInput, args json.RawMessage) (toolbox.Binder, error) {
	kit := toolbox.Kit{Box: a.Tools, Run: r, Began: began, Scope: input.Scope}
	t, err := kit.Find(a.Current().Live, input.Tool)
	switch {
	case err != nil:
		return nil, err
	case slices.Contains(conversational, t.Name):
		return toolbox.Refused(tool.Call{Operation: t.Operation, Barred: t.Name + " is only for the employee's own conversations"}), nil
	case a.Gate.Secrets.In(args): // binding may drop the part that holds it, which the run would keep
		return toolbox.Refused(tool.Call{Operation: t.Operation, Barred: gate.ReasonSecret}), nil
	}
	return kit.Bind(t, args, callStep), nil
}

// AdvanceCall is the run.Driver for a call's later turns: after an answer, a crash or a stop.
func (a *Agent) AdvanceCall(ctx context.Context, r *run.Run) (run.Outcome, error) {
	step, err := a.resumeCall(ctx, r)
	if err != nil {
		return a.interrupted(err)
	}
	return outcomeOf(step), nil
}

func (a *Agent) resumeCall(ctx context.Context, r *run.Run) (run.Step, error) {
	step, err := run.GetStep(ctx, a.DB, r.ID, callStep)
	if err != nil || step.State.Finished() {
		return step, err
	}
	began, errBegan := a.Dispatcher.Began(ctx, r)
	encoded, errInput := r.Input.Bytes(ctx, a.DB)
	args, errArgs := r.Payload.Bytes(ctx, a.DB)
	var input callInput
	if err := cmp.Or(errBegan, errInput, errArgs, json.Unmarshal(encoded, &input)); err != nil {
		return step, err
	}
	bind, gone := a.bindCall(r, began, input, args)
	if gone != nil {
		if bind, err = a.bindGone(ctx, r, callStep, gone); err != nil {
			return step, err
		}
	}
	return a.Gate.Pass(ctx, gate.Request{Run: r, Began: began, Step: step, Bind: bind})
}

func outcomeOf(step run.Step) run.Outcome {
	switch step.State {
	case run.StepWaiting:
		return run.Outcome{State: run.Waiting, Reason: step.Error}
	case run.StepSucceeded, run.StepEmpty:
		return run.Outcome{State: run.Succeeded, Output: step.Output}
	case run.StepUncertain, run.StepInterrupted:
		return run.Outcome{State: run.Failed, Reason: "the call was cut off, and may or may not have had its effect; find out before you repeat it: " + step.Error}
	}
	return run.Outcome{State: run.Failed, Reason: step.Error}
}
