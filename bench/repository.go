package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	wired "github.com/charter-controller/charter/controller"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// check gives cue vet the easier job: only the JSON and YAML files, with no cross-references.
func (c *company) check() {
	tools := filepath.Join(c.home, "tools")
	install := exec.Command("go", "install", "cuelang.org/go/cmd/cue@"+cueVersion)
	install.Env, install.Stderr = append(os.Environ(), "GOBIN="+tools), os.Stderr
	check(install.Run())

	var schemas []string
	for _, name := range []string{"company.cue", "package.cue", "workflow.cue"} {
		schemas = append(schemas, must(filepath.Abs(filepath.Join("..", "schema", name))))
	}
	var memory [2]int64
	peak := func(side int, ended *os.ProcessState) {
		memory[side] = max(memory[side], ended.SysUsage().(*syscall.Rusage).Maxrss)
	}
	c.beside("A cold `check`", "`cue vet`", 3, unprepared, func() { peak(0, c.expect(0, "0 warnings", "charter", "check")) }, func() {
		for definition, name := range map[string]string{"#Agent": "agent.json", "#Controls": "controls.yaml"} {
			// In batches, since cue keeps every file that it has read.
			for files := range slices.Chunk(must(filepath.Glob(filepath.Join(c.dir, "employees", "*", name))), 1000) {
				peak(1, c.run(slices.Concat([]string{filepath.Join(tools, "cue"), "vet", "-c", "-d", definition}, schemas, files)...))
			}
		}
	})
	fmt.Printf("| Its peak memory | %d | %d MB | `cue vet` | %d MB | %.2f |\n", c.size, memory[0]>>10, memory[1]>>10, float64(memory[0])/float64(memory[1]))
}

// plan grants a payment, which makes the plan work out who can reach whom.
func (c *company) plan() {
	c.replace("employees/"+slug(7)+"/controls.yaml", "operations:\n", "operations:\n  ledger.billpayment.create: {setting: always, max_cents: 500}\n")
	c.beside("`plan` of a one-file grant", "a cold `check`", 11, unprepared,
		func() { c.expect(3, "set off by", "charter", "plan", "HEAD") }, func() { c.run("charter", "check") })
	c.run("git", "checkout", "-q", ".")
}

// push times git from its start until it returns, by when the commit is enforced.
func (c *company) push() {
	bare := filepath.Join(c.home, "plain.git")
	c.run("git", "clone", "-q", "--bare", ".", bare)
	defer c.host().stop()
	forge, stopForge := c.startGitea()
	defer stopForge()
	c.run("git", "push", "-q", forge, "main")

	const plain = "a plain push to a local bare repository"
	for i, work := range []struct {
		name, replacement, peer, remote string
		signed                          bool
	}{
		{"A one-file revocation, pushed and enforced", "create: blocked", "a push to Gitea", forge, false},
		{"A one-file revocation, pushed and enforced", "create: blocked", plain, bare, false},
		{"A one-file signed grant, pushed and enforced", "create: always", plain, bare, true},
	} {
		const rounds = 21
		c.run("git", "push", "-q", work.remote, "main")
		c.beside(work.name, work.peer, rounds, func(round int) {
			c.replace("employees/"+slug(i*rounds+round)+"/controls.yaml", "create: approval", work.replacement)
			if c.run("git", "commit", "-qam", "Edit"); work.signed {
				c.run("charter", "sign", "--yes")
			}
		}, func() { c.expect(0, "Live:", "git", "push") }, func() { c.run("git", "push", work.remote, "main") })
	}
}

// rebuild is what a running controller does with a commit once git has stored it: it reads the
// tree, builds, plans, and applies the result to its triggers and its database. The cold load only builds.
func (c *company) rebuild() {
	ctx, planner := context.Background(), new(plan.Planner)
	running := must(wired.Start(ctx, wired.Options{
		Host: c.dir, Branch: "main", State: must(os.MkdirTemp(c.home, "state")), Listen: "127.0.0.1:0",
		Stage: schema.StageProduction, Poll: time.Hour, Retention: time.Hour, Log: slog.New(slog.DiscardHandler),
	}))
	defer func() { check(running.Stop(ctx)) }()
	repo, live := running.Reconciler.Repo, running.Reconciler.Current().Live
	build := func(commit string, previous *revision.Revision) reconcile.Version {
		return reconcile.Version{Revision: must(revision.Build(ctx, must(repo.Tree(commit)), previous)), Commit: commit}
	}
	const rounds = 5
	for i, edit := range []struct{ name, file, old, replacement string }{
		{"a revocation", "controls.yaml", "setting: always", "setting: always, until: 2000-01-01"},
		{"a grant", "controls.yaml", "create: approval", "create: always"},
		{"an event and its trigger", "agent.json", `"sources": [`, `"sources": ["desk-1.closed", `},
	} {
		var next string
		c.beside("Building, planning and applying one file: "+edit.name, "the cold load", rounds, func(round int) {
			path := "employees/" + slug(i*rounds+round) + "/" + edit.file
			edited := strings.Replace(string(must(os.ReadFile(filepath.Join(c.dir, path)))), edit.old, edit.replacement, 1)
			next = must(repo.CommitFiles(ctx, live.Commit, map[string][]byte{path: []byte(edited)}, "Edit", source.Author{Name: "dana"}))
			must(repo.Info(next)) // git finds the new pack, as it has by the end of a push
			runtime.GC()
		}, func() {
			before := live
			live = build(next, before.Revision)
			if p := planner.Compare(before.Revision, live.Revision); p.Changes[0].Effect == plan.Neutral {
				log.Panic("the edit changed nothing")
			}
			running.Reconciler.Apply(live)
		}, func() { build(live.Commit, nil) })
	}
}
