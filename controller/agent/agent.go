// Package agent is the model loop: it asks a model for a turn, takes the turn's
// calls to the gate, and goes on until the model has answered. It drives chats,
// helpers and coworkers' messages, and a workflow's model, decide and expert steps.
//
// Each turn is stored before its calls are made, so a run goes on from a crash or
// a wait without asking the model again. It acts only through the gate.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/reconcile"
)

// Agent holds conversations for every employee.
type Agent struct {
	DB         *store.DB
	Runs       *run.Engine
	Gate       *gate.Gate
	Dispatcher *dispatch.Dispatcher
	Tools      *toolbox.Box
	Current    func() *reconcile.State
	HTTP       *http.Client // reaches the providers; nil is the usual one

	drafts drafts
}

// ErrStopping means that the controller is stopping, so the work goes on after its next start.
var ErrStopping = errors.New("the controller is stopping")

// Result is how far a conversation has come: finished, or waiting.
type Result struct {
	State  run.StepState
	Output string
	Reason string    // why it failed, or what it waits for
	WakeAt time.Time // when to look again, if nothing else wakes it
}

func failure(format string, args ...any) *Result {
	return &Result{State: run.StepFailed, Reason: fmt.Sprintf(format, args...)}
}

// Advance is the run.Driver for chats, helpers and messages.
func (a *Agent) Advance(ctx context.Context, r *run.Run) (run.Outcome, error) {
	outcome, err := a.advance(ctx, r)
	if err != nil {
		return a.interrupted(err)
	}
	return outcome, nil
}

// interrupted says what becomes of a run whose turn ended in an error.
func (a *Agent) interrupted(err error) (run.Outcome, error) {
	switch {
	case errors.Is(err, gate.ErrPaused):
		return run.Outcome{State: run.Waiting, Reason: gate.WaitingPaused}, nil
	case errors.Is(err, ErrStopping):
		return run.Outcome{State: run.Queued}, nil
	case errors.Is(err, errSilent), errors.Is(err, reconcile.ErrGone):
		return run.Outcome{State: run.Failed, Reason: err.Error()}, nil
	}
	return run.Outcome{}, a.masked(err)
}

func (a *Agent) advance(ctx context.Context, r *run.Run) (run.Outcome, error) {
	if r.Commit == "" {
		return run.Outcome{}, gate.ErrPaused
	} else if first, err := run.FirstOpenIn(ctx, a.DB, r.Conversation); err != nil || first != r.ID {
		return run.Outcome{State: run.Waiting, Reason: "its conversation is still at " + first}, err
	}
	began, errBegan := a.Dispatcher.Began(ctx, r)
	c, errConversation := conversation.Get(ctx, a.DB, r.Conversation)
	input, errInput := r.Input.Bytes(ctx, a.DB)
	var opening conversation.Opening
	if err := cmp.Or(errBegan, errConversation, errInput, json.Unmarshal(input, &opening)); err != nil {
		return run.Outcome{}, err
	}
	s := a.newSession(r, began, c, opening)
	if r.Kind == run.KindHelper {
		var stop func()
		ctx, s.heard, stop = watchForSilence(ctx)
		defer stop()
	}
	result, err := s.converse(ctx)
	if errors.Is(context.Cause(ctx), errSilent) {
		err = errSilent
	}
	if err != nil {
		return run.Outcome{}, err
	}
	outcome := run.Outcome{State: run.Failed, Reason: result.Reason, WakeAt: result.WakeAt}
	switch result.State {
	case run.StepWaiting:
		outcome.State = run.Waiting
	case run.StepSucceeded, run.StepEmpty:
		outcome.State, outcome.Output = run.Succeeded, run.DataOf([]byte(result.Output))
		outcome.Then = func(tx *store.Tx) error { return s.postReply(tx, result.Output) }
	}
	return outcome, nil
}

// masked keeps an error as it is, unless it holds a secret.
func (a *Agent) masked(err error) error {
	if err != nil && a.Gate.Secrets.In([]byte(err.Error())) {
		return errors.New(a.Gate.Secrets.MaskText(err.Error()))
	}
	return err
}
