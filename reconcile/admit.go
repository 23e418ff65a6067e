package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// admission is the verdict on a valid commit.
type admission struct {
	Version
	plan     *plan.Plan
	descends bool // from the live commit
	signed   bool
	spends   Signoffs
}

// admit judges a commit against the live one. The error is a *revision.Invalid
// if the fault is in the commit's files. Hold mu.
func (r *Reconciler) admit(ctx context.Context, objects *source.Objects, commit, present string) (a admission, err error) {
	state := r.Current()
	if state.Held != nil && state.Held.Commit == commit {
		a.Version = *state.Held
	} else if a.Version, err = r.build(ctx, objects, commit); err != nil {
		return a, err
	}
	if a.descends, err = objects.IsAncestor(state.Live.Commit, commit); err != nil {
		return a, err
	}
	var removed Signoffs
	if a.spends, removed, err = r.reviewer.Signoffs(ctx, objects, commit, state.Live.Commit); err != nil {
		return a, err
	}
	a.plan = r.reviewer.Review(state.Live.Revision, a.Revision, present, r.Now(), r.spent, removed)
	a.signed = a.plan.Unsigned() == 0
	if !a.signed && a.descends && len(a.spends) > 0 {
		a.signed, err = r.signedInSteps(ctx, objects, commit, removed)
	}
	return a, err
}

// maxSteps bounds how many commits that arrive together are judged one by one.
const maxSteps = 50

// signedInSteps reports whether the commits up to a tip would each have gone
// live had they come one at a time. Two signed merges within one poll must not
// need a third signature because the second touches what the first pinned.
func (r *Reconciler) signedInSteps(ctx context.Context, objects *source.Objects, tip string, removed Signoffs) (bool, error) {
	reached := r.Current().Live
	var chain []string
	for commit := tip; commit != reached.Commit; {
		info, err := objects.Info(commit)
		if err != nil || len(info.Parents) == 0 || len(chain) == maxSteps {
			return false, err
		}
		chain, commit = append(chain, commit), info.Parents[0]
	}
	if len(chain) == 1 {
		return false, nil // it has just been judged
	}
	live, used := reached.Commit, Signoffs{}
	for _, commit := range slices.Backward(chain) {
		v, err := r.build(ctx, objects, commit)
		if errors.As(err, new(*revision.Invalid)) {
			continue
		} else if err != nil {
			return false, err
		}
		if r.reviewer.Review(reached.Revision, v.Revision, "", r.Now(), r.spent, removed, used).Unsigned() == 0 {
			if used, _, err = r.reviewer.Signoffs(ctx, objects, commit, live); err != nil {
				return false, err
			}
			reached = v
		}
	}
	return reached.Commit == tip, nil
}

// preview plans what merging a commit into the branch would make live. It
// applies nothing. The error is a *revision.Invalid or source.ErrConflict if
// the fault is the commit's.
func (r *Reconciler) preview(ctx context.Context, objects *source.Objects, commit string) (*plan.Plan, error) {
	state := r.Current()
	tree, err := objects.Merge(ctx, state.Tip, commit)
	if err != nil {
		return nil, err
	}
	merged, err := r.buildTree(ctx, tree)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_, removedOnBranch, errBranch := r.reviewer.Signoffs(ctx, objects, state.Tip, state.Live.Commit)
	_, removed, err := r.reviewer.Signoffs(ctx, objects, commit, state.Live.Commit)
	return r.reviewer.Review(state.Live.Revision, merged, "", r.Now(), r.spent, removedOnBranch, removed), errors.Join(err, errBranch)
}

func (a *admission) cause(fallback string) string {
	var signers []string
	for _, ch := range a.plan.Changes {
		signers = append(signers, ch.SignedBy...)
	}
	if slices.Sort(signers); len(signers) > 0 {
		return fallback + ", signed by " + schema.ListOf(slices.Compact(signers), "and")
	}
	return fallback
}

// compare plans with the planner of admission, which knows the live employees already.
func (r *Reconciler) compare(base, head Version) *plan.Plan {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reviewer.planner.Compare(base.Revision, head.Revision)
}

// Handoffs maps who can hand work to whom, with the same planner.
func (r *Reconciler) Handoffs(in *revision.Revision) *plan.Map {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reviewer.planner.MapOf(in)
}
