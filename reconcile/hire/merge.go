package hire

import (
	"context"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Clash is the error for files that the company and a package both changed, in ways that can't be joined.
type Clash struct{ Files []string }

func (c *Clash) Error() string {
	return "your version and the new one clash in " + schema.ListOf(c.Files, "and")
}

// merge brings a folder from the files that were installed, which go by their
// git ids, to the new ones. What is in neither, as controls.yaml is, stays.
func (j *job) merge(ctx context.Context, folder string, installed map[string]string, next map[string][]byte) error {
	ours, err := source.Leaves(j.Tree, folder)
	if err != nil {
		return err
	}
	names := slices.Concat(slices.Collect(maps.Keys(installed)), slices.Collect(maps.Keys(next)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		var base, theirs schema.Hash                        // zero for a file that isn't there, as with ours
		_, _ = hex.Decode(base[:], []byte(installed[name])) // the lock's schema has checked it
		if next[name] != nil {
			theirs = source.BlobHash(next[name])
		}
		switch path := folder + "/" + name; {
		case theirs == base, theirs == ours[name].Hash, name == controlsFile && next[name] == nil:
		case ours[name].Hash == base:
			j.change.Files[path] = next[name]
		default:
			if err := j.mergeFile(ctx, path, base, ours[name].Hash, next[name]); err != nil {
				return err
			}
		}
	}
	return nil
}

// mergeFile joins two changes to one file, by lines if all three versions are at hand.
func (j *job) mergeFile(ctx context.Context, path string, base, ours schema.Hash, theirs []byte) error {
	if base, ours := j.recall(base), j.recall(ours); base != nil && ours != nil && theirs != nil {
		merged, clean, err := source.MergeText(ctx, base, ours, theirs, j.Prefer)
		if err != nil {
			return err
		} else if clean {
			j.change.Files[path] = merged
			j.notef("Merged your edits to %s with the new version.", path)
			return nil
		}
	}
	switch j.Prefer {
	case source.Ours:
		j.notef("Kept your %s.", path)
	case source.Theirs:
		j.change.Files[path] = theirs
		j.notef("Gave up your %s for the new version.", path)
	default:
		j.clashes = append(j.clashes, path)
	}
	return nil
}

// recall looks for a file's content in the company, its history, and the
// history of where the package came from. It returns nil if none has it.
func (j *job) recall(file schema.Hash) []byte {
	for _, tree := range append(j.sources.Histories(), j.Tree, j.History) {
		if tree == nil {
			continue
		} else if content, err := tree.Read(file, schema.MaxFileSize); err == nil {
			return append([]byte{}, content...)
		}
	}
	return nil
}
