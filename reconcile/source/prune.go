package source

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// neededRefs last only as long as one Prune.
const neededRefs = hiddenRefs + "needed/"

// Prune deletes the objects that were written before a time, and that no ref,
// needed commit or later object leads to. Pushes wait for it. If one is under way, it does nothing.
func (r *Repo) Prune(ctx context.Context, needed []string, before time.Time) error {
	release, err := r.turns.take(ctx, upkeep)
	if err != nil {
		return err
	}
	defer release()
	// A push counts on whatever it has found stored.
	for range cap(r.pushes) {
		select {
		case r.pushes <- struct{}{}:
			defer func() { <-r.pushes }()
		default:
			return nil
		}
	}
	defer os.RemoveAll(filepath.Join(r.dir, neededRefs))
	unreached, err := r.git.feed(ctx, strings.Join(needed, "\n"), "rev-list", "--ignore-missing", "--stdin", "--not", "--all")
	if err != nil {
		return err
	}
	for commit := range strings.FieldsSeq(unreached) {
		if err := r.writeRef(neededRefs+commit, commit); err != nil {
			return err
		}
	}
	// What is too young goes to a pack that keeps each object's age, and that Maintain leaves alone.
	_, err = r.git.run(ctx, "repack", "--cruft", fmt.Sprintf("--cruft-expiration=@%d +0000", before.Unix()), "-d", "-n", "--quiet", "--no-write-bitmap-index")
	r.graph.Clear()
	return cmp.Or(err, r.disk.scanPacks())
}

// CopyTo makes a new folder of the same file system a copy of the repository. It is
// quick, since it only links the files: git replaces those, and never changes one.
func (r *Repo) CopyTo(ctx context.Context, dir string) error {
	release, err := r.turns.take(ctx, upkeep)
	if err != nil {
		return err
	}
	defer release()
	r.updating.Lock()
	defer r.updating.Unlock()
	return fs.WalkDir(os.DirFS(r.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == filepath.Base(r.scratch):
			return fs.SkipDir
		case entry.IsDir():
			return os.Mkdir(filepath.Join(dir, path), 0o700)
		case strings.HasPrefix(path, "objects/pack/new_"): // a pack that is being written
			return nil
		}
		return os.Link(filepath.Join(r.dir, path), filepath.Join(dir, path))
	})
}
