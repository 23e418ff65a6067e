// Package workspace lays out the parts of the state folder that programs work
// in. It keeps the controller's own reads and writes inside them; the sandbox
// does that for a program.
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

// Key is the file with the controller's private key.
func (l Layout) Key() string { return filepath.Join(l.State, "controller.key") }

// Repo is the bare repository.
func (l Layout) Repo() string { return filepath.Join(l.State, "company.git") }

// Lasting names the folders whose files can't be made again.
func Lasting() []string {
	return []string{"workspaces", "skill-data", "contexts", "accounts", "attachments"}
}

// Common is the workspace of an employee that isn't isolated. One that is has
// it only for its triggers, and no context can write there.
func (l Layout) Common(employee string) string {
	return filepath.Join(l.State, "workspaces", employee)
}

// Workspace is where a desk's commands run. It outlives the employee's retirement.
func (l Layout) Workspace(d Desk) string {
	if d.Context == "" {
		return l.Common(d.Employee)
	}
	return filepath.Join(l.isolated(d), "workspace")
}

// SkillData is where one desk's use of a skill keeps its files.
func (l Layout) SkillData(d Desk, skill string) string {
	if d.Context == "" {
		return filepath.Join(l.State, "skill-data", d.Employee, skill)
	}
	return filepath.Join(l.isolated(d), "skill-data", skill)
}

// isolated lies in no workspace. A context is anyone's text, so its hash names the folder.
func (l Layout) isolated(d Desk) string {
	return filepath.Join(l.State, "contexts", d.Employee, schema.DigestOf(d.Context).String()[:32])
}

// Account is one connection's own folder.
func (l Layout) Account(connection string) string {
	return filepath.Join(l.State, "accounts", connection)
}

// Watched is the folder that a folder trigger's path names: a relative one in
// the employee's common workspace, or an absolute one outside the controller's state.
func (l Layout) Watched(employee string, folder *schema.Folder) (string, error) {
	if filepath.IsLocal(folder.Path) {
		return filepath.Join(l.Common(employee), folder.Path), nil
	} else if !filepath.IsAbs(folder.Path) {
		return "", fmt.Errorf("the folder %s leaves the employee's workspace; write an absolute path", folder.Path)
	}
	return l.Outside(folder.Path)
}

// WatchedBy returns the folders outside a desk's workspace that its employee's
// workflows watch. One that can't be used is left out; its trigger reports it.
func (l Layout) WatchedBy(d Desk, e *schema.Employee) (folders []string) {
	for _, folder := range l.watched(e) {
		if Within(folder, l.Workspace(d)) {
			continue
		}
		// A link in the common workspace could lead to another context's files.
		if resolved, err := filepath.EvalSymlinks(folder); err == nil && resolved == folder {
			folders = append(folders, folder)
		}
	}
	return folders
}

func (l Layout) watched(e *schema.Employee) (folders []string) {
	if e == nil {
		return nil
	}
	for _, w := range e.Workflows {
		if w.Enabled && w.Trigger.Folder != nil {
			if folder, err := l.Watched(e.Slug, w.Trigger.Folder); err == nil {
				folders = append(folders, folder)
			}
		}
	}
	return folders
}

// Outside resolves the links in an absolute path, which must lie apart from the controller's state.
func (l Layout) Outside(folder string) (string, error) {
	path, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return "", fmt.Errorf("the folder %s can't be opened: %w", folder, err)
	}
	if Within(path, l.State) || Within(l.State, path) {
		return "", fmt.Errorf("the folder %s overlaps the controller's state", folder)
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

// MakeIn creates a folder in one that programs can write, and follows no link out of that.
func MakeIn(home, folder string) error {
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.MkdirAll(folder, 0o700)
}

// Unpacked holds the copies that Unpack makes.
func (l Layout) Unpacked() string { return filepath.Join(l.State, "unpacked") }

// CopyOf is where Unpack puts a folder.
func (l Layout) CopyOf(folder schema.Hash) string {
	return filepath.Join(l.Unpacked(), folder.String())
}

// Unpack returns a copy on disk of a folder in the repository. Copies are
// named by their hash and appear whole, so each is made once and never changes.
func (l Layout) Unpack(tree schema.Tree, folder schema.Hash) (string, error) {
	target := l.CopyOf(folder)
	if _, err := os.Stat(target); !errors.Is(err, fs.ErrNotExist) {
		return target, err
	}
	return target, appearWhole(target, func(draft string) error { return write(tree, folder, draft) })
}

// appearWhole fills a draft and renames it to target. Of two at once, the first stands.
func appearWhole(target string, fill func(draft string) error) error {
	if err := Make(filepath.Dir(target)); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(target), filepath.Base(target)+".draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return err
	}
	if err := os.Rename(draft, target); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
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
