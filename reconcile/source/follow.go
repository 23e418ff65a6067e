package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// maxTransferTime ends a transfer whose context has no earlier deadline.
const maxTransferTime = 10 * time.Minute

// ErrRejected means that a remote refused a commit: its branch has moved, or is
// protected.
var ErrRejected = errors.New("the remote rejected the push")

// Fetch makes the local branch of the same name equal to the remote's, with its
// whole history, even after a force-push. If it fails, no branch changes.
func (r *Repo) Fetch(ctx context.Context, remote Remote) error {
	ref := branchRefs + remote.Branch
	return r.transfer(ctx, func(ctx context.Context) error {
		old, err := r.ref(ref)
		if err != nil {
			return err
		}
		commit, err := r.download(ctx, remote, ref)
		if err != nil {
			return err
		}
		return r.SetBranch(remote.Branch, old, commit)
	})
}

// FetchRef fetches the commit at one of the remote's refs, such as
// refs/pull/7/head. No branch changes.
func (r *Repo) FetchRef(ctx context.Context, remote Remote, ref string) (commit string, err error) {
	if err := checkRefName(ref); err != nil {
		return "", err
	}
	err = r.transfer(ctx, func(ctx context.Context) error {
		commit, err = r.download(ctx, remote, ref)
		return err
	})
	return commit, err
}

// Import seeds a branch from the HEAD of the repository at dir, with its
// history, and makes it the branch that clones check out. If the branch exists,
// it may only move forward.
func (r *Repo) Import(ctx context.Context, dir, branch string) (commit string, err error) {
	old, err := r.Branch(branch)
	if err != nil {
		return "", err
	}
	facts, err := describe(ctx, dir, 3, "--show-prefix", "--is-shallow-repository", "--absolute-git-dir")
	switch {
	case err != nil:
		return "", err
	case facts[0] != "":
		return "", fmt.Errorf("%s is %w, only a folder inside one", dir, ErrNotRepository)
	case facts[1] == "true":
		return "", fmt.Errorf("%s is a shallow clone; run git fetch --unshallow there first", dir)
	}
	if _, err := userGit(dir).run(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); exitStatus(err) == 1 {
		return "", fmt.Errorf("%s has no commits yet", dir)
	}
	err = r.transfer(ctx, func(ctx context.Context) error {
		if commit, err = r.download(ctx, Remote{URL: facts[2]}, "HEAD"); err != nil {
			return err
		}
		if old != "" {
			if forward, err := r.IsAncestor(old, commit); !forward {
				return cmp.Or(err, fmt.Errorf("%w: %s already has commits that %s lacks", ErrStale, branch, dir))
			}
		}
		if _, err := r.git.run(ctx, "symbolic-ref", "HEAD", branchRefs+branch); err != nil {
			return err
		}
		return r.SetBranch(branch, old, commit)
	})
	if err != nil {
		return "", err
	}
	return commit, nil
}

// PushCommit moves a branch of the remote to commit, never by force. A refusal
// is [ErrRejected].
func (r *Repo) PushCommit(ctx context.Context, remote Remote, commit, branch string) error {
	git, address, dialErr := remote.dial(r.git)
	_, commitErr := r.namedCommit(commit)
	if err := cmp.Or(dialErr, commitErr, checkRefName(branchRefs+branch)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, maxTransferTime)
	defer cancel()
	report, err := git.configured("advice.pushUpdateRejected=false").
		run(ctx, "push", "--porcelain", "--", address, commit+":"+branchRefs+branch)
	if _, verdict, rejected := strings.Cut(report, "rejected] "); err != nil && rejected {
		reason, _, _ := strings.Cut(verdict, "\n")
		return fmt.Errorf("%w %s: %w", ErrRejected, git.redact(reason), err)
	}
	return err
}

// transfer runs one download at a time, within a deadline.
func (r *Repo) transfer(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, maxTransferTime)
	defer cancel()
	release, err := r.turns.take(ctx, upkeep)
	if err != nil {
		return err
	}
	defer release()
	return work(ctx)
}

