package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/schema"
)

const (
	maxAttachments = 10
	// A message of an install code and a word or two is a wish to install it. A longer one is for the model.
	maxCodeWords = 3
)

// Chat is anyone's. It returns once the message is stored.
func (s *Service) Chat(ctx context.Context, who auth.Identity, request client.ChatRequest) (client.Sent, error) {
	company := s.Reconciler.Current().Live.Company
	named, team := company.Named(request.To), company.TeamNamed(request.To)
	if len(named) > 1 {
		return client.Sent{}, fmt.Errorf("%w: %q could be %s or %s; say which", ErrInvalid, request.To, named[0].Slug, named[1].Slug)
	} else if len(named) == 0 && team == nil {
		return client.Sent{}, fmt.Errorf("%w: there is no employee or team %q%s", ErrInvalid, request.To, schema.DidYouMean(request.To, company.Slugs))
	}
	if code, found := hire.Code(request.Message); found && len(strings.Fields(request.Message)) <= maxCodeWords && len(request.Files) == 0 {
		proposal, err := s.Install(ctx, who, code)
		return client.Sent{Conversation: request.Conversation, Runs: []string{}, Proposal: &proposal}, err
	}
	opening, err := s.opening(who, request)
	if err != nil {
		return client.Sent{}, err
	} else if len(named) == 0 {
		return s.postToTeam(ctx, who, team, request, opening)
	}
	m, err := s.message(who, named[0], request, opening)
	if err == nil && request.Conversation != "" {
		m.In, err = s.continued(ctx, who, named[0], request)
	}
	if err != nil {
		return client.Sent{}, err
	}
	m.Kind, m.In.Person = run.KindChat, who.Person
	var r *run.Run
	if err := s.DB.Update(ctx, func(tx *store.Tx) (err error) { r, err = s.Dispatcher.Converse(tx, m); return err }); err != nil {
		return client.Sent{}, err
	}
	return client.Sent{Conversation: r.Conversation, Runs: []string{r.ID}}, nil
}

// opening gives a model pictures and PDFs as they are, and any other file as text.
func (s *Service) opening(who auth.Identity, request client.ChatRequest) (conversation.Opening, error) {
	opening := conversation.Opening{From: who.Person, Text: request.Message}
	if len(request.Files) > maxAttachments {
		return opening, fmt.Errorf("%w: a message takes %d files at most", ErrInvalid, maxAttachments)
	}
	for _, attached := range request.Files {
		file, isFile, err := model.FileOf(attached.Name, attached.Content)
		if isFile && err == nil {
			opening.Files = append(opening.Files, file)
			continue
		} else if err == nil {
			var text string
			if text, err = schema.PlainText(attached.Content); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
				err = errors.New("it is some other kind of file, or text that isn't UTF-8")
			}
			opening.Text += fmt.Sprintf("\n\n[The attached file %q]\n%s", attached.Name, text)
		}
		if err != nil {
			return opening, fmt.Errorf("%w: %s can't be attached as a picture, a PDF or text: %w", ErrInvalid, attached.Name, err)
		}
	}
	switch {
	case strings.TrimSpace(opening.Text) == "" && len(opening.Files) == 0:
		return opening, fmt.Errorf("%w: the message is empty", ErrInvalid)
	case len(opening.Text) > conversation.MaxText:
		return opening, fmt.Errorf("%w: the message is longer than %d KiB, which is the limit", ErrInvalid, conversation.MaxText>>10)
	case s.Gate.Secrets.In([]byte(opening.Text)) || schema.HoldsSecret("", opening.Text):
		return opening, fmt.Errorf("%w: the message seems to hold a password or a key, so it was neither sent nor stored; connect accounts with `charter connect`", ErrInvalid)
	}
	return opening, nil
}

// message starts a new conversation with an employee.
func (s *Service) message(who auth.Identity, e *schema.Employee, request client.ChatRequest, opening conversation.Opening) (m dispatch.Message, err error) {
	if m.LoosenedFrom, err = s.checkStart(who, e, request.Mode, request.Context); err != nil {
		return m, err
	} else if err := checkScope(e, request.Scope); err != nil {
		return m, err
	} else if _, err := s.Agent.Client(s.Reconciler.Current().Live, ""); err != nil {
		return m, fmt.Errorf("%s has no model to think with, so %w: %w", e.Slug, dispatch.ErrInactive, err)
	}
	title := fmt.Sprintf("%.80s", strings.Join(strings.Fields(request.Message), " "))
	m.Kind, m.Opening, m.StartedBy, m.Mode = run.KindMessage, opening, who.Person, request.Mode
	m.In = &conversation.Conversation{Employee: e.Slug, Context: request.Context, Setup: conversation.Setup{Title: title, Scope: agent.ScopeFor(e, request.Scope, request.Context)}}
	return m, nil
}

func (s *Service) continued(ctx context.Context, who auth.Identity, e *schema.Employee, request client.ChatRequest) (*conversation.Conversation, error) {
	c, err := s.ownConversation(ctx, who, request.Conversation)
	switch {
	case err != nil:
		return nil, err
	case c.Employee != e.Slug:
		return nil, fmt.Errorf("%w: %s is a conversation with %s", ErrInvalid, c.ID, c.Employee)
	case cmp.Or(request.Context, c.Context) != c.Context || cmp.Or(request.Scope, c.Scope) != c.Scope:
		return nil, fmt.Errorf("%w: a conversation keeps the context and the scope that it began with; start a new one", ErrInvalid)
	}
	return c, nil
}

func (s *Service) ownConversation(ctx context.Context, who auth.Identity, id string) (*conversation.Conversation, error) {
	c, err := conversation.Get(ctx, s.DB, id)
	if err == nil && c.Person != who.Person {
		return nil, fmt.Errorf("%w: %s is not one of your chats", ErrForbidden, id)
	}
	return c, err
}

// postToTeam starts a run for each member who is addressed, or none. A team's room is a context of its own.
func (s *Service) postToTeam(ctx context.Context, who auth.Identity, team *schema.Team, request client.ChatRequest, opening conversation.Opening) (sent client.Sent, err error) {
	company := s.Reconciler.Current().Live.Company
	addressed, err := dispatch.Addressed(company, team, request.Message)
	if err != nil {
		return sent, fmt.Errorf("%w: %w", ErrInvalid, err)
	} else if request.Conversation != "" {
		return sent, fmt.Errorf("%w: a team has one room, and no conversations to choose from", ErrInvalid)
	}
	request.Context, opening.Team = cmp.Or(request.Context, "team:"+team.Slug), team.Slug
	var messages []dispatch.Message
	for _, slug := range addressed {
		if e := company.Employee(slug); e.Enabled || len(addressed) == 1 {
			m, err := s.message(who, e, request, opening)
			if messages = append(messages, m); err != nil {
				return sent, err
			}
		}
	}
	err = s.DB.Update(ctx, func(tx *store.Tx) error {
		for _, m := range messages {
			r, err := s.Dispatcher.Converse(tx, m)
			if err != nil {
				return err
			}
			sent.Runs = append(sent.Runs, r.ID)
		}
		return conversation.AddPost(tx, conversation.Post{Team: team.Slug, Context: request.Context, Isolated: request.Context != "team:"+team.Slug, Author: who.Person, Text: opening.Text})
	})
	return sent, err
}
