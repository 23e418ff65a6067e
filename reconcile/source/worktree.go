package source

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strconv"
)

// WriteFiles changes the files of a work tree, all of them or none, and follows
// no link out of it. Keys are paths with slashes; nil content removes the file,
// and the folders that this leaves empty. A file that was executable stays so.
func WriteFiles(dir string, files map[string][]byte) (err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	w := &rewrite{Root: root, aside: ".charter-" + rand.Text()}
	if err := root.Mkdir(w.aside, 0o700); err != nil {
		return err
	}
	if err = w.apply(files); err != nil {
		for _, m := range slices.Backward(w.moves) {
			if failure := w.carry(m.to, m.from); failure != nil {
				return fmt.Errorf("%w; nor could that be undone (%w), so the old files are in %s", err, failure, w.aside)
			}
		}
	}
	for name := range files {
		w.prune(path.Dir(name))
	}
	return errors.Join(err, root.RemoveAll(w.aside))
}

type move struct{ from, to string }

// A rewrite changes a work tree by moves alone, so that it can be undone on a full disk.
type rewrite struct {
	*os.Root
	aside string // the folder for new files before their move, and old ones after
	moves []move
}

func (w *rewrite) apply(files map[string][]byte) error {
	var out, in []move
	for i, name := range slices.Sorted(maps.Keys(files)) {
		draft, mode := path.Join(w.aside, strconv.Itoa(i)), fs.FileMode(0o644)
		if old, err := w.Lstat(name); err == nil && old.IsDir() {
			return fmt.Errorf("%s is a folder, not a file", name)
		} else if err == nil {
			out, mode = append(out, move{name, draft + ".old"}), mode|old.Mode()&0o111
		}
		if files[name] == nil {
			continue
		} else if err := w.WriteFile(draft, files[name], mode); err != nil {
			return err
		}
		in = append(in, move{draft, name})
	}
	for _, m := range append(out, in...) {
		if err := w.carry(m.from, m.to); err != nil {
			return err
		}
		w.moves = append(w.moves, m)
	}
	return nil
}

func (w *rewrite) carry(from, to string) error {
	if err := w.MkdirAll(path.Dir(to), 0o755); err != nil {
		return err
	}
	return w.Rename(from, to)
}

// prune removes a folder and those above it, as far as they are empty.
func (w *rewrite) prune(folder string) {
	if info, err := w.Lstat(folder); folder != path.Dir(folder) && (err != nil || info.IsDir() && w.Remove(folder) == nil) {
		w.prune(path.Dir(folder))
	}
}
