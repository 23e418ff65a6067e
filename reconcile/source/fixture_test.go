package source

import (
	"context"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charter-controller/charter/schema"
)

var (
	dana = Author{"Dana", "dana@alder.example"}
	bg   = context.Background()
)

type files = map[string]string

// must returns value, and ends the test run on an error that no test expects.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// A clone is a person's repository, worked on with the real git.
type clone struct {
	t   testing.TB
	dir string
}

func newClone(t testing.TB) clone {
	c := clone{t, t.TempDir()}
	c.git("init", "-q", "-b", "main")
	return c
}

func cloneOf(t testing.TB, url string, options ...string) clone {
	c := clone{t, t.TempDir()}
	c.git(append(append([]string{"clone", "-q"}, options...), url, ".")...)
	return c
}

func (c clone) try(args ...string) (string, error) {
	git := isolatedGit(c.dir).configured("user.name=Dana", "user.email=dana@alder.example", "gc.auto=0")
	output, err := git.command(context.Background(), args...).CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func (c clone) git(args ...string) string {
	c.t.Helper()
	output, err := c.try(args...)
	if err != nil {
		c.t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return output
}

// refused runs git, which must fail and say each of the phrases.
func (c clone) refused(command string, phrases ...string) {
	c.t.Helper()
	output, err := c.try(strings.Fields(command)...)
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(output, phrase) {
			c.t.Fatalf("git %s: got %v, want a failure with %q in:\n%s", command, err, phrase, output)
		}
	}
}

func (c clone) write(changes files) {
	for name, content := range changes {
		path := filepath.Join(c.dir, name)
		check(os.MkdirAll(filepath.Dir(path), 0o700))
		check(os.WriteFile(path, []byte(content), 0o600))
	}
}

func (c clone) commit(changes files) string {
	c.t.Helper()
	c.write(changes)
	c.git("add", "-A")
	c.git("commit", "-q", "--allow-empty", "-m", "Change things\n\nAnd why.")
	return c.git("rev-parse", "HEAD")
}

func newRepo(t testing.TB) *Repo {
	r := must(Open(filepath.Join(t.TempDir(), "company.git")))
	t.Cleanup(func() { r.Close() })
	return r
}

// inside runs the real git in the controller's repository.
func inside(t testing.TB, r *Repo) clone { return clone{t, r.dir} }

func acceptAll(_ context.Context, push *Push) error { return push.Accept() }

func host(t testing.TB, r *Repo, receive Receiver) string {
	server := httptest.NewServer(r.Handler(receive))
	t.Cleanup(server.Close)
	return server.URL
}

// contents reads a whole tree, in a form that can be compared.
func contents(tree schema.Tree) string {
	found := files{}
	var walk func(schema.Hash, string)
	walk = func(folder schema.Hash, prefix string) {
		for _, entry := range must(tree.List(folder)) {
			if entry.Kind == schema.EntryFolder {
				walk(entry.Hash, prefix+entry.Name+"/")
			} else {
				found[prefix+entry.Name] = string(must(tree.Read(entry.Hash, MaxPackSize)))
			}
		}
	}
	walk(tree.Root(), "")
	return fmt.Sprint(found)
}

func wantFiles(t testing.TB, tree schema.Tree, want files) {
	t.Helper()
	equal(t, "files", contents(tree), fmt.Sprint(want))
}

func objectFiles(gitDir string) string {
	return fmt.Sprint(must(fs.Glob(os.DirFS(gitDir), "objects/*/*")))
}

func company(employees int) files {
	all := files{}
	for i := range employees {
		for _, name := range []string{"AGENT.md", "agent.json", "controls.yaml"} {
			path := fmt.Sprintf("employees/e%05d/%s", i, name)
			all[path] = strings.Repeat("A line of "+path+"\n", 12)
		}
	}
	return all
}
