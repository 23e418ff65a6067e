package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
)

// Receive judges one push to the hosted repository, while the pusher waits. A
// push to the branch is live before this returns, or is refused with its reasons.
func (r *Reconciler) Receive(ctx context.Context, push *source.Push, person string) error {
	if push.Branch != r.Branch {
		return r.receiveOther(ctx, push)
	}
	if push.New == "" {
		return fmt.Errorf("%s is the live branch, and can't be deleted", r.Branch)
	}
	// What is printed waits for the pusher's network, so it is written without the lock.
	messages, err := r.receiveLive(ctx, push, person)
	fmt.Fprint(push.Messages, messages)
	return err
}

func (r *Reconciler) receiveLive(ctx context.Context, push *source.Push, person string) (messages string, err error) {
	arrived := time.Now()
	r.mu.Lock()
	defer r.mu.Unlock()
	began, result, before := time.Now(), "error", r.Current().Live
	defer func() {
		r.Observe(result, time.Since(began))
		if err != nil {
			r.Log.Info("push refused", "person", person, "commit", Short(push.New), "reason", err)
		}
	}()

	a, err := r.admit(ctx, push.Objects, push.New, "")
	var invalid *revision.Invalid
	switch {
	case errors.As(err, &invalid):
		result = string(Invalid)
		return fmt.Sprintf("Refused: the company has errors. %s is still live.\n%s", Short(before.Commit), listDiagnostics(invalid.Diagnostics.Errors())), errors.New("the company is invalid")
	case err != nil:
		return "", err
	case !a.descends:
		result = string(Held)
		return "Refused: this would rewrite the history that is live. Pull, or undo with git revert.\n", errors.New("not a fast-forward of the live commit")
	case !a.signed:
		result = string(Held)
		return "Refused: " + a.plan.Summary() + "\n" + a.plan.Text() + "An owner can run: charter sign\n" +
			"To hand it to one, push it as a branch: git push origin HEAD:refs/heads/NAME\n", errors.New("needs a sign-off")
	}
	applied, err := r.land(ctx, a, "pushed by "+person, push.Accept)
	if err != nil {
		return "", err
	}
	result = "live"
	r.pushToLive.Store(int64(time.Since(arrived)))
	return fmt.Sprintf("Live: %s (was %s). %s", Short(a.Commit), Short(before.Commit), describeLive(before, a.Version, a.plan, applied)), nil
}

// land moves the hosted branch to a commit that was admitted, and makes that live. Hold mu.
func (r *Reconciler) land(ctx context.Context, a admission, cause string, move func() error) ([]string, error) {
	if err := move(); err != nil {
		return nil, err
	}
	applied, err := r.promote(ctx, a.Version, a.cause(cause), a.plan.Account(), a.spends)
	if err != nil {
		// The branch has moved. Holding the commit at least lets what it revokes take effect.
		_ = r.settle(ctx, a.Commit, Held, err.Error(), &a.Version) // the store is what has failed
		return nil, fmt.Errorf("the commit is stored, and will go live once this is mended: %w", err)
	}
	return applied, nil
}

// receiveOther stores a branch whatever it holds, and says what merging it would do.
func (r *Reconciler) receiveOther(ctx context.Context, push *source.Push) error {
	if err := push.Accept(); err != nil || push.New == "" {
		return err
	}
	p, err := r.preview(ctx, push.Objects, push.New)
	describePreview(push.Messages, r.Branch, p, err)
	return nil
}
