package folder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/schema"
)

const (
	maxEntries = 100_000 // of any kind, in a folder and those below it
	maxDepth   = 32
)

var errTooMany = fmt.Errorf("it has more than %d entries, which is the limit; move the old ones away", maxEntries)

// stamp tells one state of a file from another.
type stamp struct{ size, modified int64 }

// listing is what one scan found.
type listing struct {
	trigger     *schema.Folder
	path        string
	files       map[string]stamp // by their paths inside the folder
	directories []string         // absolute
	entries     int
	leftOut     string // why something that might have fired was passed over
}

// scan returns a listing even with an error.
func scan(ctx context.Context, layout workspace.Layout, employee string, trigger *schema.Folder) (*listing, error) {
	l := &listing{trigger: trigger, files: map[string]stamp{}}
	var err error
	if l.path, err = layout.Watched(employee, trigger); err != nil {
		return l, err
	}
	var root *os.Root
	if filepath.IsAbs(trigger.Path) {
		root, err = os.OpenRoot(l.path + "/")
	} else {
		root, err = openInside(layout.Common(employee), filepath.Clean(trigger.Path))
	}
	if err == nil {
		defer root.Close()
		err = l.walk(ctx, root, "", 0)
	}
	if err != nil {
		return l, fmt.Errorf("the folder %s can't be read: %w", trigger.Path, err)
	}
	return l, nil
}

// openInside opens a folder in a workspace, and creates what is missing of either.
func openInside(home, path string) (*os.Root, error) {
	root, err := os.OpenRoot(home)
	if errors.Is(err, fs.ErrNotExist) {
		if err = workspace.Make(home); err == nil {
			root, err = os.OpenRoot(home)
		}
	}
	if err != nil {
		return nil, err
	}
	for name := range strings.SplitSeq(path, "/") {
		parent := root
		if root, err = enter(parent, name); errors.Is(err, fs.ErrNotExist) {
			if err = parent.MkdirAll(name, 0o700); err == nil {
				root, err = enter(parent, name)
			}
		}
		if parent.Close(); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// enter opens a directory that is no link. An os.Root alone follows those that stay inside it.
func enter(parent *os.Root, name string) (*os.Root, error) {
	named, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	} else if !named.IsDir() {
		return nil, fmt.Errorf("%s is a link or a file, not a folder", name)
	}
	// With the dot, a pipe that took its place fails to open rather than blocking.
	root, err := parent.OpenRoot(name + "/.")
	if err != nil {
		return nil, err
	}
	if opened, err := root.Stat("."); err != nil || !os.SameFile(named, opened) {
		root.Close()
		return nil, fmt.Errorf("%s was replaced while it was being opened", name)
	}
	return root, nil
}

func (l *listing) walk(ctx context.Context, root *os.Root, inside string, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("it is more than %d folders deep, which is the limit", maxDepth)
	}
	l.directories = append(l.directories, filepath.Join(l.path, inside))
	names, err := l.names(root)
	if err != nil {
		return err
	}
	for _, name := range names {
		// Firefox keeps an empty file under the final name while it downloads.
		if _, downloading := slices.BinarySearch(names, name+".part"); downloading || temporary(name) {
			continue
		}
		path := filepath.Join(inside, name)
		switch err := l.visit(ctx, root, path, depth); {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errTooMany):
			return err
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			l.leftOut = fmt.Sprintf("%q is left out: %v", path, err)
		}
	}
	return nil
}

// names returns a directory's entries in order, and stops reading at the limit.
func (l *listing) names(root *os.Root) (names []string, err error) {
	directory, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	for err == nil {
		var more []string
		more, err = directory.Readdirnames(1024)
		if l.entries += len(more); l.entries > maxEntries {
			return nil, errTooMany
		}
		names = append(names, more...)
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	slices.Sort(names)
	return names, nil
}

func (l *listing) visit(ctx context.Context, parent *os.Root, path string, depth int) error {
	name := filepath.Base(path)
	info, err := parent.Lstat(name)
	if err != nil {
		return err
	}
	switch wanted := len(l.trigger.Extensions) == 0 || endsInAny(name, l.trigger.Extensions); {
	case info.IsDir() && l.trigger.Recursive:
		root, err := enter(parent, name)
		if err != nil {
			return err
		}
		defer root.Close()
		return l.walk(ctx, root, path, depth+1)
	case info.Mode().IsRegular() && wanted:
		if !utf8.ValidString(path) {
			return errors.New("its name is not in UTF-8, so no run could be told it")
		}
		l.files[path] = stamp{info.Size(), info.ModTime().UnixNano()}
	}
	return nil
}

var temporaryEndings = []string{"~", ".part", ".partial", ".filepart", ".crdownload", ".opdownload", ".download", ".tmp", ".temp", ".swp"}

// temporary reports whether a name is hidden, or one that browsers, editors and file managers make for themselves.
func temporary(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || endsInAny(name, temporaryEndings) ||
		strings.EqualFold(name, "Thumbs.db") || strings.EqualFold(name, "desktop.ini") || name == "lost+found"
}

func endsInAny(name string, lowerCaseEndings []string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(lowerCaseEndings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}
