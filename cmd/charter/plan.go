package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

func (a *app) planCommand() *cobra.Command {
	var limit int
	var replace bool
	cmd := command("plan [BASE [HEAD]]", "Show what a change lets each employee do", 0, 2, func(ctx context.Context, args []string) error {
		c, err := a.compare(ctx, args[0], args[1], replace)
		if err != nil {
			return err
		}
		c.replay = a.replay(ctx, c)
		err = report(a, replayedPlan{c.plan, c.replay}, func() {
			if a.format == "markdown" {
				past := replayMarkdown(c.replay)
				fmt.Fprint(a.out, c.plan.Markdown(cmp.Or(max(limit, 0), math.MaxInt)-len(past)), past)
				return
			}
			a.printPlan(c)
			if c.plan.Unsigned() > 0 {
				a.printf("Commit, and then an owner can run: charter sign\n")
			}
		})
		if err == nil && c.plan.Unsigned() > 0 {
			return exit(exitNeedsSignoff)
		}
		return err
	})
	cmd.Long = cmd.Short + `.

BASE is the live commit when you are logged in, and otherwise the upstream of main.
HEAD is the work tree. If the two have diverged, the plan is of their merge.
The exit code is 3 if a change needs a sign-off that it doesn't have.`
	cmd.Flags().IntVar(&limit, "max-bytes", 65000, "cut Markdown to fit a comment of this size; 0 is no limit")
	addReplaceFlag(cmd, &replace)
	return a.reports(cmd, "markdown")
}

func addReplaceFlag(cmd *cobra.Command, replace *bool) {
	cmd.Flags().BoolVar(replace, "replace", false, "plan HEAD taking the place of BASE, as after a force-push, and not their merge")
}

// comparison is a plan, and what it was made from.
type comparison struct {
	checkout *source.Checkout
	base     *revision.Revision
	baseName string
	plan     *plan.Plan
	head     *revision.Revision
	replay   *plan.Replay // if a controller has a journal for it
}

func (a *app) printPlan(c *comparison) {
	a.printf("Against %s: %s\n", c.baseName, c.plan.Summary())
	fmt.Fprint(a.out, c.plan.Text())
	a.printReplay(c.replay)
}

func openCheckout() (*source.Checkout, error) {
	root, err := companyRoot()
	if err != nil {
		return nil, err
	}
	checkout, err := source.FindCheckout(root)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(root + "/.git"); err != nil {
		return nil, fmt.Errorf("the company must be at the top of its repository, and %s is inside %s", root, checkout.Dir())
	}
	return checkout, nil
}

// compare plans from one git revision to another, or with no head, to the work
// tree. It judges sign-offs as the controller will.
func (a *app) compare(ctx context.Context, baseName, headName string, replace bool) (*comparison, error) {
	checkout, err := openCheckout()
	if err != nil {
		return nil, err
	}
	c, reviewer := &comparison{checkout: checkout}, &reconcile.Reviewer{}
	tip, err := checkout.Resolve(cmp.Or(headName, "HEAD"))
	if err != nil {
		return nil, err
	}
	base, err := a.chooseBase(ctx, c, reviewer, baseName)
	if err != nil {
		return nil, err
	}
	from, headTree, err := a.sides(ctx, checkout, base, tip, headName == "", replace)
	if err != nil {
		return nil, err
	}

	// The head is built first, since its errors are the ones that its author can mend.
	var head *revision.Revision
	if headTree == nil {
		head, err = buildWorkTree(ctx, nil)
	} else {
		head, err = revision.Build(ctx, headTree, nil)
	}
	if err != nil {
		return nil, err
	}
	baseTree, err := checkout.Tree(from)
	if err == nil {
		c.base, err = revision.Build(ctx, baseTree, head)
	}
	if err != nil {
		return nil, fmt.Errorf("the base, %s, can't be built; name one that was live: %w", c.baseName, err)
	}
	spent, _, errSpent := reviewer.Signoffs(ctx, checkout.Objects, base, "")
	_, removed, errRemoved := reviewer.Signoffs(ctx, checkout.Objects, tip, base)
	c.head, c.plan = head, reviewer.Review(c.base, head, "", time.Now(), spent, removed)
	return c, errors.Join(errSpent, errRemoved)
}

// sides returns the commit to plan from, and the tree to plan to: nil for the
// work tree. What the base has gained since the two parted is not a change that
// the head makes, so the plan is of their merge, or failing that, from where they parted.
func (a *app) sides(ctx context.Context, checkout *source.Checkout, base, tip string, workTree, replace bool) (from string, to schema.Tree, err error) {
	parted, err := checkout.MergeBase(base, tip)
	if replace || errors.Is(err, source.ErrUnrelated) {
		parted = base
	} else if err != nil {
		return "", nil, err
	}
	if parted == base || parted == tip && !workTree {
		if !workTree {
			to, err = checkout.Tree(tip)
		}
		return base, to, err
	}
	var dirty bool
	if workTree {
		if dirty, err = checkout.Dirty(); err != nil {
			return "", nil, err
		}
	}
	if !dirty {
		if to, err = checkout.Merge(ctx, base, tip); !errors.Is(err, source.ErrConflict) {
			return base, to, err
		}
	}
	fmt.Fprintf(a.err, "note: the base has moved on, so this plans from %s, where the two parted; pull to see the real thing\n", reconcile.Short(parted))
	if !workTree {
		to, err = checkout.Tree(tip)
		return parted, to, err
	}
	return parted, nil, nil
}

func (a *app) chooseBase(ctx context.Context, c *comparison, reviewer *reconcile.Reviewer, name string) (string, error) {
	if name != "" {
		c.baseName = name
		return c.checkout.Resolve(name)
	}
	if head, ok := a.liveHead(ctx, c.checkout.Dir()); ok {
		c.baseName = "the live commit " + reconcile.Short(head.Live)
		reviewer.ControllerKey, _, _, _, _ = ssh.ParseAuthorizedKey([]byte(head.ControllerKey))
		commit, err := c.checkout.Resolve(head.Live)
		if errors.Is(err, source.ErrNotFound) {
			err = fmt.Errorf("%s isn't here yet; run git pull, or name a BASE", c.baseName)
		}
		return commit, err
	}
	// A pull request's branch tracks itself, and what it will be merged into is main.
	var err error
	for _, name := range []string{"main@{upstream}", "origin/HEAD", "origin/main", "@{upstream}", "main", "HEAD"} {
		var commit string
		if commit, err = c.checkout.Resolve(name); err == nil {
			c.baseName = fmt.Sprintf("%s (%s)", name, reconcile.Short(commit))
			return commit, nil
		}
	}
	return "", err
}

// liveHead asks the controller that runs this company, if one is logged in to.
func (a *app) liveHead(ctx context.Context, root string) (client.Head, bool) {
	controller, err := savedLogin()
	if err != nil {
		return client.Head{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	head, err := controller.Head(ctx)
	if err != nil {
		fmt.Fprintf(a.err, "note: the live commit isn't known, since %s\n", printable(err.Error()))
		return head, false
	}
	return head, head.Source != client.SourceWorkTree && mentions(root, head.CompanyID)
}
