package market

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Publication is the edit that adds a package to a marketplace.
type Publication struct {
	schema.Listing
	Files    map[string][]byte // by their paths in the marketplace
	Warnings []string
}

// Publish checks a package that was read from a folder, and lists it in the
// marketplace whose work tree is dir. A package that is in dir already is
// listed where it stands, and may have changed; any other is copied there, and
// a version that was copied never changes.
func Publish(p *Package, dir, department string) (Publication, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Publication{}, err
	}
	m := &Market{Address: dir, Index: schema.Index{Name: cmp.Or(Slug(filepath.Base(dir)), "marketplace")}}
	content, err := os.ReadFile(filepath.Join(dir, schema.IndexFile))
	if err == nil {
		m.Index, err = parseIndex(dir, content)
	} else if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return Publication{}, err
	}
	out := Publication{Files: map[string][]byte{}}
	if out.Listing, err = m.listingOf(p, department); err != nil {
		return out, err
	} else if out.Warnings, err = m.check(p); err != nil {
		return out, err
	}
	if inside, _ := filepath.Rel(dir, p.Source); inside == "." {
		return out, errors.New("a package can't be its own marketplace; name another folder")
	} else if filepath.IsLocal(inside) {
		out.Path = filepath.ToSlash(inside)
		m.Packages = slices.DeleteFunc(m.Packages, func(l schema.Listing) bool { return l.Path == out.Path })
	} else {
		for name, content := range p.Files {
			out.Files[path.Join(out.Path, name)] = content
		}
	}
	i := slices.IndexFunc(m.Packages, func(l schema.Listing) bool { return l.Code == out.Code && l.Version == out.Version })
	switch {
	case i < 0:
		m.Packages = append(m.Packages, out.Listing)
	case m.Packages[i].Hash == out.Hash:
		m.Packages[i] = out.Listing
	default:
		return out, fmt.Errorf("version %s of %s is published already, with other files; raise its version", out.Version, p)
	}
	if out.Files[schema.IndexFile], err = EncodeIndex(m.Index); err == nil {
		_, err = parseIndex(dir, out.Files[schema.IndexFile]) // one that has grown too large would shut everyone out
	}
	return out, err
}

// EncodeIndex returns the content of an index.json.
func EncodeIndex(index schema.Index) ([]byte, error) {
	sortListings(index.Packages)
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(index)
	return content.Bytes(), err
}

// listingOf keeps the code and the department that the package has here, if it has any.
func (m *Market) listingOf(p *Package, department string) (schema.Listing, error) {
	l := schema.Listing{
		Code: codeFor(m.Name, p.Kind, p.Name), Name: p.Name, Version: cmp.Or(p.Version, "1.0.0"),
		Description: strings.Join(strings.Fields(p.About), " "), Department: cmp.Or(department, p.Department), Hash: p.Hash(),
	}
	if earlier := m.Versions(Reference{Kind: p.Kind, Name: p.Name}); len(earlier) > 0 {
		l.Code, l.Department = earlier[0].Code, cmp.Or(l.Department, earlier[0].Department)
	}
	if _, err := semver.StrictNewVersion(l.Version); err != nil {
		return l, fmt.Errorf("the version of %s must be three numbers, such as 1.0.0, not %q", p, l.Version)
	}
	l.Path = path.Join("packages", p.Folder(), l.Version)
	return l, checkDepartment(l.Department)
}

// check loads the package in an empty company, and looks for what it requires.
func (m *Market) check(p *Package) (warnings []string, err error) {
	files := map[string][]byte{"charter.yaml": []byte("name: Trial\n")}
	for name, content := range p.Files {
		files[p.Folder()+"/"+name] = content
	}
	tree, err := source.Overlay(nil, files)
	if err != nil {
		return nil, err
	}
	_, found, err := schema.Load(tree, nil)
	if err != nil {
		return nil, err
	} else if found = found.Errors(); len(found) > 0 {
		for i := range found {
			found[i].File = strings.TrimPrefix(found[i].File, p.Folder()+"/")
		}
		return nil, invalid(p.Source, found)
	}
	_, found = schema.Describe(p.Kind, p.Files)
	for _, warning := range found {
		warnings = append(warnings, warning.Pos.String()+": "+warning.Message)
	}
	if len(p.LeftOut) > 0 {
		warnings = append(warnings, p.LeftOutNote())
	}
	unmet, err := m.unmet(p)
	return append(warnings, unmet...), err
}

// unmet names what a package requires that is neither here nor in Charter's own marketplace.
func (m *Market) unmet(p *Package) (warnings []string, err error) {
	own, err := openOwn()
	if err != nil {
		return nil, err
	}
	needs, err := p.Needs()
	for _, need := range needs {
		if need.Optional || len(m.Versions(need.Reference))+len(own.Versions(need.Reference)) > 0 {
			continue
		} else if p.Kind == schema.KindCollection {
			return nil, fmt.Errorf("%s holds %s, which isn't in this marketplace; publish that first", p, need)
		}
		warnings = append(warnings, fmt.Sprintf("It requires %s, which isn't in this marketplace.", need))
	}
	return slices.Compact(slices.Sorted(slices.Values(warnings))), err
}
