package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/forge"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/signoff"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Wish is a change that a person asks the controller to commit.
type Wish struct {
	// Owner is who asks. If the change only narrows, it may be anyone.
	Owner   string
	Message string
	// Edit returns the files to change in the live revision.
	Edit func(live Version) (map[string][]byte, error)
	// Meant reports whether a change is one that the owner asked for. Only those are attested. Nil means all.
	Meant func(plan.Change) bool
	// Check, if set, may refuse what the edit comes to.
	Check func(edited Version, p *plan.Plan) error
	// Digest, if set, is what Rehearse gave. A wish that has come to mean anything else is refused.
	Digest string

	// shown is the plan that the owner read, if there was one. It is attested in place of the plan as it now is.
	shown *plan.Plan
}

// Proposal is where a wish has got to.
type Proposal struct {
	Commit      string
	Live        bool
	Branch      string // if it waits there: for another owner, or because the branch is protected
	PullRequest string
}

// Why a wish can't be made a commit as things stand.
var (
	ErrCannotPropose = errors.New("it can't be committed")
	ErrNoChange      = errors.New("it would change nothing, since the company is like that already")
	ErrOutgrown      = errors.New("the company has changed since it was proposed, and what was shown doesn't cover this")
)

// Propose commits a wish. What it widens or steers gets a sign-off that key attests for
// its owner. The commit is admitted as any other is: this is no second way to become live.
func (r *Reconciler) Propose(ctx context.Context, wish Wish, key ssh.Signer, secret Secret) (Proposal, error) {
	r.proposing.Lock()
	defer r.proposing.Unlock()
	if err := r.Sync(ctx); err != nil {
		return Proposal{}, err
	}
	state := r.Current()
	if err := r.CanPropose(); err != nil {
		return Proposal{}, err
	}
	commit, p, err := r.commitWish(ctx, state.Live, wish, key)
	if err != nil {
		return Proposal{}, err
	}
	proposal := Proposal{Commit: commit}
	if p.Unsigned() == 0 {
		err = r.publish(ctx, r.Branch, state.Live.Commit, commit)
		if err == nil {
			err = r.Sync(ctx)
			proposal.Live, _ = r.Repo.IsAncestor(commit, r.Current().Live.Commit) // what can't be told isn't claimed
			return proposal, err
		} else if !errors.Is(err, source.ErrRejected) && !errors.Is(err, source.ErrStale) {
			return proposal, err
		}
	}
	proposal.Branch = "charter/" + Short(commit)
	if err := r.publish(ctx, proposal.Branch, "", commit); err != nil {
		return Proposal{}, err
	}
	if settings := state.Live.Company.Forge; settings != nil && r.Remote != nil {
		proposal.PullRequest, err = r.openPullRequest(ctx, state.Live, secret, proposal.Branch, wish.Message, p)
	}
	return proposal, err
}

// CanPropose says why the controller can't commit now, or returns nil.
func (r *Reconciler) CanPropose() error {
	if r.Repo == nil {
		return fmt.Errorf("%w: dev runs the work tree, so edit the file there", ErrCannotPropose)
	} else if state := r.Current(); state.Sync != Synced {
		return fmt.Errorf("%w while the repository is %s: %s", ErrCannotPropose, state.Sync, state.Reason)
	}
	return nil
}

// Rehearse shows what a wish would commit, and moves no branch.
func (r *Reconciler) Rehearse(ctx context.Context, wish Wish) (Review, error) {
	if err := r.CanPropose(); err != nil {
		return Review{}, err
	}
	live := r.Current().Live
	_, review, err := r.tryWish(ctx, live, wish)
	if err == nil {
		review.Diff, err = r.Repo.Diff(ctx, live.Commit, review.Commit)
	}
	return review, err
}

func (r *Reconciler) tryWish(ctx context.Context, live Version, wish Wish) (map[string][]byte, Review, error) {
	files, err := wish.Edit(live)
	if err != nil {
		return nil, Review{}, fmt.Errorf("%w: %w", ErrCannotPropose, err)
	}
	edited, p, err := r.try(ctx, live, files, wish.Message, authorOf(live, wish.Owner))
	if err == nil && wish.Check != nil {
		err = wish.Check(edited, p)
	}
	if err != nil {
		return nil, Review{}, err
	}
	for _, change := range p.Changes {
		if wish.Meant != nil && !wish.Meant(change) {
			return nil, Review{}, fmt.Errorf("%w, since it would do more than was asked: %s", ErrCannotPropose, change.Sentence)
		}
	}
	// The commit's hash holds the time, so the files stand for it.
	shown := Review{Pending: Pending{Commit: edited.Commit}, Plan: p, Digest: digestOf(files, p)}
	if wish.Digest != "" && wish.Digest != shown.Digest {
		return nil, Review{}, ErrNotAsShown
	}
	return files, shown, nil
}

