package workspace

import "github.com/charter-controller/charter/schema"

// Desk is where one employee keeps files and memories. An employee whose memory
// is isolated has one for each context, and any other has one in all.
type Desk struct {
	Employee string
	Context  string // empty unless the employee is isolated
}

// DeskOf returns the desk for work in a context. It is isolated if any of the
// given versions of the employee is, so that a push can't merge two contexts midway.
func DeskOf(slug, context string, versions ...*schema.Employee) Desk {
	for _, e := range versions {
		if e != nil && e.Memory.ContextIsolated {
			return Desk{slug, context}
		}
	}
	return Desk{Employee: slug}
}
