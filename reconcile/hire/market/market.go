// Package market reads packages from where they are offered: a folder, a git
// repository, or a marketplace, which is a git repository with an index.
// Charter's own marketplace is built in.
//
// It runs nothing that it finds, follows no link, and writes only copies of
// repositories, which it removes again.
package market

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/charter-controller/charter/examples/marketplace"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Own is the address of Charter's own marketplace.
const Own = "charter"

// Market is one marketplace.
type Market struct {
	schema.Index // each package's newest version comes first
	Address      string

	read func(folder string) (map[string][]byte, error)
}

func parseIndex(address string, content []byte) (schema.Index, error) {
	index, found := schema.ParseIndex(content)
	if found.HasErrors() {
		return index, invalid(address, found)
	}
	names, codes, versions := map[string]string{}, map[string]string{}, map[string]bool{}
	for _, l := range index.Packages {
		var fault string
		name := kindOf(l.Code).Noun + " " + l.Name
		switch _, err := semver.StrictNewVersion(l.Version); {
		case err != nil:
			fault = fmt.Sprintf("has the version %q, which isn't three numbers, such as 1.0.0", l.Version)
		case !fs.ValidPath(l.Path):
			fault = fmt.Sprintf("is at %q, a path that leaves the marketplace", l.Path)
		case cmp.Or(names[l.Code], name) != name || cmp.Or(codes[name], l.Code) != l.Code:
			fault = "has two codes, or shares one with another package"
		case versions[l.Code+l.Version]:
			fault = "is listed twice as " + l.Version
		}
		if fault != "" {
			return index, fmt.Errorf("%s/%s: the %s %s", address, schema.IndexFile, name, fault)
		}
		names[l.Code], codes[name], versions[l.Code+l.Version] = name, l.Code, true
	}
	sortListings(index.Packages)
	return index, nil
}

func sortListings(listings []schema.Listing) {
	slices.SortFunc(listings, func(a, b schema.Listing) int {
		if order := cmp.Or(cmp.Compare(a.Code[:4], b.Code[:4]), cmp.Compare(a.Name, b.Name)); order != 0 {
			return order
		}
		return semver.MustParse(b.Version).Compare(semver.MustParse(a.Version))
	})
}

// Versions returns the listings of a package, the newest first.
func (m *Market) Versions(r Reference) (listings []schema.Listing) {
	for _, l := range m.Packages {
		if r.matches(l) {
			listings = append(listings, l)
		}
	}
	return listings
}

// Read returns a listed package, if its files are the ones that were published.
func (m *Market) Read(l schema.Listing) (*Package, error) {
	where := m.Address + "/" + l.Path
	files, err := m.read(l.Path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", where, err)
	}
	p, err := newPackage(files, where)
	switch {
	case err != nil:
		return nil, err
	case p.Hash() != l.Hash:
		return nil, fmt.Errorf("%s has the wrong hash: the index says %s, and its files give %s, so they have changed since they were published", where, l.Hash, p.Hash())
	case p.Kind != kindOf(l.Code):
		return nil, fmt.Errorf("%s is listed as %s, but it is %s", where, l.Code, p)
	}
	p.Name, p.Version, p.Department, p.Code = l.Name, l.Version, l.Department, l.Code
	p.Source, p.Market = m.Address, m
	return p, nil
}

// Sources reaches the marketplaces of one company. It fetches a repository
// once, and only when it is needed. It isn't safe for concurrent use.
type Sources struct {
	addresses []string
	markets   map[string]*Market
	visits    map[string]*source.Visit
}

// NewSources takes the marketplaces that charter.yaml lists. Charter's own comes before them.
func NewSources(listed []string) *Sources {
	return &Sources{append([]string{Own}, listed...), map[string]*Market{}, map[string]*source.Visit{}}
}

// Close removes what was fetched.
func (s *Sources) Close() (err error) {
	for _, visit := range s.visits {
		err = errors.Join(err, visit.Close())
	}
	return err
}

// Market opens one of the marketplaces.
func (s *Sources) Market(ctx context.Context, address string) (m *Market, err error) {
	if m = s.markets[address]; m != nil {
		return m, nil
	} else if !slices.Contains(s.addresses, address) {
		return nil, fmt.Errorf("the marketplace %s isn't listed in charter.yaml", address)
	}
	if address == Own {
		m, err = openOwn()
	} else {
		m, err = s.fetchMarket(ctx, address)
	}
	s.markets[address] = m
	return m, err
}

