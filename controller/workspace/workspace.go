// Package workspace lays out the parts of the state folder that programs work
// in. It only makes folders; the sandbox is what keeps a program inside them.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// maxUnpacked bounds one file of a skill or a plugin.
const maxUnpacked = 256 << 20

// Layout is a state folder, by its absolute path with no links in it.
type Layout struct{ State string }

// Workspace is where an employee's commands run. It outlives the employee's retirement.
func (l Layout) Workspace(employee string) string {
	return filepath.Join(l.State, "workspaces", employee)
}

// SkillData is where one employee's use of a skill keeps its files.
func (l Layout) SkillData(employee, skill string) string {
	return filepath.Join(l.State, "skill-data", employee, skill)
}

// Account is one connection's own folder.
func (l Layout) Account(connection string) string {
	return filepath.Join(l.State, "accounts", connection)
}

// Watched is the folder that a folder trigger's path names: a relative one in
// the employee's workspace, or an absolute one outside the controller's state.
func (l Layout) Watched(employee string, folder *schema.Folder) (string, error) {
	if filepath.IsLocal(folder.Path) {
		return filepath.Join(l.Workspace(employee), folder.Path), nil
	} else if !filepath.IsAbs(folder.Path) {
		return "", fmt.Errorf("the folder %s leaves the employee's workspace; write an absolute path", folder.Path)
	}
	path, err := filepath.EvalSymlinks(folder.Path)
	if err != nil {
		return "", fmt.Errorf("the folder %s can't be opened: %w", folder.Path, err)
	}
	if Within(path, l.State) || Within(l.State, path) {
		return "", fmt.Errorf("the folder %s overlaps the controller's state", folder.Path)
	}
	return path, nil
}

// Within reports whether a clean path is a folder, or lies in it.
func Within(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}

// Make creates folders that only the controller's user can enter.
func Make(folders ...string) error {
	for _, folder := range folders {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// Unpacked holds the copies that Unpack makes.
func (l Layout) Unpacked() string { return filepath.Join(l.State, "unpacked") }

// Unpack returns a copy on disk of a folder in the repository. Copies are
// named by their hash and appear whole, so each is made once and never changes.
func (l Layout) Unpack(tree schema.Tree, folder schema.Hash) (string, error) {
	parent := l.Unpacked()
	target := filepath.Join(parent, folder.String())
	if _, err := os.Stat(target); !errors.Is(err, fs.ErrNotExist) {
		return target, err
	}
	if err := Make(parent); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(parent, "draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := write(tree, folder, draft); err != nil {
		return "", err
	}
	if err := os.Rename(draft, target); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return target, nil
}

// ClearUnpacked drops the copies. Call it before anything runs: they are only
// a cache, and one may have been cut short by a loss of power.
func (l Layout) ClearUnpacked() error { return os.RemoveAll(l.Unpacked()) }

func write(tree schema.Tree, folder schema.Hash, dir string) error {
	entries, err := tree.List(folder)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name); entry.Kind {
		case schema.EntryFolder:
			if err = Make(path); err == nil {
				err = write(tree, entry.Hash, path)
			}
		case schema.EntryFile:
			var content []byte
			if content, err = tree.Read(entry.Hash, maxUnpacked); err == nil {
				err = os.WriteFile(path, content, 0o500)
			}
		}
		if err != nil {
			return fmt.Errorf("unpack %s: %w", entry.Name, err)
		}
	}
	return nil
}
