package reconcile

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/charter-controller/charter/reconcile/forge"
	"github.com/charter-controller/charter/reconcile/source"
)

const (
	maintainInterval = 10 * time.Minute
	// A webhook can hasten a fetch, but can't make the controller hammer the remote.
	minFetchInterval = 200 * time.Millisecond
)

// Run keeps up with the branch until ctx ends. For a hosted one that only means
// upkeep, and trying again a commit that couldn't be stored as live.
func (r *Reconciler) Run(ctx context.Context, poll time.Duration) {
	maintained := time.Now()
	for poked := false; ; {
		began := time.Now()
		if poked || !r.Standby.Load() {
			if err := r.Sync(ctx); err != nil && ctx.Err() == nil {
				r.Log.Error("can't reconcile", "error", err)
			}
		}
		if time.Since(maintained) > maintainInterval {
			maintained = time.Now()
			r.maintain(ctx)
		}
		select {
		case <-time.After(poll):
			poked = false
		case <-r.fetchNow:
			poked = true
			time.Sleep(minFetchInterval - time.Since(began))
		case <-ctx.Done():
			return
		}
	}
}

func (r *Reconciler) maintain(ctx context.Context) {
	err := r.Repo.Maintain(ctx)
	if err != nil && ctx.Err() == nil {
		r.Log.Warn("can't tidy the repository", "error", err)
	}
	if r.Remote != nil && (err != nil || r.Current().Sync == Unreachable) {
		r.repair(ctx)
	}
}

// Poke asks for a fetch soon, as a forge's webhook does.
func (r *Reconciler) Poke() {
	now := time.Now()
	r.pushedAfter.Store(&now)
	nudge(r.fetchNow)
}

// Sync fetches, and judges the tip. A remote that can't be reached is a state,
// not an error: the live revision goes on.
func (r *Reconciler) Sync(ctx context.Context) error {
	if r.Repo == nil {
		return nil
	}
	defer nudge(r.reportNow)
	return r.alone(ctx, func() error { return r.sync(ctx) })
}

func (r *Reconciler) sync(ctx context.Context) error {
	if r.Remote == nil {
		return r.judgeTip(ctx, "")
	}
	began, before, pushedAfter := time.Now(), r.Current().Live.Commit, r.pushedAfter.Load()
	err := r.fetch(ctx)
	// The fault may be the mirror's. It is checked when an outage begins, not on each poll of it.
	if err != nil && r.Current().Sync != Unreachable && r.repair(ctx) {
		err = r.fetch(ctx)
	}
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
	if pushedAfter != nil && r.Current().Live.Commit != before {
		r.pushToLive.Store(int64(time.Since(*pushedAfter)))
	}
	r.pushedAfter.CompareAndSwap(pushedAfter, &began)
	return err
}

func (r *Reconciler) fetch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.FetchTimeout)
	defer cancel()
	err := r.Repo.Fetch(ctx, *r.Remote)
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the fetch didn't finish in %s", r.FetchTimeout)
	}
	return err
}

// repair reports whether the mirror was damaged, and is now whole.
func (r *Reconciler) repair(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, r.FetchTimeout)
	defer cancel()
	rebuilt, err := r.Repo.Repair(ctx, *r.Remote)
	if rebuilt || err != nil {
		r.Log.Warn("the mirror was checked", "rebuilt", rebuilt, "error", err)
	}
	return rebuilt
}

// fetchAt fetches one of the remote's refs, and fails with source.ErrStale unless it is at the commit.
func (r *Reconciler) fetchAt(ctx context.Context, ref, commit string) error {
	ctx, cancel := context.WithTimeout(ctx, r.FetchTimeout)
	defer cancel()
	head, err := r.Repo.FetchRef(ctx, *r.Remote, ref)
	if err == nil && head != commit {
		return fmt.Errorf("%w: %s is no longer at %s", source.ErrStale, ref, Short(commit))
	}
	return err
}

// CheckWebhook verifies a delivery from the forge. All that a delivery can do
// is hasten a fetch, so a replayed one is harmless and its body isn't read.
func (r *Reconciler) CheckWebhook(secret Secret, header http.Header, body []byte) error {
	live := r.Current().Live
	settings := live.Company.Forge
	if settings == nil || settings.WebhookSecret == "" {
		return errors.New("charter.yaml has no forge.webhook_secret")
	}
	key, err := secret(live.Revision, settings.WebhookSecret)
	if err != nil {
		return err
	}
	return forge.Verify(settings.Type, []byte(key), header, body)
}