// download lets git write only a ref of its own, so a failure halfway can't
// touch a branch. The caller holds the upkeep turn.
func (r *Repo) download(ctx context.Context, remote Remote, ref string) (string, error) {
	// The last fetch's result must never pass for this one's. No other git is
	// running, so a lock is one that a killed fetch left.
	file := filepath.Join(r.dir, fetchedRef)
	if err := cmp.Or(os.RemoveAll(file+".lock"), os.RemoveAll(file)); err != nil {
		return "", err
	}
	if packed, err := r.ref(fetchedRef); err != nil {
		return "", err
	} else if packed != "" {
		if err := r.swapRef(fetchedRef, packed, "", nil); err != nil {
			return "", err
		}
	}
	if err := fetch(ctx, r.git, remote, ref, fetchedRef); err != nil {
		return "", errors.Join(err, r.removeLeftovers("objects", isGitTemporary))
	}
	commit, err := r.ref(fetchedRef)
	if err != nil {
		return "", err
	}
	// Git only warns when it turns down a shallow remote's history.
	if commit == "" {
		return "", fmt.Errorf("the remote's %s has an incomplete history", ref)
	}
	if _, err := r.namedCommit(commit); err != nil {
		return "", err
	}
	return commit, syncDir(filepath.Join(r.dir, "objects", "pack"))
}

func fetch(ctx context.Context, git program, remote Remote, from, to string) error {
	git, address, err := remote.dial(git)
	if err != nil {
		return err
	}
	// What arrives is checked and kept as one pack: whole, or not at all.
	_, err = git.configured("fetch.fsckObjects=true", "fetch.unpackLimit=1", "fetch.fsck.zeroPaddedFilemode=ignore").
		run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", address, "+"+from+":"+to)
	return err
}

// Repair checks every object of a mirror and, if any is damaged, rebuilds the
// mirror from the remote. Other branches and kept commits survive if they are
// whole. If the remote can't be reached, nothing changes.
func (r *Repo) Repair(ctx context.Context, remote Remote) (rebuilt bool, err error) {
	ref := branchRefs + remote.Branch
	if err := checkRefName(ref); err != nil {
		return false, err
	}
	err = r.transfer(ctx, func(ctx context.Context) error {
		if _, err := r.git.run(ctx, "fsck", "--no-dangling", "--no-progress"); exitStatus(err) == 0 {
			return err
		}
		fresh, err := newScratchRepo(r.scratch)
		defer os.RemoveAll(fresh)
		if err != nil {
			return err
		}
		if err := fetch(ctx, bareGit(fresh), remote, ref, ref); err != nil {
			return err
		}
		err = r.replaceWith(ctx, fresh, ref)
		rebuilt = err == nil
		return err
	})
	return rebuilt, err
}

func (r *Repo) replaceWith(ctx context.Context, fresh, followed string) error {
	r.updating.Lock()
	defer r.updating.Unlock()
	for _, prefix := range []string{branchRefs, keptRefs} {
		refs, _ := r.refs(prefix) // what is damaged is left behind
		for name := range refs {
			if ref := prefix + name; ref != followed {
				_ = fetch(ctx, bareGit(fresh), Remote{URL: r.dir}, ref, ref)
			}
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	defer r.graph.Clear()
	defer r.disk.forgetPacks()
	// A crash in here leaves a damaged mirror, which the next Repair rebuilds.
	for _, name := range []string{"objects", "refs", "packed-refs", "config"} {
		here, there := filepath.Join(r.dir, name), filepath.Join(fresh, name)
		for _, err := range []error{os.Rename(here, there+".old"), os.Rename(there, here)} {
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return cmp.Or(os.WriteFile(filepath.Join(r.dir, "HEAD"), []byte("ref: "+followed+"\n"), 0o600), syncDir(r.dir))
}
