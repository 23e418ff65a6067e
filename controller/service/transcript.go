package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/schema"
)

const maxMessages = 200

// Progress follows the answer to a message: its turns after a Seq, the reply that
// is streaming, and the asks of all that it has set off. It waits a while for a new version.
func (s *Service) Progress(ctx context.Context, runID string, afterSeq int64, version string) (p client.Progress, err error) {
	first, err := run.Get(ctx, s.DB, runID)
	if err != nil {
		return p, err
	} else if first.Conversation == "" {
		return p, fmt.Errorf("%w: %s answers no message", ErrInvalid, runID)
	}
	err = s.awaitChange(ctx, first, func(bool) (done bool, err error) {
		p, err = s.progress(ctx, first, afterSeq)
		return p.Version != version, err
	})
	return p, err
}

func (s *Service) progress(ctx context.Context, first *run.Run, afterSeq int64) (client.Progress, error) {
	// The order matters: whatever is read later can only be further on, so an answer is never missed.
	ahead, errAhead := s.workAhead(ctx, first)
	open, errOpen := run.OpenInChain(ctx, s.DB, first.Root)
	open = append(ahead, open...)
	turns, errTurns := run.InConversation(ctx, s.DB, first.Conversation, first.Root)
	entries, errEntries := conversation.Latest(ctx, s.DB, first.Conversation, afterSeq, maxMessages)
	if err := cmp.Or(errAhead, errOpen, errTurns, errEntries); err != nil || len(turns) == 0 {
		return client.Progress{}, cmp.Or(err, run.ErrNotFound)
	}
	latest := &turns[len(turns)-1]
	p := client.Progress{Messages: []client.Message{}, Asks: []client.Item{}, Draft: s.Agent.Draft(latest.ID)}
	last, err := conversation.Latest(ctx, s.DB, first.Conversation, afterSeq, 1)
	if len(last) > 0 && (len(entries) == 0 || last[0].Seq != entries[len(entries)-1].Seq) {
		p.Draft = "" // it is of a turn after one that wasn't read
	}
	for _, e := range entries {
		if slices.ContainsFunc(turns, func(r run.Run) bool { return r.ID == e.Run }) {
			p.Messages = append(p.Messages, presentEntry(first.Employee, e))
		}
	}
	for i := 0; i < len(open) && err == nil; i++ {
		var asks []client.Item
		asks, err = s.AsksOf(ctx, open[i].ID)
		p.Asks = append(p.Asks, asks...)
		p.Working = p.Working || open[i].State != run.Waiting
	}
	var errRun error
	p.Run, errRun = s.present(ctx, latest, conversation.MaxText)
	lastSeq := afterSeq
	if len(entries) > 0 {
		lastSeq = entries[len(entries)-1].Seq
	}
	p.Version = schema.DigestOf(fmt.Sprint(lastSeq, len(p.Draft), len(p.Asks), len(open), p.Working), latest.ID, p.Run.State, p.Run.Reason).String()
	return p, errors.Join(err, errRun)
}

// workAhead returns what an earlier message of the conversation still has open, while that holds this one up.
func (s *Service) workAhead(ctx context.Context, r *run.Run) ([]run.Run, error) {
	id, err := run.FirstOpenIn(ctx, s.DB, r.Conversation)
	if err != nil || id == "" || id == r.ID {
		return nil, err
	}
	own, errOwn := run.Get(ctx, s.DB, r.ID)
	ahead, errAhead := run.Get(ctx, s.DB, id)
	if err := cmp.Or(errOwn, errAhead); err != nil || own.State.Ended() || ahead.Root == r.Root {
		return nil, err
	}
	return run.OpenInChain(ctx, s.DB, ahead.Root)
}

func presentEntry(employee string, e conversation.Entry) client.Message {
	m := client.Message{Seq: e.Seq, From: e.Author, Text: e.Text, At: e.At.Time}
	if e.Role == model.Assistant {
		m.From, m.Reply = employee, true
	}
	for _, file := range e.Files {
		m.Files = append(m.Files, file.Name)
	}
	for _, call := range e.Calls {
		m.Calls = append(m.Calls, call.Name)
	}
	for _, result := range e.Results {
		if result.Failed {
			m.Fails = append(m.Fails, fmt.Sprintf("%.500s", result.Text))
		}
	}
	return m
}

// Conversations lists a person's own chats.
func (s *Service) Conversations(ctx context.Context, who auth.Identity, employee string) ([]client.Conversation, error) {
	if named := s.Reconciler.Current().Live.Company.Named(employee); len(named) == 1 {
		employee = named[0].Slug
	}
	chats, err := conversation.ChatsOf(ctx, s.DB, who.Person, employee, 50)
	listed := make([]client.Conversation, len(chats))
	for i := range chats {
		listed[i] = presentConversation(&chats[i])
	}
	return listed, err
}

func presentConversation(c *conversation.Conversation) client.Conversation {
	return client.Conversation{ID: c.ID, Employee: c.Employee, Title: c.Title, Context: c.Context, Run: c.Run, UpdatedAt: c.UpdatedAt.Time}
}

// Conversation returns one of a person's own chats, with its last messages.
func (s *Service) Conversation(ctx context.Context, who auth.Identity, id string) (client.Conversation, error) {
	c, err := s.ownConversation(ctx, who, id)
	if err != nil {
		return client.Conversation{}, err
	}
	shown := presentConversation(c)
	entries, err := conversation.Latest(ctx, s.DB, id, 0, maxMessages)
	for _, e := range entries {
		shown.Messages = append(shown.Messages, presentEntry(c.Employee, e))
	}
	return shown, err
}

// TeamPosts returns the last posts in a team's room.
func (s *Service) TeamPosts(ctx context.Context, name string) ([]client.Message, error) {
	company := s.Reconciler.Current().Live.Company
	team := company.TeamNamed(name)
	if team == nil {
		return nil, fmt.Errorf("%w: there is no team %q", ErrInvalid, name)
	}
	posts, err := conversation.Posts(ctx, s.DB, team.Slug, maxMessages)
	messages := make([]client.Message, len(posts))
	for i, post := range posts {
		messages[i] = client.Message{From: post.Author, Reply: company.People[post.Author] == nil, Text: post.Text, At: post.At.Time}
	}
	return messages, err
}
