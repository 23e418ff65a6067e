package hire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/schema"
)

// Update brings a package up to date from where it came, or all of them if What
// is empty. What is its name, its folder or its code, with any @range. It keeps
// controls.yaml, and merges the company's own edits.
func Update(ctx context.Context, request Request) (Change, error) {
	return work(ctx, request, func(j *job) error {
		j.updating = true
		folders, err := j.toUpdate()
		if err != nil {
			return err
		}
		return j.resolveEach(ctx, folders, j.refresh)
	})
}

func split(folder string) (schema.Kind, string) {
	kind, _ := schema.KindNamed(path.Dir(folder))
	return kind, path.Base(folder)
}

// installed returns the folders that are in the lock and still there, the employees first.
func (j *job) installed() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(j.lock)), func(folder string) bool { return !j.has(split(folder)) })
}

func (j *job) toUpdate() ([]string, error) {
	all := j.installed()
	if j.What == "" {
		return slices.DeleteFunc(all, j.isOutOfReach), nil
	}
	r, err := market.ParseReference(strings.TrimSuffix(j.What, "/"), schema.Kind{})
	if err != nil {
		return nil, err
	}
	var names, meant []string
	for _, folder := range all {
		kind, name := split(folder)
		if names = append(names, name); r.Code != "" && r.Code == j.lock[folder].Code || r.Name == name && cmp.Or(r.Kind, kind) == kind {
			meant = append(meant, folder)
			j.constrain(folder, "you ask for", r.Versions)
		}
	}
	if len(meant) == 0 {
		return nil, fmt.Errorf("%s has no package %q, so there is nowhere to update it from%s", schema.LockFile, j.What, schema.DidYouMean(r.Name, slices.Values(names)))
	} else if len(meant) > 1 && r.Code == "" {
		return nil, fmt.Errorf("%q could be %s; say which", j.What, schema.ListOf(meant, "or"))
	}
	return meant, nil
}

// isOutOfReach notes a package whose folder is gone, or on a colleague's machine, so that it doesn't hold up the rest.
func (j *job) isOutOfReach(folder string) bool {
	from := j.lock[folder]
	if from.Code != "" || market.IsURL(from.Source) || j.OnlyCodes {
		return false
	}
	_, err := os.Stat(from.Source)
	if err != nil {
		j.notef("Passed over %s, since %s isn't on this machine.", folder, from.Source)
	}
	return err != nil
}

// refresh adds an installed package as its source now has it.
func (j *job) refresh(ctx context.Context, folder string) error {
	p, err := j.reread(ctx, folder)
	if err != nil {
		return fmt.Errorf("%s can't be updated: %w", folder, err)
	}
	kind, name := split(folder)
	if p.Kind != kind {
		return fmt.Errorf("%s can't be updated: %s now holds %s", folder, p.Source, p)
	}
	p.Name = name
	return j.add(ctx, p)
}

func (j *job) reread(ctx context.Context, folder string) (*market.Package, error) {
	locked := j.lock[folder]
	switch {
	case locked.Code == "" && j.OnlyCodes:
		return nil, errors.New("it came from a path or a URL, so only a person can update it")
	case locked.Code == "" && market.IsURL(locked.Source):
		return j.sources.Fetch(ctx, locked.Source)
	case locked.Code == "":
		return market.ReadFolder(locked.Source)
	}
	m, err := j.sources.Market(ctx, locked.Source)
	if err != nil {
		return nil, err
	}
	listings := m.Versions(market.Reference{Code: locked.Code})
	if len(listings) == 0 {
		return nil, fmt.Errorf("%s no longer lists %s", m.Address, locked.Code)
	}
	p, err := j.choose(m, listings, folder)
	switch {
	case err != nil:
		return nil, err
	case p.Version == locked.Version && p.Hash() != locked.Hash && m.Address != market.Own:
		return nil, fmt.Errorf("version %s has the wrong hash: %s says %s, and the marketplace now has %s, so a published version was changed", p.Version, schema.LockFile, locked.Hash, p.Hash())
	case isOlder(p.Version, locked.Version) && j.fits(folder, locked.Version):
		return nil, fmt.Errorf("%s is installed, and the newest that %s offers is %s; to go back, ask for %s@%[3]s", locked.Version, m.Address, p.Version, folder)
	}
	return p, nil
}
