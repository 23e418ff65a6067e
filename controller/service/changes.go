package service

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/change"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema"
)

// History returns a page of what has been live, the newest first. A before of 0 starts at the live revision.
func (s *Service) History(ctx context.Context, before int64) ([]client.Revision, error) {
	return s.revisions(ctx, cmp.Or(before, math.MaxInt64)-1, client.HistoryPage)
}

func (s *Service) revisions(ctx context.Context, last int64, count int) ([]client.Revision, error) {
	revisions := []client.Revision{}
	if s.Reconciler.Repo == nil { // a work tree has no history
		return revisions, nil
	}
	type row struct {
		client.Revision
		at store.Time
	}
	rows, err := store.All(ctx, s.DB, func(r *row) []any { return []any{&r.Seq, &r.Commit, &r.Cause, &r.at} },
		`SELECT seq, commit_hash, cause, live_at FROM revisions WHERE seq <= $1 ORDER BY seq DESC LIMIT $2`, last, count)
	for _, r := range rows {
		info, _ := s.Reconciler.Repo.Info(r.Commit) // one that a rebuilt mirror has lost was live all the same
		r.Subject, r.Author, r.LiveAt = info.Subject, info.Author.Name, r.at.Time
		revisions = append(revisions, r.Revision)
	}
	return revisions, err
}

// RevisionPlan returns a revision, and the plan with which it went live.
func (s *Service) RevisionPlan(ctx context.Context, seq int64) (client.Revision, plan.Account, error) {
	account := plan.Account{Summary: "Its plan was not kept."}
	found, err := s.revisions(ctx, seq, 1)
	if err != nil || len(found) == 0 || found[0].Seq != seq {
		return client.Revision{}, account, cmp.Or(err, fmt.Errorf("%w: there is no revision %d", ErrNotFound, seq))
	}
	err = s.DB.QueryRowContext(ctx, `SELECT plan FROM revisions WHERE seq = $1 AND plan IS NOT NULL`, seq).Scan(store.JSON(&account))
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return found[0], account, err
}

// Pending lists the held tip, and the open pull requests or unmerged branches.
func (s *Service) Pending(context.Context) ([]client.Pending, error) {
	waiting, err := s.Reconciler.Pending()
	listed := []client.Pending{}
	for _, p := range waiting {
		if !isProposal(p.Ref) {
			listed = append(listed, s.presentPending(p))
		}
	}
	return listed, err
}

// isProposal reports whether a ref is the branch of a proposal, which is answered in the inbox.
func isProposal(ref string) bool {
	return strings.HasPrefix(ref, "refs/heads/"+change.Proposal{ID: string(inbox.KindProposal) + "-"}.Branch())
}

var errIsProposal = fmt.Errorf("%w: that is a proposal, which is answered in the inbox", ErrInvalid)

func (s *Service) presentPending(p reconcile.Pending) client.Pending {
	return client.Pending{Ref: p.Ref, Kind: string(p.Kind), Title: p.Title, Author: p.Author, Commit: p.Commit, URL: p.URL, Problem: s.Gate.Secrets.MaskText(p.Problem)}
}

// Review plans one of the pending changes.
func (s *Service) Review(ctx context.Context, ref string) (client.Review, error) {
	if isProposal(ref) {
		return client.Review{}, errIsProposal
	}
	review, err := s.Reconciler.Review(ctx, ref)
	return client.Review{Pending: s.presentPending(review.Pending), Plan: review.Plan, Diff: review.Diff, Digest: review.Digest}, refusal(err)
}

// Sign is an owner's word on what Review showed.
func (s *Service) Sign(ctx context.Context, who auth.Identity, ref, digest string) (client.Proposal, error) {
	if err := require(who, schema.RoleOwner, "sign a change"); err != nil {
		return client.Proposal{}, err
	} else if isProposal(ref) {
		return client.Proposal{}, errIsProposal
	}
	proposal, err := s.Reconciler.Sign(context.WithoutCancel(ctx), ref, digest, who.Person, s.Key)
	if err != nil {
		return client.Proposal{}, refusal(err)
	}
	s.Reconciler.Log.Info("signed", "person", who.Person, "ref", ref, "commit", reconcile.Short(proposal.Commit))
	return *s.outcome(proposal, nil), nil
}

// refusal marks the reconciler's errors that are the caller's.
func refusal(err error) error {
	switch {
	case errors.Is(err, reconcile.ErrNotPending):
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	case errors.Is(err, reconcile.ErrCannotPropose), errors.Is(err, reconcile.ErrNoChange), errors.Is(err, reconcile.ErrNotAsShown):
		return conflict{err}
	}
	return err
}
