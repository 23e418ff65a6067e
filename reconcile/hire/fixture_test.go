package hire_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

type files = schematest.Files

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, dir string, all files) string {
	t.Helper()
	for name, text := range all {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, link := strings.CutPrefix(text, schematest.Link); err == nil && link {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func folder(t *testing.T, all files) string { return write(t, t.TempDir(), all) }

func git(t *testing.T, dir string, args ...string) {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=Dana", "-c", "user.email=dana@alder.example"}, args...)...)
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1")
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

func commit(t *testing.T, dir string) string {
	t.Helper()
	git(t, dir, "init", "--quiet", "--initial-branch=trunk")
	git(t, dir, "add", "--all")
	git(t, dir, "commit", "--quiet", "--allow-empty", "--message", "More")
	return dir
}

// shop is a marketplace named acme, in a local repository.
type shop struct {
	t     *testing.T
	dir   string
	codes map[string]string // by name
}

func newShop(t *testing.T, packages ...files) *shop {
	s := &shop{t, folder(t, files{"index.json": `{"name": "acme", "packages": []}`}), map[string]string{}}
	s.publish(packages...)
	return s
}

func (s *shop) publish(packages ...files) {
	s.t.Helper()
	for _, all := range packages {
		published := must(market.Publish(must(market.ReadFolder(folder(s.t, all))), s.dir, ""))
		if err := source.WriteFiles(s.dir, published.Files); err != nil {
			s.t.Fatal(err)
		}
		s.codes[published.Name] = published.Code
	}
	commit(s.t, s.dir)
}

func (s *shop) customer(own files) *company {
	return newCompany(s.t, files{"charter.yaml": schematest.Charter + fmt.Sprintf("marketplaces: [%q]\n", s.dir)}.With(own))
}

func employee(name, version, wiring string) files {
	return files{
		"AGENT.md": "You are " + name + ".\n", "agent.json": wiring,
		"manifest.json": fmt.Sprintf(`{"name": %q, "version": %q, "departments": ["sales"]}`, name, version),
	}
}

func skill(name, version, front string) files {
	return files{"SKILL.md": fmt.Sprintf("---\nname: %s\ndescription: About %[1]s.\nversion: %s\n%s\n---\nDo it well.\n", name, version, front)}
}

func plugin(name, version string) files {
	return files{"plugin.json": fmt.Sprintf(`{"slug": %q, "version": %q, "auth": {"type": "env"}}`, name, version)}
}

func under(dir string, all files) files {
	moved := files{}
	for name, text := range all {
		moved[dir+"/"+name] = text
	}
	return moved
}

// company is a repository in memory that takes on each change.
type company struct {
	t *testing.T
	files
}

func newCompany(t *testing.T, own files) *company {
	return &company{t, files{"charter.yaml": schematest.Charter}.With(own)}
}

// tree has git's own ids for its files, as the lock does.
func (c *company) tree() schema.Tree {
	contents := map[string][]byte{}
	for name, text := range c.files {
		contents[name] = append([]byte{}, text...)
	}
	return must(source.Overlay(nil, contents))
}

func (c *company) request(what string) hire.Request {
	c.t.Helper()
	tree := c.tree()
	loaded, found, err := schema.Load(tree, nil)
	if err != nil || found.HasErrors() {
		c.t.Fatalf("the company doesn't load: %v %v", err, found.Errors())
	}
	return hire.Request{Tree: tree, Company: loaded, What: what, Inputs: map[string]json.RawMessage{}}
}

func (c *company) take(change hire.Change, err error) hire.Change {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
	for name, content := range change.Files {
		if c.files[name] = string(content); content == nil {
			delete(c.files, name)
		}
	}
	return change
}

func (c *company) hire(what string) hire.Change {
	c.t.Helper()
	return c.take(hire.Install(c.t.Context(), c.request(what)))
}

func (c *company) update(what string) hire.Change {
	c.t.Helper()
	return c.take(hire.Update(c.t.Context(), c.request(what)))
}

func steps(change hire.Change) string {
	var all []string
	for _, step := range change.Packages {
		all = append(all, strings.TrimSpace(step.Name+" "+step.Version))
	}
	return strings.Join(all, ", ")
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// refused returns a check that a call gave no edit, and an error with the words in it.
func refused(t *testing.T, words string) func(hire.Change, error) {
	return func(change hire.Change, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), words) || len(change.Files) > 0 {
			t.Errorf("want an error with %q, got %v and %d files", words, err, len(change.Files))
		}
	}
}
