package source

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"golang.org/x/sync/errgroup"

	"github.com/charter-controller/charter/schema"
)

const (
	packMagic      = "PACK\x00\x00\x00\x02"
	packHeaderSize = len(packMagic) + 4 // and the number of objects
)

// writePack durably adds objects to the repository at gitDir. One pack costs
// fewer syncs than loose files, and its objects appear all at once or not at all.
func writePack(gitDir string, objects map[schema.Hash]object) error {
	if len(objects) == 0 {
		return nil
	}
	dir := filepath.Join(gitDir, "objects", "pack")
	var files [2]*os.File
	for i := range files {
		file, err := os.CreateTemp(dir, "new_")
		if err != nil {
			return err
		}
		defer os.Remove(file.Name())
		defer file.Close()
		files[i] = file
	}
	content, indexFile := files[0], files[1]

	index, err := encodePack(content, objects)
	if err != nil {
		return err
	}
	var syncs errgroup.Group
	syncs.Go(content.Sync)
	syncs.Go(func() error {
		buffer := bufio.NewWriter(indexFile)
		_, err := idxfile.NewEncoder(buffer).Encode(index)
		return cmp.Or(err, buffer.Flush(), indexFile.Sync())
	})
	if err := syncs.Wait(); err != nil {
		return err
	}
	// Readers look for the index, so it goes last.
	name := filepath.Join(dir, "pack-"+schema.Hash(index.PackfileChecksum).String())
	if err := os.Rename(content.Name(), name+".pack"); err != nil {
		return err
	}
	if err := os.Rename(indexFile.Name(), name+".idx"); err != nil {
		return err
	}
	return syncDir(dir)
}

func encodePack(file io.Writer, objects map[schema.Hash]object) (*idxfile.MemoryIndex, error) {
	digest := sha1.New()
	out := bufio.NewWriterSize(io.MultiWriter(file, digest), 64<<10) // keeps its first error for Flush
	offset, _ := out.Write(binary.BigEndian.AppendUint32([]byte(packMagic), uint32(len(objects))))

	var index idxfile.Writer
	var entry bytes.Buffer
	// A folder's listing is mostly hashes, and git's repack later keeps only how it differs from the last.
	storer, _ := zlib.NewWriterLevel(&entry, zlib.NoCompression) // only an unknown level fails
	squeezer, _ := zlib.NewWriterLevel(&entry, zlib.BestSpeed)
	for hash, o := range objects {
		deflater := squeezer
		if o.kind == plumbing.TreeObject {
			deflater = storer
		}
		entry.Reset()
		entry.Write(entryHeader(o.kind, len(o.data)))
		deflater.Reset(&entry)
		_, err := deflater.Write(o.data)
		if err := cmp.Or(err, deflater.Close()); err != nil {
			return nil, err
		}
		index.Add(plumbing.Hash(hash), uint64(offset), crc32.ChecksumIEEE(entry.Bytes()))
		written, _ := out.Write(entry.Bytes())
		offset += written
	}
	if err := out.Flush(); err != nil {
		return nil, err
	}
	checksum := digest.Sum(nil)
	_, err := file.Write(checksum)
	if err := cmp.Or(err, index.OnFooter(plumbing.Hash(checksum))); err != nil {
		return nil, err
	}
	return index.Index()
}

func entryHeader(kind plumbing.ObjectType, size int) []byte {
	first := byte(kind)<<4 | byte(size&15)
	if size < 16 {
		return []byte{first}
	}
	return binary.AppendUvarint([]byte{first | 0x80}, uint64(size>>4))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(dir.Sync(), dir.Close())
}
