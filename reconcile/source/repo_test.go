package source

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/charter-controller/charter/schema"
)

func commitTo(r *Repo, parent string, changes files) string {
	content := map[string][]byte{}
	for name, text := range changes {
		content[name] = []byte(text)
	}
	return must(r.CommitFiles(bg, parent, content, "Change things", dana))
}

func TestOpenRecoversFromACrash(t *testing.T) {
	r := newRepo(t)
	commit := commitTo(r, "", files{"a": "1"})
	check(r.SetBranch("tmp_work", "", commit))
	_, err := Open(r.dir)
	wantError(t, err, "another controller")
	before := objectFiles(r.dir)
	check(r.Close())

	inside(t, r).write(files{"refs/heads/main.lock": "", "packed-refs.lock": "", "objects/pack/new_1": "", "objects/tmp_objdir-incoming-x/ab": "", "scratch/x/HEAD": ""})
	r = must(Open(r.dir))
	defer r.Close()
	check(r.SetBranch("main", "", commit))
	check(r.SetBranch("tmp_work", commit, ""))
	equal(t, "objects", objectFiles(r.dir), before)
	equal(t, "HEAD", inside(t, r).git("rev-parse", "HEAD"), commit)

	_, err = Open(newClone(t).dir)
	wantError(t, err, "neither empty nor")
}

func TestBranches(t *testing.T) {
	for _, packed := range []bool{false, true} {
		r := newRepo(t)
		one := commitTo(r, "", files{"a": "1"})
		two := commitTo(r, one, files{"a": "2"})
		check(r.SetBranch("main", "", one))
		check(r.SetBranch("hire/ada", "", one))
		if packed {
			inside(t, r).git("pack-refs", "--all")
		}
		equal(t, "creating twice", r.SetBranch("main", "", two), ErrStale)
		equal(t, "a stale swap", r.SetBranch("main", two, one), ErrStale)
		wantError(t, r.SetBranch("hire", "", one), "beside")
		wantError(t, r.SetBranch("main/x", "", one), "beside")
		wantError(t, r.SetBranch("../../config", "", one), "not a name")
		wantError(t, r.SetBranch("x", "", strings.Repeat("1", 40)), "not in the repository")
		check(r.SetBranch("main", one, two))
		check(r.SetBranch("hire/ada", one, ""))
		check(r.SetBranch("hire", "", one))
		equal(t, "branches", fmt.Sprint(must(r.refs(branchRefs))), fmt.Sprint(files{"main": two, "hire": one}))
		equal(t, "absent", must(r.Branch("hire/ada")), "")
	}
}

func TestCommitFiles(t *testing.T) {
	r, c := newRepo(t), newClone(t)
	c.write(files{"run": "1"})
	check(os.Chmod(filepath.Join(c.dir, "run"), 0o700))
	parent := c.commit(files{"old/only": "x", "dir/keep": "k"})
	equal(t, "imported", must(r.Import(bg, c.dir, "main")), parent)

	commit := must(r.CommitFiles(bg, parent, map[string][]byte{"old/only": nil, "never/was": nil, "run": []byte("2"), "dir/new/f": {}}, "Hire \x1bAda\n\nWhy.", dana))
	check(os.RemoveAll(filepath.Join(c.dir, "old")))
	c.commit(files{"run": "2", "dir/new/f": ""})
	equal(t, "root", must(r.Tree(commit)).Root().String(), c.git("rev-parse", "HEAD^{tree}"))
	info := must(r.Info(commit))
	equal(t, "info", fmt.Sprint(info.Parents, info.Author, info.Subject), fmt.Sprint([]string{parent}, dana, "Hire \ufffdAda"))
	equal(t, "time", fmt.Sprint(info.Time.Unix()), inside(t, r).git("log", "-1", "--format=%ct", commit))
	inside(t, r).git("fsck", "--strict")

	for path, want := range (files{"../x": "named", "/x": "named", "a/.GIT/x": "named", "dir": "is a folder", "run/x": "not a folder"}) {
		_, err := r.CommitFiles(bg, parent, map[string][]byte{path: {}}, "m", dana)
		wantError(t, err, want)
	}
	_, err := r.CommitFiles(bg, parent, nil, "m", Author{Name: "a\nparent x"})
	wantError(t, err, "author")
}

// forge adds a commit of root to d, with none of CommitFiles' checks.
func forge(d draft, root schema.Hash, seconds int, parents ...string) string {
	text := "tree " + root.String() + "\n"
	for _, parent := range parents {
		text += "parent " + parent + "\n"
	}
	return d.add(plumbing.CommitObject, fmt.Appendf(nil, "%sauthor %s %d +0000\ncommitter %[2]s %[3]d +0000\n\nm\n", text, dana, seconds)).String()
}

func newDraft() draft { return draft{added: map[schema.Hash]object{}} }

