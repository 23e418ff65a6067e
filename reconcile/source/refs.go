package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/charter-controller/charter/schema"
)

const (
	branchRefs = "refs/heads/"
	tagRefs    = "refs/tags/"
	hiddenRefs = "refs/charter/"
	keptRefs   = hiddenRefs + "kept/"
	fetchedRef = hiddenRefs + "fetched"

	maxRefLength = 240 // leaves room for ".lock" in a file's name
)

// ErrStale means that a branch is no longer where the caller last saw it.
var ErrStale = errors.New("the branch has moved")

// Branch returns the commit at the tip of a branch, or "" if there is none.
func (r *Repo) Branch(name string) (string, error) { return r.ref(branchRefs + name) }

// Branches returns the commit at the tip of each branch, by its name.
func (r *Repo) Branches() (map[string]string, error) { return r.refs(branchRefs) }

// SetBranch durably moves a branch from old to new, or returns [ErrStale].
// An old of "" creates the branch, and a new of "" deletes it.
func (r *Repo) SetBranch(name, old, new string) error {
	if new != "" {
		if _, err := r.namedCommit(new); err != nil {
			return err
		}
	}
	return r.swapRef(branchRefs+name, old, strings.ToLower(new), nil)
}

// Keep holds a commit and its history under a hidden ref, whatever becomes of
// the branch that it was on.
func (r *Repo) Keep(commit string) error {
	if _, err := r.namedCommit(commit); err != nil {
		return err
	}
	commit = strings.ToLower(commit)
	r.updating.Lock()
	defer r.updating.Unlock()
	return r.writeRef(keptRefs+commit, commit)
}

func checkRefName(name string) error {
	if len(name) > maxRefLength || !strings.HasPrefix(name, "refs/") || plumbing.ReferenceName(name).Validate() != nil {
		return fmt.Errorf("%q is not a name that git allows", strings.TrimPrefix(name, branchRefs))
	}
	return nil
}

func (r *Repo) ref(name string) (string, error) {
	if err := checkRefName(name); err != nil {
		return "", err
	}
	if target, err := r.looseRef(name); target != "" || err != nil {
		return target, err
	}
	packed, err := r.packedRefs()
	return packed[name], err
}

func (r *Repo) looseRef(name string) (string, error) {
	content, err := os.ReadFile(filepath.Join(r.dir, name))
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EISDIR) || errors.Is(err, syscall.ENOTDIR) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	target, err := parseHash(strings.TrimSpace(string(content)))
	if err != nil {
		return "", fmt.Errorf("%s is damaged: %w", name, err)
	}
	return target.String(), nil
}

// packedRefs reads the file that exists if someone has run git gc here.
func (r *Repo) packedRefs() (map[string]string, error) {
	content, err := os.ReadFile(filepath.Join(r.dir, "packed-refs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	refs := map[string]string{}
	for line := range strings.Lines(string(content)) {
		if target, name, _ := strings.Cut(strings.TrimSpace(line), " "); len(target) == 2*hashSize {
			refs[name] = target
		}
	}
	return refs, nil
}

// refs returns the refs below prefix, named without it. With an error, it still
// returns those that it could read.
func (r *Repo) refs(prefix string) (map[string]string, error) {
	refs := map[string]string{}
	packed, failure := r.packedRefs()
	for name, target := range packed {
		if short, below := strings.CutPrefix(name, prefix); below {
			refs[short] = target
		}
	}
	err := fs.WalkDir(os.DirFS(r.dir), path.Clean(prefix), func(name string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".lock") {
			return err
		}
		target, err := r.looseRef(name)
		if failure = cmp.Or(failure, err); target != "" {
			refs[strings.TrimPrefix(name, prefix)] = target
		}
		return nil
	})
	return refs, cmp.Or(failure, err)
}

// swapRef moves a ref from old to new. It stores objects first, and only if the
// ref is free to move.
func (r *Repo) swapRef(name, old, new string, objects map[schema.Hash]object) error {
	r.updating.Lock()
	defer r.updating.Unlock()
	if err := r.checkSwap(name, old); err != nil || old == new {
		return err
	}
	if new == "" {
		_, err := r.git.run(context.Background(), "update-ref", "-d", name, old)
		return cmp.Or(err, r.syncParents(name))
	}
	if err := writePack(r.dir, objects); err != nil {
		return err
	}
	return r.writeRef(name, new)
}

func (r *Repo) checkSwap(name, old string) error {
	current, err := r.ref(name)
	switch {
	case err != nil:
		return err
	case current != old:
		return ErrStale
	case old != "":
		return nil
	}
	// Refs are files, so one can't be named like the folder of another.
	parts := strings.SplitAfterN(name, "/", 3)
	short := parts[len(parts)-1]
	others, err := r.refs(strings.TrimSuffix(name, short))
	for other := range others {
		if strings.HasPrefix(other, short+"/") || strings.HasPrefix(short, other+"/") {
			return fmt.Errorf("%q can't exist beside %q", short, other)
		}
	}
	return err
}

// writeRef follows git's own locking, so that it is safe beside the git program.
func (r *Repo) writeRef(name, target string) error {
	file := filepath.Join(r.dir, name)
	_, missing := os.Stat(filepath.Dir(file))
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return err
	}
	_ = syscall.Rmdir(file) // a crash can leave an empty folder in the way
	lock, err := os.OpenFile(file+".lock", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = lock.WriteString(target + "\n")
	if err = cmp.Or(err, lock.Sync(), lock.Close()); err == nil {
		err = os.Rename(lock.Name(), file)
	}
	switch {
	case err != nil:
		return errors.Join(err, os.Remove(lock.Name()))
	case missing != nil:
		return r.syncParents(name)
	}
	return syncDir(filepath.Dir(file))
}

func (r *Repo) syncParents(name string) error {
	for name != "." {
		name = path.Dir(name)
		if err := syncDir(filepath.Join(r.dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
