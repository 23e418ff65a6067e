package source

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"pgregory.net/rapid"
)

// A modelCommit knows its whole history, so that the test needs no graph walk.
type modelCommit struct {
	hash     string
	parents  []*modelCommit
	history  map[*modelCommit]bool
	signoffs []string
}

func drawHistory(t *rapid.T, d draft) (commits []*modelCommit) {
	for i := range rapid.IntRange(1, 14).Draw(t, "commits") {
		c := &modelCommit{signoffs: rapid.SliceOfN(rapid.StringMatching("[a-e]"), 0, 3).Draw(t, "signoffs")}
		c.history = map[*modelCommit]bool{c: true}
		var parents []string
		if i > 0 {
			c.parents = rapid.SliceOfN(rapid.SampledFrom(commits), 0, 3).Draw(t, "parents")
		}
		for _, parent := range c.parents {
			parents = append(parents, parent.hash)
			maps.Copy(c.history, parent.history)
		}
		decoy := newEntry("decoy", modeFile, d.add(plumbing.BlobObject, fmt.Append(nil, i)))
		entries := []folderEntry{newEntry("nested", modeFolder, d.folderOf(decoy))}
		for name, text := range c.signoffs {
			entries = append(entries, newEntry(fmt.Sprint(name), modeFile, d.add(plumbing.BlobObject, []byte(text))))
		}
		root := []folderEntry{decoy}
		if len(c.signoffs) > 0 {
			root = append(root, newEntry("signoffs", modeFolder, d.folderOf(entries...)))
		}
		c.hash = forge(d, d.folderOf(root...), rapid.IntRange(0, 9).Draw(t, "date"), parents...)
		commits = append(commits, c)
	}
	return commits
}

func TestHistoryAgreesWithAPlainModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := newDraft()
		commits := drawHistory(t, d)
		objects := newObjects("").with(d.added)
		for _, tip := range commits {
			checkMerged(t, objects, tip, rapid.SliceOf(rapid.SampledFrom(commits)).Draw(t, "branches"))
			for _, since := range append(commits, &modelCommit{}) {
				checkBlobs(t, objects, tip, since)
				if since.hash != "" {
					checkAncestry(t, objects, tip, since)
				}
			}
		}
	})
}

func checkBlobs(t *rapid.T, objects *Objects, tip, since *modelCommit) {
	want, got := map[string]bool{}, map[string]bool{}
	for c := range tip.history {
		if since.history[c] {
			continue
		}
		for _, holder := range append([]*modelCommit{c}, c.parents...) {
			for _, text := range holder.signoffs {
				want[text] = want[text] || !slices.Contains(c.signoffs, text)
			}
		}
	}
	for _, blob := range must(objects.Blobs(bg, "signoffs", tip.hash, since.hash)) {
		got[string(blob.Data)] = blob.Removed
	}
	if !maps.Equal(got, want) {
		t.Fatalf("got blobs %v, want %v", got, want)
	}
}

func checkMerged(t *rapid.T, objects *Objects, tip *modelCommit, branches []*modelCommit) {
	var hashes []string
	want := map[string]bool{}
	for _, c := range branches {
		hashes, want[c.hash] = append(hashes, c.hash), tip.history[c]
	}
	if got := must(objects.Merged(tip.hash, hashes...)); !maps.Equal(got, want) {
		t.Fatalf("Merged = %v, want %v", got, want)
	}
}

func checkAncestry(t *rapid.T, objects *Objects, a, b *modelCommit) {
	if got := must(objects.IsAncestor(a.hash, b.hash)); got != b.history[a] {
		t.Fatalf("IsAncestor = %v", got)
	}
	base, err := objects.MergeBase(a.hash, b.hash)
	related, shared := false, false
	for c := range a.history {
		if !b.history[c] {
			continue
		}
		related, shared = true, shared || c.hash == base
		for older := range c.history {
			if older != c && older.hash == base {
				t.Fatal("the merge base is not the latest")
			}
		}
	}
	if related != shared || related == errors.Is(err, ErrUnrelated) {
		t.Fatalf("MergeBase = %q, %v", base, err)
	}
}

func TestWhatIsRememberedOfFoldersDoesNotGrowWithTheHistory(t *testing.T) {
	d := newDraft()
	file := func(text string) folderEntry {
		return newEntry("file", modeFile, d.add(plumbing.BlobObject, []byte(text)))
	}
	steady := d.folderOf(file("steady"))
	var commits []string
	for i := range 4 * spareExtents {
		commits = append(commits, forge(d, d.folderOf(file(fmt.Sprint(i)), newEntry("steady", modeFolder, steady)), 0))
	}
	objects := newObjects("").with(d.added)
	for _, commit := range commits {
		must(objects.Tree(commit))
		delete(d.added, steady) // it must not be read again
	}
	if held := len(objects.extents.young) + len(objects.extents.old); held > 2*spareExtents+10 {
		t.Errorf("%d folders are remembered", held)
	}
}
