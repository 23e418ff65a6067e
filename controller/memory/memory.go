// Package memory keeps what employees remember and what people prefer, as short
// notes on shelves. A View says which shelves an employee reads and writes, and
// nothing that it returns depends on any other shelf.
//
// It doesn't say what a person may do; the service does that.
package memory

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/memory/fulltext"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// Limits on what is kept.
const (
	MaxText        = 2000   // bytes in a note
	MaxNotes       = 10_000 // on a shelf of an employee's
	MaxPreferences = 50     // on a person's, which all go in a prompt
)

// Layer is a kind of shelf.
type Layer string

const (
	LayerPreferences Layer = "preferences"
	LayerOwn         Layer = "own"
	LayerContext     Layer = "context"
)

// Shelf is a person's preferences, an employee's own memory, or its memory of one context.
type Shelf struct{ Person, Employee, Context string }

// Layer says which of the three it is.
func (s Shelf) Layer() Layer {
	if s.Person != "" {
		return LayerPreferences
	} else if s.Context != "" {
		return LayerContext
	}
	return LayerOwn
}

// A note is indexed under its shelf, and under the person or employee that holds the shelf.
func (s Shelf) key() string       { return fmt.Sprintf("%s %q", s.holderKey(), s.Context) }
func (s Shelf) holderKey() string { return fmt.Sprintf("%q %q", s.Person, s.Employee) }

// onShelf is the condition for the first three arguments that Shelf.and gives.
const onShelf = `person = $1 AND employee = $2 AND context = $3`

func (s Shelf) and(more ...any) []any { return append([]any{s.Person, s.Employee, s.Context}, more...) }

// Note is one thing remembered.
type Note struct {
	ID        string
	Layer     Layer
	Text      string
	Shelf     Shelf
	WrittenBy string // a person or a run
	WrittenAt store.Time
	Seq       int64 // counts the notes of all shelves, so no employee may see it
}

const selectNotes = `SELECT seq, id, person, employee, context, text, written_by, written_at FROM notes`

func (n *Note) columns() []any {
	return []any{&n.Seq, &n.ID, &n.Shelf.Person, &n.Shelf.Employee, &n.Shelf.Context, &n.Text, &n.WrittenBy, &n.WrittenAt}
}

func read(ctx context.Context, from store.Reader, conditions string, args ...any) ([]Note, error) {
	notes, err := store.All(ctx, from, (*Note).columns, selectNotes+conditions, args...)
	for i := range notes {
		notes[i].Layer = notes[i].Shelf.Layer()
	}
	return notes, err
}

// NoSuchNote is the one answer for a note that doesn't exist, and for one that the caller may not know of.
func NoSuchNote(id string) error { return Refusef("there is no memory %.40q", id) }

// search returns the best of the notes that are indexed under the keys.
func search(ctx context.Context, from store.Reader, keys []string, words string, limit int) ([]Note, error) {
	query, limit, err := ParseSearch(words, limit)
	if err != nil {
		return nil, err
	}
	best, err := query.Notes(ctx, from, keys, limit)
	if err != nil {
		return nil, err
	}
	var notes []Note
	for _, seq := range best {
		found, err := read(ctx, from, ` WHERE seq = $1`, seq)
		if err != nil {
			return nil, err
		}
		// A note may have gone since the index was read, and another shelf's taken its number.
		if len(found) == 1 && (slices.Contains(keys, found[0].Shelf.key()) || slices.Contains(keys, found[0].Shelf.holderKey())) {
			notes = append(notes, found[0])
		}
	}
	return notes, nil
}

func (s Shelf) newest(ctx context.Context, from store.Reader, before int64, limit int) ([]Note, error) {
	return read(ctx, from, ` WHERE `+onShelf+` AND seq < $4 ORDER BY seq DESC LIMIT $5`, s.and(before, limit)...)
}

// CheckNote says why a text can't be a note.
func CheckNote(text string) error {
	if err := CheckText("the memory", text, MaxText); err != nil || !schema.HoldsSecret("", text) {
		return err
	}
	return Refusef("the memory seems to hold a password or a key, and those belong in a connection; if it has none, word it another way")
}

// Write adds a note, or given an id, replaces that note of the shelf. Adding
// what the shelf already has returns the note that has it.
func (s Shelf) Write(tx *store.Tx, id, text, by string) (Note, error) {
	if err := CheckNote(text); err != nil {
		return Note{}, err
	}
	n := Note{ID: id, Layer: s.Layer(), Text: strings.TrimSpace(text), Shelf: s, WrittenBy: by, WrittenAt: store.Now()}
	digest := fmt.Sprintf("%.16x", sha256.Sum256([]byte(n.Text)))
	same, err := read(context.Background(), tx, ` WHERE `+onShelf+` AND digest = $4 AND id <> $5`, s.and(digest, id)...)
	switch {
	case err != nil:
	case len(same) > 0 && id == "":
		return same[0], nil
	case len(same) > 0:
		err = Refusef("%s already says that", same[0].ID)
	case id == "":
		n.ID, err = store.NewID("mem"), s.checkRoom(tx)
	default:
		err = s.Delete(tx, id)
	}
	if err != nil {
		return Note{}, err
	}
	err = tx.QueryRowContext(context.Background(), `INSERT INTO notes (person, employee, context, id, text, digest, written_by, written_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8) RETURNING seq`, s.and(n.ID, n.Text, digest, by, n.WrittenAt)...).Scan(&n.Seq)
	if err != nil {
		return Note{}, err
	}
	return n, fulltext.AddNote(tx, n.Seq, n.Text, s.key(), s.holderKey())
}

func (s Shelf) checkRoom(tx *store.Tx) error {
	limit, count := MaxNotes, 0
	if s.Layer() == LayerPreferences {
		limit = MaxPreferences
	}
	if err := tx.QueryRowContext(context.Background(), `SELECT count(*) FROM notes WHERE `+onShelf, s.and()...).Scan(&count); err != nil || count < limit {
		return err
	}
	return Refusef("this memory is full, at %d notes; replace or forget one first", limit)
}

// Delete removes a note of the shelf.
func (s Shelf) Delete(tx *store.Tx, id string) error {
	gone, err := store.All(context.Background(), tx, store.Column[int64], `DELETE FROM notes WHERE `+onShelf+` AND id = $4 RETURNING seq`, s.and(id)...)
	if err != nil {
		return err
	} else if len(gone) == 0 {
		return NoSuchNote(id)
	}
	return fulltext.DropNote(tx, gone[0])
}
