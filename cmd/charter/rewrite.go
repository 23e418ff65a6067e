package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// edited is a change that has been written.
type edited struct {
	hire.Change
	before, after *revision.Revision
}

// editCompany writes a change to the work tree only if `charter check` passes with it.
func editCompany(ctx context.Context, decide func(before *revision.Revision) (hire.Change, error)) (done edited, err error) {
	root, err := companyRoot()
	if err != nil {
		return done, err
	}
	turn, err := takeTurn(root)
	if err != nil {
		return done, err
	}
	defer turn.Close()
	if done.before, err = buildWorkTree(ctx, nil); err != nil {
		return done, err
	} else if done.Change, err = decide(done.before); err != nil {
		return done, err
	}
	tree, err := source.Overlay(done.before.Tree, done.Files)
	if err != nil {
		return done, err
	} else if done.after, err = revision.Build(ctx, tree, done.before); err != nil {
		return done, fmt.Errorf("nothing was written, since the company would be invalid: %w", err)
	} else if err := checkUnchanged(root, done.before.Tree, done.Files); err != nil {
		return done, err
	}
	return done, source.WriteFiles(root, done.Files)
}

// takeTurn keeps two commands from each writing a folder's index or lock without the other's entry.
func takeTurn(dir string) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	} else if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

// checkUnchanged refuses to overwrite what the change was made without seeing:
// a file that git ignores, or one that was saved while a question waited.
func checkUnchanged(root string, seen schema.Tree, files map[string][]byte) error {
	for path := range files {
		content, err := os.ReadFile(filepath.Join(root, path))
		if err != nil {
			continue // there is nothing to lose
		}
		if entry, _, err := source.Find(seen, path); err != nil {
			return err
		} else if entry.Kind == schema.EntryFile && entry.Hash != source.BlobHash(content) {
			return fmt.Errorf("nothing was written, since %s has just changed, or git ignores it", path)
		}
	}
	return nil
}

// history reads the files of the company's commits. It is nil where there are none.
func history() schema.Tree {
	checkout, err := source.FindCheckout(".")
	if err != nil {
		return nil
	}
	head, err := checkout.Resolve("HEAD")
	if err != nil {
		return nil
	}
	tree, _ := checkout.Tree(head)
	return tree
}

// writeInto writes a file of the work tree, and follows no link out of it.
func writeInto(root, path string, content []byte) error {
	tree, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer tree.Close()
	if err := tree.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return tree.WriteFile(path, content, 0o644)
}
