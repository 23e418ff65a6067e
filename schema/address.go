package schema

import "slices"

// Named returns the employees that a slug or a display name can mean, as people type them.
func (c *Company) Named(name string) (found []*Employee) {
	if e := c.Employee(name); e != nil {
		return []*Employee{e}
	} else if name = fold(name); name == "" {
		return nil
	}
	for _, e := range c.Employees {
		if fold(e.Slug) == name || fold(e.Name) == name {
			found = append(found, e)
		}
	}
	return found
}

// TeamNamed finds a team by its slug or its display name, or returns nil.
func (c *Company) TeamNamed(name string) (found *Team) {
	for _, t := range c.Teams {
		if t.Slug == name {
			return t
		} else if found == nil && (fold(t.Slug) == fold(name) || fold(t.Name) == fold(name)) {
			found = t
		}
	}
	return found
}

// Has reports whether an employee is a member.
func (t *Team) Has(slug string) bool {
	return slices.ContainsFunc(t.Members, func(member Ref) bool { return member.Name == slug })
}

// Accepts reports whether a coworker may hand the employee work by message. A nil employee accepts none.
func (e *Employee) Accepts(sender string) bool {
	return e != nil && (e.AcceptsFrom == nil || slices.ContainsFunc(e.AcceptsFrom, func(from Ref) bool { return from.Name == sender }))
}

// ModelFor returns the model of a name, or else the default.
func (c *Commons) ModelFor(name string) (Model, bool) {
	m, found := c.Models[name]
	if !found {
		m, found = c.Models["default"]
	}
	return m, found
}

// ShortName is the folder's name of a skill or a plugin, however it is referred to.
func (c *Commons) ShortName(reference string) string { return c.shortName(reference) }
