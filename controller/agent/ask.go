package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/charter-controller/charter/controller/budget"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
)

const (
	maxAttempts = 6
	firstDelay  = 500 * time.Millisecond // doubled after each attempt
	maxDelay    = 2 * time.Minute        // of those that a provider asks for
	heldDelay   = 100 * time.Millisecond
	// A token read from a provider's cache costs about a tenth, and so counts as that.
	cachedShare = 10
)

// noAnswer is a failure of the work and not of the controller: the model or the budget gave out.
type noAnswer struct{ error }

func (n noAnswer) Unwrap() error { return n.error }

func unanswered(err error) (*Result, error) {
	if errors.As(err, new(noAnswer)) {
		return failure("%v", err), nil
	}
	return nil, err
}

// answered is a reply, with the change that pays for it.
type answered struct {
	model.Reply
	model   string
	allowed int64
	settle  func(*store.Tx) error
}

// Client returns the way to a model of a revision, or says what is missing.
func (a *Agent) Client(in reconcile.Version, name string) (model.Client, error) {
	settings, found := in.Company.ModelFor(name)
	client := model.Client{Settings: settings, HTTP: a.HTTP}
	if !found {
		return client, errors.New("add a model named default to charter.yaml")
	} else if settings.Key == "" {
		return client, nil
	}
	var err error
	if client.Key, err = a.Gate.Secrets.Get(in.Revision, settings.Key); err != nil {
		return client, fmt.Errorf("give the model %s its key: %w", settings.Model, err)
	}
	return client, nil
}

// ask gets one reply, and hands it to keep, which must store it together with its settlement.
func (s *session) ask(ctx context.Context, request model.Request, extra []budget.Limit, keep func(answered) error) error {
	for attempt := 1; ; {
		reply, err := s.attempt(ctx, request, extra)
		var transient *model.Transient
		delay := heldDelay
		switch {
		case err == nil:
			return keep(reply)
		case errors.Is(err, budget.ErrHeld):
			s.heard()
		case !errors.As(err, &transient):
			return err
		case attempt == maxAttempts:
			return noAnswer{fmt.Errorf("the model gave no answer in %d attempts: %w", attempt, err)}
		default:
			s.drafts.drop(s.run.ID)
			backoff := firstDelay << (attempt - 1)
			delay = cmp.Or(min(transient.After, maxDelay), backoff/2+rand.N(backoff/2))
			attempt++
		}
		select {
		case <-time.After(delay):
		case <-s.Runs.Draining():
		case <-ctx.Done():
		}
		if err := s.mayGoOn(ctx); err != nil {
			return err
		}
	}
}

// attempt takes the model and the budgets from the live revision, as they are authority.
func (s *session) attempt(ctx context.Context, request model.Request, extra []budget.Limit) (answered, error) {
	live := s.Current().Live
	if e := live.Company.Employee(s.run.Employee); e == nil || !e.Enabled {
		return answered{}, noAnswer{fmt.Errorf("%s has been retired or disabled", s.run.Employee)}
	}
	client, err := s.Client(live, s.c.Model)
	if err != nil {
		return answered{}, noAnswer{err}
	}
	limits, err := budget.Of(ctx, s.DB, live, s.run)
	if err != nil {
		return answered{}, err
	}
	limits = append(limits, extra...)
	holder := s.run.ID + "/" + s.prefix // not the conversation, whose next run may start before a cancelled one has settled
	wanted := budget.Tokens{Input: model.Estimate(request), Output: cmp.Or(min(request.MaxTokens, client.Settings.OutputTokens), client.Settings.OutputTokens)}
	err = s.DB.Update(ctx, func(tx *store.Tx) (err error) {
		request.MaxTokens, err = budget.Reserve(tx, holder, limits, wanted)
		return err
	})
	if errors.Is(err, budget.ErrSpent) {
		s.Gate.Metrics.BudgetRefusals.Inc()
		return answered{}, noAnswer{err}
	} else if err != nil {
		return answered{}, err
	}

	reply, failed := client.Ask(ctx, request)
	used := budget.Tokens{Input: reply.Usage.Input + reply.Usage.Cached/cachedShare, Output: reply.Usage.Output}
	settle := func(tx *store.Tx) error {
		tx.After(func() {
			s.Gate.Metrics.CountTokens(reply.Usage.Input, reply.Usage.Cached, reply.Usage.Output, failed == nil)
		})
		return budget.Settle(tx, holder, limits, used)
	}
	if failed == nil {
		s.heard()
		return answered{reply, client.Settings.Model, request.MaxTokens, settle}, nil
	} else if err := s.DB.Update(context.WithoutCancel(ctx), settle); err != nil || ctx.Err() != nil {
		return answered{}, cmp.Or(err, ctx.Err())
	}
	return answered{}, noAnswer{failed}
}
