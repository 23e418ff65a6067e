package hire

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// demand is a range of versions, and the first who wanted it.
type demand struct {
	by       string // fits before the range
	versions *semver.Constraints
}

// constrain reports whether the range is news.
func (j *job) constrain(folder, by string, versions *semver.Constraints) bool {
	if versions == nil || slices.ContainsFunc(j.ranges[folder], func(d demand) bool { return d.versions.String() == versions.String() }) {
		return false
	}
	j.ranges[folder] = append(j.ranges[folder], demand{by, versions})
	return true
}

// fits takes a package without a version for one that fits.
func (j *job) fits(folder, version string) bool {
	parsed, err := semver.NewVersion(version)
	return err != nil || !slices.ContainsFunc(j.ranges[folder], func(d demand) bool { return !d.versions.Check(parsed) })
}

func (j *job) conflict(folder, but string) error {
	var wants []string
	for _, d := range j.ranges[folder] {
		wants = append(wants, d.by+" "+d.versions.String())
	}
	return fmt.Errorf("a version conflict over %s: %s, but %s", folder, schema.ListOf(wants, "and"), but)
}

// choose reads the newest version that fits, and a prerelease only if no other does.
func (j *job) choose(m *market.Market, listings []schema.Listing, folder string) (*market.Package, error) {
	var versions []string
	for _, early := range []bool{false, true} {
		for _, l := range listings {
			if (semver.MustParse(l.Version).Prerelease() != "") != early {
				continue
			} else if versions = append(versions, l.Version); j.fits(folder, l.Version) {
				return m.Read(l)
			}
		}
	}
	return nil, j.conflict(folder, "the marketplace has "+schema.ListOf(versions, "and"))
}

// constrainByInstalled holds the change to the ranges of the packages that stay as they are.
func (j *job) constrainByInstalled(changing []string) error {
	for _, kind := range []schema.Kind{schema.KindEmployee, schema.KindPlugin, schema.KindSkill, schema.KindWorkflow} {
		leaves, err := source.Leaves(j.Tree, kind.Folder)
		if err != nil {
			return err
		}
		wiring := kind.Marker
		if kind == schema.KindEmployee {
			wiring = "agent.json"
		}
		for _, file := range slices.Sorted(maps.Keys(leaves)) {
			p := &market.Package{Kind: kind, Name: path.Dir(file)}
			if path.Base(file) != wiring || !j.has(kind, p.Name) || slices.Contains(changing, p.Folder()) {
				continue
			}
			content, err := j.Tree.Read(leaves[file].Hash, schema.MaxFileSize)
			if err != nil {
				return err
			}
			p.Description, _ = schema.Describe(kind, map[string][]byte{wiring: content}) // the company has loaded
			needs, _ := p.Needs()                                                        // a range that can't be read holds nothing back
			for _, need := range needs {
				j.constrain(need.Kind.Folder+"/"+j.nameOf(need.Reference), p.Folder()+" wants", need.Versions)
			}
		}
	}
	return nil
}

// isOlder takes what isn't a version for the oldest.
func isOlder(a, b string) bool {
	first, unreadable := semver.NewVersion(a)
	second, err := semver.NewVersion(b)
	return err == nil && (unreadable != nil || first.LessThan(second))
}
