package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// Inbox returns a page of what waits, the oldest first.
func (s *Service) Inbox(ctx context.Context, after string) ([]client.Item, error) {
	items, err := inbox.Waiting(ctx, s.DB, after, client.InboxPage)
	listed := make([]client.Item, len(items))
	for i := range items {
		listed[i] = presentItem(&items[i])
	}
	return listed, err
}

func presentItem(i *inbox.Item) client.Item {
	return client.Item{
		ID: i.ID, Kind: string(i.Kind), Employee: i.Employee, Operation: i.Operation, Args: i.Args, Summary: i.Summary,
		Reason: i.Reason, At: i.At, OwnerOnly: i.OwnerOnly, Run: i.Run, CreatedAt: i.CreatedAt.Time, Answer: string(i.Answer),
	}
}

// replies is what each kind of item takes, and how to say so.
var replies = map[inbox.Kind]struct {
	answers []inbox.Answer
	advice  string
}{
	inbox.KindAsk:     {[]inbox.Answer{inbox.Approved, inbox.Rejected}, "approve or reject it"},
	inbox.KindUnknown: {[]inbox.Answer{inbox.Done, inbox.Retry, inbox.Rejected}, "find out whether it happened, then resolve it with --done or --retry, or reject it"},
	inbox.KindNotice:  {[]inbox.Answer{inbox.Done}, "resolve it with --done"},
}

// Answer replies to an item. An approver may reject an ask that only an owner may approve.
func (s *Service) Answer(ctx context.Context, who auth.Identity, id string, reply client.Answer) (answered client.Item, err error) {
	err = s.DB.Update(ctx, func(tx *store.Tx) error {
		item, err := inbox.Get(ctx, tx, id)
		if err != nil {
			return err
		}
		answer, role, what := inbox.Answer(reply.Answer), schema.RoleApprover, "answer the inbox"
		if !slices.Contains(replies[item.Kind].answers, answer) {
			return fmt.Errorf("%w: %s is of the kind %s; %s", ErrInvalid, id, item.Kind, replies[item.Kind].advice)
		}
		if item.OwnerOnly && answer != inbox.Rejected {
			role, what = schema.RoleOwner, "answer this"
		}
		if err = require(who, role, what); err == nil {
			err = s.Gate.Answer(tx, item, answer, who.Person, reply.Note)
		}
		answered = presentItem(item)
		return err
	})
	return answered, err
}
