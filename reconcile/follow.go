package reconcile

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/charter-controller/charter/reconcile/revision"
)

const (
	fetchTimeout     = 2 * time.Minute
	maintainInterval = 10 * time.Minute
	// A webhook can hasten a fetch, but can't make the controller hammer the remote.
	minFetchInterval = 200 * time.Millisecond
)

// Run keeps up with the branch until ctx ends. For a hosted one that only means
// upkeep, and trying again a commit that couldn't be stored as live.
func (r *Reconciler) Run(ctx context.Context, poll time.Duration) {
	maintained := time.Now()
	for {
		began := time.Now()
		if err := r.Sync(ctx); err != nil && ctx.Err() == nil {
			r.Log.Error("can't reconcile", "error", err)
		}
		if time.Since(maintained) > maintainInterval {
			if maintained = time.Now(); r.Repo.Maintain(ctx) != nil && r.Remote != nil {
				r.repair(ctx)
			}
		}
		select {
		case <-time.After(poll):
		case <-r.fetchNow:
			time.Sleep(minFetchInterval - time.Since(began))
		case <-ctx.Done():
			return
		}
	}
}

// Poke asks for a fetch soon, as a forge's webhook does.
func (r *Reconciler) Poke() { nudge(r.fetchNow) }

// Sync fetches, and judges the tip. A remote that can't be reached is a state,
// not an error: the live revision goes on.
func (r *Reconciler) Sync(ctx context.Context) error {
	if r.Repo == nil {
		return nil
	}
	r.fetching.Lock()
	defer r.fetching.Unlock()
	defer nudge(r.reportNow)
	if r.Remote == nil {
		return r.judgeTip(ctx, "")
	}
	err := r.fetch(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	r.mu.Lock()
	r.update(func(s *State) {
		if err != nil {
			s.Sync, s.Reason = Unreachable, err.Error()
		} else {
			s.FetchedAt = r.Now()
		}
	})
	r.mu.Unlock()
	if err != nil {
		return nil //nolint:nilerr // it is in the state
	}
	if err = r.judgeTip(ctx, ""); err != nil && ctx.Err() == nil && r.repair(ctx) {
		err = r.judgeTip(ctx, "")
	}
	return err
}

func (r *Reconciler) fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	return r.Repo.Fetch(ctx, *r.Remote)
}

func (r *Reconciler) repair(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	rebuilt, err := r.Repo.Repair(ctx, *r.Remote)
	if rebuilt || err != nil {
		r.Log.Warn("the mirror was checked", "rebuilt", rebuilt, "error", err)
	}
	return rebuilt
}

// ErrNotAccepted is for a tip that an owner's word doesn't make live.
var ErrNotAccepted = errors.New("the commit can't be accepted")

// Accept makes a held tip live on an owner's word. That word counts as the
// owner's sign-off on its whole plan, and excuses a rewritten history. The owner
// names the commit, so that it is the one that they looked at.
func (r *Reconciler) Accept(ctx context.Context, commit, owner string) error {
	r.fetching.Lock()
	defer r.fetching.Unlock()
	defer nudge(r.reportNow)
	if state := r.Current(); state.Held == nil || state.Held.Commit != state.Tip {
		return fmt.Errorf("%w: no tip is held", ErrNotAccepted)
	} else if len(commit) < 7 || !strings.HasPrefix(state.Tip, commit) {
		return fmt.Errorf("%w: the held tip is %s, not %s", ErrNotAccepted, Short(state.Tip), commit)
	} else if tip, err := r.Repo.Branch(r.Branch); err != nil || tip != state.Tip {
		return errors.Join(fmt.Errorf("%w: the branch has moved", ErrNotAccepted), err)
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
	case tip == before.Tip && before.Sync == Invalid:
		return nil
	}
	a, err := r.admit(ctx, r.Repo.Objects, tip, present)
	var invalid *revision.Invalid
	switch {
	case errors.As(err, &invalid):
		// What the last valid tip revoked stays revoked.
		err = r.settle(ctx, tip, Invalid, invalid.Error(), before.Held)
	case err != nil:
		return err
	case !a.descends && present == "":
		err = r.settle(ctx, tip, Held, fmt.Sprintf("history was rewritten, so the tip doesn't descend from the live commit. An owner can run: charter sync --accept %s", Short(tip)), &a.Version)
	case !a.signed:
		err = r.settle(ctx, tip, Held, a.plan.Summary()+" An owner can run: charter sign", &a.Version)
	default:
		cause := "fetched"
		if present != "" {
			cause = "accepted by " + present
		}
		if _, err = r.promote(ctx, a.Version, a.cause(cause), a.spends); err != nil {
			return errors.Join(err, r.settle(ctx, tip, Held, err.Error(), &a.Version))
		}
		r.noteLive(before.Live.Commit, tip)
	}
	if after := r.Current(); after.Tip != before.Tip || after.Live.Commit != before.Live.Commit {
		r.Observe(strings.Replace(string(after.Sync), string(Synced), "live", 1), time.Since(began))
	}
	return err
}

// settle records a state in which the live commit stays.
func (r *Reconciler) settle(ctx context.Context, tip string, sync Sync, reason string, held *Version) error {
	commitOf := func(v *Version) string {
		if v == nil {
			return ""
		}
		return v.Commit
	}
	before := r.Current()
	if before.Tip != tip || before.Sync != sync || before.Reason != reason || commitOf(before.Held) != commitOf(held) {
		r.update(func(s *State) { s.Tip, s.Sync, s.Reason, s.Held = tip, sync, reason, held })
	}
	if commitOf(before.Held) == commitOf(held) {
		return nil
	}
	return r.Record.Hold(ctx, commitOf(held))
}
