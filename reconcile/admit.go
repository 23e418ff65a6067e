package reconcile

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/signoff"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Signoffs is a set of sign-offs by id, with when each expires.
type Signoffs map[string]time.Time

// Has reports whether a sign-off is in the set.
func (s Signoffs) Has(id string) bool {
	_, ok := s[id]
	return ok
}

// Reviewer plans a change and judges its sign-offs, as admission does. The
// command line uses it too. It is for one goroutine at a time.
type Reviewer struct {
	ControllerKey ssh.PublicKey

	planner plan.Planner
	parsed  map[schema.Hash]Signoffs // each file's one sign-off, or none
}

// Signoffs returns those in the history of tip and not of since, and among them
// those that a commit there has removed.
func (r *Reviewer) Signoffs(ctx context.Context, objects *source.Objects, tip, since string) (seen, removed Signoffs, err error) {
	blobs, err := objects.Blobs(ctx, signoff.Folder, tip, since)
	seen, removed = Signoffs{}, Signoffs{}
	parsed := make(map[schema.Hash]Signoffs, len(blobs))
	for _, blob := range blobs {
		if parsed[blob.Hash] = r.parsed[blob.Hash]; parsed[blob.Hash] == nil {
			parsed[blob.Hash] = Signoffs{}
			text, _ := schema.PlainText(blob.Data) // what isn't text doesn't parse
			if s, err := signoff.Parse(text); err == nil {
				parsed[blob.Hash][s.ID] = s.Expires
			}
		}
		for id, expires := range parsed[blob.Hash] {
			if seen[id] = expires; blob.Removed {
				removed[id] = expires
			}
		}
	}
	r.parsed = parsed
	return seen, removed, err
}

// Review returns the plan from base to head, marked with who has signed what.
// Present is an owner who vouches for all of it in person, if one does.
func (r *Reviewer) Review(base, head *revision.Revision, present string, now time.Time, spent ...Signoffs) *plan.Plan {
	p := r.planner.Compare(base, head)
	signoff.Judge{
		Live: base.Company, Now: now, ControllerKey: r.ControllerKey, Present: present,
		Spent: func(id string) bool { return slices.ContainsFunc(spent, func(s Signoffs) bool { return s.Has(id) }) },
	}.Mark(p, head.Company.Signoffs)
	return p
}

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
	if a.signed = a.plan.Unsigned() == 0; !a.signed && a.descends && len(a.spends) > 0 {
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
	live, used := reached.Commit, Signoffs{}
	for _, commit := range slices.Backward(chain) {
		if len(chain) == 1 {
			break
		}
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

func (r *Reconciler) buildTree(ctx context.Context, tree schema.Tree) (*revision.Revision, error) {
	var previous *revision.Revision
	if state := r.Current(); state != nil {
		previous = state.Live.Revision
	}
	built, err := revision.Build(ctx, tree, previous)
	if err != nil || r.Repo == nil {
		return built, err
	}
	if err := built.Company.Governable(); err != nil {
		invalid := &revision.Invalid{}
		invalid.Diagnostics.Errorf(built.Company.At, "%v", err)
		return nil, invalid
	}
	return built, nil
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
	_, removed, err := r.reviewer.Signoffs(ctx, objects, commit, state.Live.Commit)
	return r.reviewer.Review(state.Live.Revision, merged, "", r.Now(), r.spent, removed), err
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
