package source

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestMergeLeavesTheCheckoutAlone(t *testing.T) {
	c := newClone(t)
	start := c.commit(files{"f": "1\n2\n3\n4\n5\n"})
	branch := func(changes files) string {
		c.git("checkout", "-q", "--detach", start)
		return c.commit(changes)
	}
	top, bottom, clash := branch(files{"f": "one\n2\n3\n4\n5\n"}), branch(files{"f": "1\n2\n3\n4\nfive\n", "g": ""}), branch(files{"f": "uno\n"})
	checkout, before := must(FindCheckout(c.dir)), objectFiles(filepath.Join(c.dir, ".git"))

	wantFiles(t, must(checkout.Merge(bg, top, bottom)), files{"f": "one\n2\n3\n4\nfive\n", "g": ""})
	wantFiles(t, must(checkout.Merge(bg, start, clash)), files{"f": "uno\n"})
	wantFiles(t, must(checkout.Merge(bg, clash, start)), files{"f": "uno\n"})
	_, err := checkout.Merge(bg, top, clash)
	equal(t, "conflict", errors.Is(err, ErrConflict), true)
	wantError(t, err, "conflict in f")
	equal(t, "objects", objectFiles(filepath.Join(c.dir, ".git")), before)
}

func TestFindCheckout(t *testing.T) {
	origin := newClone(t)
	first := origin.commit(files{"sub/a": "1"})
	tip := origin.commit(files{"sub/a": "2"})
	linked := filepath.Join(t.TempDir(), "linked")
	origin.git("worktree", "add", linked)
	t.Setenv("GIT_DIR", filepath.Join(newClone(t).dir, ".git")) // as inside another repository's hook

	for _, dir := range []string{origin.dir, linked, cloneOf(t, origin.dir, "--shared").dir, cloneOf(t, "file://"+origin.dir, "--depth=1").dir} {
		checkout := must(FindCheckout(filepath.Join(dir, "sub")))
		equal(t, "top", checkout.Dir(), must(filepath.EvalSymlinks(dir)))
		wantFiles(t, must(checkout.Tree(must(checkout.Resolve("HEAD")))), files{"sub/a": "2"})
		equal(t, "base", must(checkout.MergeBase(tip, tip)), tip)
	}
	_, err := FindCheckout(t.TempDir())
	equal(t, "outside a repository", errors.Is(err, ErrNotRepository), true)

	c := cloneOf(t, origin.dir)
	c.git("tag", "-a", "-m", "m", "v1", first)
	checkout := must(FindCheckout(c.dir))
	for revision, want := range (files{"@{upstream}": tip, "main~": first, "v1": first, tip[:8]: tip}) {
		equal(t, revision, must(checkout.Resolve(revision)), want)
	}
	for _, revision := range []string{"", "nowhere", "--all", "^main", "HEAD:sub", "v1@{upstream}"} {
		_, err := checkout.Resolve(revision)
		equal(t, revision, errors.Is(err, ErrNotFound), true)
	}
}

func TestInitAndCommit(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	c := clone{t, t.TempDir()}
	c.write(files{"a": "1"})
	checkout := must(InitCheckout(bg, c.dir, "Start", dana))
	equal(t, "author", must(checkout.Info(must(checkout.Resolve("main")))).Author, dana)
	equal(t, "dirty", must(checkout.Dirty()), false)
	_, err := InitCheckout(bg, c.dir, "Again", dana)
	wantError(t, err, "already")

	c.git("config", "user.name", "Eli")
	c.git("config", "user.email", "eli@alder.example")
	c.write(files{"a": "staged", "signoffs/*": "mine", "signoffs/other": "not mine"})
	c.git("add", "a")
	commit := must(checkout.Commit(bg, "Sign", "signoffs/*"))
	wantFiles(t, must(checkout.Tree(commit)), files{"a": "1", "signoffs/*": "mine"})
	equal(t, "dirty", must(checkout.Dirty()), true)
}
