package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
)

// takeTurn asks the model once, and stores what it says.
func (s *session) takeTurn(ctx context.Context) (*Result, error) {
	request, err := s.request(ctx)
	if err != nil {
		return nil, err
	}
	if cut := s.cut(request, false); cut > 0 {
		return s.compact(ctx, cut)
	}
	defer s.drafts.drop(s.run.ID)
	request.OnText = func(piece string) {
		if s.heard(); s.run.Conversation != "" {
			s.drafts.add(s.run.ID, piece)
			s.Runs.Touch(s.run.Context)
		}
	}
	step := run.Step{Key: fmt.Sprintf("%sturn-%d", s.prefix, s.last().Seq+1), StartedAt: store.Now()}
	err = s.ask(ctx, request, s.c.Limits, func(reply answered) error {
		s.drafts.drop(s.run.ID) // before the message is there, so that no one sees it twice
		entry := s.entryOf(reply)
		step.State, step.Output, step.Via = run.StepSucceeded, run.DataOf([]byte(entry.Text)), reply.model
		if step.Error = entry.Problem; entry.Problem != "" {
			step.State = run.StepFailed
		}
		step.Input = run.DataOf(fmt.Appendf(nil, "%s read %d tokens (%d from its cache) and wrote %d", reply.model, reply.Usage.Input+reply.Usage.Cached, reply.Usage.Cached, reply.Usage.Output))
		return s.say(context.WithoutCancel(ctx), entry, func(tx *store.Tx) error {
			s.Runs.Record(tx, s.run.ID, &step)
			return reply.settle(tx)
		})
	})
	if errors.Is(err, model.ErrContextFull) {
		if cut := s.cut(request, true); cut > 0 {
			return s.compact(ctx, cut)
		}
	}
	return unanswered(err)
}

// entryOf keeps none of the calls of a reply that was cut short, since the last may be half written.
func (s *session) entryOf(reply answered) conversation.Entry {
	entry := conversation.Entry{Message: reply.Message}
	entry.Role, entry.Text = model.Assistant, s.Gate.Secrets.MaskText(entry.Text)
	switch reply.Stop {
	case model.TooLong:
		entry.Text = s.Gate.Secrets.MaskStart(reply.Text)
		entry.Calls, entry.Problem = nil, fmt.Sprintf("the model's reply was cut off at %d tokens, which is all that its output_tokens and the budgets left it", reply.allowed)
	case model.Refused:
		entry.Calls, entry.Problem = nil, "the model refused to answer"
	}
	for i := range entry.Calls {
		// The gate refuses a call with a secret in it, and the transcript mustn't keep one either.
		call := &entry.Calls[i]
		if call.Name = s.Gate.Secrets.MaskText(call.Name); s.holdsSecret([]byte(call.Args)) {
			call.Args = withheldArgs
		}
	}
	if s.holdsSecret(entry.Reasoning) { // it is signed, so it can't be masked
		entry.Reasoning = nil
	}
	return entry
}

// holdsSecret also looks under JSON's escapes.
func (s *session) holdsSecret(encoded []byte) bool {
	var value any
	_ = json.Unmarshal(encoded, &value) // what isn't JSON has no escapes
	return s.Gate.Secrets.In(encoded) || s.Gate.Secrets.In(fmt.Append(nil, value))
}

const withheldArgs = `{"withheld":"the arguments held a secret's value"}`

func (s *session) request(ctx context.Context) (model.Request, error) {
	offer, err := s.currentOffer(ctx)
	if err != nil {
		return model.Request{}, err
	}
	request := model.Request{System: offer.system, Tools: offer.loaded(s.c.Loaded), Messages: make([]model.Message, 0, len(s.window)+2)}
	if s.c.Summary != "" {
		request.Messages = append(request.Messages, model.Message{Role: model.User, Text: "[A summary of the conversation so far]\n" + s.c.Summary})
		// The task itself is kept word for word.
		if first := s.window[0]; first.Run == s.run.ID && first.Author == "" && s.opening.From != "" {
			request.Messages = append(request.Messages, s.openingMessage())
		}
	}
	for _, e := range s.window {
		request.Messages = append(request.Messages, e.Message)
	}
	return request, nil
}
