package source

import (
	"bufio"
	"cmp"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/charter-controller/charter/schema"
)

// ErrNotFound means that a repository doesn't hold a commit, folder or file.
var ErrNotFound = errors.New("not in the repository")

// An object is a commit, tree, blob or tag. Its data is shared: never change it.
type object struct {
	kind plumbing.ObjectType
	data []byte
}

func (o object) hash() schema.Hash { return schema.Hash(plumbing.ComputeHash(o.kind, o.data)) }

// A store reads git's object folders. Unlike go-git's storage, it serves many
// goroutines at once and keeps working while git repacks underneath it.
type store struct {
	dirs      []string
	recent    cache[packPlace, object]
	inflaters sync.Pool

	scanning sync.Mutex
	packs    atomic.Pointer[[]*pack]
}

func newStore(dirs ...string) *store {
	s := &store{dirs: dirs}
	s.recent.budget = 8 << 20
	s.recent.cost = func(o object) int { return len(o.data) + 100 }
	s.inflaters.New = func() any { return &inflater{input: bufio.NewReader(nil)} }
	s.forgetPacks()
	return s
}

// forgetPacks lets go of every pack. A pack's file closes when it is collected,
// which is after the last reader has finished with it.
func (s *store) forgetPacks() {
	s.scanning.Lock()
	defer s.scanning.Unlock()
	s.packs.Store(new([]*pack))
	s.recent.clear()
}

// read returns an object of at most limit bytes. With [schema.ErrTooLarge] it
// still returns the object's kind.
func (s *store) read(hash schema.Hash, limit int64) (object, error) {
	// A repack writes its new pack before it removes anything, so an object
	// that moves during one attempt is found by a later one.
	for range 3 {
		found, err := s.find(hash, min(limit, MaxInflatedSize))
		switch {
		case err == nil || errors.Is(err, schema.ErrTooLarge):
			return found, err
		case !errors.Is(err, fs.ErrNotExist):
			return object{}, fmt.Errorf("git object %s is unreadable: %w", hash, err)
		}
		if err := s.scanPacks(); err != nil {
			return object{}, err
		}
	}
	return object{}, fmt.Errorf("%s is %w", hash, ErrNotFound)
}

func (s *store) find(hash schema.Hash, limit int64) (object, error) {
	for _, p := range *s.packs.Load() {
		if offset, found := p.find(hash); found {
			return s.readPacked(packPlace{p, offset}, limit, 0)
		}
	}
	name := hash.String()
	for _, dir := range s.dirs {
		found, err := s.readLoose(filepath.Join(dir, name[:2], name[2:]), limit)
		if !errors.Is(err, fs.ErrNotExist) {
			return found, err
		}
	}
	return object{}, fs.ErrNotExist
}

func (s *store) scanPacks() error {
	s.scanning.Lock()
	defer s.scanning.Unlock()
	known := map[string]*pack{}
	for _, p := range *s.packs.Load() {
		known[p.path] = p
	}
	var packs []*pack
	for _, dir := range s.dirs {
		files, err := os.ReadDir(filepath.Join(dir, "pack"))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, file := range files {
			name, isIndex := strings.CutSuffix(file.Name(), ".idx")
			if !isIndex || !strings.HasPrefix(name, "pack-") && !strings.HasPrefix(name, "loose-") {
				continue
			}
			path := filepath.Join(dir, "pack", name)
			p := known[path]
			if p == nil {
				if p, err = openPack(path); errors.Is(err, fs.ErrNotExist) {
					continue
				} else if err != nil {
					return err
				}
			}
			packs = append(packs, p)
			delete(known, path)
		}
	}
	if len(known) > 0 {
		s.recent.clear() // or its keys would keep the packs that are gone open, and their disk space taken
	}
	// Most objects are in the largest pack.
	slices.SortFunc(packs, func(a, b *pack) int { return cmp.Compare(b.count, a.count) })
	s.packs.Store(&packs)
	return nil
}

func (s *store) readLoose(path string, limit int64) (object, error) {
	file, err := os.Open(path)
	if err != nil {
		return object{}, err
	}
	defer file.Close()
	z := s.inflaters.Get().(*inflater)
	defer s.inflaters.Put(z)
	z.input.Reset(file)
	if err := z.start(); err != nil {
		return object{}, err
	}
	content := bufio.NewReaderSize(z.output, 32)
	header, err := content.ReadSlice(0)
	if err != nil {
		return object{}, err
	}
	kindName, sizeText, _ := strings.Cut(string(header[:len(header)-1]), " ")
	kind, kindErr := plumbing.ParseObjectType(kindName)
	size, sizeErr := strconv.ParseUint(sizeText, 10, 63)
	if err := cmp.Or(kindErr, sizeErr); err != nil {
		return object{}, err
	}
	if int64(size) > limit {
		return object{kind: kind}, schema.ErrTooLarge
	}
	data, err := readExactly(content, int64(size))
	return object{kind, data}, err
}

// An inflater is reused because a new zlib reader costs more than a small file.
type inflater struct {
	input  *bufio.Reader
	output io.ReadCloser
}

// start begins to inflate the stream that input has reached.
func (z *inflater) start() (err error) {
	if z.output == nil {
		z.output, err = zlib.NewReader(z.input)
		return err
	}
	return z.output.(zlib.Resetter).Reset(z.input, nil)
}

// readExactly reads a stream of known size to its end, where zlib checks its sum.
func readExactly(r io.Reader, size int64) ([]byte, error) {
	data := make([]byte, size+1)
	if _, err := io.ReadFull(r, data[:size]); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(r, data[size:]); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, errors.New("an object is longer than its header says"))
	}
	return data[:size], nil
}
