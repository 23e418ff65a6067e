package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// PendingKind is where a change waits.
type PendingKind string

const (
	PendingHeld   PendingKind = "held"   // at the tip of the live branch
	PendingPull   PendingKind = "pull"   // in a pull request on the forge
	PendingBranch PendingKind = "branch" // on another branch of the hosted repository
)

const (
	branchRefs = "refs/heads/"
	// maxDiff is the most that is shown. No one signs more than they are shown.
	maxDiff = 1 << 20
)

// Pending is a change that is in the repository, and isn't live.
type Pending struct {
	Ref                        string // git's full name for it
	Kind                       PendingKind
	Title, Author, Commit, URL string
	Problem                    string // why it can't be signed here

	branch string // where its sign-off goes
}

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

// Pending lists what waits, the held tip first. It builds nothing and asks no
// forge, so a Review may find a problem that this doesn't.
func (r *Reconciler) Pending() ([]Pending, error) {
	if r.Repo == nil {
		return nil, nil
	}
	var waiting []Pending
	state := r.Current()
	if state.Tip != state.Live.Commit {
		tip := r.describe(PendingHeld, r.Branch, state.Tip)
		if commitOf(state.Held) != state.Tip {
			tip.Problem = state.Reason
		}
		waiting = append(waiting, tip)
	}
	if r.Remote != nil {
		return append(waiting, r.openPulls()...), nil
	}
	branches, err := r.unmergedBranches(state.Tip)
	return append(waiting, branches...), err
}

func (r *Reconciler) describe(kind PendingKind, branch, commit string) Pending {
	info, err := r.Repo.Info(commit)
	p := Pending{Ref: branchRefs + branch, Kind: kind, Title: info.Subject, Author: info.Author.Name, Commit: commit, branch: branch}
	if err != nil {
		p.Problem = "It can't be read: " + err.Error()
	}
	return p
}

func (r *Reconciler) openPulls() (pulls []Pending) {
	for _, pull := range r.ForgeFindings().Pulls {
		p := Pending{Ref: pull.Ref, Kind: PendingPull, Title: plan.Plain(pull.Title), Author: plan.Plain(pull.Author), Commit: pull.Head, URL: pull.URL, branch: pull.Branch}
		if pull.Branch == "" {
			p.Problem = "It comes from a fork, to which the controller can't push a sign-off. Push its commits to a branch of this repository, and open the pull request from there."
		}
		pulls = append(pulls, p)
	}
	return pulls
}

// branchList saves walking the history while no branch has moved.
type branchList struct {
	tip      string
	commits  map[string]string
	unmerged []Pending
}

func (r *Reconciler) unmergedBranches(tip string) ([]Pending, error) {
	commits, err := r.Repo.Branches()
	if err != nil {
		return nil, err
	}
	delete(commits, r.Branch)
	if known := r.branches.Load(); known != nil && known.tip == tip && maps.Equal(known.commits, commits) {
		return known.unmerged, nil
	}
	merged, err := r.Repo.Merged(tip, slices.Collect(maps.Values(commits))...)
	if err != nil {
		return nil, err
	}
	list := &branchList{tip: tip, commits: commits}
	for _, name := range slices.Sorted(maps.Keys(commits)) {
		if !merged[commits[name]] {
			list.unmerged = append(list.unmerged, r.describe(PendingBranch, name, commits[name]))
		}
	}
	r.branches.Store(list)
	return list.unmerged, nil
}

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
