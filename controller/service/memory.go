package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

// Anyone may read what an employee remembers, as they may read the runs in which it
// learned it. Only an owner may change it: a memory steers the employee with no
// sign-off, and deleting one can loosen as much as adding one. Preferences are
// their person's alone, until the person has left and an owner may clear them.

const (
	memoryPage    = 500
	maxContextKey = 300 // bytes
)

const (
	eventRemembered journal.Event = "remembered"
	eventCorrected  journal.Event = "corrected"
	eventForgotten  journal.Event = "forgotten"
)

// asInvalid marks a refusal as the caller's error.
func asInvalid(err error) error {
	if errors.As(err, new(memory.Refusal)) {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return err
}

func (s *Service) maySeePreferences(who auth.Identity, person string) bool {
	return person == "" || person == who.Person || who.Role == schema.RoleOwner && s.Reconciler.Current().Live.Company.People[person] == nil
}

// shelf returns the shelf that a request names, if the caller may read it.
func (s *Service) shelf(who auth.Identity, named client.Shelf) (memory.Shelf, error) {
	if named.Employee == "" {
		named.Person = cmp.Or(named.Person, who.Person)
	}
	switch {
	case named.Person != "" && named.Employee+named.Context != "":
		return memory.Shelf{}, fmt.Errorf("%w: name a person, or an employee with or without a context", ErrInvalid)
	case !s.maySeePreferences(who, named.Person):
		return memory.Shelf{}, fmt.Errorf("%w: %.100s's preferences are their own", ErrForbidden, named.Person)
	}
	return memory.Shelf(named), nil
}

// MemoryHolders says who has memories that the caller may read.
func (s *Service) MemoryHolders(ctx context.Context, who auth.Identity) ([]client.MemoryHolder, error) {
	all, err := memory.Holders(ctx, s.DB)
	all = slices.DeleteFunc(all, func(h memory.Holder) bool { return !s.maySeePreferences(who, h.Person) })
	return each(all, func(h memory.Holder) client.MemoryHolder { return client.MemoryHolder(h) }), err
}

// Memories returns the page that follows the memory whose Seq is before.
func (s *Service) Memories(ctx context.Context, who auth.Identity, named client.Shelf, before int64) ([]client.Memory, error) {
	return s.readMemories(ctx, who, named, func(shelf memory.Shelf) ([]memory.Note, error) {
		return memory.List(ctx, s.DB, shelf, before, memoryPage)
	})
}

// SearchMemories returns the best matches for some words.
func (s *Service) SearchMemories(ctx context.Context, who auth.Identity, named client.Shelf, words string) ([]client.Memory, error) {
	return s.readMemories(ctx, who, named, func(shelf memory.Shelf) ([]memory.Note, error) { return memory.Search(ctx, s.DB, shelf, words) })
}

func (s *Service) readMemories(ctx context.Context, who auth.Identity, named client.Shelf, read func(memory.Shelf) ([]memory.Note, error)) ([]client.Memory, error) {
	shelf, err := s.shelf(who, named)
	if err != nil {
		return nil, err
	}
	// A retired employee's memory stays, so a name is a typo only if it has none.
	if shelf.Employee != "" && s.Reconciler.Current().Live.Company.Employee(shelf.Employee) == nil {
		if kept, err := memory.List(ctx, s.DB, memory.Shelf{Employee: shelf.Employee}, 0, 1); err != nil || len(kept) == 0 {
			return nil, cmp.Or(err, s.checkReader(shelf))
		}
	}
	notes, err := read(shelf)
	return each(notes, wireMemory), asInvalid(err)
}

// checkReader refuses an employee's shelf that the employee would never read.
func (s *Service) checkReader(shelf memory.Shelf) error {
	if shelf.Person != "" {
		return nil
	}
	switch e, err := s.liveEmployee(shelf.Employee); {
	case err != nil:
		return err
	case shelf.Context != "" && !e.Memory.ContextIsolated:
		return fmt.Errorf("%w: %s isn't isolated, so it has one memory for all contexts", ErrInvalid, e.Slug)
	case shelf.Context != "":
		return asInvalid(memory.CheckText("the context", shelf.Context, maxContextKey))
	case e.Memory.ContextIsolated && !e.Memory.InheritUser:
		return fmt.Errorf("%w: %s reads only the memory of a context, so name one", ErrInvalid, e.Slug)
	}
	return nil
}

// WriteMemory adds or corrects a memory.
func (s *Service) WriteMemory(ctx context.Context, who auth.Identity, request client.MemoryRequest) (client.Memory, error) {
	event := eventCorrected
	if request.ID == "" {
		event = eventRemembered
	} else if request.Shelf != (client.Shelf{}) {
		return client.Memory{}, fmt.Errorf("%w: a correction can't move a memory, so give only its id and its text", ErrInvalid)
	}
	if err := s.refuseSecrets(request.Text, request.Context); err != nil {
		return client.Memory{}, err
	}
	return s.changeMemory(ctx, who, event, func(tx *store.Tx) (n memory.Note, err error) {
		if request.ID != "" {
			n, err = s.noteFor(ctx, tx, who, request.ID)
		} else if n.Shelf, err = s.shelf(who, request.Shelf); err == nil {
			err = cmp.Or(mayChange(who, n.Shelf), s.checkReader(n.Shelf))
		}
		if err != nil {
			return n, err
		} else if n.Shelf.Person != "" && n.Shelf.Person != who.Person {
			return n, fmt.Errorf("%w: no one else may write %.100s's preferences", ErrForbidden, n.Shelf.Person)
		}
		return n.Shelf.Write(tx, request.ID, request.Text, who.Person)
	})
}

// DeleteMemory returns the memory that it deleted.
func (s *Service) DeleteMemory(ctx context.Context, who auth.Identity, id string) (client.Memory, error) {
	return s.changeMemory(ctx, who, eventForgotten, func(tx *store.Tx) (memory.Note, error) {
		n, err := s.noteFor(ctx, tx, who, id)
		if err != nil {
			return n, err
		}
		return n, n.Shelf.Delete(tx, id)
	})
}

// noteFor returns a note that the caller means to change.
func (s *Service) noteFor(ctx context.Context, tx *store.Tx, who auth.Identity, id string) (memory.Note, error) {
	n, err := memory.Get(ctx, tx, id)
	if err != nil {
		return n, err
	} else if !s.maySeePreferences(who, n.Shelf.Person) {
		return n, memory.NoSuchNote(id)
	}
	return n, mayChange(who, n.Shelf)
}

func mayChange(who auth.Identity, shelf memory.Shelf) error {
	if shelf.Person == who.Person {
		return nil
	}
	return require(who, schema.RoleOwner, "change what an employee remembers")
}

// changeMemory makes a change and puts it on record. Everyone reads the journal and
// nothing leaves it, so it gets no text of a preference, or of what is being deleted.
func (s *Service) changeMemory(ctx context.Context, who auth.Identity, event journal.Event, change func(*store.Tx) (memory.Note, error)) (client.Memory, error) {
	var n memory.Note
	err := s.DB.Update(ctx, func(tx *store.Tx) (err error) {
		if n, err = change(tx); err != nil {
			return err
		}
		record := client.MemoryRequest{ID: n.ID, Shelf: client.Shelf(n.Shelf)}
		if n.Layer != memory.LayerPreferences && event != eventForgotten {
			record.Text = n.Text
		}
		args, _ := tool.Encode(record) // strings always encode
		return s.recordChange(tx, who, journal.Entry{Event: event, Employee: n.Shelf.Employee, Args: args, Detail: n.ID})
	})
	if err != nil {
		return client.Memory{}, asInvalid(err)
	}
	return wireMemory(n), nil
}

func (s *Service) recordChange(tx *store.Tx, who auth.Identity, e journal.Entry) error {
	e.Person, e.Commit = who.Person, s.Reconciler.Current().Live.Commit
	return journal.Append(tx, e)
}

func (s *Service) refuseSecrets(texts ...string) error {
	if slices.ContainsFunc(texts, func(text string) bool { return s.Gate.Secrets.In([]byte(text)) }) {
		return fmt.Errorf("%w: the text holds the value of one of the company's secrets, which no employee may see", ErrInvalid)
	}
	return nil
}

func wireMemory(n memory.Note) client.Memory {
	return client.Memory{ID: n.ID, Layer: string(n.Layer), Shelf: client.Shelf(n.Shelf), Text: n.Text, WrittenBy: n.WrittenBy, WrittenAt: n.WrittenAt.Time, Seq: n.Seq}
}
