package source

import (
	"bytes"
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
	o.root, err = editor{o.entries, o.addFile, o.addFolder}.apply(base.Root(), files)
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

// entries gives each entry the usual mode of its kind, since a tree doesn't say which files are executable.
func (o *overlay) entries(folder schema.Hash) ([]folderEntry, error) {
	modes := [...]string{schema.EntryFile: modeFile, schema.EntryFolder: modeFolder, schema.EntrySymlink: modeSymlink, schema.EntrySubmodule: modeSubmodule}
	listed, err := o.List(folder)
	entries := make([]folderEntry, len(listed))
	for i, entry := range listed {
		entries[i] = folderEntry{entry, modes[entry.Kind]}
	}
	return entries, err
}

func (o *overlay) addFile(content []byte) schema.Hash {
	hash := BlobHash(content)
	o.files[hash] = content
	return hash
}

func (o *overlay) addFolder(entries []folderEntry) schema.Hash {
	hash := quickHash("overlay", encodeFolder(entries))
	o.folders[hash] = plainEntries(entries)
	return hash
}
