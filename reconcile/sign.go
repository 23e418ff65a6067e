package reconcile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/signoff"
	"github.com/charter-controller/charter/reconcile/source"
)

// ErrNotAsShown is for a digest that is no longer that of the change and its plan.
var ErrNotAsShown = errors.New("the change or its plan is no longer the one that was shown; read it again")

// Sign gives an owner's word, which key attests, on the Review with the digest.
// A held tip goes live. A pull request gets the sign-off on its branch, and is
// the forge's to merge. A hosted branch gets it too, and is merged if that is enough.
func (r *Reconciler) Sign(ctx context.Context, ref, digest, owner string, key ssh.Signer) (proposal Proposal, err error) {
	defer r.Poke()
	// No fetch may change what is live between the review and the act.
	err = r.alone(ctx, func() (err error) {
		proposal, err = r.sign(ctx, ref, digest, owner, key)
		return err
	})
	return proposal, err
}

func (r *Reconciler) sign(ctx context.Context, ref, digest, owner string, key ssh.Signer) (Proposal, error) {
	review, err := r.Review(ctx, ref)
	switch {
	case err != nil:
		return Proposal{}, err
	case review.Problem != "":
		return Proposal{}, fmt.Errorf("%w. %s", ErrNotAccepted, review.Problem)
	case review.Digest != digest:
		return Proposal{}, ErrNotAsShown
	case review.Kind == PendingHeld:
		err = r.accept(ctx, review.Commit, owner)
		return Proposal{Commit: review.Commit, Live: err == nil}, err
	case review.Kind == PendingPull && review.Plan.Unsigned() == 0:
		return Proposal{}, fmt.Errorf("%w here: it lacks no sign-off, so merge it on the forge", ErrNotAccepted)
	}
	proposal := Proposal{Commit: review.Commit, Branch: review.branch, PullRequest: review.URL}
	if review.Plan.Unsigned() > 0 {
		proposal.Commit, err = r.signBranch(ctx, review, owner, key)
	}
	if err == nil && review.Kind == PendingBranch {
		proposal, err = r.merge(ctx, proposal, owner)
	}
	if errors.Is(err, source.ErrStale) {
		return Proposal{}, ErrNotAsShown
	}
	return proposal, err
}

// signBranch puts a sign-off on top of the commit that was reviewed, if its branch is still there.
func (r *Reconciler) signBranch(ctx context.Context, review Review, owner string, key ssh.Signer) (string, error) {
	live := r.Current().Live
	files, err := signoff.Make(review.Plan, live.Company.ID.Name, owner, key, r.Now())
	if err != nil {
		return "", err
	}
	commit, err := r.Repo.CommitFiles(ctx, review.Commit, files, "Sign off as "+owner, authorOf(live, owner))
	if err != nil {
		return "", err
	}
	if signed, err := r.preview(ctx, r.Repo.Objects, commit); err != nil {
		return "", err
	} else if slices.EqualFunc(signed.Changes, review.Plan.Changes, func(a, b plan.Change) bool { return len(a.SignedBy) == len(b.SignedBy) }) {
		return "", fmt.Errorf("%w: it needs one more signer, and all that the controller attests counts as one. "+
			"An owner who hasn't signed it can do so with their own key: charter sign", ErrNotAccepted)
	}
	if review.Kind == PendingPull { // a push alone would also bring back a branch that was deleted or wound back
		if err := r.fetchAt(ctx, branchRefs+review.branch, review.Commit); err != nil {
			return "", err
		}
	}
	err = r.publish(ctx, review.branch, review.Commit, commit)
	if err != nil && review.Kind == PendingPull {
		return "", fmt.Errorf("%w: the sign-off can't be pushed to %s. Let the controller's git credentials write there, or run charter sign in a checkout: %w",
			ErrNotAccepted, review.branch, err)
	}
	return commit, err
}

// merge makes a hosted branch live, if it would be admitted as a push.
func (r *Reconciler) merge(ctx context.Context, branch Proposal, owner string) (Proposal, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	live := r.Current().Live
	merged, err := r.Repo.CommitMerge(ctx, live.Commit, branch.Commit, "Merge "+branch.Branch, authorOf(live, owner))
	if err != nil {
		return branch, err
	}
	a, err := r.admit(ctx, r.Repo.Objects, merged, "")
	if err != nil || !a.signed {
		return branch, err
	}
	if _, err := r.land(ctx, a, "merged by "+owner, func() error { return r.Repo.SetBranch(r.Branch, live.Commit, merged) }); err != nil {
		return branch, err
	}
	return Proposal{Commit: merged, Live: true}, nil
}
