package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// ErrConflict means that two commits can't be merged without a person.
var ErrConflict = errors.New("the changes conflict")

// Merge returns the tree that merging head into base would give, or
// [ErrConflict] or [ErrUnrelated]. It writes nothing to the repository.
func (o *Objects) Merge(ctx context.Context, base, head string) (schema.Tree, error) {
	switch common, err := o.MergeBase(base, head); {
	case err != nil:
		return nil, err
	case common == base:
		return o.Tree(head)
	case common == head:
		return o.Tree(base)
	}
	root, objects, err := o.mergedObjects(ctx, base, head)
	if err != nil {
		return nil, err
	}
	maps.Copy(objects, o.stagedObjects())
	return o.with(objects).treeAt(root)
}

// CommitMerge durably stores the merge of head into base, and moves no branch.
// If head descends from base, it is the merge.
func (r *Repo) CommitMerge(ctx context.Context, base, head, message string, author Author) (string, error) {
	if err := checkCommit(message, author); err != nil {
		return "", err
	}
	if descends, err := r.IsAncestor(base, head); descends || err != nil {
		return head, err
	}
	root, objects, err := r.mergedObjects(ctx, base, head)
	if err != nil {
		return "", err
	}
	return r.storeCommit(draft{r.Objects, objects}, root, message, author, base, head)
}

// mergedObjects returns the top folder of a merge, and the objects that neither side has.
func (o *Objects) mergedObjects(ctx context.Context, base, head string) (root schema.Hash, objects map[schema.Hash]object, err error) {
	err = o.withMerge(ctx, base, head, func(scratch program, merged schema.Hash) (err error) {
		root = merged
		objects, err = o.looseObjects(filepath.Join(scratch.dir, "objects"))
		return err
	})
	return root, objects, err
}

// withMerge merges in a repository that lasts until use returns.
func (o *Objects) withMerge(ctx context.Context, base, head string, use func(scratch program, root schema.Hash) error) error {
	if _, err := o.MergeBase(base, head); err != nil {
		return err
	}
	dir, err := o.borrow()
	if dir != "" {
		defer os.RemoveAll(dir)
	}
	if err != nil {
		return err
	}
	scratch := bareGit(dir).configured("core.fsync=none")
	output, err := scratch.run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", base, head)
	rootName, conflicts, _ := strings.Cut(output, "\n")
	if exitStatus(err) == 1 && rootName != "" {
		return fmt.Errorf("%w in %s", ErrConflict, oneLine(strings.ReplaceAll(conflicts, "\n", ", ")))
	} else if err != nil {
		return err
	}
	root, err := parseHash(rootName)
	if err != nil {
		return err
	}
	return use(scratch, root)
}

// borrow makes a temporary repository that sees all that o sees. Merging there
// keeps the user's merge drivers and settings out of the result.
func (o *Objects) borrow() (dir string, err error) {
	if dir, err = newScratchRepo(o.scratch); err != nil {
		return dir, err
	}
	lists := map[string]string{"objects/info/alternates": strings.Join(o.disk.dirs, "\n") + "\n"}
	for hash := range o.shallow {
		lists["shallow"] += hash.String() + "\n"
	}
	for name, lines := range lists {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(lines), 0o600); err != nil {
			return dir, err
		}
	}
	return dir, writePack(dir, o.stagedObjects())
}

func (o *Objects) looseObjects(dir string) (map[schema.Hash]object, error) {
	names, err := fs.Glob(os.DirFS(dir), "??/*")
	if err != nil {
		return nil, err
	}
	objects := map[schema.Hash]object{}
	for _, name := range names {
		found, err := o.disk.readLoose(filepath.Join(dir, name), MaxInflatedSize)
		if err != nil {
			return nil, err
		}
		objects[found.hash()] = found
	}
	return objects, nil
}