func (r *Reconciler) commitWish(ctx context.Context, live Version, wish Wish, key ssh.Signer) (string, *plan.Plan, error) {
	// The sign-off depends on the plan, and the plan on a tree, so the edit is first stored alone.
	files, tried, err := r.tryWish(ctx, live, wish)
	if err != nil || OnlyNarrows(tried.Plan) {
		return tried.Commit, tried.Plan, err
	}
	signed, err := signoff.Make(cmp.Or(wish.shown, tried.Plan), live.Company.ID.Name, wish.Owner, key, r.Now())
	if err == nil {
		err = r.checkCovered(live, tried.Plan, signed)
	}
	if err != nil {
		return "", nil, err
	}
	maps.Copy(files, signed)
	commit, err := r.Repo.CommitFiles(ctx, live.Commit, files, wish.Message, authorOf(live, wish.Owner))
	return commit, tried.Plan, err
}

// OnlyNarrows reports whether a plan has nothing that a sign-off would list.
func OnlyNarrows(p *plan.Plan) bool {
	return !slices.ContainsFunc(p.Changes, func(ch plan.Change) bool { return ch.Effect == plan.Widens || ch.Effect == plan.Steers })
}

func authorOf(live Version, name string) source.Author {
	if person := live.Company.People[name]; person != nil && person.Email != "" {
		return source.Author{Name: name, Email: person.Email}
	}
	return unlisted(name)
}

func unlisted(name string) source.Author {
	return source.Author{Name: name, Email: name + "@charter.invalid"}
}

// try stores an edit as a commit on no branch, and builds and plans it.
func (r *Reconciler) try(ctx context.Context, live Version, files map[string][]byte, message string, author source.Author) (Version, *plan.Plan, error) {
	commit, err := r.Repo.CommitFiles(ctx, live.Commit, files, message, author)
	if err != nil {
		return Version{}, nil, err
	}
	edited, err := r.build(ctx, r.Repo.Objects, commit)
	if invalid, ok := errors.AsType[*revision.Invalid](err); ok {
		return edited, nil, fmt.Errorf("%w, since the company would have errors:\n%s", ErrCannotPropose, strings.TrimRight(listDiagnostics(invalid.Diagnostics.Errors()), "\n"))
	} else if err != nil {
		return edited, nil, err
	}
	p := r.compare(live, edited)
	if len(p.Changes) == 0 {
		return edited, nil, ErrNoChange
	}
	return edited, p, nil
}

// checkCovered marks a plan with a new sign-off, as admission will, and refuses one that it leaves out a part of.
func (r *Reconciler) checkCovered(live Version, p *plan.Plan, signed map[string][]byte) error {
	var files []schema.File
	for path, text := range signed {
		files = append(files, schema.File{Path: path, Text: string(text)})
	}
	signoff.Judge{Live: live.Company, Now: r.Now(), ControllerKey: r.ControllerKey, Spent: Signoffs{}.Has}.Mark(p, files)
	for _, change := range p.Changes {
		if change.NeedsSignoff && len(change.SignedBy) == 0 {
			return fmt.Errorf("%w: %s", ErrOutgrown, change.Sentence)
		}
	}
	return nil
}

func (r *Reconciler) publish(ctx context.Context, branch, from, to string) error {
	if r.Remote == nil {
		return r.Repo.SetBranch(branch, from, to)
	}
	ctx, cancel := context.WithTimeout(ctx, r.FetchTimeout)
	defer cancel()
	return r.Repo.PushCommit(ctx, *r.Remote, to, branch)
}

func (r *Reconciler) openPullRequest(ctx context.Context, live Version, secret Secret, branch, message string, p *plan.Plan) (string, error) {
	token, err := secret(live.Revision, live.Company.Forge.Token)
	if err != nil {
		return "", err
	}
	client, err := forge.New(*live.Company.Forge, token)
	if err != nil {
		return "", err
	}
	defer nudge(r.reportNow)
	title, _, _ := strings.Cut(message, "\n")
	return client.OpenPullRequest(ctx, branch, r.Branch, title, plan.Escape(p.Changes[0].Sentence))
}
