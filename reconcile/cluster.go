package reconcile

import (
	"context"
	"errors"
	"maps"
	"time"

	"github.com/charter-controller/charter/reconcile/forge"
	"github.com/charter-controller/charter/reconcile/revision"
)

// Cluster is how the reconcilers of several nodes act as one. Each has a mirror
// of its own. Only one fetches and judges at a time, and the rest take its word from the Record.
type Cluster interface {
	// Lock returns once no other node is fetching, and this one has caught up with the last that did.
	Lock(ctx context.Context) (unlock func(), err error)
	// Share makes a commit of this mirror one that Gather gives to every other.
	Share(ctx context.Context, commit string) error
	// Gather adds what has been shared to this mirror, and looks again from the start if that leaves a commit missing.
	Gather(ctx context.Context, commit string) error
	// Stand stores how the live commit stands to the branch.
	Stand(ctx context.Context, s Standing) error
}

// Standing is the part of a State that isn't a revision.
type Standing struct {
	Tip       string    `json:"tip"`
	Sync      Sync      `json:"sync"`
	Reason    string    `json:"reason,omitempty"`
	FetchedAt time.Time `json:"fetched_at"`
}

// alone runs the one fetch, or the one judging of a tip, that goes on anywhere.
// Otherwise a node with an older view of the branch could undo what a newer one found.
func (r *Reconciler) alone(ctx context.Context, do func() error) error {
	r.fetching.Lock()
	defer r.fetching.Unlock()
	if r.Cluster == nil {
		return do()
	}
	unlock, err := r.Cluster.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	r.judging.Store(true)
	defer r.judging.Store(false)
	if err = do(); r.Current() == nil {
		return err
	}
	s := r.Current()
	return errors.Join(err, r.Cluster.Stand(context.WithoutCancel(ctx), Standing{s.Tip, s.Sync, s.Reason, s.FetchedAt}))
}

func (r *Reconciler) share(ctx context.Context, commit string) error {
	if r.Cluster == nil || commit == "" {
		return nil
	}
	return r.Cluster.Share(ctx, commit)
}

// gather makes sure of a commit that another node may have stored.
func (r *Reconciler) gather(ctx context.Context, commit string) error {
	if r.Cluster == nil || commit == "" {
		return nil
	} else if _, err := r.Repo.Info(commit); err == nil {
		return nil
	}
	return r.Cluster.Gather(ctx, commit)
}

// fetchTip makes sure of a tip that another node found invalid, and so didn't share.
func (r *Reconciler) fetchTip(ctx context.Context) error {
	if r.Cluster == nil {
		return nil
	}
	tip := r.Current().Tip
	if _, err := r.Repo.Info(tip); err == nil {
		return nil
	}
	return r.fetchAt(ctx, branchRefs+r.Branch, tip)
}

// ForgeFindings is what the node that speaks to the forge has learnt from it.
type ForgeFindings struct {
	Problem string              `json:"problem,omitempty"`
	Pulls   []forge.PullRequest `json:"pulls,omitempty"`
}

// ForgeFindings returns this node's own, or while it stands by, those that it has adopted.
func (r *Reconciler) ForgeFindings() ForgeFindings {
	f := ForgeFindings{Problem: r.ForgeProblem()}
	if reporter := r.reporter.Load(); reporter != nil {
		f.Pulls = reporter.Open()
	} else if pulls := r.leadersPulls.Load(); pulls != nil && r.Standby.Load() {
		f.Pulls = *pulls
	}
	return f
}

// AdoptForge takes the leader's findings.
func (r *Reconciler) AdoptForge(f ForgeFindings) {
	r.forgeProblem.Store(&f.Problem)
	r.leadersPulls.Store(&f.Pulls)
}

// CatchUp makes this node's state the one that is stored. It judges nothing: the node that stored it has.
func (r *Reconciler) CatchUp(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	before := r.Current()
	if before == nil {
		return nil // Start reads it
	}
	stored, err := r.Record.Load(ctx)
	if err != nil || stored.Live == "" { // a work tree stores no revision
		return err
	}
	next := *before
	if next.Live, err = r.versionOf(ctx, stored.Live, before); err != nil {
		return err
	}
	if next.Held = nil; stored.Held != "" {
		held, err := r.versionOf(ctx, stored.Held, before)
		if err != nil {
			return err
		}
		next.Held = &held
	}
	moved := next.Live.Commit != before.Live.Commit
	if moved {
		next.LiveAt, next.Tip, next.Sync, next.Reason = stored.LiveAt, stored.Live, Synced, ""
		r.remember(before.Live)
	}
	// This node's own findings are newer than the stored ones until it has stored them.
	if s := stored.Standing; s != nil && !r.judging.Load() {
		next.Tip, next.Sync, next.Reason, next.FetchedAt = s.Tip, s.Sync, s.Reason, s.FetchedAt
	}
	if moved || stored.Held != r.storedHeld || next.Tip != before.Tip {
		r.refused = ""
	} else {
		next.Held = before.Held // which may be one that couldn't be stored yet
	}
	maps.Copy(r.spent, stored.Spent)
	r.storedHeld = stored.Held
	if r.state.Store(&next); moved {
		r.Log.Info("live", "commit", Short(next.Live.Commit), "cause", "on another node's word")
		r.noteLive(before.Live.Commit, next.Live.Commit)
		r.Apply(next.Live)
	}
	nudge(r.reportNow)
	return nil
}

func (r *Reconciler) versionOf(ctx context.Context, commit string, known *State) (Version, error) {
	if commit == known.Live.Commit {
		return known.Live, nil
	} else if commit == commitOf(known.Held) {
		return *known.Held, nil
	}
	v, err := r.build(ctx, r.Repo.Objects, commit)
	if errors.As(err, new(*revision.Invalid)) {
		err = errors.Join(errors.New("this node can't build what another made live; do they run the same Charter?"), err)
	}
	return v, err
}
