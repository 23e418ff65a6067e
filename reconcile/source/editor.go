package source

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// An editor changes the files of a tree, whether the result is to be a commit or an overlay.
type editor struct {
	list      func(folder schema.Hash) ([]folderEntry, error)
	addFile   func(content []byte) schema.Hash
	addFolder func(entries []folderEntry) schema.Hash
}

// apply returns the new top folder. Keys are paths with slashes; nil content removes the file.
func (e editor) apply(root schema.Hash, files map[string][]byte) (schema.Hash, error) {
	entries, err := e.edit(root, "", files)
	if err != nil {
		return schema.Hash{}, err
	}
	return e.addFolder(entries), nil
}

// edit returns the entries of the folder at prefix once files, which are named
// from that folder, have been applied to it.
func (e editor) edit(folder schema.Hash, prefix string, files map[string][]byte) ([]folderEntry, error) {
	if strings.Count(prefix, "/") > schema.MaxDepth {
		return nil, errTooDeep
	}
	changes, err := byFirstName(prefix, files)
	if err != nil {
		return nil, err
	}
	listed, err := e.list(folder)
	if err != nil {
		return nil, err
	}
	// Entries keep their places, so that a large folder is still in order.
	entries := slices.Clone(listed)
	for i, entry := range entries {
		if c := changes[entry.Name]; c != nil {
			delete(changes, entry.Name)
			if entries[i], err = e.change(entry, prefix, entry.Name, c); err != nil {
				return nil, err
			}
		}
	}
	for name, c := range changes {
		added, err := e.change(folderEntry{}, prefix, name, c)
		if entries = append(entries, added); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(entries, func(entry folderEntry) bool { return entry.Name == "" }), nil
}

// change returns what takes the place of an entry. The zero entry is nothing.
func (e editor) change(entry folderEntry, prefix, name string, c *nameChange) (folderEntry, error) {
	switch {
	case !c.isFile:
	case entry.Kind == schema.EntryFolder:
		return entry, fmt.Errorf("%q is a folder, not a file", prefix+name)
	case c.content == nil:
		entry = folderEntry{}
	case entry.mode == modeExecutable:
		entry.Hash = e.addFile(c.content)
	default:
		entry = newEntry(name, modeFile, e.addFile(c.content))
	}
	if len(c.inner) == 0 {
		return entry, nil
	} else if entry.Name != "" && entry.Kind != schema.EntryFolder {
		return entry, fmt.Errorf("%q is not a folder", prefix+name)
	}
	children, err := e.edit(entry.Hash, prefix+name+"/", c.inner)
	if len(children) == 0 {
		return folderEntry{}, err
	}
	return newEntry(name, modeFolder, e.addFolder(children)), nil
}

// A nameChange is all that is to happen under one name. A file may be removed to make way for a folder.
type nameChange struct {
	isFile  bool
	content []byte
	inner   map[string][]byte
}

func byFirstName(prefix string, files map[string][]byte) (map[string]*nameChange, error) {
	changes := map[string]*nameChange{}
	for path, content := range files {
		name, rest, nested := strings.Cut(path, "/")
		if err := checkName(name); err != nil {
			return nil, fmt.Errorf("%q: %w", prefix+path, err)
		} else if changes[name] == nil {
			changes[name] = &nameChange{inner: map[string][]byte{}}
		}
		if c := changes[name]; nested {
			c.inner[rest] = content
		} else {
			c.isFile, c.content = true, content
		}
	}
	return changes, nil
}
