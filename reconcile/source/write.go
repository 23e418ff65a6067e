package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/charter-controller/charter/schema"
)

// CommitFiles durably stores a commit that changes parent's files, and moves no
// branch. Keys are paths with slashes; nil content removes the file. A parent of
// "" starts a history.
func (r *Repo) CommitFiles(ctx context.Context, parent string, files map[string][]byte, message string, author Author) (string, error) {
	if err := errors.Join(ctx.Err(), checkCommit(message, author)); err != nil {
		return "", err
	}
	var before commitObject
	var parents []string
	if parent != "" {
		var err error
		if before, err = r.namedCommit(parent); err != nil {
			return "", err
		}
		parents = []string{parent}
	}
	d := draft{r.Objects, map[schema.Hash]object{}}
	root, err := d.editor().apply(before.root, files)
	if err != nil {
		return "", err
	}
	return r.storeCommit(d, root, message, author, parents...)
}

func checkCommit(message string, author Author) error {
	if strings.TrimSpace(message) == "" || strings.Contains(message, "\x00") || len(message) > schema.MaxFileSize {
		return errors.New("a commit needs a message, in text of at most 1 MB")
	}
	return author.check()
}

func (r *Repo) storeCommit(d draft, root schema.Hash, message string, author Author, parents ...string) (string, error) {
	text := fmt.Appendf(nil, "tree %s\n", root)
	for _, parent := range parents {
		text = fmt.Appendf(text, "parent %s\n", strings.ToLower(parent))
	}
	stamp := fmt.Sprintf("%s %d +0000", author, time.Now().Unix())
	commit := d.add(plumbing.CommitObject, fmt.Appendf(text, "author %s\ncommitter %s\n\n%s\n", stamp, stamp, strings.TrimSpace(message)))
	if err := writePack(r.dir, d.added); err != nil {
		return "", err
	}
	return commit.String(), nil
}

// A draft collects the objects of a commit that is being written.
type draft struct {
	objects *Objects
	added   map[schema.Hash]object
}

func (d draft) add(kind plumbing.ObjectType, data []byte) schema.Hash {
	added := object{kind, data}
	hash := added.hash()
	d.added[hash] = added
	return hash
}

func (d draft) editor() editor {
	return editor{
		list:      d.objects.folder,
		addFile:   func(content []byte) schema.Hash { return d.add(plumbing.BlobObject, content) },
		addFolder: func(entries []folderEntry) schema.Hash { return d.add(plumbing.TreeObject, encodeFolder(entries)) },
	}
}
