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
	cmd := command("demo [DIR]", "Make a company, serve it, and show a push changing what it may do", 0, 1, func(ctx context.Context, args []string) error {
		d, err := newDemo(ctx, a, args[0])
		if err != nil {
			return err
		}
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		defer forgetFolderLogin(d.company)
		s.Host, s.State = d.company, filepath.Join(d.dir, "state")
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
	dir, company, key, self string
	controller              *client.Client
	failure                 error // the first; nothing runs after it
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
	d = &demo{app: a, dir: dir, company: filepath.Join(dir, "company"), key: filepath.Join(dir, "key"), self: self}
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

func (d *demo) tell(ctx context.Context) error {
	const controls = "employees/bookkeeper/controls.yaml"
	d.printf("A new company is live at %s, from the repository in %s.\n", d.controller.URL, d.company)
	d.say("1. The receptionist takes a bill and hands it on. The bookkeeper must ask before it records it.")
	d.takeBill(ctx, "Acme Paper", 4205)
	d.run(ctx, true, "charter", "inbox")
	if items, err := d.controller.Inbox(ctx); len(items) == 1 {
		d.run(ctx, true, "charter", "approve", items[0].ID)
	} else if d.failure == nil {
		return errors.Join(errors.New("the bookkeeper didn't ask"), err)
	}

	d.say("2. Anyone who may push can take authority away. It is live before git returns.")
	d.commit(ctx, controls, "create: approval", "create: blocked", "Block new bills")
	d.run(ctx, true, "git", "push", "--quiet")
	d.takeBill(ctx, "Acme Paper", 1300)

	d.say("3. Authority grows only with an owner's sign-off.")
	d.commit(ctx, controls, "create: blocked", "create: {setting: always, max_cents: 10000}", "Record small bills unasked")
	d.run(ctx, false, "git", "push", "--quiet")
	d.run(ctx, true, "charter", "sign", "--key", "../key", "--yes")
	d.run(ctx, true, "git", "push", "--quiet")
	d.takeBill(ctx, "Birch Couriers", 1850)
	return d.failure
}

func (d *demo) suggest(leaving bool) {
	d.say("Three things to try:")
	d.printf("  export PATH=%s:$PATH; cd %s\n", shellQuote(filepath.Dir(d.self)), shellQuote(d.company))
	if leaving {
		d.printf("  charter serve --host . --state ../state --listen %s &\n", strings.TrimPrefix(d.controller.URL, "http://"))
		d.printf("  charter login %s --key ../key\n", d.controller.URL)
	}
	d.printf(`
  1. Send a bill that is past the limit, and answer it:
       charter run receptionist take-bill --input amountCents=25000; charter inbox
  2. Ask what an employee may do, and why:
       charter can bookkeeper ledger.billpayment.create; charter grants bookkeeper
  3. Edit employees/bookkeeper/controls.yaml (try a typo too), and then:
       charter plan; git commit -am "Try it"; git push
`)
	if !leaving {
		d.say("The controller goes on running, so use another terminal. Ctrl-C stops it.")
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

// takeBill also shows what came of the handoff.
func (d *demo) takeBill(ctx context.Context, vendor string, cents int) {
	d.run(ctx, true, "charter", "run", "receptionist", "take-bill", "--input", "vendor="+vendor, "--input", fmt.Sprint("amountCents=", cents), "--wait")
	if d.failure != nil {
		return
	}
	runs, err := d.controller.Runs(ctx, client.RunFilter{Workflow: "record-bill", Limit: 1})
	if len(runs) == 0 {
		d.failure = errors.Join(errors.New("the bookkeeper didn't wake"), err)
	} else if runs[0], d.failure = d.controller.Wait(ctx, runs[0].ID); d.failure == nil {
		d.printOutcome(runs[0])
	}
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
