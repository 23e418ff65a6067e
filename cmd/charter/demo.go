package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	template "github.com/charter-controller/charter/company-template"
	"github.com/charter-controller/charter/controller"
	"github.com/charter-controller/charter/controller/api"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
)

func (a *app) demoCommand() *cobra.Command {
	var s serving
	var leave bool
	cmd := command("demo [DIR]", "Make a company, serve it, and show it at work", 0, 1, func(ctx context.Context, args []string) error {
		d, err := newDemo(ctx, a, args[0])
		if err != nil {
			return err
		}
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		defer forgetFolderLogin(d.company)
		s.Host, s.State = d.company, d.state
		return s.run(ctx, a, func(c *controller.Controller) error {
			d.connect(ctx, c)
			if err := d.tell(ctx); err != nil {
				return err
			}
			if d.suggest(leave); leave {
				stop()
			}
			return nil
		})
	})
	s.addFlags(cmd, "127.0.0.1:0", "production", "error")
	cmd.Flags().BoolVar(&leave, "exit", false, "stop after the story, rather than go on serving")
	return cmd
}

// demo runs the real commands, as a user would type them, against a real controller.
type demo struct {
	*app
	dir, company, state, key, self string
	controller                     *client.Client
	failure                        error // the first; nothing runs after it
}

func newDemo(ctx context.Context, a *app, dir string) (d *demo, err error) {
	if dir == "" {
		dir, err = os.MkdirTemp("", "charter-demo-")
	} else {
		dir, err = filepath.Abs(dir)
	}
	self, errSelf := os.Executable()
	if err := errors.Join(err, errSelf); err != nil {
		return nil, err
	}
	d = &demo{app: a, dir: dir, company: filepath.Join(dir, "company"), state: filepath.Join(dir, "state"), key: filepath.Join(dir, "key"), self: self}
	if _, err := auth.MakeKey(d.key, "charter demo"); err != nil {
		return nil, fmt.Errorf("the demo needs an empty folder: %w", err)
	}
	k, err := readKey(d.key)
	if err != nil {
		return nil, err
	}
	return d, makeCompany(ctx, template.Files, d.company, "you", k.public)
}

// connect logs in for the demo's folder alone, and leaves the user's own settings as they are.
func (d *demo) connect(ctx context.Context, c *controller.Controller) {
	d.controller = &client.Client{URL: c.URL()}
	if _, d.failure = prove(ctx, d.controller, d.key); d.failure == nil {
		track(ctx, d.company, c.Branch, c.URL()+api.GitPath)
		d.failure = errors.Join(saveFolderLogin(d.company, d.controller),
			letGitPush(ctx, d.company, "--local", filepath.Join(d.dir, "git-credentials"), d.controller))
	}
}

func (d *demo) say(text string) {
	if d.failure == nil {
		d.printf("\n%s\n\n", text)
	}
}

func (d *demo) run(ctx context.Context, shouldSucceed bool, words ...string) {
	if d.failure != nil {
		return
	}
	var typed []string
	for _, word := range words {
		typed = append(typed, shellQuote(word))
	}
	d.printf("$ %s\n", strings.Join(typed, " "))
	cmd := exec.CommandContext(ctx, strings.Replace(words[0], "charter", d.self, 1), words[1:]...)
	cmd.Args[0], cmd.Dir, cmd.Stdout, cmd.Stderr = words[0], d.company, d.out, d.out
	cmd.Env = append(os.Environ(), "CHARTER_URL="+d.controller.URL, "CHARTER_TOKEN="+d.controller.Token, "no_proxy=127.0.0.1")
	if err := cmd.Run(); (err == nil) != shouldSucceed {
		d.failure = errors.Join(fmt.Errorf("the demo went wrong at `%s`", strings.Join(typed, " ")), err)
	}
}

// await returns the newest run of a workflow, once there are so many and it has ended or waits.
func (d *demo) await(ctx context.Context, workflow string, count int) (newest client.Run) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ; d.failure == nil; time.Sleep(50 * time.Millisecond) {
		runs, err := d.controller.Runs(ctx, client.RunFilter{Workflow: workflow, Limit: count})
		if err != nil {
			d.failure = fmt.Errorf("the demo waited in vain for %s; `charter doctor` says what this machine lacks: %w", workflow, err)
		} else if len(runs) == count && runs[0].Settled() {
			return runs[0]
		}
	}
	return newest
}

func (d *demo) commit(ctx context.Context, file, old, replacement, message string) {
	if d.failure != nil {
		return
	}
	path := filepath.Join(d.company, file)
	content, err := os.ReadFile(path)
	d.failure = errors.Join(err, os.WriteFile(path, bytes.Replace(content, []byte(old), []byte(replacement), 1), 0o644))
	d.printf("# %s now says ledger.bill.%s\n", file, replacement)
	d.run(ctx, true, "git", "commit", "--quiet", "-am", message)
}
