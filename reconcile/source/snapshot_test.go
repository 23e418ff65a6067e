package source

import (
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/charter-controller/charter/schema"
)

func TestSnapshotHasGitsHashes(t *testing.T) {
	for _, ignore := range []string{
		"", "*.log\n!keep.log", "/a.log\nbuild/", "\ufeff*.log  \r\n# b\r\n", "*\n!*/\n!*.md", "docs/**\n!docs/x.md",
		"**/x/y", "docs/**/y", "[!a].log", "build\n!build/out", `\#b`, "docs/*", "**/build", "docs/**/",
	} {
		t.Run(ignore, func(t *testing.T) {
			t.Parallel()
			c := newClone(t)
			c.write(files{
				".gitignore": ignore, "a.log": "1", "b.log": "2", "keep.log": "3", "#b": "", "run": "#!",
				"build/out": "4", "build.md": "5", "build-x": "6", "docs/x.md": "7", "docs/x/x/y": "8", "docs/build": "9",
				"sub/.gitignore": "!a.log\n/z", "sub/a.log": "1", "sub/z": "0", "sub/in/z": "0",
				"large": strings.Repeat("x", schema.MaxFileSize+1),
			})
			check(os.Chmod(filepath.Join(c.dir, "run"), 0o700))
			check(os.Symlink(t.TempDir(), filepath.Join(c.dir, "link")))
			check(os.MkdirAll(filepath.Join(c.dir, "empty", "too"), 0o700))
			check(syscall.Mkfifo(filepath.Join(c.dir, "pipe"), 0o600))
			tree := must(Snapshot(os.DirFS(c.dir)))
			c.git("add", "-A")
			equal(t, "root", tree.Root().String(), c.git("write-tree"))
		})
	}
}

func TestSnapshotReads(t *testing.T) {
	tree := must(Snapshot(fstest.MapFS{
		"a/b":   {Data: []byte("text")},
		"empty": {},
		"link":  {Data: []byte("../outside"), Mode: fs.ModeSymlink},
	}))
	wantFiles(t, tree, files{"a/b": "text", "empty": "", "link": "../outside"})
	link := must(tree.List(tree.Root()))[2]
	equal(t, "kind", link.Kind, schema.EntrySymlink)
	_, err := tree.Read(link.Hash, 3)
	equal(t, "error", err, schema.ErrTooLarge)
}

//go:embed doc.go
var embedded embed.FS

func TestSnapshotOfEmbeddedFiles(t *testing.T) {
	wantFiles(t, must(Snapshot(embedded)), files{"doc.go": string(must(os.ReadFile("doc.go")))})
}

// crowdedFS has a root with one file too many.
type crowdedFS struct{ fstest.MapFS }

func (f crowdedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return slices.Repeat(must(f.MapFS.ReadDir(name)), schema.MaxFiles+1), nil
}

func TestSnapshotLimits(t *testing.T) {
	nested := func(depth int) fs.FS { return fstest.MapFS{strings.Repeat("d/", depth) + "f": {}} }
	for _, test := range []struct {
		fsys fs.FS
		want error
	}{
		{nested(schema.MaxDepth), nil},
		{nested(schema.MaxDepth + 1), errTooDeep},
		{crowdedFS{fstest.MapFS{"f": {}}}, errTooManyFiles},
		{os.DirFS(filepath.Join(t.TempDir(), "missing")), fs.ErrNotExist},
	} {
		if _, err := Snapshot(test.fsys); !errors.Is(err, test.want) {
			t.Errorf("got %v, want %v", err, test.want)
		}
	}
}
