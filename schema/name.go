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

// namer finds employees by the names that other files use.
type namer struct {
	*Company
	found    *Diagnostics
	display  map[string][]string
	nameless bool
	guesses  int
}

// maxGuesses bounds the searches for a nearest name, each of which reads every name.
const maxGuesses = 50

func (n *namer) checkSlug(name Ref) bool {
	if n.Employee(name.Name) != nil {
		return true
	}
	n.found.Errorf(name.At, "there is no employee %q%s", name.Name, n.guess(name.Name))
	return false
}

func (n *namer) guess(name string) string {
	if n.guesses++; n.guesses > maxGuesses {
		return ""
	}
	return DidYouMean(name, n.Slugs)
}

// resolve also takes a display name, as Nebo's files use.
func (n *namer) resolve(name Ref) (Ref, bool) {
	if n.Employee(name.Name) != nil {
		return name, true
	}
	if n.display == nil {
		n.display = map[string][]string{}
		for _, e := range n.Employees {
			n.nameless = n.nameless || e.nameless
			for _, spelling := range slices.Compact([]string{fold(e.Name), fold(e.Slug)}) {
				n.display[spelling] = append(n.display[spelling], e.Slug)
			}
		}
	}
	switch slugs := n.display[fold(name.Name)]; len(slugs) {
	case 0:
		return name, !n.nameless && n.checkSlug(name)
	case 1:
		return Ref{slugs[0], name.At}, true
	default:
		n.found.Errorf(name.At, "%q could be %s; use the folder's name", name.Name, ListOf(slugs, "or"))
		return name, false
	}
}
