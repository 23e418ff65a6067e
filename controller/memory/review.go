package memory

import (
	"cmp"
	"context"
	"math"

	"github.com/charter-controller/charter/controller/store"
)

// What is here looks across shelves, so it is for people. An employee has only its View.

// Get returns a note from any shelf.
func Get(ctx context.Context, from store.Reader, id string) (Note, error) {
	notes, err := read(ctx, from, ` WHERE id = $1`, id)
	if err == nil && len(notes) == 0 {
		err = NoSuchNote(id)
	}
	return append(notes, Note{})[0], err
}

// List returns the notes from before a Seq, if one is given, the newest first.
// An employee's shelf with no context stands for all of that employee's.
func List(ctx context.Context, from store.Reader, s Shelf, before int64, limit int) ([]Note, error) {
	if before = cmp.Or(before, math.MaxInt64); s.Layer() != LayerOwn {
		return s.newest(ctx, from, before, limit)
	}
	return read(ctx, from, ` WHERE employee = $1 AND seq < $2 ORDER BY seq DESC LIMIT $3`, s.Employee, before, limit)
}

// Search returns, of the notes that List would, those that best match some words.
func Search(ctx context.Context, from store.Reader, s Shelf, words string) ([]Note, error) {
	key := s.holderKey()
	if s.Layer() == LayerContext {
		key = s.key()
	}
	return search(ctx, from, []string{key}, words, MaxResults)
}

// Holder is a person or an employee that has notes.
type Holder struct {
	Person, Employee string
	Notes, Contexts  int
}

// Holders returns them all, the employees first.
func Holders(ctx context.Context, from store.Reader) ([]Holder, error) {
	return store.All(ctx, from, func(h *Holder) []any { return []any{&h.Person, &h.Employee, &h.Notes, &h.Contexts} },
		`SELECT person, employee, count(*), count(DISTINCT nullif(context, '')) FROM notes GROUP BY person, employee ORDER BY person, employee`)
}
