package schema

import (
	"cmp"
	"fmt"
	"slices"

	"cuelang.org/go/cue"
)

// Dependency is another package that one names: for a plugin, one whose program it runs.
type Dependency struct {
	Ref
	Optional bool
	versions string
}

func (r *reader) dependencies(list *node) []Dependency {
	r.atMost(maxEntries, list)
	return dependenciesIn(list)
}

// dependenciesIn reads a name, a list of names or of {name, version, optional}, or names with their ranges.
func dependenciesIn(list *node) (found []Dependency) {
	items := list.all()
	if list.is(cue.StringKind) {
		items = []*node{list}
	}
	for _, n := range items {
		d := Dependency{n.get("name", "slug").ref(), n.get("optional").flag(false), n.get("version").text()}
		if list.is(cue.StructKind) {
			d.Ref, d.versions = n.keyRef(), cmp.Or(d.versions, n.text())
		} else if n.is(cue.StringKind) {
			d.Ref = n.ref()
		}
		if d.Name != "" {
			found = append(found, d)
		}
	}
	return found
}

// DependenciesOf returns the plugins that one depends on, at any depth, or names one that is missing.
func (c *Commons) DependenciesOf(plugin *Plugin) ([]*Plugin, error) {
	all := []*Plugin{plugin}
	for i := 0; i < len(all); i++ {
		for _, d := range all[i].Dependencies {
			if needed := c.Plugins[c.ShortName(d.Name)]; needed == nil && !d.Optional {
				return nil, fmt.Errorf("add the plugin %s to plugins/, since %s depends on it", c.ShortName(d.Name), all[i].Slug)
			} else if needed != nil && !slices.Contains(all, needed) {
				all = append(all, needed)
			}
		}
	}
	return all[1:], nil
}
