// Package schema turns the files of a company repository into a checked
// Company, with every name resolved and every cron line, template and path
// already parsed. The formats and the catalog are defined by the CUE files
// beside it.
//
// It reads only the Tree that it is given, and runs nothing that it finds there.
package schema

import (
	"iter"
	"maps"
	"slices"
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

	places  map[string]int // of each slug in Employees
	sources []*Employee    // the same, before they were linked
	events  eventIndex
	parts   map[string][]part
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
	if i, found := c.places[slug]; found {
		return c.Employees[i]
	}
	return nil
}

// Changes yields each employee that differs since previous, as it was and as it
// is, in order of slug. A side on which it is absent is nil.
func (c *Company) Changes(previous *Company) iter.Seq2[*Employee, *Employee] {
	return func(yield func(before, after *Employee) bool) {
		for i, j := range pairUp(previous.Employees, c.Employees) {
			before, after := employeeAt(previous.Employees, i), employeeAt(c.Employees, j)
			if before != after && !yield(before, after) {
				return
			}
		}
	}
}

// ChangedSince returns the employees that are new or different since previous.
func (c *Company) ChangedSince(previous *Company) (changed []*Employee) {
	for _, e := range c.Changes(previous) {
		if e != nil {
			changed = append(changed, e)
		}
	}
	return changed
}

const absent = -1

// pairUp yields each slug's place in two sorted lists. It doesn't look inside
// what they share, which in a large company is most of the cost of a walk.
func pairUp(before, after []*Employee) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for i, j, more := 0, 0, true; more && (i < len(before) || j < len(after)); {
			switch was, is := employeeAt(before, i), employeeAt(after, j); {
			case was == is || was != nil && is != nil && was.Slug == is.Slug:
				more, i, j = yield(i, j), i+1, j+1
			case is == nil || was != nil && was.Slug < is.Slug:
				more, i = yield(i, absent), i+1
			default:
				more, j = yield(absent, j), j+1
			}
		}
	}
}

func employeeAt(employees []*Employee, i int) *Employee {
	if i == absent || i == len(employees) {
		return nil
	}
	return employees[i]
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
