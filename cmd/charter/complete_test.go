package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/store"
)

func TestVersion(t *testing.T) {
	t.Parallel()
	dana := newPerson(t, "dana")
	dana.dir = dana.home
	r := ask[release](dana, "version")
	if r.Version == "" || r.StoreFormat != store.Format() || r.StoreFormat == 0 {
		t.Fatalf("got %+v", r)
	}
	contains(t, dana.must("charter", "version"), "charter "+r.Version+" (store format ")
	contains(t, dana.must("charter", "--version"), r.Version)
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.employ("zed", `{"workflows": {"wrap": {"description": "Wrap.", "trigger": {"type": "manual"}}, "weigh": {"description": "Weigh.", "trigger": {"type": "manual"}}}}`, "")
	dana.employ("zoe", `{"workflows": {"wash": {"description": "Wash.", "trigger": {"type": "manual"}}}}`, "")
	dana.commit("Hire two")
	dana.host()
	company := dana.dir
	// A name that isn't live, and one that a shell would run, in a file that has errors.
	dana.employ("zia", `{"workflows": {"w$(id)": {"description": "No.", "trigger": {"type": "manual"}}, "walk": {"description": "Walk.", "trigger": {"type": "manual"}}}}`, "mode: nonsense")

	offers := func(line, want string) {
		t.Helper()
		stdout, all, _ := dana.try(append([]string{"charter", "__complete"}, strings.Split(line, " ")...)...)
		if got := strings.Join(strings.Fields(stdout), " "); got != strings.TrimSpace(want+" :4") { // :4 is "and no file names"
			t.Errorf("charter %s<Tab> offers %q, want %q:\n%s", line, got, want, all)
		}
	}
	offers("run z", "zed zia zoe")
	offers("run zed ", "weigh wrap")
	offers("run zia ", "walk")
	offers("run zed wrap ", "")
	offers("can zed ledger.bill.cr", "ledger.bill.create")
	dana.write("teams/zoo/TEAM.md", "---\nname: Zoo\nmembers: [zed, zoe]\n---\n")
	offers("chat zo", "zoe zoo")
	offers("pin bo", "books")
	offers("runs --workflow wa", "walk wash")
	offers("memory list zo", "zoe")
	offers("runs --employee zoe --workflow ", "wash")
	offers("check --format g", "text json yaml github gitlab")

	dana.dir = dana.home
	offers("-C "+filepath.Base(company)+" pause zi", "zia")
	offers("run z", "zed zoe")
	offers("run zoe ", "wash")
	dana.env = append(dana.env, "CHARTER_URL=no-such-address")
	offers("run ", "")
}
