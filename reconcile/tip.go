package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// ErrNotAccepted is for a tip that an owner's word doesn't make live.
var ErrNotAccepted = errors.New("the commit can't be accepted")

// Accept makes a held tip live on an owner's word. That word counts as the
// owner's sign-off on its whole plan, and excuses a rewritten history. The owner
// names the commit, so that it is the one that they looked at, and names it in
// full, since a commit with the same first digits is easy to make.
func (r *Reconciler) Accept(ctx context.Context, commit, owner string) error {
	return r.alone(ctx, func() error { return r.accept(ctx, commit, owner) })
}

// accept runs alone.
func (r *Reconciler) accept(ctx context.Context, commit, owner string) error {
	defer nudge(r.reportNow)
	state := r.Current()
	switch person := state.Live.Company.People[owner]; {
	case person == nil || person.Role != schema.RoleOwner:
		return fmt.Errorf("%w: %s is not an owner", ErrNotAccepted, owner)
	case state.Held == nil || state.Held.Commit != state.Tip:
		return fmt.Errorf("%w: no tip is held", ErrNotAccepted)
	case commit != state.Tip:
		return fmt.Errorf("%w: give the whole hash of the held tip, which is %s", ErrNotAccepted, state.Tip)
	}
	if r.Cluster != nil { // it may have been another node's mirror that had the tip
		if err := r.fetch(ctx); err != nil {
			return err
		}
	}
	if tip, err := r.Repo.Branch(r.Branch); err != nil {
		return err
	} else if tip != commit {
		return fmt.Errorf("%w: the branch has moved", ErrNotAccepted)
	}
	if err := r.judgeTip(ctx, owner); err != nil {
		return err
	}
	if state := r.Current(); state.Sync != Synced {
		return fmt.Errorf("%w by one owner alone: %s", ErrNotAccepted, state.Reason)
	}
	return nil
}

// judgeTip brings the state into line with the local branch. An owner who is
// present vouches for it.
func (r *Reconciler) judgeTip(ctx context.Context, present string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	began, before := time.Now(), r.Current()
	tip, err := r.Repo.Branch(r.Branch)
	switch {
	case err != nil:
		return err
	case tip == "": // a mirror that hasn't been fetched says nothing about the company
		return nil
	case tip == before.Live.Commit:
		return r.settle(ctx, tip, Synced, "", nil)
	case tip == before.Tip && r.refused == before.Tip && before.Sync != Unreachable && present == "":
		return r.storeHeld(ctx)
	}
	err = r.admitTip(ctx, tip, present)
	if after := r.Current(); after.Live.Commit != before.Live.Commit {
		r.Observe("live", time.Since(began))
	} else if after.Tip != before.Tip {
		r.Observe(string(after.Sync), time.Since(began))
	}
	return err
}

// admitTip makes a tip live, or records why it isn't. While a tip can't be
// built, what the last valid one revoked stays revoked.
func (r *Reconciler) admitTip(ctx context.Context, tip, present string) error {
	before := r.Current()
	refuse := func(sync Sync, reason string, held *Version) error {
		r.refused = tip
		return r.settle(ctx, tip, sync, reason, held)
	}
	r.refused = ""
	a, err := r.admit(ctx, r.Repo.Objects, tip, present)
	switch live := Short(before.Live.Commit); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.As(err, new(*revision.Invalid)):
		return refuse(Invalid, err.Error(), before.Held)
	case err != nil:
		return errors.Join(err, r.settle(ctx, tip, Invalid, "it can't be read: "+err.Error(), before.Held))
	case !a.descends && (present == "" || !a.signed):
		return refuse(Held, fmt.Sprintf("History was rewritten. %s An owner can read `charter plan --replace %s %s`, and then run: charter sync --accept %s",
			a.plan.Summary(), live, Short(tip), tip), &a.Version)
	case !a.signed:
		return refuse(Held, fmt.Sprintf("%s An owner can pull, and run: charter sign %s", a.plan.Summary(), live), &a.Version)
	}
	cause := "fetched"
	if present != "" {
		cause = "accepted by " + present
	} else if r.Remote == nil { // a push is live before it returns, and never comes this way
		cause = "committed by the controller"
	}
	if _, err := r.promote(ctx, a.Version, a.cause(cause), a.plan.Account(), a.spends); err != nil {
		return errors.Join(err, r.settle(ctx, tip, Held, err.Error(), &a.Version))
	}
	r.noteLive(before.Live.Commit, tip)
	return nil
}

// settle records a state in which the live commit stays.
func (r *Reconciler) settle(ctx context.Context, tip string, sync Sync, reason string, held *Version) error {
	before := r.Current()
	if before.Tip != tip || before.Sync != sync || before.Reason != reason || commitOf(before.Held) != commitOf(held) {
		r.update(func(s *State) { s.Tip, s.Sync, s.Reason, s.Held = tip, sync, reason, held })
	}
	return r.storeHeld(ctx)
}

// storeHeld makes what a held tip revokes outlast a restart.
func (r *Reconciler) storeHeld(ctx context.Context) error {
	held := commitOf(r.Current().Held)
	if held == r.storedHeld {
		return nil
	}
	if err := r.share(ctx, held); err != nil {
		return err
	} else if err := r.Record.Hold(ctx, held); err != nil {
		return err
	}
	r.storedHeld = held
	return nil
}

func commitOf(v *Version) string {
	if v == nil {
		return ""
	}
	return v.Commit
}
