package reconcile

import (
	"maps"
	"slices"

	"github.com/charter-controller/charter/reconcile/plan"
)

// PendingKind is where a change waits.
type PendingKind string

const (
	PendingHeld   PendingKind = "held"   // at the tip of the live branch
	PendingPull   PendingKind = "pull"   // in a pull request on the forge
	PendingBranch PendingKind = "branch" // on another branch of the hosted repository
)

const branchRefs = "refs/heads/"

// Pending is a change that is in the repository, and isn't live.
type Pending struct {
	Ref                        string // git's full name for it
	Kind                       PendingKind
	Title, Author, Commit, URL string
	Problem                    string // why it can't be signed here

	branch string // where its sign-off goes
}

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
