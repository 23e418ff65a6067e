package source

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/charter-controller/charter/schema"
)

var (
	errPackTooLarge     = fmt.Errorf("the push is larger than %d MB", MaxPackSize>>20)
	errInflatedTooLarge = fmt.Errorf("the push unpacks to more than %d MB; push fewer commits at a time", MaxInflatedSize>>20)
	errTooManyObjects   = fmt.Errorf("the push holds more than %d commits, folders and files; push fewer commits at a time", MaxPushObjects)
)

// maxMissingBases bounds the fruitless searches of the disk that a pack can ask for.
const maxMissingBases = 1000

// A cappedReader fails once more than [MaxPackSize] bytes have passed.
type cappedReader struct {
	from  io.Reader
	count int64
}

func (c *cappedReader) Read(p []byte) (int, error) {
	if c.count > MaxPackSize {
		return 0, errPackTooLarge
	}
	n, err := c.from.Read(p)
	c.count += int64(n)
	return n, err
}

// An unpacker inflates a pushed pack. It pays for each object out of a budget
// before it allocates, which go-git's parser has no way to do.
type unpacker struct {
	budget  int64
	objects map[schema.Hash]object
	// Deltas wait for their base, which they name by offset or by hash.
	byOffset map[int64][]packed
	byHash   map[schema.Hash][]packed
}

// A packed is an object, or a delta, and where it stood in its pack.
type packed struct {
	object
	offset int64
}

// unpack reads a pack into memory. A thin pack's deltas build on objects in disk.
func unpack(body io.Reader, disk *store) (map[schema.Hash]object, error) {
	pack, count, err := readPack(body)
	if err != nil {
		return nil, err
	}
	u := unpacker{MaxInflatedSize, map[schema.Hash]object{}, map[int64][]packed{}, map[schema.Hash][]packed{}}
	whole, err := u.inflate(pack, count)
	if err == nil {
		err = u.resolve(whole, disk)
	}
	if err != nil && !errors.Is(err, errInflatedTooLarge) {
		return nil, fmt.Errorf("the push is damaged: %w", err)
	}
	return u.objects, err
}

// readPack returns a pack without its checksum, and how many objects it holds.
func readPack(body io.Reader) (pack []byte, count uint32, err error) {
	var buffer bytes.Buffer
	if _, err := io.CopyN(&buffer, body, int64(packHeaderSize)); err != nil || !bytes.HasPrefix(buffer.Bytes(), []byte(packMagic)) {
		return nil, 0, errors.New("the push holds no pack")
	}
	if count = binary.BigEndian.Uint32(buffer.Bytes()[len(packMagic):]); count > MaxPushObjects {
		return nil, 0, errTooManyObjects
	}
	if _, err := buffer.ReadFrom(body); err != nil {
		return nil, 0, err
	}
	pack = buffer.Next(max(buffer.Len()-hashSize, packHeaderSize))
	if sum := sha1.Sum(pack); !bytes.Equal(sum[:], buffer.Bytes()) {
		return nil, 0, errors.New("the push was cut short or damaged on the way")
	}
	return pack, count, nil
}

func (u *unpacker) spend(size int64) error {
	if size > u.budget {
		return errInflatedTooLarge
	}
	u.budget -= size
	return nil
}

// inflate returns the pack's whole objects, and sets its deltas aside.
func (u *unpacker) inflate(pack []byte, count uint32) (whole []packed, err error) {
	rest := bytes.NewReader(pack[packHeaderSize:])
	z := inflater{input: bufio.NewReader(rest)}
	position := func() int64 { return int64(len(pack) - rest.Len() - z.input.Buffered()) }
	for range count {
		offset := position()
		entry, err := z.next()
		if err != nil {
			return nil, err
		}
		if err := u.spend(entry.size); err != nil {
			return nil, err
		}
		data, err := readExactly(z.output, entry.size)
		if err != nil {
			return nil, err
		}
		switch item := (packed{object{entry.kind, data}, offset}); entry.kind {
		case plumbing.OFSDeltaObject:
			u.byOffset[offset-entry.distance] = append(u.byOffset[offset-entry.distance], item)
		case plumbing.REFDeltaObject:
			u.byHash[entry.base] = append(u.byHash[entry.base], item)
		default:
			whole = append(whole, item)
		}
	}
	if position() != int64(len(pack)) {
		return nil, errors.New("it holds more than its header says")
	}
	return whole, nil
}

func (u *unpacker) resolve(whole []packed, disk *store) error {
	if err := u.admit(whole); err != nil {
		return err
	}
	misses := 0
	for hash, deltas := range u.byHash {
		base, err := disk.read(hash, u.budget)
		switch {
		case errors.Is(err, ErrNotFound) && misses < maxMissingBases:
			misses++
			continue // another delta may yet produce it
		case errors.Is(err, schema.ErrTooLarge):
			return errInflatedTooLarge
		case err != nil:
			return err
		}
		u.budget -= int64(len(base.data))
		delete(u.byHash, hash)
		results, err := u.patch(base, deltas)
		if err != nil {
			return err
		}
		if err := u.admit(results); err != nil {
			return err
		}
	}
	if len(u.byOffset)+len(u.byHash) > 0 {
		return errors.New("it builds on an object that is neither in it nor here")
	}
	return nil
}

// admit takes in whole objects, and all that the waiting deltas make of them.
func (u *unpacker) admit(queue []packed) error {
	for i := 0; i < len(queue); i++ {
		base := queue[i]
		hash := base.hash()
		u.objects[hash] = base.object
		results, err := u.patch(base.object, append(u.byOffset[base.offset], u.byHash[hash]...))
		if err != nil {
			return err
		}
		delete(u.byOffset, base.offset)
		delete(u.byHash, hash)
		queue = append(queue, results...)
	}
	return nil
}

// patch turns deltas into whole objects, in place.
func (u *unpacker) patch(base object, deltas []packed) ([]packed, error) {
	for i, delta := range deltas {
		if err := u.spend(deltaResultSize(delta.data)); err != nil {
			return nil, err
		}
		data, err := packfile.PatchDelta(base.data, delta.data)
		if err != nil {
			return nil, err
		}
		deltas[i].object = object{base.kind, data}
	}
	return deltas, nil
}
