package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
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
	entries, err := d.edit(before.root, "", files)
	if err != nil {
		return "", err
	}
	return r.storeCommit(d, d.add(plumbing.TreeObject, encodeFolder(entries)), message, author, parents...)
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

// edit returns the entries of the folder at prefix once files, which are named
// from that folder, have been applied to it.
func (d draft) edit(folder schema.Hash, prefix string, files map[string][]byte) ([]folderEntry, error) {
	if strings.Count(prefix, "/") > schema.MaxDepth {
		return nil, errTooDeep
	}
	existing, err := d.objects.folder(folder)
	if err != nil {
		return nil, err
	}
	entries := make(map[string]folderEntry, len(existing))
	for _, entry := range existing {
		entries[entry.Name] = entry
	}
	inner := map[string]map[string][]byte{}
	for path, content := range files {
		name, rest, nested := strings.Cut(path, "/")
		if err := checkName(name); err != nil {
			return nil, fmt.Errorf("%q: %w", prefix+path, err)
		}
		switch {
		case nested && inner[name] == nil:
			inner[name] = map[string][]byte{rest: content}
		case nested:
			inner[name][rest] = content
		case entries[name].Kind == schema.EntryFolder:
			return nil, fmt.Errorf("%q is a folder, not a file", prefix+name)
		case content == nil:
			delete(entries, name)
		case entries[name].mode == modeExecutable:
			entries[name] = newEntry(name, modeExecutable, d.add(plumbing.BlobObject, content))
		default:
			entries[name] = newEntry(name, modeFile, d.add(plumbing.BlobObject, content))
		}
	}
	for name, files := range inner {
		entry, exists := entries[name]
		if exists && entry.Kind != schema.EntryFolder {
			return nil, fmt.Errorf("%q is not a folder", prefix+name)
		}
		children, err := d.edit(entry.Hash, prefix+name+"/", files)
		if err != nil {
			return nil, err
		}
		if delete(entries, name); len(children) > 0 {
			entries[name] = newEntry(name, modeFolder, d.add(plumbing.TreeObject, encodeFolder(children)))
		}
	}
	return slices.Collect(maps.Values(entries)), nil
}