func newMarket(address string, index []byte, read func(folder string) (map[string][]byte, error)) (*Market, error) {
	parsed, err := parseIndex(address, index)
	if err != nil {
		return nil, err
	}
	return &Market{parsed, address, read}, nil
}

func openOwn() (*Market, error) {
	index, err := fs.ReadFile(marketplace.Files{}, schema.IndexFile)
	if err != nil {
		return nil, err
	}
	return newMarket(Own, index, func(folder string) (map[string][]byte, error) {
		files, err := fs.Sub(marketplace.Files{}, folder)
		if err != nil {
			return nil, err
		}
		return ReadFiles(files)
	})
}

func (s *Sources) fetchMarket(ctx context.Context, address string) (*Market, error) {
	tree, err := s.visit(ctx, address)
	if err != nil {
		return nil, err
	}
	entry, found, err := source.Find(tree, schema.IndexFile)
	if err != nil {
		return nil, err
	} else if !found || entry.Kind != schema.EntryFile {
		return nil, fmt.Errorf("%s isn't a marketplace: it has no %s, which `charter publish` writes", address, schema.IndexFile)
	}
	index, err := tree.Read(entry.Hash, schema.MaxFileSize)
	if err != nil {
		return nil, fmt.Errorf("%s/%s: %w", address, schema.IndexFile, err)
	}
	return newMarket(address, append([]byte{}, index...), func(folder string) (map[string][]byte, error) { return readTree(tree, folder) })
}

// Find returns the first marketplace that has a package, or nil. The package
// that asks, if any, is from home, which is searched first. Elsewhere a name
// with a publisher is only that publisher's, so no one else can stand in for it.
func (s *Sources) Find(ctx context.Context, r Reference, home *Market) (*Market, error) {
	if home != nil && len(home.Versions(r)) > 0 {
		return home, nil
	}
	var unreachable error
	for _, address := range s.addresses {
		switch m, err := s.Market(ctx, address); {
		case err != nil && r.Code == "": // a later one could have another package of the name
			return nil, err
		case err != nil:
			unreachable = cmp.Or(unreachable, err)
		case cmp.Or(r.Publisher, m.Name) == m.Name && len(m.Versions(r)) > 0:
			return m, nil
		}
	}
	return nil, unreachable
}

var (
	gitAddress = regexp.MustCompile(`^(\w+://|[\w.-]+@[\w.-]+:)`)
	userInURL  = regexp.MustCompile(`://[^/]*@`)
)

// IsURL tells a git URL from a path.
func IsURL(text string) bool { return gitAddress.MatchString(text) }

// Fetch reads the package at URL, or URL//folder, with any #branch or #tag.
func (s *Sources) Fetch(ctx context.Context, url string) (*Package, error) {
	address, ref, _ := strings.Cut(url, "#")
	start := gitAddress.FindString(address)
	repository, folder, _ := strings.Cut(address[len(start):], "//")
	if folder = cmp.Or(strings.TrimSuffix(folder, "/"), "."); !fs.ValidPath(folder) {
		return nil, fmt.Errorf("%q is a path that leaves the repository", folder)
	}
	tree, err := s.visit(ctx, strings.TrimSuffix(start+repository+"#"+ref, "#"))
	if err != nil {
		return nil, err
	}
	files, err := readTree(tree, folder)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", address, err)
	}
	p, err := newPackage(files, address)
	if err != nil {
		return nil, err
	}
	p.Source = url
	return p, nil
}

func (s *Sources) visit(ctx context.Context, address string) (schema.Tree, error) {
	if s.visits[address] == nil {
		url, ref, _ := strings.Cut(address, "#")
		visit, err := source.VisitRemote(ctx, source.Remote{URL: url, Branch: ref})
		if err != nil {
			return nil, fmt.Errorf("fetch %s: %w", userInURL.ReplaceAllString(address, "://"), err)
		}
		s.visits[address] = visit
	}
	return s.visits[address], nil
}

// Histories returns the repositories fetched so far. Each can read the files of its earlier commits.
func (s *Sources) Histories() (trees []schema.Tree) {
	for _, visit := range s.visits {
		trees = append(trees, visit)
	}
	return trees
}