func (d draft) folderOf(entries ...folderEntry) schema.Hash {
	return d.add(plumbing.TreeObject, encodeFolder(entries))
}

func TestHostileTrees(t *testing.T) {
	d := newDraft()
	blob, empty := d.add(plumbing.BlobObject, []byte("x")), d.folderOf()
	file := func(name string) folderEntry { return newEntry(name, modeFile, blob) }
	deep, bomb := empty, empty
	for i := range schema.MaxDepth {
		deep = d.folderOf(newEntry("d", modeFolder, deep))
		if i < 30 {
			bomb = d.folderOf(newEntry("a", modeFolder, bomb), newEntry("b", modeFolder, bomb))
		}
	}
	for _, test := range []struct {
		folder schema.Hash
		want   string
	}{
		{d.folderOf(file("a"), file("a")), "twice"},
		{d.folderOf(file("a"), file("a.txt"), newEntry("a", modeFolder, empty)), "twice"},
		{d.folderOf(file("..")), "named"},
		{d.folderOf(file("a/b")), "named"},
		{d.folderOf(file(".git")), "named"},
		{d.folderOf(file("GIT~1")), "named"},
		{d.folderOf(file(".g\u200cit. ")), "named"},
		{d.add(plumbing.TreeObject, append(encodeFolder([]folderEntry{file("b")}), encodeFolder([]folderEntry{file("a")})...)), "out of order"},
		{d.add(plumbing.TreeObject, []byte("100644 a\x00short")), "malformed"},
		{blob, "not a tree"},
		{deep, "nested"},
		{bomb, "more than"},
	} {
		commit := forge(d, d.folderOf(newEntry("in", modeFolder, test.folder)), 1)
		_, err := newObjects("").with(d.added).Tree(commit)
		wantError(t, err, test.want)
	}
}

func TestReadsEveryWayThatGitStores(t *testing.T) {
	c := newClone(t)
	versions, text := files{}, ""
	for i := range 6 {
		text += strings.Repeat(fmt.Sprintln("line", i*i), 500)
		versions[c.commit(files{"dir/f": text})] = text
	}
	for _, repack := range []string{"status", "repack -adf", "-c repack.useDeltaBaseOffset=false repack -adf"} {
		c.git(strings.Fields(repack)...)
		for commit, text := range versions {
			tree := must(must(FindCheckout(c.dir)).Tree(commit))
			hash := quickHash("blob", []byte(text))
			for _, limit := range []int{0, len(text) - 1} {
				_, err := tree.Read(hash, int64(limit))
				equal(t, "past the limit", err, schema.ErrTooLarge)
			}
			clear(must(tree.Read(hash, int64(len(text))))) // a reader's bytes are its own
			wantFiles(t, tree, files{"dir/f": text})
		}
	}
}

func TestMaintainBesideReadersAndPushes(t *testing.T) {
	r := newRepo(t)
	url := host(t, r, acceptAll)
	first := commitTo(r, "", files{"a": "first"})
	orphan := commitTo(r, first, files{"a": "once live"})
	check(errors.Join(r.SetBranch("main", "", first), r.Keep(first), r.Keep(orphan)))
	c := cloneOf(t, url)

	done := make(chan struct{})
	var others sync.WaitGroup
	for _, work := range []func(){
		func() { check(r.Maintain(bg)) },
		func() { contents(must(newObjects("", r.disk.dirs...).Tree(must(r.Branch("main"))))) },
	} {
		others.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
					work()
				}
			}
		})
	}
	for i := range 12 {
		commit := c.commit(files{"b": fmt.Sprint(i)})
		c.git("push")
		check(r.Keep(commit))
	}
	close(done)
	others.Wait()

	check(r.Maintain(bg))
	if packs := len(*r.disk.packs.Load()); packs > 4 {
		t.Errorf("%d packs remain", packs)
	}
	equal(t, "kept refs", len(must(r.refs(keptRefs))), 2)
	inside(t, r).git("gc", "--prune=now")
	inside(t, r).git("fsck", "--strict")
	equal(t, "the kept commit", inside(t, r).git("show", orphan+":a"), "once live")
}

func TestImportErrors(t *testing.T) {
	r, c := newRepo(t), newClone(t)
	c.commit(files{"sub/a": "1"})
	c.commit(files{"sub/a": "2"})
	check(r.SetBranch("main", "", commitTo(r, "", files{"other": ""})))
	for dir, want := range (files{
		t.TempDir():                 "not a git repository",
		filepath.Join(c.dir, "sub"): "only a folder inside",
		newClone(t).dir:             "no commits",
		c.dir:                       "already has commits",
		cloneOf(t, "file://"+c.dir, "--depth=1").dir: "shallow",
	}) {
		_, err := r.Import(bg, dir, "main")
		wantError(t, err, want)
	}
}
