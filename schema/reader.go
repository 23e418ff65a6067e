package schema

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxTotalSize bounds the bytes that one load reads.
const MaxTotalSize = 256 << 20

// entry is a tree entry with its path from the repository's top.
type entry struct {
	Entry
	path string
}

func (e entry) at() Pos { return Pos{File: e.path} }

// cost is how much of the repository's limits a part uses.
type cost struct{ entries, bytes int64 }

func (c *cost) add(more cost) { c.entries, c.bytes = c.entries+more.entries, c.bytes+more.bytes }

// loader is the state that the readers of one load share.
type loader struct {
	tree            Tree
	previous, parts map[string][]part
	entries, bytes  atomic.Int64

	mu      sync.Mutex
	failure error // the tree could not be read, which says nothing about its content
}

func (l *loader) spend(c cost) {
	l.entries.Add(c.entries)
	l.bytes.Add(c.bytes)
}

// excess names the limit that the tree has passed, if any.
func (l *loader) excess() string {
	switch {
	case l.entries.Load() > MaxFiles:
		return fmt.Sprintf("the repository holds more than %d files and folders, which is the limit", MaxFiles)
	case l.bytes.Load() > MaxTotalSize:
		return fmt.Sprintf("the company's files hold more than %d MiB, which is the limit", MaxTotalSize>>20)
	}
	return ""
}

func (l *loader) fail(e entry, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		l.failure = fmt.Errorf("read %s: %w", path.Clean(e.path), err)
	}
}

// reader reads one part of the tree, and collects what is wrong with it.
type reader struct {
	Diagnostics
	*loader
	cost cost
}

func (r *reader) spend(c cost) {
	r.cost.add(c)
	r.loader.spend(c)
}

// list returns what is in a folder, less the litter of editors and desktops.
func (r *reader) list(folder entry) []entry {
	if r.excess() != "" {
		return nil
	}
	if strings.Count(folder.path, "/") >= MaxDepth {
		r.Errorf(folder.at(), "folders are nested more than %d deep, which is the limit", MaxDepth)
		return nil
	}
	listed, err := r.tree.List(folder.Hash)
	if err != nil {
		r.fail(folder, err)
	}
	r.spend(cost{entries: int64(len(listed))})
	prefix := strings.TrimPrefix(folder.path+"/", "/")
	entries := make([]entry, 0, len(listed))
	for _, e := range listed {
		if !isLitter(e.Name) {
			at := prefix + e.Name
			e.Name = at[len(prefix):] // the tree's own may keep its whole listing in memory
			entries = append(entries, entry{e, at})
		}
	}
	return entries
}

func isLitter(name string) bool {
	switch name {
	case ".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", ".gitkeep", ".keep", ".gitignore", ".gitattributes":
		return true
	}
	return strings.HasPrefix(name, "._") || strings.HasPrefix(name, ".#") || strings.HasSuffix(name, "~") || strings.HasSuffix(name, ".swp")
}

// is reports an entry that isn't of the kind that its name calls for. Links
// are never followed, so none can lead out of the repository.
func (r *reader) is(e entry, kind EntryKind) bool {
	switch {
	case e.Kind == kind:
		return true
	case e.Kind == EntrySymlink:
		r.Errorf(e.at(), "this is a symbolic link, and Charter follows none; put the real thing here")
	case e.Kind == EntrySubmodule:
		r.Errorf(e.at(), "this is a git submodule, and Charter reads none; commit its files here")
	case kind == EntryFile:
		r.Errorf(e.at(), "this must be a file, not a folder")
	default:
		r.Errorf(e.at(), "this must be a folder, not a file")
	}
	return false
}

// decoded returns a file as UTF-8 with plain line ends, whatever byte order
// mark it was saved with.
func (r *reader) decoded(file entry) (string, error) {
	if excess := r.excess(); excess != "" {
		return "", errors.New(excess)
	}
	data, err := r.tree.Read(file.Hash, MaxFileSize)
	if err != nil {
		if !errors.Is(err, ErrTooLarge) {
			r.fail(file, err)
		}
		return "", err
	}
	r.spend(cost{bytes: int64(len(data))})
	return PlainText(data)
}

// PlainText is the text of a file as every part of Charter reads it.
func PlainText(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n"), err
}

func (r *reader) text(file entry) (string, bool) {
	if file.path == "" || !r.is(file, EntryFile) {
		return "", false
	}
	text, err := r.decoded(file)
	if !r.isText(file.path, text, err) || r.leaks(file, text) {
		return "", false
	}
	return text, true
}

// isText reports what keeps a file from being parsed, given how reading it went.
func (ds *Diagnostics) isText(file, text string, err error) bool {
	if errors.Is(err, ErrTooLarge) {
		ds.Errorf(Pos{File: file}, "the file is larger than %d MiB, which is the limit", MaxFileSize>>20)
	} else if err != nil {
		ds.Errorf(Pos{File: file}, "the file can't be read: %v", err)
	} else if invalid := invalidText(file, text); invalid != nil {
		ds.Errorf(invalid.at, "%s", invalid.message)
	} else {
		return true
	}
	return false
}

// document returns a file's validated values and its prose. The values are nil
// if the file is absent or unusable.
func (r *reader) document(file entry, format *Format) (*node, string) {
	text, ok := r.text(file)
	if !ok {
		return nil, ""
	}
	return format.parse(file.path, text, &r.Diagnostics)
}

func (r *reader) values(file entry, format *Format) *node {
	values, _ := r.document(file, format)
	return values
}

func (r *reader) file(e entry) File {
	text, _ := r.text(e)
	return File{e.path, e.Hash, text}
}

// atMost returns a list's or a mapping's entries, cut to a limit that it reports.
func (r *reader) atMost(limit int, n *node) []*node {
	if len(n.all()) > limit {
		r.Errorf(n.place(), "%s has %d entries, and the limit is %d", n.key, len(n.children), limit)
		n.children, n.pruned = n.children[:limit], true
	}
	return n.all()
}

// short reports a name past maxNameLength.
func (r *reader) short(name Ref) bool {
	if len(name.Name) > maxNameLength {
		r.Errorf(name.At, "this name is longer than %d bytes, which is the limit", maxNameLength)
	}
	return len(name.Name) <= maxNameLength
}

var plainName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.@-]*$`)

// fitsName counts apart from the pattern: a bounded repeat of Unicode classes
// takes milliseconds to compile, which every command would pay.
func fitsName(pattern *regexp.Regexp, name string) bool {
	return utf8.RuneCountInString(name) <= 100 && pattern.MatchString(name)
}

// checkName holds names to what can stand in a path, a URL and a plan's line.
func (r *reader) checkName(name Ref, what string) {
	if !fitsName(plainName, name.Name) {
		r.Errorf(name.At, "%s must be up to 100 letters, digits, - and _, not %.100q", what, name.Name)
	}
}

var slugName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// slug checks a name that becomes part of an operation or an event. It is
// lower case so that no two differ only where some file systems can't tell.
func (r *reader) slug(e entry, name string) string {
	if !slugName.MatchString(name) {
		r.Errorf(e.at(), "the name must be up to 64 lower-case letters, digits, - and _, such as %q", strings.ToLower(strings.Join(strings.FieldsFunc(name, func(c rune) bool { return c == ' ' || c == '.' }), "-")))
	}
	return name
}
