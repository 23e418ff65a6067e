package workspace

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/charter-controller/charter/schema"
)

// ErrTooLarge means that a file holds more than its reader would take.
var ErrTooLarge = errors.New("it is too large")

var errNotPlain = errors.New("it isn't a plain file")

// absolute takes a relative path to be in the desk's workspace.
func (l Layout) absolute(d Desk, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(l.Workspace(d), path)
}

// Shown is a path as people and models are told it: relative, if it is in the desk's workspace.
func (l Layout) Shown(d Desk, path string) string {
	return strings.TrimPrefix(l.absolute(d, path), l.Workspace(d)+"/")
}

// Open returns the workspace or the watched folder that a path is in, and its
// name there. No link leads out of a root. The caller only reads it, and closes it.
func (l Layout) Open(d Desk, e *schema.Employee, path string) (root *os.Root, name string, err error) {
	path = l.absolute(d, path)
	folders := append([]string{l.Workspace(d)}, l.WatchedBy(d, e)...)
	i := slices.IndexFunc(folders, func(folder string) bool { return Within(path, folder) })
	if i < 0 {
		return nil, "", errors.New("it is outside the employee's workspace and watched folders")
	}
	if err = Make(l.Workspace(d)); err == nil {
		root, err = os.OpenRoot(folders[i])
	}
	name, _ = filepath.Rel(folders[i], path) // it is within
	return root, name, cause(err)
}

// ReadFile reads a plain file of at most limit bytes that the desk's commands could read too.
func (l Layout) ReadFile(d Desk, e *schema.Employee, path string, limit int64) ([]byte, error) {
	root, name, err := l.Open(d, e, path)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return ReadIn(root, name, limit)
}

// ReadIn reads a plain file of at most limit bytes in a root that programs can write.
func ReadIn(root *os.Root, name string, limit int64) ([]byte, error) {
	// Without O_NONBLOCK, opening a named pipe would wait for ever.
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, cause(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, errNotPlain
	}
	if info.Size() <= limit {
		// It may be growing.
		if content, err := io.ReadAll(io.LimitReader(file, limit+1)); int64(len(content)) <= limit {
			return content, cause(err)
		}
	}
	return nil, fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
}

// WriteFile makes or replaces a file in the desk's workspace, and the folders
// above it. A failure or a crash leaves the old file whole.
func (l Layout) WriteFile(d Desk, e *schema.Employee, path string, content []byte) error {
	return l.change(d, e, path, func(root *os.Root, name string) error {
		mode := fs.FileMode(0o600)
		if old, err := root.Lstat(name); err == nil && !old.Mode().IsRegular() {
			return errNotPlain
		} else if err == nil {
			mode = old.Mode().Perm()
		}
		if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			return err
		}
		draft := filepath.Join(filepath.Dir(name), ".draft-"+rand.Text())
		file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		defer root.Remove(draft) //nolint:errcheck // it is gone once it is renamed
		if err := fill(file, content); err != nil {
			return err
		}
		return root.Rename(draft, name)
	})
}

// Remove removes a file, a link or an empty folder from the desk's workspace.
func (l Layout) Remove(d Desk, e *schema.Employee, path string) error {
	return l.change(d, e, path, (*os.Root).Remove)
}

// change keeps out of the watched folders, or an employee could set off its own triggers.
func (l Layout) change(d Desk, e *schema.Employee, path string, do func(root *os.Root, name string) error) error {
	path = l.absolute(d, path)
	if slices.ContainsFunc(l.watched(e), func(folder string) bool { return Within(path, folder) }) {
		return errors.New("it is in a folder that a workflow watches, which can only be read")
	}
	root, name, err := l.Open(d, nil, path)
	if err != nil {
		return err
	}
	defer root.Close()
	for above := filepath.Dir(name); above != "."; above = filepath.Dir(above) {
		if info, err := root.Lstat(above); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return fmt.Errorf("%s is a link, and nothing is changed through one", above)
		}
	}
	return cause(do(root, name))
}

// fill syncs, since the record that a file was written may outlast a loss of power.
func fill(file *os.File, content []byte) error {
	_, err := file.Write(content)
	return errors.Join(err, file.Sync(), file.Close())
}

// cause leaves out the system call and the path, which the caller knows in better words.
func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
