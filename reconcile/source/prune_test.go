package source

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestNothingHoldsOnToAPackThatWasRepacked(t *testing.T) {
	r, commit := newRepo(t), ""
	for _, text := range []string{"1", "2", "3"} {
		commit = commitTo(r, commit, files{"a": text})
		contents(must(r.Tree(commit)))
	}
	check(r.Maintain(bg))
	for at := range r.disk.recent.young {
		must(os.Stat(at.pack.path + ".pack"))
	}
}

func TestPruneDeletesOnlyWhatNothingHasNeededForAWhile(t *testing.T) {
	r, now := newRepo(t), time.Now()
	first := commitTo(r, "", files{"a": "first"})
	change := func(text string) string { return commitTo(r, first, files{"a": text}) }
	kept, needed, rejected, base := change("kept"), change("needed"), change("rejected"), change("base")
	check(errors.Join(r.SetBranch("main", "", first), r.Keep(kept)))
	for _, pack := range must(filepath.Glob(r.dir + "/objects/pack/*")) {
		check(os.Chtimes(pack, now, now.Add(-2*time.Hour)))
	}
	young := commitTo(r, base, files{"b": "young"})
	prune := func(before time.Time, stays map[string]bool) {
		t.Helper()
		check(errors.Join(r.Prune(bg, []string{strings.Repeat("1", 40), needed}, before), r.Maintain(bg)))
		for commit, want := range stays {
			if _, err := r.Tree(commit); (err == nil) != want {
				t.Errorf("%s: %v", commit, err)
			}
		}
		inside(t, r).git("fsck", "--strict")
	}
	prune(now.Add(-time.Hour), map[string]bool{first: true, kept: true, needed: true, base: true, young: true, rejected: false})
	prune(now.Add(time.Hour), map[string]bool{first: true, kept: true, needed: true, base: false, young: false})
}
