package reconcile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/edit"
	"github.com/charter-controller/charter/reconcile/source"
)

// Draft is a change that no owner has accepted yet: one unsigned commit on one
// that was live. It is known by its hash, so moving a branch can't change it.
type Draft struct{ Base, Commit string }

// Preview is a draft with what people are shown of it.
type Preview struct {
	Draft
	Plan, Diff string
	Warnings   string // those of `charter check` that it adds
}

// ErrNoRepository is for a draft of a work tree.
var ErrNoRepository = errors.New("charter dev runs the work tree, and has no repository in which a proposal could wait; " +
	"a person can make the change in the files, which is live on save, or run charter serve")

// Draft stores, checks and plans an edit of a live revision. Nothing goes live, and nothing leaves this machine.
func (r *Reconciler) Draft(ctx context.Context, live Version, files map[string][]byte, message, author string) (Preview, error) {
	edited, p, err := r.try(ctx, live, files, message, unlisted(author))
	if err == nil {
		err = r.share(ctx, edited.Commit)
	}
	if err != nil {
		return Preview{}, err
	}
	diff, err := r.Repo.Diff(ctx, live.Commit, edited.Commit)
	return Preview{Draft{live.Commit, edited.Commit}, p.Text(), diff, listDiagnostics(newWarnings(live.Warnings, edited.Warnings))}, err
}

// Adopt proposes a draft for the owner who accepts it, on whatever is live now.
// It attests the draft's own plan, and fails with ErrOutgrown if that no longer covers the result.
func (r *Reconciler) Adopt(ctx context.Context, d Draft, owner string, key ssh.Signer, secret Secret) (Proposal, error) {
	base, errBase := r.At(ctx, d.Base)
	drafted, errDraft := r.build(ctx, r.Repo.Objects, d.Commit)
	info, errInfo := r.Repo.Info(d.Commit)
	if err := cmp.Or(errBase, errDraft, errInfo); err != nil {
		return Proposal{}, err
	}
	return r.Propose(ctx, Wish{
		Owner: owner, Message: fmt.Sprintf("%s\n\nProposed by %s.", info.Subject, info.Author.Name),
		Edit:  func(live Version) (map[string][]byte, error) { return r.Rebase(ctx, d, live) },
		shown: r.compare(base, drafted),
	}, key, secret)
}

// Rebase returns the files that make a draft's change in a later revision, and none if that has it already.
func (r *Reconciler) Rebase(ctx context.Context, d Draft, onto Version) (map[string][]byte, error) {
	if err := r.gather(ctx, d.Commit); err != nil {
		return nil, err
	}
	// A merge would bring back whatever a rewriting of history took away.
	if descends, err := r.Repo.IsAncestor(d.Base, onto.Commit); err != nil || !descends {
		return nil, cmp.Or(err, fmt.Errorf("%w: the history that it was made on has been rewritten", source.ErrConflict))
	}
	if files, err := r.replay(d, onto); !errors.Is(err, source.ErrConflict) {
		return files, err
	}
	merged, err := r.Repo.Merge(ctx, onto.Commit, d.Commit)
	if err != nil {
		return nil, err
	}
	return source.Changes(onto.Tree, merged)
}

// replay merges whole files and whole workflows, and leaves lines to git.
func (r *Reconciler) replay(d Draft, onto Version) (map[string][]byte, error) {
	base, errBase := r.Repo.Tree(d.Base)
	drafted, errDraft := r.Repo.Tree(d.Commit)
	if err := cmp.Or(errBase, errDraft); err != nil {
		return nil, err
	}
	files, err := source.Changes(base, drafted)
	if err != nil {
		return nil, err
	}
	for name, wanted := range files {
		was, errWas := readFile(base, name, source.MaxInflatedSize)
		is, errIs := readFile(onto.Tree, name, source.MaxInflatedSize)
		if err := cmp.Or(errWas, errIs); err != nil {
			return nil, err
		}
		if !same(is, was) && !same(is, wanted) {
			var merged bool
			if files[name], merged = edit.MergeSection(was, is, wanted, "workflows"); !merged || path.Base(name) != "agent.json" {
				return nil, source.ErrConflict
			}
		}
		if same(is, files[name]) {
			delete(files, name)
		}
	}
	return files, nil
}

// same tells an empty file from a missing one.
func same(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
