package source

import (
	"bytes"
	"crypto/sha1"
	"fmt"
	"io"
	"io/fs"
	"path"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/charter-controller/charter/schema"
)

// MaxSnapshotSize is the most file content that a snapshot holds in memory.
const MaxSnapshotSize = 1 << 30

var (
	errTooManyFiles     = fmt.Errorf("the repository holds more than %d files and folders", schema.MaxFiles)
	errTooDeep          = fmt.Errorf("folders are nested more than %d deep", schema.MaxDepth)
	errSnapshotTooLarge = fmt.Errorf("the repository's files come to more than %d MB", MaxSnapshotSize>>20)
)

// Snapshot reads a work tree into memory, with the hashes that git would give
// it. Like git, it leaves out .git, empty folders, pipes, devices and whatever
// the tree's .gitignore files name, and it records a symlink without following
// it. A repository inside the tree is a submodule with a zero hash. A file
// past [schema.MaxFileSize] is listed but cannot be read.
func Snapshot(fsys fs.FS) (schema.Tree, error) {
	s := &scanner{
		fsys:    fsys,
		workers: make(chan struct{}, runtime.GOMAXPROCS(0)),
		tree:    &snapshot{folders: map[schema.Hash][]schema.Entry{}, files: map[schema.Hash][]byte{}},
	}
	s.tree.root = s.folder(nil, nil).Hash
	if err := s.failure.Load(); err != nil {
		return nil, *err
	}
	return s.tree, nil
}

type snapshot struct {
	root    schema.Hash
	folders map[schema.Hash][]schema.Entry
	files   map[schema.Hash][]byte // nil for a file too large to keep
}

func (s *snapshot) Root() schema.Hash { return s.root }

func (s *snapshot) List(folder schema.Hash) ([]schema.Entry, error) {
	entries, found := s.folders[folder]
	if !found {
		return nil, fmt.Errorf("the work tree has no folder %s", folder)
	}
	return slices.Clone(entries), nil
}

func (s *snapshot) Read(file schema.Hash, limit int64) ([]byte, error) {
	data, found := s.files[file]
	switch {
	case !found:
		return nil, fmt.Errorf("the work tree has no file %s", file)
	case data == nil || int64(len(data)) > limit:
		return nil, schema.ErrTooLarge
	}
	return bytes.Clone(data), nil
}

// A scanner fills a snapshot from several goroutines. The first failure stops
// them all. Its methods return a zero entry for what git would leave out.
type scanner struct {
	fsys    fs.FS
	workers chan struct{}
	count   atomic.Int64
	size    atomic.Int64
	failure atomic.Pointer[error]

	mu   sync.Mutex
	tree *snapshot
}

func (s *scanner) fail(err error) folderEntry {
	s.failure.CompareAndSwap(nil, &err)
	return folderEntry{}
}

func (s *scanner) folder(at []string, ignored ignoreRules) folderEntry {
	name := path.Join(".", path.Join(at...))
	if len(at) > schema.MaxDepth {
		return s.fail(fmt.Errorf("%s: %w", name, errTooDeep))
	}
	children, err := fs.ReadDir(s.fsys, name)
	if err != nil {
		return s.fail(err)
	}
	for _, child := range children {
		switch {
		case child.Name() == ".git" && len(at) > 0:
			return newEntry(path.Base(name), modeSubmodule, schema.Hash{})
		case child.Name() == ".gitignore" && child.Type().IsRegular():
			ignored = slices.Concat(ignored, s.readIgnoreRules(at))
		}
	}
	children = slices.DeleteFunc(children, func(child fs.DirEntry) bool {
		return child.Name() == ".git" || len(ignored) > 0 && ignored.match(below(at, child), child.IsDir())
	})
	if s.count.Add(int64(len(children))) > schema.MaxFiles {
		return s.fail(errTooManyFiles)
	}

	entries := s.children(at, children, ignored)
	if len(entries) == 0 && len(at) > 0 {
		return folderEntry{}
	}
	hash := quickHash("tree", encodeFolder(entries))
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tree.folders[hash] = plainEntries(entries)
	return newEntry(path.Base(name), modeFolder, hash)
}

