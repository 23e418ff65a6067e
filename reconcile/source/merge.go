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
	dir, err := o.borrow()
	if dir != "" {
		defer os.RemoveAll(dir)
	}
	if err != nil {
		return nil, err
	}
	output, err := bareGit(dir).configured("core.fsync=none").
		run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", base, head)
	rootName, conflicts, _ := strings.Cut(output, "\n")
	if exitStatus(err) == 1 && rootName != "" {
		return nil, fmt.Errorf("%w in %s", ErrConflict, oneLine(strings.ReplaceAll(conflicts, "\n", ", ")))
	} else if err != nil {
		return nil, err
	}
	root, err := parseHash(rootName)
	if err != nil {
		return nil, err
	}
	objects, err := o.looseObjects(filepath.Join(dir, "objects"))
	if err != nil {
		return nil, err
	}
	maps.Copy(objects, o.stagedObjects())
	return o.with(objects).treeAt(root)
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
