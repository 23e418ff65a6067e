package agent

import (
	"context"
	"strings"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/reconcile"
)

// session is one run's turn at one conversation.
//
// Its methods that return a Result return nil to go on. An error is the
// controller's, or a pause or a stop, and leaves the work to the next turn.
type session struct {
	*Agent
	run     *run.Run
	kit     toolbox.Kit
	c       *conversation.Conversation
	opening conversation.Opening
	window  []conversation.Entry
	offer   *offer
	heard   func()

	// A workflow's step has these.
	prefix   string   // of the keys of its turns and calls
	named    []string // entries for the tools that it has from its first turn
	required []string
}

func (a *Agent) newSession(r *run.Run, began reconcile.Version, c *conversation.Conversation, opening conversation.Opening) *session {
	return &session{
		Agent: a, run: r, c: c, opening: opening, heard: func() {},
		kit: toolbox.Kit{Box: a.Tools, Run: r, Began: began, Conversation: c.ID, Scope: c.Scope, Only: c.Only},
	}
}

// converse takes the conversation from wherever its last message leaves it.
func (s *session) converse(ctx context.Context) (*Result, error) {
	if s.kit.Began.Company.Employee(s.run.Employee) == nil {
		return failure("%s has been retired", s.run.Employee), nil
	}
	result, err := s.open(ctx)
	for result == nil && err == nil {
		if err = s.mayGoOn(ctx); err != nil {
			break
		} else if len(s.last().Calls) > 0 {
			result, err = s.makeCalls(ctx)
		} else {
			result, err = s.answer(ctx)
		}
	}
	if result != nil {
		result.Reason = s.Gate.Secrets.MaskText(result.Reason)
	}
	return result, err
}

func (s *session) mayGoOn(ctx context.Context) error {
	select {
	case <-s.Runs.Draining():
		return ErrStopping
	default:
	}
	if s.Gate.Pauses.Reason(s.run.Employee) != "" {
		return gate.ErrPaused
	}
	return ctx.Err()
}

func (s *session) last() *conversation.Entry {
	if len(s.window) == 0 {
		return &conversation.Entry{}
	}
	return &s.window[len(s.window)-1]
}

// open reads the transcript, and adds the run's own message if this is its first turn.
func (s *session) open(ctx context.Context) (_ *Result, err error) {
	if s.window, err = s.c.Window(ctx, s.DB); err != nil || s.last().Run == s.run.ID {
		return nil, err
	}
	first := conversation.Entry{Author: s.opening.From, Message: s.openingMessage()}
	if first.Results, err = s.resultsLeftBehind(ctx); err != nil {
		return nil, err
	}
	if s.opening.Team != "" {
		earlier, err := s.earlierPosts(ctx)
		if first.Text = earlier + first.Text; err != nil {
			return nil, err
		}
	}
	if first.Text != "" || len(first.Files) > 0 {
		return nil, s.say(ctx, first, nil)
	}
	// It was started for reports alone, and an earlier run may have had them.
	if _, told, err := s.takeReports(ctx, first.Results); err != nil || told {
		return nil, err
	}
	return &Result{State: run.StepEmpty}, nil
}

func (s *session) openingMessage() model.Message {
	return model.Message{Role: model.User, Text: s.Gate.Secrets.MaskText(s.opening.Text), Files: s.opening.Files}
}

// say stores a message, with whatever must be stored with it.
func (s *session) say(ctx context.Context, e conversation.Entry, with func(*store.Tx) error) error {
	e.Seq, e.Run = s.last().Seq+1, s.run.ID
	err := s.DB.Update(ctx, func(tx *store.Tx) error {
		s.Runs.Changed(tx, s.run.Context)
		if err := conversation.Append(tx, s.c.ID, &e); err != nil || with == nil {
			return err
		}
		return with(tx)
	})
	if err == nil {
		s.window = append(s.window, e)
	}
	return err
}

// answer ends the work if the model has had its say, and otherwise asks it.
func (s *session) answer(ctx context.Context) (*Result, error) {
	if problem := s.last().Problem; problem != "" {
		return failure("%s", problem), nil
	}
	open, _, err := s.takeReports(ctx, nil)
	if err != nil {
		return nil, err
	} else if s.last().Role == model.User {
		return s.takeTurn(ctx)
	}
	// A chat hears from helpers and coworkers in a later run. Anything else has only this one answer to give.
	if len(open) > 0 && s.run.Kind != run.KindChat {
		return &Result{State: run.StepWaiting, Reason: "waits for " + open[0].Run}, nil
	} else if unmet := s.unmetRequirement(); unmet != nil {
		return unmet, nil
	} else if strings.TrimSpace(s.last().Text) == "" {
		return &Result{State: run.StepEmpty}, nil
	}
	return &Result{State: run.StepSucceeded, Output: s.last().Text}, nil
}
