package memory

import (
	"context"
	"math"
	"slices"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/schema"
)

// View is what one employee may read and write in one piece of work. The zero View has nothing.
type View struct {
	reads  []Shelf // preferences first, then the nearest
	writes Shelf
}

// ViewOf returns an employee's view at a desk, in work that someone started.
//
//	setting           reads                      writes
//	default           own                        own
//	inherit_user      preferences, own           own
//	context_isolated  context                    context
//	both              preferences, context, own  context
//
// One that isn't isolated, at work for one that is, reads the context beside its own, and writes only there.
func ViewOf(company *schema.Company, employee *schema.Employee, desk workspace.Desk, startedBy string) View {
	if CheckDesk(employee, desk) != nil {
		return View{}
	}
	v := View{writes: Shelf{Employee: desk.Employee, Context: desk.Context}}
	if employee.Memory.ContextIsolated && !employee.Memory.InheritUser {
		v.reads = []Shelf{v.writes}
		return v
	}
	if person := personOf(company, startedBy); person != "" && employee.Memory.InheritUser {
		v.reads = []Shelf{{Person: person}}
	}
	v.reads = slices.Compact(append(v.reads, v.writes, Shelf{Employee: desk.Employee}))
	return v
}

// CheckDesk keeps an isolated employee whose work has no context from falling back on what all contexts share.
func CheckDesk(employee *schema.Employee, desk workspace.Desk) error {
	if employee == nil || desk.Employee != employee.Slug || employee.Memory.ContextIsolated && desk.Context == "" {
		return errNoDesk()
	}
	return nil
}

func errNoDesk() error { return Refusef("this work has no memory to write to") }

// personOf says whose preferences apply: those of whoever started the work, or else of the only owner.
func personOf(company *schema.Company, startedBy string) (name string) {
	if company.People[startedBy] != nil {
		return startedBy
	}
	for _, person := range company.People {
		if person.Role == schema.RoleOwner {
			if name != "" {
				return ""
			}
			name = person.Name
		}
	}
	return name
}

// maxRecent bounds what Recent reads from one shelf, however short its notes are.
const maxRecent = 100

// Recent returns the notes for a prompt, with at most maxBytes of text: preferences
// first, and the newest first within a layer. more says that some were left out.
func (v View) Recent(ctx context.Context, from store.Reader, maxBytes int) (notes []Note, more bool, err error) {
	for _, shelf := range v.reads {
		newest, err := shelf.newest(ctx, from, math.MaxInt64, maxRecent+1)
		if err != nil {
			return nil, false, err
		}
		for i, n := range newest {
			if i == maxRecent || len(n.Text) > maxBytes {
				more = true
				break
			}
			notes, maxBytes = append(notes, n), maxBytes-len(n.Text)
		}
	}
	return notes, more, nil
}

// Search returns the notes in view that best match some words.
func (v View) Search(ctx context.Context, from store.Reader, words string, limit int) ([]Note, error) {
	keys := make([]string, len(v.reads))
	for i, shelf := range v.reads {
		keys[i] = shelf.key()
	}
	return search(ctx, from, keys, words, limit)
}

// Remember adds a note, or replaces the one with an id.
func (v View) Remember(tx *store.Tx, id, text, by string) (Note, error) {
	if err := v.checkWritable(tx, id); err != nil {
		return Note{}, err
	}
	return v.writes.Write(tx, id, text, by)
}

// Forget deletes a note.
func (v View) Forget(tx *store.Tx, id string) error {
	if err := v.checkWritable(tx, id); err != nil {
		return err
	}
	return v.writes.Delete(tx, id)
}

// checkWritable explains why a note that can be read can't be changed. Of any other it says nothing.
func (v View) checkWritable(tx *store.Tx, id string) error {
	if v.writes.Employee == "" {
		return errNoDesk()
	}
	found, err := read(context.Background(), tx, ` WHERE id = $1`, id)
	if len(found) == 1 && found[0].Shelf != v.writes && slices.Contains(v.reads, found[0].Shelf) {
		return Refusef("%s is in the layer %q, which you can only read; a person can change it", id, found[0].Layer)
	}
	return err
}
