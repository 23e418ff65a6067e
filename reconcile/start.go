package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
)

// Start makes the stored commit live again, and then catches up with the branch.
// On a first start, trust names the commit to begin with, or for a hosted
// repository, seed is the folder whose HEAD is taken. A trusted commit that was
// live before is ignored, so a flag left in a service file never rolls back.
func (r *Reconciler) Start(ctx context.Context, trust, seed string) error {
	return r.alone(ctx, func() error { return r.start(ctx, trust, seed) })
}

func (r *Reconciler) start(ctx context.Context, trust, seed string) error {
	stored, err := r.Record.Load(ctx)
	if err != nil {
		return err
	}
	maps.Copy(r.spent, stored.Spent)
	if trust != "" {
		if known, err := r.Record.WasLive(ctx, trust); err != nil {
			return err
		} else if known {
			trust = ""
		}
	}
	switch {
	case trust == "" && stored.Live != "":
		err = r.restore(ctx, stored)
	case r.Remote == nil:
		err = r.trustHosted(ctx, trust, seed)
	case trust != "":
		err = r.trustFollowed(ctx, trust)
	default:
		err = errors.New("the state is empty, so nothing is trusted yet; name the commit to start from with --trust COMMIT")
	}
	if err != nil || r.Cluster != nil { // where this node's mirror may be older than what another has judged
		return err
	}
	// What is live runs whatever becomes of the tip, and Run tries that again.
	if err := r.judgeTip(ctx, ""); err != nil {
		r.Log.Error("can't reconcile", "error", err)
	}
	return nil
}

func (r *Reconciler) restore(ctx context.Context, stored Stored) error {
	live, err := r.build(ctx, r.Repo.Objects, stored.Live)
	if err != nil && r.Remote != nil && !errors.As(err, new(*revision.Invalid)) {
		r.repair(ctx)
		if err = r.fetch(ctx); err == nil {
			live, err = r.build(ctx, r.Repo.Objects, stored.Live)
		}
	}
	if err != nil {
		return fmt.Errorf("the live commit %s can't be built, and only --trust COMMIT can replace it: %w", Short(stored.Live), err)
	}
	state := State{Live: live, LiveAt: stored.LiveAt, Tip: live.Commit, Sync: Synced}
	if r.Remote != nil {
		state.FetchedAt = stored.LiveAt // all that is known until a fetch succeeds
	}
	if s := stored.Standing; s != nil {
		state.Tip, state.Sync, state.Reason, state.FetchedAt = s.Tip, s.Sync, s.Reason, s.FetchedAt
	}
	if r.storedHeld = stored.Held; stored.Held != "" {
		if held, err := r.build(ctx, r.Repo.Objects, stored.Held); err == nil {
			state.Held = &held
		} else {
			r.Log.Warn("the held commit can't be built, so only the live one decides", "commit", Short(stored.Held), "error", err)
		}
	}
	r.state.Store(&state)
	r.Apply(live)
	return nil
}

// trustFollowed makes a commit of the remote live on the operator's word alone.
func (r *Reconciler) trustFollowed(ctx context.Context, commit string) error {
	if err := r.fetch(ctx); err != nil {
		return err
	}
	v, spent, err := r.readTrusted(ctx, commit)
	if err == nil {
		_, err = r.promote(ctx, v, trusted, unplanned, spent)
	}
	return err
}

// trustHosted does so for the hosted repository, and moves its branch there. A
// commit that the repository lacks comes from the seed, since an owner who has
// lost their key can't push. With no commit, it takes the seed's HEAD.
func (r *Reconciler) trustHosted(ctx context.Context, commit, seed string) error {
	before, err := r.Repo.Branch(r.Branch)
	if err != nil {
		return err
	}
	tip := before
	if _, err := r.Repo.Info(commit); err != nil {
		if tip, err = r.Repo.Import(ctx, seed, r.Branch); err != nil {
			return err
		}
	}
	v, spent, err := r.readTrusted(ctx, cmp.Or(commit, tip))
	if err != nil { // nothing that was imported stays on the branch
		return errors.Join(err, r.moveBranch(tip, before))
	}
	if err := r.moveBranch(tip, v.Commit); err != nil {
		return err
	}
	_, err = r.promote(ctx, v, trusted, unplanned, spent)
	return err
}

const trusted = "trusted by the operator"

var unplanned = plan.Account{Summary: "It went live on the operator's word, with no plan."}

func (r *Reconciler) moveBranch(from, to string) error {
	if from == to {
		return nil
	}
	return r.Repo.SetBranch(r.Branch, from, to)
}

// readTrusted builds a commit, and returns the sign-offs in its history, all of which are spent.
func (r *Reconciler) readTrusted(ctx context.Context, commit string) (Version, Signoffs, error) {
	v, err := r.build(ctx, r.Repo.Objects, commit)
	if errors.Is(err, source.ErrNotFound) {
		return v, nil, fmt.Errorf("commit %s is not in the history of %s", Short(commit), r.Branch)
	} else if err != nil {
		return v, nil, fmt.Errorf("commit %s: %w", Short(commit), err)
	}
	spent, _, err := r.reviewer.Signoffs(ctx, r.Repo.Objects, commit, "")
	return v, spent, err
}
