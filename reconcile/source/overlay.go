package source

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// BlobHash is the id that git gives a file's content.
func BlobHash(content []byte) schema.Hash { return quickHash("blob", content) }

// Find returns what is at a path in a tree. The path "." is its top.
func Find(tree schema.Tree, at string) (_ schema.Entry, found bool, _ error) {
	entry := schema.Entry{Kind: schema.EntryFolder, Hash: tree.Root()}
	for name := range strings.SplitSeq(at, "/") {
		if name == "." {
			continue
		} else if entry.Kind != schema.EntryFolder {
			return schema.Entry{}, false, nil
		}
		entries, err := tree.List(entry.Hash)
		i := slices.IndexFunc(entries, func(e schema.Entry) bool { return e.Name == name })
		if err != nil || i < 0 {
			return schema.Entry{}, false, err
		}
		entry = entries[i]
	}
	return entry, true, nil
}

// Leaves returns all but the folders under a folder of a tree, by their paths
// from it. There are none if there is no such folder.
func Leaves(tree schema.Tree, folder string) (map[string]schema.Entry, error) {
	leaves := map[string]schema.Entry{}
	var walk func(at string, folder schema.Hash) error
	walk = func(at string, folder schema.Hash) error {
		entries, err := tree.List(folder)
		for _, entry := range entries {
			if entry.Kind != schema.EntryFolder {
				leaves[path.Join(at, entry.Name)] = entry
			} else if err := walk(path.Join(at, entry.Name), entry.Hash); err != nil {
				return err
			}
		}
		return err
	}
	top, _, err := Find(tree, folder)
	if err == nil && top.Kind == schema.EntryFolder {
		err = walk("", top.Hash)
	}
	return leaves, err
}

// Overlay returns a tree with files changed as [Repo.CommitFiles] would change
// them, and stores nothing. A nil base is an empty tree. The hashes of the
// folders that change stand for their content, but needn't be git's.
func Overlay(base schema.Tree, files map[string][]byte) (schema.Tree, error) {
	if base == nil {
		base = &snapshot{}
	}
	o := &overlay{base: base, folders: map[schema.Hash][]schema.Entry{{}: nil}, files: map[schema.Hash][]byte{}}
	var err error
	o.root, err = o.edit(base.Root(), "", files)
	return o, err
}

type overlay struct {
	base    schema.Tree
	root    schema.Hash
	folders map[schema.Hash][]schema.Entry // the zero hash is an empty one
	files   map[schema.Hash][]byte
}

func (o *overlay) Root() schema.Hash { return o.root }

func (o *overlay) List(folder schema.Hash) ([]schema.Entry, error) {
	if entries, own := o.folders[folder]; own {
		return slices.Clone(entries), nil
	}
	return o.base.List(folder)
}

func (o *overlay) Read(file schema.Hash, limit int64) ([]byte, error) {
	content, own := o.files[file]
	if !own {
		return o.base.Read(file, limit)
	} else if int64(len(content)) > limit {
		return nil, schema.ErrTooLarge
	}
	return bytes.Clone(content), nil
}

func (o *overlay) edit(folder schema.Hash, prefix string, files map[string][]byte) (schema.Hash, error) {
	listed, err := o.List(folder)
	if err != nil {
		return schema.Hash{}, err
	}
	entries := make(map[string]schema.Entry, len(listed))
	for _, entry := range listed {
		entries[entry.Name] = entry
	}
	here, inner, err := byFirstName(prefix, files)
	if err != nil {
		return schema.Hash{}, err
	}
	for name, content := range here {
		if entries[name].Kind == schema.EntryFolder {
			return schema.Hash{}, fmt.Errorf("%q is a folder, not a file", prefix+name)
		} else if delete(entries, name); content != nil {
			entries[name] = schema.Entry{Name: name, Hash: BlobHash(content)}
			o.files[entries[name].Hash] = content
		}
	}
	for name, files := range inner {
		entry, exists := entries[name]
		if exists && entry.Kind != schema.EntryFolder {
			return schema.Hash{}, fmt.Errorf("%q is not a folder", prefix+name)
		}
		hash, err := o.edit(entry.Hash, prefix+name+"/", files)
		if err != nil {
			return schema.Hash{}, err
		} else if delete(entries, name); len(o.folders[hash]) > 0 {
			entries[name] = schema.Entry{Name: name, Kind: schema.EntryFolder, Hash: hash}
		}
	}
	listed = slices.SortedFunc(maps.Values(entries), compareEntries)
	var content []byte
	for _, entry := range listed {
		content = append(fmt.Appendf(content, "%d %s\x00", entry.Kind, entry.Name), entry.Hash[:]...)
	}
	hash := quickHash("overlay", content)
	o.folders[hash] = listed
	return hash, nil
}

// byFirstName splits files into a folder's own, and those of each folder in it.
func byFirstName(prefix string, files map[string][]byte) (here map[string][]byte, inner map[string]map[string][]byte, _ error) {
	here, inner = map[string][]byte{}, map[string]map[string][]byte{}
	for at, content := range files {
		name, rest, nested := strings.Cut(at, "/")
		switch err := checkName(name); {
		case err != nil:
			return nil, nil, fmt.Errorf("%q: %w", prefix+at, err)
		case !nested:
			here[name] = content
		case inner[name] == nil:
			inner[name] = map[string][]byte{rest: content}
		default:
			inner[name][rest] = content
		}
	}
	return here, inner, nil
}
