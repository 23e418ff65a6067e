package source

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"sort"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	gitbinary "github.com/go-git/go-git/v5/utils/binary"

	"github.com/charter-controller/charter/schema"
)

// The layout of a pack and its index is in gitformat-pack(5).
const (
	indexMagic    = "\xfftOc\x00\x00\x00\x02"
	indexNames    = len(indexMagic) + 256*4 // where the sorted hashes start
	maxDeltaDepth = 4095                    // git's own limit

	// A push leaves a small pack. Held in memory, it costs no file descriptor.
	smallPack = 64 << 10
)

var errDamagedPack = errors.New("its pack is damaged")

type pack struct {
	path    string // without .pack or .idx
	index   []byte
	count   int
	content io.ReaderAt
}

type packPlace struct {
	pack   *pack
	offset int64
}

func openPack(path string) (*pack, error) {
	index, err := os.ReadFile(path + ".idx")
	if err != nil {
		return nil, err
	}
	p := &pack{path: path, index: index}
	if len(index) >= indexNames {
		p.count = p.countUpTo(255)
	}
	if !bytes.HasPrefix(index, []byte(indexMagic)) || len(index) < indexNames+p.count*(hashSize+8) {
		return nil, fmt.Errorf("%s.idx is damaged", path)
	}
	info, err := os.Stat(path + ".pack")
	if err != nil {
		return nil, err
	}
	if info.Size() > smallPack {
		p.content, err = os.Open(path + ".pack")
		return p, err
	}
	content, err := os.ReadFile(path + ".pack")
	p.content = bytes.NewReader(content)
	return p, err
}

// countUpTo is the number of objects whose hash starts with at most firstByte.
func (p *pack) countUpTo(firstByte int) int {
	if firstByte < 0 {
		return 0
	}
	return int(binary.BigEndian.Uint32(p.index[len(indexMagic)+4*firstByte:]))
}

func (p *pack) find(hash schema.Hash) (offset int64, found bool) {
	low, high := p.countUpTo(int(hash[0])-1), min(p.countUpTo(int(hash[0])), p.count)
	i, found := sort.Find(high-low, func(i int) int {
		return bytes.Compare(hash[:], p.index[indexNames+(low+i)*hashSize:][:hashSize])
	})
	if !found {
		return 0, false
	}
	offsets := p.index[indexNames+p.count*(hashSize+4):]
	short := binary.BigEndian.Uint32(offsets[4*(low+i):])
	if short <= math.MaxInt32 {
		return int64(short), true
	}
	long := 4*p.count + 8*int(short&math.MaxInt32)
	if long+8 > len(offsets) {
		return 0, false
	}
	return int64(binary.BigEndian.Uint64(offsets[long:])), true
}

// A packEntry is the header before each object's compressed bytes.
type packEntry struct {
	kind     plumbing.ObjectType
	size     int64 // inflated; of the delta itself, for a delta
	distance int64 // back to an offset delta's base
	base     schema.Hash
}

// next reads an entry's header and starts to inflate what follows it.
func (z *inflater) next() (packEntry, error) {
	first, err := z.input.ReadByte()
	if err != nil {
		return packEntry{}, err
	}
	entry := packEntry{kind: plumbing.ObjectType(first >> 4 & 7), size: int64(first & 15)}
	if first&0x80 != 0 {
		high, err := binary.ReadUvarint(z.input)
		if err != nil {
			return packEntry{}, err
		}
		entry.size |= int64(min(high, math.MaxInt64>>5)) << 4
	}
	switch entry.kind {
	case plumbing.CommitObject, plumbing.TreeObject, plumbing.BlobObject, plumbing.TagObject:
	case plumbing.OFSDeltaObject:
		entry.distance, err = gitbinary.ReadVariableWidthInt(z.input)
	case plumbing.REFDeltaObject:
		_, err = io.ReadFull(z.input, entry.base[:])
	default:
		err = errDamagedPack
	}
	if err != nil {
		return packEntry{}, err
	}
	return entry, z.start()
}

func (s *store) readPacked(at packPlace, limit int64, depth int) (object, error) {
	if found, cached := s.recent.get(at); cached {
		return found.within(limit)
	}
	entry, data, err := s.inflateEntry(at, limit)
	tooLarge := errors.Is(err, schema.ErrTooLarge)
	if err != nil && !tooLarge {
		return object{}, err
	}
	found := object{entry.kind, data}
	if entry.kind.IsDelta() {
		from, known := packPlace{at.pack, at.offset - entry.distance}, true
		if entry.kind == plumbing.REFDeltaObject {
			from.offset, known = at.pack.find(entry.base)
		}
		if !known || depth > maxDeltaDepth {
			return object{}, errDamagedPack
		}
		if tooLarge {
			base, _ := s.readPacked(from, 0, depth+1) // only its kind is wanted
			return object{kind: base.kind}, err
		}
		if found, err = s.readPacked(from, MaxInflatedSize, depth+1); err == nil {
			found.data, err = packfile.PatchDelta(found.data, data)
		}
	}
	if err == nil {
		s.recent.put(at, found)
	}
	return found, err
}

// inflateEntry returns an entry's bytes, unless the object that they stand for
// is larger than limit.
func (s *store) inflateEntry(at packPlace, limit int64) (packEntry, []byte, error) {
	if at.offset < 0 {
		return packEntry{}, nil, errDamagedPack
	}
	z := s.inflaters.Get().(*inflater)
	defer s.inflaters.Put(z)
	z.input.Reset(io.NewSectionReader(at.pack.content, at.offset, math.MaxInt64-at.offset))
	entry, err := z.next()
	if err != nil {
		return entry, nil, err
	}
	// A delta spends at most seven bytes on each byte of its result.
	const deltaHeader = 2 * binary.MaxVarintLen64
	if entry.size > limit && (!entry.kind.IsDelta() || entry.size > 7*limit+deltaHeader) {
		return entry, nil, schema.ErrTooLarge
	}
	data, err := readExactly(z.output, entry.size)
	if err == nil && entry.kind.IsDelta() && deltaResultSize(data) > limit {
		return entry, nil, schema.ErrTooLarge
	}
	return entry, data, err
}

// deltaResultSize is the size that a delta says its result has. Applying the
// delta holds it to that.
func deltaResultSize(delta []byte) int64 {
	_, skip := binary.Uvarint(delta)
	size, read := binary.Uvarint(delta[max(skip, 0):])
	if skip <= 0 || read <= 0 {
		return math.MaxInt64
	}
	return int64(min(size, math.MaxInt64))
}

func (o object) within(limit int64) (object, error) {
	if int64(len(o.data)) > limit {
		return object{kind: o.kind}, schema.ErrTooLarge
	}
	return o, nil
}