func below(at []string, child fs.DirEntry) []string {
	return append(slices.Clip(at), child.Name())
}

// children scans a folder's children, with the help of any idle worker.
func (s *scanner) children(at []string, children []fs.DirEntry, ignored ignoreRules) []folderEntry {
	entries := make([]folderEntry, len(children))
	var taken atomic.Int64
	var helpers sync.WaitGroup
	var work func()
	work = func() {
		for s.failure.Load() == nil {
			i := int(taken.Add(1)) - 1
			if i >= len(children) {
				return
			}
			if len(children)-i > minShare {
				select {
				case s.workers <- struct{}{}:
					helpers.Go(func() { work(); <-s.workers })
				default:
				}
			}
			entries[i] = s.child(below(at, children[i]), children[i].Type(), ignored)
		}
	}
	work()
	helpers.Wait()
	return slices.DeleteFunc(entries, func(e folderEntry) bool { return e.mode == "" })
}

// minShare is the fewest children that are worth starting a goroutine for.
const minShare = 8

func (s *scanner) child(at []string, kind fs.FileMode, ignored ignoreRules) folderEntry {
	var entry folderEntry
	var err error
	switch {
	case kind.IsDir():
		return s.folder(at, ignored)
	case kind.IsRegular():
		entry, err = s.file(path.Join(at...))
	case kind&fs.ModeSymlink != 0:
		var target string
		target, err = fs.ReadLink(s.fsys, path.Join(at...))
		entry = newEntry(at[len(at)-1], modeSymlink, s.keep([]byte(target)))
	}
	if err != nil {
		return s.fail(err)
	}
	return entry
}

func (s *scanner) file(name string) (folderEntry, error) {
	file, err := s.fsys.Open(name)
	if err != nil {
		return folderEntry{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return folderEntry{}, err
	}
	entry := newEntry(path.Base(name), modeFile, schema.Hash{})
	if info.Mode()&0o100 != 0 {
		entry.mode = modeExecutable
	}
	switch size := info.Size(); {
	case size > schema.MaxFileSize:
		digest := sha1.New()
		digest.Write(objectHeader("blob", size))
		_, err = io.CopyN(digest, file, size)
		entry.Hash = schema.Hash(digest.Sum(nil))
		s.record(entry.Hash, nil)
	case s.size.Add(size) > MaxSnapshotSize:
		return folderEntry{}, errSnapshotTooLarge
	default:
		data := make([]byte, size)
		_, err = io.ReadFull(file, data)
		entry.Hash = s.keep(data)
	}
	if err != nil {
		return folderEntry{}, fmt.Errorf("read %s: %w", name, err)
	}
	return entry, nil
}

func (s *scanner) keep(data []byte) schema.Hash {
	hash := quickHash("blob", data)
	s.record(hash, data)
	return hash
}

func (s *scanner) record(hash schema.Hash, data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tree.files[hash] = data
}

func (s *scanner) readIgnoreRules(at []string) ignoreRules {
	name := path.Join(path.Join(at...), ".gitignore")
	entry, err := s.file(name)
	if err != nil {
		s.fail(err)
		return nil
	}
	s.mu.Lock()
	data, err := s.tree.Read(entry.Hash, schema.MaxFileSize)
	s.mu.Unlock()
	if err != nil {
		s.fail(fmt.Errorf("%s: %w", name, err))
	}
	return parseIgnoreRules(string(data), len(at))
}

// quickHash names an object from the user's own disk. What comes over the
// network is named by a slower SHA-1 that detects forged collisions.
func quickHash(kind string, data []byte) (hash schema.Hash) {
	digest := sha1.New()
	digest.Write(objectHeader(kind, int64(len(data))))
	digest.Write(data)
	digest.Sum(hash[:0])
	return hash
}
