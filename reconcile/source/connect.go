package source

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/charter-controller/charter/schema"
)

// A link is one object's claim that another exists.
type link struct {
	hash schema.Hash
	kind plumbing.ObjectType
	// For a folder, the stored folder at the same path, if there is one. What
	// the two share needs no second look.
	stored schema.Hash
}

// connect checks that all that tip refers to exists and is well formed. It
// returns the quarantined objects among them, so that nothing else in the pack
// is ever stored.
func (o *Objects) connect(ctx context.Context, tip string, kind plumbing.ObjectType) (map[schema.Hash]object, error) {
	if tip == "" {
		return nil, nil
	}
	hash, err := parseHash(tip)
	if err != nil {
		return nil, err
	}
	w := linkWalk{objects: o, storedRoot: o.rootBehind(hash), kinds: map[schema.Hash]plumbing.ObjectType{}, needed: map[schema.Hash]object{}}
	if err := w.follow(link{hash: hash, kind: kind}); err != nil {
		return nil, err
	}
	for len(w.pending) > 0 {
		next := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		if err := errors.Join(ctx.Err(), w.inspect(next)); err != nil {
			return nil, err
		}
	}
	return w.needed, nil
}

type linkWalk struct {
	objects    *Objects
	storedRoot schema.Hash                         // what the push most likely builds on
	kinds      map[schema.Hash]plumbing.ObjectType // of every object met
	needed     map[schema.Hash]object
	pending    []link // needed, and not yet inspected
}

func (w *linkWalk) follow(l link) error {
	kind, met := w.kinds[l.hash]
	if !met {
		var err error
		if kind, err = w.meet(l); err != nil {
			return err
		}
		w.kinds[l.hash] = kind
	}
	if l.kind != plumbing.AnyObject && l.kind != kind {
		return fmt.Errorf("%s is a %s, not a %s", l.hash, kind, l.kind)
	}
	return nil
}

// meet finds an object's kind, and queues it for inspection if it is new.
func (w *linkWalk) meet(l link) (plumbing.ObjectType, error) {
	if found, quarantined := w.objects.stagedObjects()[l.hash]; quarantined {
		w.needed[l.hash] = found
		w.pending = append(w.pending, link{l.hash, found.kind, l.stored})
		return found.kind, nil
	}
	if string(l.hash[:]) == emptyFolder {
		return plumbing.TreeObject, nil
	}
	found, err := w.objects.disk.read(l.hash, 0)
	switch {
	case errors.Is(err, schema.ErrTooLarge):
		return found.kind, nil
	case errors.Is(err, ErrNotFound):
		return 0, fmt.Errorf("the push lacks %s; from a shallow clone, run git fetch --unshallow first", l.hash)
	}
	return found.kind, err
}

func (w *linkWalk) inspect(l link) error {
	switch l.kind {
	case plumbing.CommitObject:
		return w.inspectCommit(l.hash)
	case plumbing.TreeObject:
		return w.inspectFolder(l)
	case plumbing.TagObject:
		return w.inspectTag(l.hash)
	}
	return nil
}

func (w *linkWalk) inspectCommit(hash schema.Hash) error {
	c, err := w.objects.commit(hash)
	if err != nil {
		return err
	}
	if !signature.MatchString(c.author) || !signature.MatchString(c.committer) {
		return fmt.Errorf("commit %s has a malformed author or committer", hash)
	}
	for _, parent := range c.parents {
		if err := w.follow(link{hash: parent, kind: plumbing.CommitObject}); err != nil {
			return err
		}
	}
	return w.follow(link{c.root, plumbing.TreeObject, w.storedRoot})
}

// rootBehind returns the top folder of the first stored commit down the first
// parents of tip, or the zero hash. What can't be read is for the walk to report.
func (o *Objects) rootBehind(tip schema.Hash) schema.Hash {
	for {
		c, err := o.commit(tip)
		if _, quarantined := o.stagedObjects()[tip]; err == nil && !quarantined {
			return c.root
		} else if err != nil || len(c.parents) == 0 {
			return schema.Hash{}
		}
		tip = c.parents[0]
	}
}

func (w *linkWalk) inspectFolder(l link) error {
	entries, err := w.objects.folder(l.hash)
	if err != nil {
		return err
	}
	stored, err := w.objects.folder(l.stored)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		for len(stored) > 0 && compareEntries(stored[0].Entry, entry.Entry) < 0 {
			stored = stored[1:]
		}
		var before schema.Entry
		if len(stored) > 0 && compareEntries(stored[0].Entry, entry.Entry) == 0 {
			before = stored[0].Entry
		}
		switch {
		case entry.Entry == before, entry.Kind == schema.EntrySubmodule:
		case entry.Kind == schema.EntryFolder:
			err = w.follow(link{entry.Hash, plumbing.TreeObject, before.Hash})
		default:
			err = w.follow(link{hash: entry.Hash, kind: plumbing.BlobObject})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *linkWalk) inspectTag(hash schema.Hash) error {
	text, _, _ := strings.Cut(string(w.needed[hash].data), "\n\n")
	fields := header(text)
	target, hashErr := parseHash(fields.take("object"))
	kind, kindErr := plumbing.ParseObjectType(fields.take("type"))
	name, tagger := fields.take("tag"), fields.take("tagger")
	if hashErr != nil || kindErr != nil || name == "" || tagger != "" && !signature.MatchString(tagger) {
		return fmt.Errorf("tag %s is malformed", hash)
	}
	return w.follow(link{hash: target, kind: kind})
}
