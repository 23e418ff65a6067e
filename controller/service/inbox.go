package service

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/edit"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// Inbox returns a page of what waits, the oldest first.
func (s *Service) Inbox(ctx context.Context, after string) ([]client.Item, error) {
	s.sweepProposals(ctx)
	items, err := inbox.Waiting(ctx, s.DB, after, client.InboxPage)
	return each(items, s.presentItem), err
}

// AsksOf returns the items that hold up a run.
func (s *Service) AsksOf(ctx context.Context, runID string) ([]client.Item, error) {
	items, err := inbox.OfRun(ctx, s.DB, runID)
	return each(items, s.presentItem), err
}

func (s *Service) presentItem(item inbox.Item) client.Item {
	shown := item.Public()
	shown.AlwaysOffered = s.checkOffer(&item) == nil
	return shown
}

// replies is what each kind of item takes, and how to say so.
var replies = map[inbox.Kind]struct {
	answers []inbox.Answer
	advice  string
}{
	inbox.KindAsk:      {[]inbox.Answer{inbox.Approved, inbox.Rejected}, "approve or reject it"},
	inbox.KindProposal: {[]inbox.Answer{inbox.Approved, inbox.Rejected}, "approve or reject it"},
	inbox.KindUnknown:  {[]inbox.Answer{inbox.Done, inbox.Retry, inbox.Rejected}, "find out whether it happened, then resolve it with --done or --retry, or reject it"},
	inbox.KindNotice:   {[]inbox.Answer{inbox.Done}, "resolve it with --done"},
	inbox.KindConnect:  {nil, "it goes once what it lacks is there, or the workflows are switched off"},
	inbox.KindHeld:     {nil, "it goes once the branch is live"},
}

// Answer replies to an item. An approver may reject an ask that only an owner
// may approve, but may not put away what an owner has yet to see to.
func (s *Service) Answer(ctx context.Context, who auth.Identity, id string, reply client.Answer) (client.Item, error) {
	item, err := inbox.Get(ctx, s.DB, id)
	if err == nil {
		err = s.checkAnswer(who, item, reply)
	}
	if err != nil {
		return client.Item{}, err
	} else if item.Kind == inbox.KindProposal {
		return s.answerProposal(context.WithoutCancel(ctx), who, id, reply)
	}
	err = s.DB.Update(ctx, func(tx *store.Tx) (err error) {
		if item, err = inbox.Get(ctx, tx, id); err != nil { // someone else may have answered meanwhile
			return err
		}
		return s.Gate.Answer(tx, item, inbox.Answer(reply.Answer), who.Person, reply.Note)
	})
	if err != nil {
		return client.Item{}, err
	}
	answered := item.Public()
	if reply.Always {
		answered.Grant = s.grant(context.WithoutCancel(ctx), who, item, reply.MaxCents)
	}
	return answered, nil
}

func (s *Service) checkAnswer(who auth.Identity, item *inbox.Item, reply client.Answer) error {
	answer := inbox.Answer(reply.Answer)
	switch {
	case !slices.Contains(replies[item.Kind].answers, answer):
		return fmt.Errorf("%w: %s is of the kind %s; %s", ErrInvalid, item.ID, item.Kind, replies[item.Kind].advice)
	case reply.Always && answer != inbox.Approved, reply.MaxCents != nil && (!reply.Always || *reply.MaxCents < 0):
		return fmt.Errorf("%w: always goes with an approval, and a limit, which can't be negative, with always", ErrInvalid)
	case reply.Always:
		if err := require(who, schema.RoleOwner, "make a standing grant"); err != nil {
			return err
		} else if err := s.checkOffer(item); err != nil {
			return fmt.Errorf("%w: always isn't offered here, and nothing was approved: %w", ErrInvalid, err)
		} else if args, _ := grant.ReadArgs(item.Args); reply.MaxCents != nil && args.Cents == 0 {
			return fmt.Errorf("%w: this call has no amount, so one like it would be past any limit in cents; nothing was approved", ErrInvalid)
		}
	case item.Kind == inbox.KindNotice, item.OwnerOnly && (item.Kind != inbox.KindAsk || answer != inbox.Rejected):
		return require(who, schema.RoleOwner, "answer this")
	}
	return require(who, schema.RoleApprover, "answer the inbox")
}

func (s *Service) checkOffer(item *inbox.Item) error {
	if item.Kind != inbox.KindAsk {
		return errors.New("it isn't an ask")
	} else if err := s.Reconciler.Current().Live.Grants.CanGrant(item.Employee, item.Operation); err != nil {
		return err
	}
	return s.Reconciler.CanPropose()
}

// grant makes an approval a standing one. The approval stands whatever comes of
// this, so a failure is part of the reply and not an error.
func (s *Service) grant(ctx context.Context, who auth.Identity, item *inbox.Item, maxCents *int64) *client.Proposal {
	proposal, err := s.Reconciler.Propose(ctx, reconcile.Wish{
		Owner: who.Person, Message: fmt.Sprintf("Let %s perform %s without asking", item.Employee, item.Operation),
		Edit: func(live reconcile.Version) (map[string][]byte, error) {
			if err := live.Grants.CanGrant(item.Employee, item.Operation); err != nil {
				return nil, err
			}
			path := live.Company.Employee(item.Employee).ControlsAt.File
			controls, err := live.ReadFile(path)
			if err == nil {
				controls, err = edit.SetControl(controls, item.Operation, controlValue(schema.SettingAlways, maxCents))
			}
			return map[string][]byte{path: controls}, err
		},
		// A raw call to a plugin follows the operations that the plugin binds.
		Meant: func(ch plan.Change) bool {
			return ch.Employee == item.Employee && (ch.Subject == item.Operation || op.Capability(ch.Subject) == "plugin")
		},
	}, s.Key, s.Gate.Secrets.Get)
	return s.outcome(proposal, err)
}

func (s *Service) outcome(proposal reconcile.Proposal, err error) *client.Proposal {
	reply := &client.Proposal{Commit: proposal.Commit, Live: proposal.Live, Branch: proposal.Branch, PullRequest: proposal.PullRequest}
	if err != nil {
		reply.Problem = s.Gate.Secrets.MaskText(err.Error())
	}
	return reply
}

// CountWaitingUpTo counts the items of the inbox, and stops at a limit, since every page shows the count.
func (s *Service) CountWaitingUpTo(ctx context.Context, limit int) (int, error) {
	return inbox.CountUpTo(ctx, s.DB, limit)
}
