package source

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/charter-controller/charter/schema"
)

// Objects reads the commits of a [Repo], a [Checkout] or a [Push]. Commits are
// named by their full hash, in hex.
type Objects struct {
	*database
	staged atomic.Pointer[staging]
}

// A database is what all views of one repository share.
type database struct {
	disk    *store
	scratch string               // where temporary repositories go; "" is the system's choice
	shallow map[schema.Hash]bool // commits whose parents a shallow clone lacks
	graph   sync.Map             // schema.Hash → *node
	extents cache[schema.Hash, extent]
	// A push lists a large folder four times, and the next push once more.
	largeFolders cache[schema.Hash, []folderEntry]
}

// A staging holds objects that are not on disk: a push's quarantine, or the
// result of a merge. Its map doesn't change once it is in use.
type staging struct {
	objects map[schema.Hash]object
	graph   sync.Map
}

func newObjects(scratch string, objectDirs ...string) *Objects {
	db := &database{disk: newStore(objectDirs...), scratch: scratch}
	db.extents.budget = schema.MaxFiles
	db.extents.cost = func(extent) int { return 1 }
	db.largeFolders.budget = 25_000
	db.largeFolders.cost = func(entries []folderEntry) int { return len(entries) }
	return &Objects{database: db}
}

// with returns a view of the repository that also holds objects.
func (o *Objects) with(objects map[schema.Hash]object) *Objects {
	view := &Objects{database: o.database}
	view.staged.Store(&staging{objects: objects})
	return view
}

func (o *Objects) stagedObjects() map[schema.Hash]object {
	if staged := o.staged.Load(); staged != nil {
		return staged.objects
	}
	return nil
}

func (o *Objects) lookUp(hash schema.Hash, limit int64) (object, error) {
	if found, staged := o.stagedObjects()[hash]; staged {
		return found.within(limit)
	}
	return o.disk.read(hash, limit)
}

func (o *Objects) read(hash schema.Hash, kind plumbing.ObjectType, limit int64) ([]byte, error) {
	found, err := o.lookUp(hash, limit)
	if found.kind != plumbing.InvalidObject && found.kind != kind {
		return nil, fmt.Errorf("%s is a %s, not a %s", hash, found.kind, kind)
	}
	return found.data, err
}

// maxFolderSize allows [schema.MaxFiles] entries with long names.
const maxFolderSize = 32 << 20

// emptyFolder is known to every git repository, whether or not it is stored.
const emptyFolder = "\x4b\x82\x5d\xc6\x42\xcb\x6e\xb9\xa0\x60\xe5\x4b\xf8\xd6\x92\x88\xfb\xee\x49\x04"

// minLargeFolder is the fewest entries that are worth keeping decoded.
const minLargeFolder = 200

// folder lists a folder. The zero hash stands for one that doesn't exist. The
// list is shared: never change it.
func (o *Objects) folder(hash schema.Hash) ([]folderEntry, error) {
	if hash == (schema.Hash{}) || string(hash[:]) == emptyFolder {
		return nil, nil
	}
	if entries, known := o.largeFolders.get(hash); known {
		return entries, nil
	}
	data, err := o.read(hash, plumbing.TreeObject, maxFolderSize)
	if err != nil {
		return nil, err
	}
	entries, err := decodeFolder(data)
	if len(entries) >= minLargeFolder {
		o.largeFolders.put(hash, entries)
	}
	return entries, err
}

func parseHash(text string) (schema.Hash, error) {
	raw, err := hex.DecodeString(text)
	if err != nil || len(raw) != hashSize {
		return schema.Hash{}, fmt.Errorf("%q is not a commit's full hash of 40 hex digits", text)
	}
	return schema.Hash(raw), nil
}

// Tree returns a commit's files. It refuses a tree past [schema.MaxFiles] or
// [schema.MaxDepth], and one with a name that is repeated or unsafe.
func (o *Objects) Tree(commit string) (schema.Tree, error) {
	found, err := o.namedCommit(commit)
	if err != nil {
		return nil, err
	}
	return o.treeAt(found.root)
}

func (o *Objects) treeAt(root schema.Hash) (schema.Tree, error) {
	whole, err := o.measure(root, 0)
	if err != nil {
		return nil, err
	}
	o.extents.age(int(whole.entries) + spareExtents) // so what is remembered follows the size of the tree, and not the history
	return tree{o, root}, nil
}

const spareExtents = 500

// An extent is how much lies below a folder once it is checked out. A few
// objects that name each other many times can stand for billions of files.
type extent struct{ entries, depth int32 }

// measure remembers each folder, so a commit costs only the folders it changes.
func (o *Objects) measure(folder schema.Hash, depth int32) (extent, error) {
	total, known := o.extents.get(folder)
	if depth+total.depth > schema.MaxDepth {
		return extent{}, errTooDeep
	}
	if known {
		return total, nil
	}
	entries, err := o.folder(folder)
	if err != nil {
		return extent{}, err
	}
	total.entries = int32(len(entries))
	for _, entry := range entries {
		if entry.Kind != schema.EntryFolder {
			continue
		}
		inner, err := o.measure(entry.Hash, depth+1)
		if err != nil {
			return extent{}, err
		}
		total = extent{total.entries + inner.entries, max(total.depth, inner.depth+1)}
		if total.entries > schema.MaxFiles {
			return extent{}, errTooManyFiles
		}
	}
	o.extents.put(folder, total)
	return total, nil
}

type tree struct {
	objects *Objects
	root    schema.Hash
}

func (t tree) Root() schema.Hash { return t.root }

func (t tree) List(folder schema.Hash) ([]schema.Entry, error) {
	entries, err := t.objects.folder(folder)
	return plainEntries(entries), err
}

func (t tree) Read(file schema.Hash, limit int64) ([]byte, error) {
	data, err := t.objects.read(file, plumbing.BlobObject, limit)
	return bytes.Clone(data), err
}
