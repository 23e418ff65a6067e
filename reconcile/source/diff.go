package source

import (
	"context"
	"path"

	"github.com/charter-controller/charter/schema"
)

// Diff is the patch from one commit to another, for people to read. A file that
// is removed is named, and its lines are left out.
func (r *Repo) Diff(ctx context.Context, from, to string) (string, error) {
	for _, commit := range []string{from, to} {
		if _, err := r.namedCommit(commit); err != nil {
			return "", err
		}
	}
	return r.git.diff(ctx, from, to)
}

// MergeDiff is the Diff that merging head would make to base.
func (o *Objects) MergeDiff(ctx context.Context, base, head string) (patch string, err error) {
	err = o.withMerge(ctx, base, head, func(scratch program, root schema.Hash) (err error) {
		patch, err = scratch.diff(ctx, base, root.String())
		return err
	})
	return patch, err
}

func (g program) diff(ctx context.Context, from, to string) (string, error) {
	return g.run(ctx, "diff-tree", "--patch", "--irreversible-delete", "--no-ext-diff", "--no-textconv", from, to)
}

// Changes returns the files that make one tree into another, as CommitFiles takes them.
func Changes(from, to schema.Tree) (map[string][]byte, error) {
	c := comparison{from, to, map[string][]byte{}}
	return c.files, c.entry("", schema.Entry{Kind: schema.EntryFolder, Hash: from.Root()}, schema.Entry{Kind: schema.EntryFolder, Hash: to.Root()})
}

type comparison struct {
	from, to schema.Tree
	files    map[string][]byte
}

// entry compares what stands at one path. The zero Entry is nothing.
func (c comparison) entry(name string, was, is schema.Entry) error {
	switch {
	case was == is:
		return nil
	case isFile(is):
		content, err := c.to.Read(is.Hash, MaxInflatedSize)
		if c.files[name] = append([]byte{}, content...); err != nil { // never nil, which would remove an empty file
			return err
		}
	case isFile(was):
		c.files[name] = nil
	}
	children := map[string][2]schema.Entry{}
	for side, tree := range []schema.Tree{c.from, c.to} {
		folder := []schema.Entry{was, is}[side]
		if folder.Kind != schema.EntryFolder {
			continue
		}
		entries, err := tree.List(folder.Hash)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			pair := children[entry.Name]
			pair[side] = entry
			children[entry.Name] = pair
		}
	}
	for child, pair := range children {
		if err := c.entry(path.Join(name, child), pair[0], pair[1]); err != nil {
			return err
		}
	}
	return nil
}

func isFile(e schema.Entry) bool { return e.Name != "" && e.Kind != schema.EntryFolder }
