package market

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Limits on one package.
const (
	MaxFiles = 5000
	MaxSize  = 64 << 20
)

// Package is a package as it would be installed.
type Package struct {
	schema.Description
	Kind    schema.Kind
	Name    string
	Files   map[string][]byte // by their paths in it
	LeftOut []string          // what it came with that is no part of such a package

	Source string  // a marketplace's address, a git URL or a folder
	Market *Market // nil unless it is from one
	Code   string
}

func (p *Package) String() string { return "the " + p.Kind.Noun + " " + p.Name }

// Folder is where it stands in a company.
func (p *Package) Folder() string { return p.Kind.Folder + "/" + p.Name }

// Hash stands for the paths and the content of its files.
func (p *Package) Hash() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		fmt.Fprintf(sum, "%x  %s\x00", sha256.Sum256(p.Files[name]), name)
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

// LeftOutNote tells a person of LeftOut.
func (p *Package) LeftOutNote() string {
	return fmt.Sprintf("Left out of %s: %s. A package brings a persona, wiring and skills; controls are the owner's to write.", p, schema.ListOf(p.LeftOut, "and"))
}

// ReadFolder reads the package in a folder of this machine.
func ReadFolder(dir string) (*Package, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	// Before all of it is read, since this may be anything, such as a home folder.
	if _, ok := KindOfFolder(entries); !ok {
		return nil, notAPackage(dir)
	}
	files, err := ReadFiles(os.DirFS(dir))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return newPackage(files, dir)
}

// KindOfFolder tells a package by the entries at its top.
func KindOfFolder(entries []fs.DirEntry) (schema.Kind, bool) {
	return kindWith(func(marker string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return schema.HiredName(e.Name()) == marker })
	})
}

func kindWith(has func(marker string) bool) (schema.Kind, bool) {
	for _, kind := range schema.Kinds() {
		if has(kind.Marker) {
			return kind, true
		}
	}
	return schema.Kind{}, false
}

func notAPackage(where string) error {
	var markers []string
	for _, kind := range schema.Kinds() {
		markers = append(markers, kind.Marker)
	}
	return fmt.Errorf("%s isn't a package: it has no %s", where, schema.ListOf(markers, "or"))
}

// ReadFiles returns the files of a folder that git would commit.
func ReadFiles(fsys fs.FS) (map[string][]byte, error) {
	tree, err := source.Snapshot(fsys)
	if err != nil {
		return nil, err
	}
	return readLeaves(tree, ".", func(name string, _ schema.Hash, limit int64) ([]byte, error) {
		// Not from the snapshot, which keeps no file as large as a program.
		if info, err := fs.Stat(fsys, name); err == nil && info.Size() > limit {
			return nil, schema.ErrTooLarge
		}
		return fs.ReadFile(fsys, name)
	})
}

func readTree(tree schema.Tree, folder string) (map[string][]byte, error) {
	return readLeaves(tree, folder, func(_ string, hash schema.Hash, limit int64) ([]byte, error) { return tree.Read(hash, limit) })
}

func readLeaves(tree schema.Tree, folder string, read func(name string, hash schema.Hash, limit int64) ([]byte, error)) (map[string][]byte, error) {
	leaves, err := source.Leaves(tree, folder)
	if err != nil {
		return nil, err
	} else if len(leaves) > MaxFiles {
		return nil, fmt.Errorf("it holds more than %d files, which is the limit", MaxFiles)
	}
	files, folded, room := map[string][]byte{}, map[string]string{}, int64(MaxSize)
	for _, name := range slices.Sorted(maps.Keys(leaves)) {
		switch twin := folded[strings.ToLower(name)]; {
		case isUnwanted(name):
			continue
		case leaves[name].Kind != schema.EntryFile:
			return nil, fmt.Errorf("%s is a link or a submodule, so it could be a path that leaves the package; put the real thing there", name)
		case twin != "":
			return nil, fmt.Errorf("%s and %s differ only in case, which some systems can't tell", twin, name)
		}
		content, err := read(name, leaves[name].Hash, room)
		if errors.Is(err, schema.ErrTooLarge) {
			return nil, fmt.Errorf("it holds more than %d MiB, which is the limit", MaxSize>>20)
		} else if err != nil {
			return nil, err
		}
		// An empty file must not be nil, which stands for none.
		files[name], folded[strings.ToLower(name)] = append([]byte{}, content...), name
		room -= int64(len(content))
	}
	return files, nil
}

// isUnwanted tells a desktop's litter, and git's own settings, with which a package could hide from a review.
func isUnwanted(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(name), "/"), func(part string) bool {
		return strings.HasPrefix(part, ".git") || strings.HasPrefix(part, "._") || slices.Contains([]string{".ds_store", "thumbs.db", "desktop.ini", "__macosx"}, part)
	})
}

var (
	employeeFile = regexp.MustCompile(`^(AGENT\.md|agent\.json|manifest\.json|skills/.+|(?i:readme|licen[sc]e|notice|changelog)[^/]*)$`)
	// The loader must see a misspelled agent.json, or its ceiling would be dropped without a word.
	nearlyWiring = regexp.MustCompile(`(?i)^(agent|role)[^/]*\.(json|ya?ml)[^/]*$`)
	outsideName  = regexp.MustCompile(`[^a-z0-9_]+`)
)

func newPackage(given map[string][]byte, from string) (*Package, error) {
	kind, ok := kindWith(func(marker string) bool {
		return given[marker] != nil || marker == schema.KindEmployee.Marker && given["ROLE.md"] != nil
	})
	if !ok {
		return nil, notAPackage(from)
	}
	p := &Package{Kind: kind, Files: given, Source: from}
	if kind == schema.KindEmployee {
		if err := p.keepEmployeeFiles(); err != nil {
			return nil, fmt.Errorf("%s: %w", from, err)
		}
	}
	var found schema.Diagnostics
	if p.Description, found = schema.Describe(kind, p.Files); found.HasErrors() {
		return nil, invalid(from, found)
	}
	for _, name := range append(p.Names, strings.TrimSuffix(from, ".git")) {
		if p.Name = Slug(path.Base(name)); p.Name != "" {
			return p, nil
		}
	}
	return nil, fmt.Errorf("%s has no name that a folder could have; give it one in Latin letters", from)
}

// keepEmployeeFiles gives the files their names in a company, and leaves out
// the rest. Above all that is controls.yaml: a package grants itself nothing.
func (p *Package) keepEmployeeFiles() error {
	given := p.Files
	p.Files = map[string][]byte{}
	for name, content := range given {
		switch hired := schema.HiredName(name); {
		case hired != name && given[hired] != nil:
			return fmt.Errorf("it has both %s and %s; keep one", name, hired)
		case employeeFile.MatchString(hired):
			p.Files[hired] = content
		case nearlyWiring.MatchString(name) && given["agent.json"] == nil && given["role.json"] == nil:
			return fmt.Errorf("%s would not be read; did you mean agent.json?", name)
		default:
			top, _, _ := strings.Cut(name, "/")
			p.LeftOut = append(p.LeftOut, top)
		}
	}
	p.LeftOut = slices.Compact(slices.Sorted(slices.Values(p.LeftOut)))
	return nil
}

func invalid(where string, found schema.Diagnostics) error {
	for i := range found {
		found[i].File = where + "/" + found[i].File
	}
	return &revision.Invalid{Diagnostics: found}
}

// Slug turns a name into one that a folder can have. It is empty if nothing of the name fits.
func Slug(name string) string {
	slug := strings.Trim(outsideName.ReplaceAllString(strings.ToLower(name), "-"), "-_")
	return slug[:min(len(slug), 64)]
}
