package agent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
)

// foreground is how long a call waits for a helper or a coworker before it leaves them to report later.
const foreground = 120 * time.Second

func awaiting(errand conversation.Errand) *Result {
	if until := errand.StartedAt.Add(foreground); !errand.State.Ended() && time.Now().Before(until) {
		return &Result{State: run.StepWaiting, Reason: "waits for " + errand.Run, WakeAt: until}
	}
	return nil
}

// report says what has come of an errand. A reply is a message too, so its
// words are passed on only to an employee that takes its sender's messages.
func (s *session) report(ctx context.Context, errand conversation.Errand) (string, error) {
	if !errand.State.Ended() {
		return fmt.Sprintf("[%s is still at it, now in the background. You will get a message when that is done.]", errand.Label), nil
	}
	r, err := run.Get(ctx, s.DB, errand.Run)
	switch {
	case err != nil:
		return "", err
	case r.Kind == run.KindMessage && !s.Current().Live.Company.Employee(s.run.Employee).Accepts(r.Employee):
		return fmt.Sprintf("[%s's work has %s. Your accepts_from doesn't list them, so their reply is kept for people, in %s.]", errand.Label, r.State, r.ID), nil
	case r.State != run.Succeeded:
		return fmt.Sprintf("[%s didn't finish: %s]", errand.Label, r.Reason), nil
	}
	output, err := r.Output.Bytes(ctx, s.DB)
	return fmt.Sprintf("[%s reports]\n%s", errand.Label, Excerpt(output, MaxResult, "")), err
}

// takeReports adds the results of the errands that have ended as one message, and returns those that haven't.
func (s *session) takeReports(ctx context.Context, results []model.Result) (open []conversation.Errand, told bool, err error) {
	errands, err := conversation.ErrandsOf(ctx, s.DB, s.c.ID)
	var ended []conversation.Errand
	var reports []string
	for i := 0; i < len(errands) && err == nil; i++ {
		if !errands[i].State.Ended() {
			open = append(open, errands[i])
			continue
		}
		var report string
		report, err = s.report(ctx, errands[i])
		ended, reports = append(ended, errands[i]), append(reports, report)
	}
	if err != nil || len(ended) == 0 {
		return open, false, err
	}
	message := model.Message{Role: model.User, Results: results, Text: strings.Join(reports, "\n\n")}
	return open, true, s.say(ctx, conversation.Entry{Message: message}, func(tx *store.Tx) error { return closeErrands(tx, ended) })
}

func closeErrands(tx *store.Tx, errands []conversation.Errand) (err error) {
	for i := 0; i < len(errands) && err == nil; i++ {
		err = conversation.Reported(tx, errands[i].Run)
	}
	return err
}

// Ended wakes whatever waits for a run, in the transaction that ends it.
func (a *Agent) Ended(tx *store.Tx, r *run.Run) error {
	if !r.Thinks {
		return nil
	}
	if r.State != run.Succeeded || r.Kind != run.KindChat {
		if err := a.dismissHelpers(tx, r); err != nil {
			return err
		}
	}
	switch r.Kind {
	case run.KindChat:
		return a.wake(tx, r.Conversation, r.State == run.Succeeded)
	case run.KindHelper, run.KindMessage:
		if err := a.Runs.Signal(tx, r.Parent); err != nil {
			return err
		}
		errand, err := conversation.ErrandOf(context.Background(), tx, r.ID)
		if errand == nil {
			return err
		}
		return a.wake(tx, errand.Conversation, true)
	}
	return nil
}

// dismissHelpers stops those that have no one left to report to. Work handed to a coworker is theirs, and goes on.
func (a *Agent) dismissHelpers(tx *store.Tx, r *run.Run) error {
	chain, err := run.OpenInChain(context.Background(), tx, r.Root)
	for i := 0; i < len(chain) && err == nil; i++ {
		if helper := chain[i]; helper.Parent == r.ID && helper.Kind == run.KindHelper {
			if err = conversation.Reported(tx, helper.ID); err == nil {
				err = a.Runs.CancelIn(tx, helper.ID, fmt.Sprintf("%s, which started it, has %s", r.ID, r.State))
			}
		}
	}
	return err
}

// wake lets a conversation's next run go on. A chat that has none gets one, if a report waits for it.
func (a *Agent) wake(tx *store.Tx, id string, mayStart bool) error {
	ctx := context.Background()
	if next, err := run.FirstOpenIn(ctx, tx, id); err != nil {
		return err
	} else if next != "" {
		return a.Runs.Signal(tx, next)
	}
	c, err := conversation.Get(ctx, tx, id)
	if err != nil || !mayStart || c.Person == "" {
		return err
	}
	// It goes on with the work of the run that sent the errand: in its chain, its budget and its mode.
	sender, err := reportedTo(ctx, tx, id)
	if sender != nil {
		_, err = a.Dispatcher.Converse(tx, dispatch.Message{Kind: run.KindChat, In: c, Cause: sender})
	}
	if dispatch.Refused(err) || errors.Is(err, run.ErrNotFound) {
		return nil // the report waits for the person's next message
	}
	return err
}

// reportedTo returns the first run of a chat for which a report waits, or nil. Work that a person has cancelled is not taken up again.
func reportedTo(ctx context.Context, from store.Reader, id string) (*run.Run, error) {
	errands, err := conversation.ErrandsOf(ctx, from, id)
	for _, errand := range errands {
		if !errand.State.Ended() {
			continue
		} else if sender, err := run.Get(ctx, from, errand.Sender); err != nil || sender.State != run.Cancelled {
			return sender, err
		}
	}
	return nil, err
}
