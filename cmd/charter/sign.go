package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/signoff"
	"github.com/charter-controller/charter/schema"
)

func (a *app) signCommand() *cobra.Command {
	var keyFile string
	var yes, replace bool
	cmd := command("sign [BASE]", "Show an owner the plan from BASE to HEAD, and commit their sign-off", 0, 1, func(ctx context.Context, args []string) error {
		return a.sign(ctx, args[0], keyFile, yes, replace)
	})
	addKeyFlag(cmd, &keyFile)
	addReplaceFlag(cmd, &replace)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "sign without asking")
	return cmd
}

func (a *app) sign(ctx context.Context, base, keyFile string, yes, replace bool) error {
	c, err := a.compare(ctx, base, "HEAD", replace)
	if err != nil {
		return err
	}
	c.replay = a.replay(ctx, c)
	a.printPlan(c)
	if dirty, err := c.checkout.Dirty(); err != nil {
		return err
	} else if dirty && c.plan.Unsigned() == 0 {
		return errors.New("only commits are signed, and your edits aren't committed yet")
	} else if dirty {
		a.printf("Edits that aren't committed are no part of this.\n")
	}
	if c.plan.Unsigned() == 0 {
		a.printf("There is nothing to sign.\n")
		return nil
	}
	company := c.base.Company
	key, err := a.ownersKey(keyFile, company)
	if err != nil {
		return err
	}
	owner := company.PersonWithKey(key.PublicKey()).Name
	if !slices.ContainsFunc(c.plan.Changes, func(ch plan.Change) bool {
		return ch.NeedsSignoff && !ch.Signed && !slices.Contains(ch.SignedBy, owner)
	}) {
		a.printf("%s has signed all of this. It waits for another owner.\n", owner)
		return exit(exitNeedsSignoff)
	}
	if !yes && !a.confirm(ctx, fmt.Sprintf("Sign this as %s?", owner)) {
		return errors.New("nothing was signed")
	}
	now := time.Now()
	files, err := signoff.Make(c.plan, company.ID.Name, owner, key, now)
	if err != nil {
		return err
	}
	if err := commitFiles(ctx, c, "Sign off as "+owner, files); err != nil {
		return err
	}
	a.printf("Signed and committed: %s. It is good until %s.\n", strings.Join(slices.Sorted(maps.Keys(files)), ", "), now.Add(signoff.Lifetime).Format(time.DateOnly))
	if c.plan.Quorum > 1 {
		a.printf("It takes %d owners; `charter plan` shows who has signed.\n", c.plan.Quorum)
	} else {
		a.printf("Next: git push\n")
	}
	return nil
}

func (a *app) ownersKey(keyFile string, company *schema.Company) (ssh.Signer, error) {
	keys, err := findKeys(keyFile)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if person := company.PersonWithKey(key.public); person != nil && person.Role == schema.RoleOwner {
			return key.open()
		}
	}
	return nil, fmt.Errorf("only an owner can sign (%s), and none of these keys is an owner's in the base: %s", schema.ListOf(company.Signers(), "or"), describeKeys(keys))
}

func (a *app) confirm(ctx context.Context, question string) bool {
	fmt.Fprintf(a.out, "%s [y/N] ", question)
	answered := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(a.in).ReadString('\n') // no answer is no
		answered <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case answer := <-answered:
		return answer == "y" || answer == "yes"
	case <-ctx.Done():
		return false
	}
}

// commitFiles leaves no file behind if the commit fails.
func commitFiles(ctx context.Context, c *comparison, message string, files map[string][]byte) (err error) {
	root, err := os.OpenRoot(c.checkout.Dir())
	if err != nil {
		return err
	}
	defer root.Close()
	err = root.MkdirAll(signoff.Folder, 0o755)
	for path, content := range files {
		err = errors.Join(err, root.WriteFile(path, content, 0o644))
	}
	if err == nil {
		_, err = c.checkout.Commit(ctx, message, slices.Collect(maps.Keys(files))...)
	}
	if err != nil {
		for path := range files {
			_, _ = git(ctx, c.checkout.Dir(), "rm", "--cached", "--quiet", "--", path) // it may not have been added
			_ = root.Remove(path)
		}
	}
	return err
}
