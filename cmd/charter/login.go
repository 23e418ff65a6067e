package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/api"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/schema"
)

// online makes a command that needs a controller.
func online(use, short string, least, most int, run func(context.Context, *client.Client, []string) error) (cmd *cobra.Command) {
	cmd = command(use, short, least, most, func(ctx context.Context, args []string) error {
		saved, err := findLogin()
		if err != nil {
			return err
		}
		if root, err := companyRoot(); err == nil && saved.CompanyID != "" && hasCompany(root) && !mentions(root, saved.CompanyID) {
			cmd.PrintErrf("warning: this goes to %q at %s, which is not this folder's company\n", saved.Company, saved.URL)
		}
		return run(ctx, &saved.Client, args)
	})
	return cmd
}

func (a *app) loginCommand() *cobra.Command {
	var keyFile string
	cmd := command("login URL", "Prove your SSH key to a controller, and let git push to it", 1, 1, func(ctx context.Context, args []string) error {
		address, err := url.Parse(strings.TrimSuffix(strings.TrimSuffix(args[0], "/"), api.GitPath))
		if err != nil || address.Host == "" || address.User != nil || address.Scheme != "http" && address.Scheme != "https" {
			return usagef("the URL must be like http://127.0.0.1:7420 or https://charter.example.com")
		} else if address.Scheme == "http" && !schema.IsLoopback(address.Hostname()) {
			fmt.Fprintln(a.err, "warning: over plain http, anyone on the way can read your token")
		}
		return a.login(ctx, &client.Client{URL: address.String()}, keyFile)
	})
	addKeyFlag(cmd, &keyFile)
	return cmd
}

func (a *app) login(ctx context.Context, controller *client.Client, keyFile string) error {
	awaitStart(ctx, controller)
	token, err := prove(ctx, controller, keyFile)
	if err != nil {
		return err
	}
	head, err := controller.Head(ctx)
	if err == nil {
		err = saveLogin(controller, head)
	}
	if err != nil {
		return err
	}
	a.printf("Logged in to %s as %s (%s).\n", head.Company, token.Person, token.Role)
	a.checkFolderLogin(ctx, controller.URL)
	if head.Source != client.SourceHosted {
		return nil
	}
	dir, _ := configDir() // it has just been written to
	repository := controller.URL + api.GitPath
	if err := letGitPush(ctx, ".", "--global", filepath.Join(dir, "git-credentials"), controller); err != nil {
		return fmt.Errorf("git can't be given the token; use what `charter token` prints as its password: %w", err)
	}
	if root, err := companyRoot(); err == nil && mentions(root, head.CompanyID) && track(ctx, root, head.Branch, repository) {
		a.printf("git push and git pull here now go to %s\n", repository)
	} else {
		a.printf("git can now clone and push %s\n", repository)
	}
	return nil
}

// startTime is how long login waits for a controller that was started just before it.
const startTime = 5 * time.Second

func awaitStart(ctx context.Context, controller *client.Client) {
	ctx, cancel := context.WithTimeout(ctx, startTime)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		var problem *client.Problem
		_, err := controller.Head(ctx)
		if starting := errors.Is(err, syscall.ECONNREFUSED) || errors.As(err, &problem) && problem.Status == http.StatusServiceUnavailable; !starting {
			return
		}
	}
}

// checkFolderLogin sees to a login of dev's or demo's, which comes before the one just made.
func (a *app) checkFolderLogin(ctx context.Context, url string) {
	root, _ := companyRoot()
	path, _ := folderLoginFile(root)
	saved, err := readLogin(path)
	if err != nil {
		return
	}
	if _, err := saved.Head(ctx); err != nil { // it was killed, and left this behind
		forgetFolderLogin(root)
	} else if saved.URL != url {
		a.printf("Commands in this folder go to %s for as long as that runs.\n", saved.URL)
	}
}

// prove tries each of the user's keys, until the controller knows one.
func prove(ctx context.Context, controller *client.Client, keyFile string) (client.Token, error) {
	keys, err := findKeys(keyFile)
	if err != nil {
		return client.Token{}, err
	}
	var refusals []error
	for _, k := range keys {
		signer, err := k.open()
		if err == nil {
			var token client.Token
			var problem *client.Problem
			if token, err = controller.Login(ctx, signer); !errors.As(err, &problem) || problem.Status != http.StatusUnauthorized {
				return token, err
			}
		}
		refusals = append(refusals, fmt.Errorf("%s: %w", k.name, err))
	}
	return client.Token{}, cmp.Or(errors.Join(refusals...), errors.New("you have no SSH key; name one with --key"))
}

// letGitPush has git take the token for this one repository from a private file, and from nowhere else.
func letGitPush(ctx context.Context, dir, scope, file string, controller *client.Client) error {
	setting := "credential." + controller.URL + api.GitPath + ".helper"
	if _, err := git(ctx, dir, "config", scope, "--replace-all", setting, ""); err != nil {
		return err
	}
	if _, err := git(ctx, dir, "config", scope, "--add", setting, "store --file="+shellQuote(file)); err != nil {
		return err
	}
	// Git built with GnuTLS, as Debian's is, doesn't read the variable itself.
	if file := os.Getenv("SSL_CERT_FILE"); file != "" && strings.HasPrefix(controller.URL, "https://") {
		authorities, err := filepath.Abs(file)
		if err != nil {
			return err
		} else if _, err := git(ctx, dir, "config", scope, "http."+controller.URL+api.GitPath+".sslCAInfo", authorities); err != nil {
			return err
		}
	}
	store := exec.CommandContext(ctx, "git", "credential-store", "--file="+file, "store")
	store.Stdin = strings.NewReader(fmt.Sprintf("url=%s\nusername=charter\npassword=%s\n", controller.URL, controller.Token))
	return store.Run()
}

func shellQuote(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-=:", r)
	}) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// track points a branch that has no upstream at the hosted repository. It adds
// no remote, so the names are still the user's to choose.
func track(ctx context.Context, dir, branch, repository string) bool {
	if remotes, err := git(ctx, dir, "remote"); err != nil || remotes != "" {
		return false
	}
	_, errRemote := git(ctx, dir, "config", "branch."+branch+".remote", repository)
	_, errMerge := git(ctx, dir, "config", "branch."+branch+".merge", "refs/heads/"+branch)
	return errRemote == nil && errMerge == nil
}

func (a *app) logoutCommand() *cobra.Command {
	return online("logout", "End your token", 0, 0, func(ctx context.Context, controller *client.Client, _ []string) error {
		if err := controller.Logout(ctx); err != nil {
			return err
		}
		a.printf("Logged out of %s.\n", controller.URL)
		return nil
	})
}
