package source

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/charter-controller/charter/schema"
)

// A Visit is one commit of someone else's repository, in a copy that lasts
// until Close. Its Read also finds the files of earlier commits.
type Visit struct {
	schema.Tree
	repo *Repo
}

// VisitRemote fetches a remote's Branch, which may also be a tag. With none it
// fetches the branch that a clone would check out.
func VisitRemote(ctx context.Context, remote Remote) (_ *Visit, err error) {
	ref := cmp.Or(remote.Branch, "HEAD")
	if err := checkRefName(branchRefs + "at/" + ref); err != nil {
		return nil, errors.New("no branch or tag can be named " + ref)
	}
	dir, err := os.MkdirTemp("", "charter-visit-")
	if err != nil {
		return nil, err
	}
	repo, err := Open(dir)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	v := &Visit{repo: repo}
	err = repo.transfer(ctx, func(ctx context.Context) error {
		if err := fetch(ctx, repo.git, remote, ref, fetchedRef); err != nil {
			return err
		}
		commit, err := repo.git.run(ctx, "rev-parse", "--verify", fetchedRef+"^{commit}")
		if err == nil {
			v.Tree, err = repo.Tree(commit)
		}
		return err
	})
	if err != nil {
		return nil, errors.Join(err, v.Close())
	}
	return v, nil
}

// Close removes the copy.
func (v *Visit) Close() error { return errors.Join(v.repo.Close(), os.RemoveAll(v.repo.dir)) }
