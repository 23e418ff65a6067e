package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/change"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/source"
)

const (
	// maxAccepting bounds an acceptance, and so how long one that was cut off keeps others from answering.
	maxAccepting  = 5 * time.Minute
	sweepInterval = 30 * time.Second
)

func (s *Service) proposals() change.Proposals {
	return change.Proposals{DB: s.DB, Reconciler: s.Reconciler}
}

// Install proposes what an install code names. It is anyone's, since an owner must accept the proposal.
func (s *Service) Install(ctx context.Context, who auth.Identity, code string) (client.Item, error) {
	item, err := s.proposals().Submit(ctx, change.Request{
		Proposer: who.Person + " (a person)", Reason: who.Person + " gave the install code",
		Edit: func(ctx context.Context, live reconcile.Version) (change.Edit, error) {
			return change.Install(ctx, live, code)
		},
	})
	if err != nil {
		return client.Item{}, fmt.Errorf("%w: %s", ErrInvalid, s.Gate.Secrets.MaskText(err.Error()))
	}
	return item.Public(), nil
}

// answerProposal stores an acceptance as intent before git is touched, so that
// a rejection can't overtake it, and a crash doesn't lose whose it was.
func (s *Service) answerProposal(ctx context.Context, who auth.Identity, id string, reply client.Answer) (client.Item, error) {
	var item *inbox.Item
	var p change.Proposal
	answer := inbox.Answer(reply.Answer)
	err := s.DB.Update(ctx, func(tx *store.Tx) (err error) {
		if item, err = inbox.Get(ctx, tx, id); err == nil {
			p, err = change.Get(ctx, tx, id)
		}
		switch underWay := p.AcceptedBy != "" && time.Since(p.AcceptedAt.Time) < maxAccepting; {
		case err != nil:
			return err
		case item.Answer == "" && underWay && (answer == inbox.Rejected || p.AcceptedBy != who.Person):
			return conflict{fmt.Errorf("%s is accepting %s; if that was cut off, try again in a few minutes", p.AcceptedBy, id)}
		case item.Answer == "" && answer == inbox.Approved:
			return change.MarkAccepting(tx, id, who.Person)
		}
		return s.Gate.Answer(tx, item, answer, who.Person, reply.Note)
	})
	if err != nil {
		return client.Item{}, err
	} else if answer == inbox.Approved {
		return s.accept(ctx, who, item, p)
	}
	s.proposals().DropBranch(p)
	return item.Public(), nil
}

func (s *Service) accept(ctx context.Context, who auth.Identity, item *inbox.Item, p change.Proposal) (client.Item, error) {
	limited, cancel := context.WithTimeout(ctx, maxAccepting)
	defer cancel()
	result, failure := s.Reconciler.Adopt(limited, p.Draft, who.Person, s.Key, s.Gate.Secrets.Get)
	if errors.Is(failure, reconcile.ErrNoChange) {
		result, failure = reconcile.Proposal{Commit: s.Reconciler.Current().Live.Commit, Live: true}, nil
	}
	if failure == nil || result.Live || result.Branch != "" {
		answered, err := s.closeProposal(ctx, p, inbox.Approved, who.Person, fmt.Sprintf("%s, in commit %s", item.Summary, result.Commit))
		answered.Grant = s.outcome(result, failure)
		return answered, err
	}
	if result.Commit == "" { // otherwise a push that seemed to fail may yet turn out to have landed
		if err := s.DB.Update(ctx, func(tx *store.Tx) error { return change.MarkAccepting(tx, p.ID, "") }); err != nil {
			return client.Item{}, err
		}
	}
	why := s.Gate.Secrets.MaskText(failure.Error())
	if errors.Is(failure, reconcile.ErrOutgrown) {
		renewed, err := s.renew(ctx, item, p)
		if err != nil {
			return client.Item{}, err
		}
		why += fmt.Sprintf("\nIt is in the inbox as %s, with what it would do now.", renewed.ID)
	} else if errors.Is(failure, source.ErrConflict) {
		why += "\nReject it, and ask for it to be proposed again."
	}
	return client.Item{}, conflict{fmt.Errorf("%s did not go live: %s", p.ID, why)}
}

// renew replaces a proposal with the same change on what is live now, under an id that no one has approved.
func (s *Service) renew(ctx context.Context, item *inbox.Item, p change.Proposal) (*inbox.Item, error) {
	if _, err := s.closeProposal(ctx, p, inbox.Withdrawn, "", item.Summary+": it came to mean more than was shown"); err != nil {
		return nil, err
	}
	return s.proposals().Submit(ctx, change.Request{
		Proposer: p.Proposer, Employee: item.Employee, Run: item.Run, Reason: item.Reason,
		Edit: func(ctx context.Context, live reconcile.Version) (change.Edit, error) {
			files, err := s.Reconciler.Rebase(ctx, p.Draft, live)
			return change.Edit{Summary: item.Summary, Files: files}, err
		},
	})
}

// closeProposal answers a proposal, unless that has been done.
func (s *Service) closeProposal(ctx context.Context, p change.Proposal, answer inbox.Answer, person, note string) (closed client.Item, err error) {
	err = s.DB.Update(ctx, func(tx *store.Tx) error {
		item, err := inbox.Get(ctx, tx, p.ID)
		if err != nil {
			return err
		} else if item.Answer == "" {
			err = s.Gate.Answer(tx, item, answer, person, note)
		}
		closed = item.Public()
		return err
	})
	if err == nil {
		s.proposals().DropBranch(p)
	}
	return closed, err
}

// SweepProposals keeps the inbox free of proposals that have gone live, until
// ctx ends, so that no one is reminded of them.
func (s *Service) SweepProposals(ctx context.Context) {
	for {
		s.sweepProposals(ctx)
		select {
		case <-time.After(sweepInterval):
		case <-ctx.Done():
			return
		}
	}
}

func (s *Service) sweepProposals(ctx context.Context) {
	landed, err := s.proposals().Landed(ctx)
	for i := 0; i < len(landed) && err == nil; i++ {
		p, answer := landed[i], inbox.Withdrawn
		if p.AcceptedBy != "" {
			answer = inbox.Approved
		}
		_, err = s.closeProposal(ctx, p, answer, p.AcceptedBy, fmt.Sprintf("the change of %s is live in commit %s", p.ID, s.Reconciler.Current().Live.Commit))
	}
	if err != nil && ctx.Err() == nil {
		s.Reconciler.Log.Warn("can't clear the proposals that are live", "error", err)
	}
}
