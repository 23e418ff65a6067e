// Package schematest gives tests a company repository in memory, and runs
// stories about one. No program imports it.
package schematest

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/charter-controller/charter/schema"
)

// Charter is the least charter.yaml that loads with no warning.
const Charter = `name: Alder Studio
id: 7f3c9a1e52b04d68
people:
  dana: {role: owner, keys: ["` + Key + `"]}
models:
  default: {provider: anthropic, model: claude-sonnet-4-5}
`

// Key is a public key whose private half was thrown away.
const Key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPYFaa0g43GTBwSlCaT2LGvsuexpWM+T+pCRQO8NixW9"

// Link begins the text of a file that is a symbolic link.
const Link = "-> "

// Files is a repository's text by path.
type Files map[string]string

// With returns a copy in which others are added or replaced.
func (f Files) With(others Files) Files {
	all := maps.Clone(f)
	maps.Copy(all, others)
	return all
}

// Tree returns the files, with Charter for charter.yaml if they have none, and
// an AGENT.md for each employee that has controls or wiring and no persona.
func (f Files) Tree() *Tree {
	defaults := Files{"charter.yaml": Charter}
	for path := range f {
		if parts := strings.Split(path, "/"); len(parts) == 3 && parts[0] == "employees" && (parts[2] == "controls.yaml" || parts[2] == "agent.json") {
			defaults["employees/"+parts[1]+"/AGENT.md"] = "You work here."
		}
	}
	return defaults.With(f).Exactly()
}

// Exactly returns the files, and no others.
func (f Files) Exactly() *Tree {
	t := &Tree{folders: map[schema.Hash][]schema.Entry{}, files: map[schema.Hash]string{}}
	t.Top = t.add(f)
	return t
}

// Tree is a schema.Tree whose hashes stand for content, though they aren't git's.
type Tree struct {
	Top     schema.Hash
	folders map[schema.Hash][]schema.Entry
	files   map[schema.Hash]string
}

func (t *Tree) add(files Files) schema.Hash {
	var entries []schema.Entry
	below := map[string]Files{}
	for path, text := range files {
		if folder, rest, nested := strings.Cut(path, "/"); nested {
			if below[folder] == nil {
				below[folder] = Files{}
			}
			below[folder][rest] = text
			continue
		}
		e := schema.Entry{Name: path}
		if target, isLink := strings.CutPrefix(text, Link); isLink {
			e.Kind, text = schema.EntrySymlink, target
		}
		e.Hash = sha1.Sum([]byte("file " + text))
		t.files[e.Hash] = text
		entries = append(entries, e)
	}
	for name, inside := range below {
		entries = append(entries, schema.Entry{Name: name, Kind: schema.EntryFolder, Hash: t.add(inside)})
	}
	return t.Folder(entries...)
}

// Folder adds a folder of entries that are in the tree already.
func (t *Tree) Folder(entries ...schema.Entry) schema.Hash {
	slices.SortFunc(entries, func(a, b schema.Entry) int { return strings.Compare(a.Name, b.Name) })
	var listing []byte
	for _, e := range entries {
		listing = append(append(append(listing, e.Name...), 0, byte(e.Kind)), e.Hash[:]...)
	}
	hash := schema.Hash(sha1.Sum(listing))
	t.folders[hash] = entries
	return hash
}

func (t *Tree) Root() schema.Hash { return t.Top }

func (t *Tree) List(folder schema.Hash) ([]schema.Entry, error) {
	entries, ok := t.folders[folder]
	if !ok {
		return nil, fmt.Errorf("there is no folder %s", folder)
	}
	return entries, nil
}

func (t *Tree) Read(file schema.Hash, limit int64) ([]byte, error) {
	if int64(len(t.files[file])) > limit {
		return nil, schema.ErrTooLarge
	}
	return []byte(t.files[file]), nil
}

// Load returns a company, and fails the test if it has errors.
func Load(t testing.TB, files Files) *schema.Company {
	t.Helper()
	company, found, err := schema.Load(files.Tree(), nil)
	if err != nil || found.HasErrors() {
		t.Fatalf("load: %v\n%s", err, Lines(found))
	}
	return company
}

// Lines gives diagnostics as `charter check` prints them.
func Lines(found schema.Diagnostics) string {
	var lines strings.Builder
	for _, d := range found {
		lines.WriteString(d.String() + "\n")
	}
	return lines.String()
}

// Story reads a txtar file: a comment, a repository, and last a file named want.
func Story(t testing.TB, path string) (*txtar.Archive, Files) {
	t.Helper()
	archive, err := txtar.ParseFile(path)
	if err != nil || len(archive.Files) == 0 || archive.Files[len(archive.Files)-1].Name != "want" {
		t.Fatalf("%s must be an archive that ends in a file named want: %v", path, err)
	}
	files := Files{}
	for _, file := range archive.Files[:len(archive.Files)-1] {
		files[file.Name] = strings.ReplaceAll(string(file.Data), "$KEY", Key)
	}
	return archive, files
}

// RunStories holds each of testdata/*.txtar to its want, or with update, rewrites that.
func RunStories(t *testing.T, update bool, run func(*testing.T, Files) schema.Diagnostics) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no stories")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, files := Story(t, path)
			got, want := Lines(run(t, files)), &archive.Files[len(archive.Files)-1]
			if got == string(want.Data) {
				return
			}
			if !update {
				t.Fatalf("got:\n%s\nwant:\n%s\nRun with -update if that is right.", got, want.Data)
			}
			want.Data = []byte(got)
			if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		})
	}
}
