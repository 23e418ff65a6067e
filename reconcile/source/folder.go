package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/charter-controller/charter/schema"
)

// The modes that git gives the entries of a folder.
const (
	modeFolder     = "40000"
	modeFile       = "100644"
	modeSharedFile = "100664" // git still reads it, as a plain file
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeSubmodule  = "160000"
)

const hashSize = len(schema.Hash{})

func kindOf(mode string) (_ schema.EntryKind, known bool) {
	switch mode {
	case modeFolder:
		return schema.EntryFolder, true
	case modeSymlink:
		return schema.EntrySymlink, true
	case modeSubmodule:
		return schema.EntrySubmodule, true
	}
	return schema.EntryFile, mode == modeFile || mode == modeSharedFile || mode == modeExecutable
}

// A folderEntry is an entry with the mode that writing it needs.
type folderEntry struct {
	schema.Entry
	mode string
}

func newEntry(name, mode string, hash schema.Hash) folderEntry {
	kind, _ := kindOf(mode)
	return folderEntry{schema.Entry{Name: name, Kind: kind, Hash: hash}, mode}
}

// compareEntries is git's order: by bytes, as if a folder's name ended in "/".
func compareEntries(a, b schema.Entry) int {
	shared := min(len(a.Name), len(b.Name))
	if order := strings.Compare(a.Name[:shared], b.Name[:shared]); order != 0 {
		return order
	}
	next := func(e schema.Entry) byte {
		switch {
		case len(e.Name) > shared:
			return e.Name[shared]
		case e.Kind == schema.EntryFolder:
			return '/'
		}
		return 0
	}
	return cmp.Compare(next(a), next(b))
}

// findEntry returns the entry with like's name, if both are folders or neither is.
func findEntry(entries []folderEntry, like schema.Entry) (folderEntry, bool) {
	i, found := slices.BinarySearchFunc(entries, like, func(e folderEntry, like schema.Entry) int {
		return compareEntries(e.Entry, like)
	})
	if !found {
		return folderEntry{}, false
	}
	return entries[i], true
}

// encodeFolder sorts entries and returns them as a git tree object.
func encodeFolder(entries []folderEntry) []byte {
	slices.SortFunc(entries, func(a, b folderEntry) int { return compareEntries(a.Entry, b.Entry) })
	var data []byte
	for _, e := range entries {
		data = append(append(data, e.mode...), ' ')
		data = append(append(data, e.Name...), 0)
		data = append(data, e.Hash[:]...)
	}
	return data
}

// decodeFolder parses a git tree object. It refuses one that two readers could
// understand differently, or that would reach outside a checkout.
func decodeFolder(data []byte) ([]folderEntry, error) {
	entries := make([]folderEntry, 0, min(bytes.Count(data, []byte{0}), len(data)/(hashSize+8)))
	for rest := string(data); rest != ""; {
		head, tail, _ := strings.Cut(rest, "\x00")
		mode, name, _ := strings.Cut(head, " ")
		mode = strings.TrimPrefix(mode, "0") // some tools pad a folder's mode
		if _, known := kindOf(mode); !known || len(tail) < hashSize {
			return nil, errors.New("a folder's listing is malformed")
		}
		if err := checkName(name); err != nil {
			return nil, err
		}
		entry := newEntry(name, mode, schema.Hash{})
		rest = tail[copy(entry.Hash[:], tail):]
		if err := checkPlace(entries, entry.Entry); err != nil {
			return nil, err
		}
		if entries = append(entries, entry); len(entries) > schema.MaxFiles {
			return nil, errTooManyFiles
		}
	}
	return entries, nil
}

// checkPlace reports whether next may follow the entries before it.
func checkPlace(before []folderEntry, next schema.Entry) error {
	if len(before) == 0 {
		return nil
	}
	last := before[len(before)-1].Entry
	twice := last.Name == next.Name
	if !twice && next.Kind == schema.EntryFolder && strings.HasPrefix(last.Name, next.Name) {
		// A file and a folder of one name need not be neighbours: a, a.txt, a/.
		_, twice = findEntry(before, schema.Entry{Name: next.Name})
	}
	switch {
	case twice:
		return fmt.Errorf("a folder lists %q twice", next.Name)
	case compareEntries(last, next) > 0:
		return fmt.Errorf("a folder lists %q out of order", next.Name)
	}
	return nil
}

func checkName(name string) error {
	if name == "" || name == "." || name == ".." || strings.Contains(name, "/") || strings.Contains(name, "\x00") || meansDotGit(name) {
		return fmt.Errorf("a file or folder may not be named %q", name)
	}
	return nil
}

// meansDotGit reports whether Linux, macOS or Windows would take name for .git.
func meansDotGit(name string) bool {
	for part := range strings.SplitSeq(name, `\`) {
		if part == "" || part[0] < utf8.RuneSelf && part[0] != '.' && part[0] != 'g' && part[0] != 'G' {
			continue // nearly every name, so skip the slow comparison
		}
		part, _, _ = strings.Cut(strings.Map(dropInvisible, part), ":")
		part = strings.TrimRight(part, ". ")
		if strings.EqualFold(part, ".git") || strings.EqualFold(part, "git~1") {
			return true
		}
	}
	return false
}

// dropInvisible removes the code points that HFS+ ignores in a name.
func dropInvisible(r rune) rune {
	if r >= 0x200c && r <= 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x206a && r <= 0x206f || r == 0xfeff {
		return -1
	}
	return r
}

func plainEntries(entries []folderEntry) []schema.Entry {
	plain := make([]schema.Entry, len(entries))
	for i, e := range entries {
		plain[i] = e.Entry
	}
	return plain
}

// objectHeader is what git puts before an object's content to name and store it.
func objectHeader(kind string, size int64) []byte {
	header := append(make([]byte, 0, 32), kind...)
	return append(strconv.AppendInt(append(header, ' '), size, 10), 0)
}
