package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Review is all that a person judges a change by. It has no Plan if none can be made.
type Review struct {
	Pending
	Plan *plan.Plan
	Diff string
	// Digest names the change and its plan, so that what is signed is what was shown.
	Digest string
}

// ErrNotPending is for a ref at which nothing waits.
var ErrNotPending = errors.New("no change waits there")

// maxDiff is the most that is shown. No one signs more than they are shown.
const maxDiff = 1 << 20

// Review plans what waits at a ref. A fault of the change's own is its Problem, and no error.
func (r *Reconciler) Review(ctx context.Context, ref string) (Review, error) {
	waiting, err := r.Pending()
	i := slices.IndexFunc(waiting, func(p Pending) bool { return p.Ref == ref })
	if i < 0 {
		return Review{}, cmp.Or(err, fmt.Errorf("%w: %.250q may have been merged, closed or deleted", ErrNotPending, ref))
	}
	review := Review{Pending: waiting[i]}
	if err = r.fetchTip(ctx); err == nil && review.Kind == PendingHeld {
		err = r.reviewTip(ctx, &review)
	} else if err == nil {
		err = r.reviewMerge(ctx, &review)
	}
	switch invalid, isInvalid := errors.AsType[*revision.Invalid](err); {
	case isInvalid:
		review.Problem = "The company would have errors:\n" + strings.TrimRight(listDiagnostics(invalid.Diagnostics.Errors()), "\n")
	case errors.Is(err, source.ErrConflict), errors.Is(err, source.ErrUnrelated), errors.Is(err, source.ErrStale):
		review.Problem = fmt.Sprintf("It can't be merged as it is: %v.", err)
	case err != nil:
		return Review{}, err
	case len(review.Diff) > maxDiff:
		review.Diff, review.Problem = "", fmt.Sprintf("Its diff is larger than %d MiB, which is the most that is shown. An owner can read and sign it in a checkout.", maxDiff>>20)
	case review.Problem == "":
		review.Digest = digestOf(review.Commit, review.Plan)
	}
	return review, nil
}

func (r *Reconciler) reviewTip(ctx context.Context, review *Review) error {
	r.mu.Lock()
	live := r.Current().Live
	a, err := r.admit(ctx, r.Repo.Objects, review.Commit, "")
	r.mu.Unlock()
	if err != nil {
		return err
	}
	if review.Plan = a.plan; !a.descends {
		a.plan.Notes = append(a.plan.Notes, "History was rewritten: this takes the place of the live commit, and drops whatever only that has.")
	}
	review.Diff, err = r.Repo.Diff(ctx, live.Commit, review.Commit)
	return err
}

func (r *Reconciler) reviewMerge(ctx context.Context, review *Review) (err error) {
	state := r.Current()
	if state.Tip != state.Live.Commit { // the plan would have the tip's changes, and the diff would not
		review.Problem = fmt.Sprintf("The tip of %s isn't live, and must be seen to first.", r.Branch)
	}
	if _, missing := r.Repo.Info(review.Commit); missing != nil && review.Kind == PendingPull {
		if err := r.fetchAt(ctx, review.Ref, review.Commit); err != nil {
			return err
		}
	}
	if review.Plan, err = r.preview(ctx, r.Repo.Objects, review.Commit); err == nil {
		review.Diff, err = r.Repo.MergeDiff(ctx, state.Tip, review.Commit)
	}
	return err
}

// digestOf covers the words of a plan, and the results that a sign-off of it would list.
func digestOf[Content string | map[string][]byte](content Content, p *plan.Plan) string {
	results := make([]plan.Result, len(p.Changes))
	for i := range p.Changes {
		results[i] = p.Changes[i].Result
	}
	encoded, _ := json.Marshal([]any{content, p, results, p.Pins}) // they hold only plain values
	return schema.DigestOf(string(encoded)).String()
}
