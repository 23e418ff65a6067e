package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/budget"
	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/coworker"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// Step is one of a workflow's steps, as its driver hands it over.
type Step struct {
	Run      *run.Run
	Began    reconcile.Version
	Workflow *schema.Workflow
	Key      string // the same on every attempt
	// Retrying is why the attempt before this one failed, if there was one, and Since is when this one began.
	Retrying string
	Since    time.Time
}

func (a *Agent) stepSession(step Step, setup conversation.Setup, task string) *session {
	c := &conversation.Conversation{ID: step.Run.ID + "/" + step.Key, Employee: step.Run.Employee, Context: step.Run.Context, Run: step.Run.ID, Setup: setup}
	c.Scope = ScopeFor(step.Began.Company.Employee(c.Employee), step.Workflow.Name, c.Context)
	s := a.newSession(step.Run, step.Began, c, conversation.Opening{From: step.Workflow.Name, Text: task})
	s.prefix = step.Key + "/"
	if most := step.Workflow.TokenBudget; most > 0 {
		c.Limits = []budget.Limit{{Scope: "workflow " + step.Run.ID, Most: most, OutputOnly: true, Setting: "the workflow's budget.total_per_run"}}
	}
	return s
}

// ScopeFor returns the first of the names that is one of an employee's scopes, or nothing.
func ScopeFor(e *schema.Employee, names ...string) string {
	for _, name := range names {
		if _, declared := e.Scopes[name]; declared {
			return name
		}
	}
	return ""
}

// Think works at a model step. Another attempt goes on with the same
// conversation, so the model knows what it has done already.
func (a *Agent) Think(ctx context.Context, step Step, m *schema.ModelStep, task string) (*Result, error) {
	setup, named := conversation.Setup{Model: m.Model.Name}, slices.Concat(m.RequiresTools, toolbox.EntriesFor(m))
	if len(m.Tools) > 0 {
		setup.Only = slices.Concat(m.Tools, named)
	}
	s := a.stepSession(step, setup, task)
	if s.named, s.required = named, m.RequiresTools; m.MaxTokens > 0 {
		s.c.Limits = append(s.c.Limits, budget.Limit{Scope: "step " + s.c.ID, Most: m.MaxTokens, OutputOnly: true, Setting: "the step's token_budget.max"})
	}
	stored, err := conversation.Get(ctx, a.DB, s.c.ID)
	if errors.Is(err, conversation.ErrNotFound) {
		err = a.DB.Update(ctx, func(tx *store.Tx) error { return conversation.Create(tx, s.c) })
	} else if err == nil {
		s.c.Progress = stored.Progress
		err = s.retry(ctx, step)
	}
	if err != nil {
		return nil, err
	}
	result, err := s.converse(ctx)
	if result != nil && result.State == run.StepFailed {
		return cmp.Or(s.deniedRequirement(), result), err
	}
	return result, err
}

func (s *session) retry(ctx context.Context, step Step) (err error) {
	if step.Retrying == "" {
		return nil
	} else if s.window, err = s.c.Window(ctx, s.DB); err != nil {
		return err
	} else if last := s.last(); last.Role != model.Assistant || len(last.Calls) > 0 || !last.At.Before(step.Since) {
		return nil
	}
	text := fmt.Sprintf("[The step failed: %s. Try again, and don't repeat what has already succeeded.]", step.Retrying)
	return s.say(ctx, conversation.Entry{Message: model.Message{Role: model.User, Text: text}}, nil)
}

// unmetRequirement fails a step that only talked about a tool that it had to use.
func (s *session) unmetRequirement() *Result {
	for _, entry := range s.required {
		if use := s.c.Required[entry]; use.State == "" {
			return failure("it had to call %s, and didn't; the model said: %.300s", entry, s.last().Text)
		} else if !succeeded(use.State) {
			return failure("it had to call %s, which failed: %s", entry, use.Error)
		}
	}
	return nil
}

// deniedRequirement finds the denial behind a failure, since on_error may skip only the
// latter. A denied tool is never offered, so a model that behaves doesn't even try it.
func (s *session) deniedRequirement() *Result {
	live := s.Current().Live
	for _, entry := range s.required {
		if use := s.c.Required[entry]; use.State == run.StepDenied {
			return &Result{State: run.StepDenied, Reason: use.Error}
		} else if !succeeded(use.State) && s.kit.Withholds(live, entry) {
			return &Result{State: run.StepDenied, Reason: fmt.Sprintf("it had to call %s, which its controls, its mode or its scope deny it", entry)}
		}
	}
	return nil
}

// Consult sends an expert step's task to a coworker, and waits for the reply. Once
// it is sent, no failure is tried again, since the coworker may have done half of it.
func (a *Agent) Consult(ctx context.Context, step Step, expert *schema.ExpertStep, task string) (*Result, error) {
	kit := toolbox.Kit{Box: a.Tools, Run: step.Run, Began: step.Began}
	sent, err := run.GetStep(ctx, a.DB, step.Run.ID, step.Key+"/send")
	if err == nil && !sent.State.Finished() {
		args, _ := tool.Encode(coworker.MessageArgs{To: expert.Expert.Name, Message: task}) // strings always encode
		sent, err = a.Gate.Pass(ctx, gate.Request{Run: step.Run, Began: step.Began, Step: sent, Bind: kit.BindOperation(schema.OperationMessage, args, sent.Key)})
	}
	if err != nil || sent.State != run.StepSucceeded {
		return &Result{State: sent.State, Reason: sent.Error}, err
	}
	started, err := sent.Output.Bytes(ctx, a.DB)
	if err != nil {
		return nil, err
	}
	r, err := run.Get(ctx, a.DB, gjson.GetBytes(started, "runs.0").Str)
	if errors.Is(err, run.ErrNotFound) {
		return &Result{State: run.StepUncertain, Reason: "the reply of " + expert.Expert.Name + " is past its retention"}, nil
	} else if err != nil {
		return nil, err
	}
	deadline := sent.EndedAt.Add(cmp.Or(expert.Timeout, defaultExpertTimeout))
	switch {
	case r.State == run.Succeeded:
		reply, err := r.Output.Bytes(ctx, a.DB)
		if len(reply) == 0 {
			return &Result{State: run.StepEmpty}, err
		}
		return &Result{State: run.StepSucceeded, Output: string(reply)}, err
	case r.State.Ended():
		return &Result{State: run.StepUncertain, Reason: fmt.Sprintf("%s didn't finish %s: %s", r.Employee, r.ID, r.Reason)}, nil
	case time.Now().Before(deadline):
		return &Result{State: run.StepWaiting, Reason: fmt.Sprintf("waits for %s's %s", r.Employee, r.ID), WakeAt: deadline}, nil
	}
	reason := fmt.Sprintf("%s gave no reply in %s", r.Employee, deadline.Sub(sent.EndedAt.Time))
	err = a.DB.Update(ctx, func(tx *store.Tx) error { return a.Runs.CancelIn(tx, r.ID, reason) })
	if errors.Is(err, run.ErrEnded) {
		return a.Consult(ctx, step, expert, task)
	}
	return &Result{State: run.StepUncertain, Reason: reason}, err
}

// defaultExpertTimeout leaves time for a person to answer what the coworker asks.
const defaultExpertTimeout = 24 * time.Hour
