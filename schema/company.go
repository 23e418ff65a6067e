// Package schema turns the files of a company repository into a checked
// Company, with every name resolved and every cron line, template and path
// already parsed. The formats and the catalog are defined by the CUE files
// beside it.
//
// It reads only the Tree that it is given, and runs nothing that it finds there.
package schema

import (
	"maps"
	"slices"
	"strings"
)

// Company is one state of the repository. It is never changed once loaded, so
// later loads share its parts: an equal pointer means an unchanged part.
type Company struct {
	*Commons
	Employees []*Employee // by slug
	Teams     []*Team     // by slug
	Tests     []Test
	Policies  []File
	Signoffs  []File
	Secrets   map[string]Hash // secrets/<name>.age

	events eventIndex
	parts  map[string]*part
}

// Commons is everything that employees are checked against.
type Commons struct {
	Settings
	Layers
	Catalog     *Catalog
	Plugins     map[string]*Plugin
	Skills      map[string]*Skill
	Workflows   map[string]*Standalone
	Connections []*Connection   // by name
	Pins        map[string]Pins // by connection
	Packages    map[string]LockedPackage

	connectionsFor map[string][]*Connection // by employee; those for everyone are under ""
	codes          map[string]string        // install code → folder name
	inputs         Digest                   // of the hashes that it was loaded from
	partial        bool                     // a file has errors, so what seems to be missing may be in it
	diagnostics    Diagnostics
}

// File is a file that another package parses.
type File struct {
	Path string
	Hash Hash
	Text string
}

// Employee returns nil if there is no such employee.
func (c *Company) Employee(slug string) *Employee {
	i, found := slices.BinarySearchFunc(c.Employees, slug, func(e *Employee, slug string) int {
		return strings.Compare(e.Slug, slug)
	})
	if !found {
		return nil
	}
	return c.Employees[i]
}

// employeeNear is Employee for a caller who can guess the index, as one can
// that walks a like company in order.
func (c *Company) employeeNear(i int, slug string) *Employee {
	if i < len(c.Employees) && c.Employees[i].Slug == slug {
		return c.Employees[i]
	}
	return c.Employee(slug)
}

// ChangedSince returns the employees that are new or different since previous.
func (c *Company) ChangedSince(previous *Company) []*Employee {
	var changed []*Employee
	for i, e := range c.Employees {
		if previous.employeeNear(i, e.Slug) != e {
			changed = append(changed, e)
		}
	}
	return changed
}

// Slugs yields the employees' slugs in order.
func (c *Company) Slugs(yield func(string) bool) {
	for _, e := range c.Employees {
		if !yield(e.Slug) {
			return
		}
	}
}

func sortedValues[T any](byName map[string]T) []T {
	values := make([]T, 0, len(byName))
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		values = append(values, byName[name])
	}
	return values
}
