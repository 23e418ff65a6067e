package source

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"github.com/charter-controller/charter/schema"
)

func leavesOnDisk(t rapid.TB, dir string) (schema.Tree, map[string]schema.Entry) {
	tree, err := Snapshot(os.DirFS(dir))
	if err != nil {
		t.Fatal(err)
	}
	leaves, err := Leaves(tree, ".")
	if err != nil {
		t.Fatal(err)
	}
	return tree, leaves
}

// What a command checks must be what it then writes.
func TestWriteFilesGivesWhatOverlayShows(t *testing.T) {
	scratch := t.TempDir()
	edits := rapid.MapOf(rapid.SampledFrom([]string{"a.txt", "a/b.txt", "a/b/c.txt", "a/d.txt", "e/f.txt"}), rapid.SampledFrom([][]byte{nil, {}, []byte("1"), []byte("2")}))
	rapid.Check(t, func(t *rapid.T) {
		dir, _ := os.MkdirTemp(scratch, "")
		for range 3 {
			files := edits.Draw(t, "files")
			before, _ := leavesOnDisk(t, dir)
			shown, err := Overlay(before, files)
			if err != nil {
				t.Fatal(err)
			} else if err := WriteFiles(dir, files); err != nil {
				t.Fatal(err)
			}
			want, _ := Leaves(shown, ".")
			top, _ := shown.List(shown.Root())
			entries, _ := os.ReadDir(dir)
			if _, got := leavesOnDisk(t, dir); !maps.Equal(got, want) || len(entries) != len(top) {
				t.Fatalf("wrote %v in %v, and showed %v", got, entries, want)
			}
		}
	})
}

func TestWriteFilesWritesAllOrNothing(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "run.sh"), []byte("old"), 0o755); err != nil {
		t.Fatal(err)
	} else if err := os.Symlink(outside, filepath.Join(dir, "z")); err != nil {
		t.Fatal(err)
	}
	before, _ := leavesOnDisk(t, dir)
	err := WriteFiles(dir, map[string][]byte{"new/file": []byte("new"), "run.sh": []byte("new"), "z/file": []byte("new")})
	after, _ := leavesOnDisk(t, dir)
	entries, _ := os.ReadDir(dir)
	escaped, _ := os.ReadDir(outside)
	if err == nil || after.Root() != before.Root() || len(entries) != 2 || len(escaped) > 0 {
		t.Errorf("left %v, and %v outside: %v", entries, escaped, err)
	}
	if err := WriteFiles(dir, map[string][]byte{"run.sh": []byte("new")}); err != nil {
		t.Fatal(err)
	} else if info, err := os.Stat(filepath.Join(dir, "run.sh")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("run.sh is no longer executable: %v", err)
	}
}
