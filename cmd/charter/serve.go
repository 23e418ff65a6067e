package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller"
	"github.com/charter-controller/charter/controller/api"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// serving is the flags that serve, dev and demo share.
type serving struct {
	controller.Options
	logFormat, logLevel string
	grace               time.Duration
}

func (s *serving) addFlags(cmd *cobra.Command, listen, stage, level string) {
	s.Branch, s.Poll = "main", 30*time.Second
	flags := cmd.Flags()
	flags.StringVar(&s.Listen, "listen", listen, "the `ADDRESS` to serve on")
	flags.StringVar(&s.Stage, "stage", stage, "use only the connections of this `STAGE`")
	flags.DurationVar(&s.Retention, "retention", 30*24*time.Hour, "how long a run is kept after it ends")
	flags.DurationVar(&s.grace, "grace", 20*time.Second, "how long calls in flight may take to finish on SIGTERM")
	flags.StringVar(&s.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&s.logLevel, "log-level", level, "debug, info, warn or error")
}

// run starts a controller, calls started, and stops the controller when ctx ends.
func (s *serving) run(ctx context.Context, a *app, started func(*controller.Controller) error) error {
	var level slog.Level
	if level.UnmarshalText([]byte(s.logLevel)) != nil {
		return usagef("--log-level must be debug, info, warn or error, not %q", s.logLevel)
	} else if s.Poll <= 0 || s.Retention <= 0 {
		return usagef("--poll and --retention must be more than zero")
	}
	switch options := (&slog.HandlerOptions{Level: level}); s.logFormat {
	case "text":
		s.Log = slog.New(slog.NewTextHandler(a.err, options))
	case "json":
		s.Log = slog.New(slog.NewJSONHandler(a.err, options))
	default:
		return usagef("--log-format must be text or json, not %q", s.logFormat)
	}
	syscall.Umask(0o077) // the state's folder may be one that others can read
	paceCollector(ctx, controllerGarbage)
	c, err := controller.Start(ctx, s.Options)
	if err != nil {
		return err
	}
	go debug.FreeOSMemory() // an idle process would hold the first load's garbage for minutes
	for err = started(c); err == nil && ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-c.DB.Evicted():
			if c = s.rejoin(ctx, c); c == nil {
				return nil
			}
		}
	}
	s.Log.Info("stopping")
	grace, cancel := context.WithTimeout(context.Background(), s.grace)
	defer cancel()
	return errors.Join(err, c.Stop(grace))
}

// rejoin replaces a node that the others have put out. It has no grace, since its work is now theirs.
// It returns nil if ctx ends first.
func (s *serving) rejoin(ctx context.Context, evicted *controller.Controller) *controller.Controller {
	s.Log.Warn("this node was silent for too long and was put out of the cluster; joining again")
	now, cancel := context.WithCancel(ctx)
	cancel()
	_ = evicted.Stop(now) // nothing that it would store can be
	for {
		c, err := controller.Start(ctx, s.Options)
		if err == nil {
			return c
		}
		s.Log.Warn("can't join the cluster", "error", err)
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil
		}
	}
}

var (
	fullCommit = regexp.MustCompile(`^[0-9a-f]{40}$`)
	// siteAddress needs no escaping in a mail, in Markdown or in Slack.
	siteAddress = regexp.MustCompile(`^https?://([\w.-]+|\[[0-9a-fA-F:.]+\])(:\d{1,5})?$`)
)

func (a *app) serveCommand() *cobra.Command {
	var s serving
	var remote source.Remote
	cmd := command("serve (--host DIR | --follow URL)", "Run the controller", 0, 0, func(ctx context.Context, _ []string) error {
		if s.Trust = strings.ToLower(s.Trust); s.Trust != "" && !fullCommit.MatchString(s.Trust) {
			return usagef("--trust takes a commit's whole hash, as `git rev-parse HEAD` prints it")
		}
		if s.PublicURL = strings.TrimSuffix(s.PublicURL, "/"); s.PublicURL != "" && !siteAddress.MatchString(s.PublicURL) {
			return usagef("--url must be like https://charter.example.com, with no path")
		}
		if s.Database = cmp.Or(s.Database, os.Getenv("CHARTER_DATABASE")); s.Database != "" && remote.URL == "" {
			return usagef("nodes that share a database follow a remote; give --follow URL, since a hosted repository is on one machine")
		}
		if remote.URL != "" {
			remote.Branch, remote.Password, s.Follow = s.Branch, os.Getenv("CHARTER_GIT_TOKEN"), &remote
		}
		if s.State == "" {
			var err error
			if s.State, err = stateHome("controller"); err != nil {
				return err
			}
		}
		return s.run(ctx, a, func(c *controller.Controller) error {
			if s.Host != "" {
				s.Log.Info("hosting; to push, run charter login", "repository", c.Service.URL+api.GitPath)
				if live := c.Head(); hasCompany(s.Host) && !mentions(s.Host, live.CompanyID) {
					return fmt.Errorf("the state in %s is that of another company, %s; give this one its own with --state", s.State, live.Company)
				}
				s.warnAboutFolder(ctx, c.Head().Live)
			}
			return nil
		})
	})
	s.addFlags(cmd, "127.0.0.1:7420", schema.StageProduction, "info")
	flags := cmd.Flags()
	flags.StringVar(&s.Host, "host", "", "host the repository at /company.git, seeded from `DIR` on the first start")
	flags.StringVar(&remote.URL, "follow", "", "follow the repository at `URL`; over HTTPS, CHARTER_GIT_TOKEN is the password")
	flags.StringVar(&s.State, "state", "", "the `DIR` for the database, the repository and workspaces (default ~/.local/state/charter/controller)")
	flags.StringVar(&s.Database, "database", "", "be a node of the cluster in the PostgreSQL database at `URL` (default $CHARTER_DATABASE; else SQLite in the state)")
	flags.StringVar(&s.Trust, "trust", "", "make `COMMIT` live on your word alone, unless it was live before")
	flags.StringVar(&s.Branch, "branch", s.Branch, "the branch that is live")
	flags.DurationVar(&s.Poll, "poll", s.Poll, "how often to fetch a followed repository")
	flags.StringVar(&s.HooksListen, "hooks-listen", "", "serve /hooks only on this other `ADDRESS`")
	flags.StringVar(&s.PublicURL, "url", "", "the `URL` at which people reach it, for the links that it sends (default: where it listens)")
	flags.StringVar(&s.TLSCert, "tls-cert", "", "serve HTTPS with the certificate chain in `FILE`, which may be renewed while it runs")
	flags.StringVar(&s.TLSKey, "tls-key", "", "the `FILE` with the certificate's private key")
	flags.StringVar(&remote.Username, "git-user", "charter", "the user name for HTTPS")
	flags.StringVar(&remote.CAFile, "git-ca-file", "", "trust only the authorities in `FILE` for HTTPS")
	flags.StringVar(&remote.SSHKeyFile, "ssh-key", "", "the key `FILE` for SSH (default: ssh's own)")
	flags.StringVar(&remote.KnownHostsFile, "ssh-known-hosts", "", "the `FILE` of host keys for SSH (default: ssh's own)")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.MarkFlagsOneRequired("host", "follow")
	cmd.MarkFlagsMutuallyExclusive("host", "follow")
	return cmd
}

// warnAboutFolder is for whoever takes the hosted folder for what is live, or keeps the state in it.
func (s *serving) warnAboutFolder(ctx context.Context, live string) {
	if !hasCompany(s.Host) {
		return
	}
	head, _ := git(ctx, s.Host, "rev-parse", "HEAD")
	if edits, err := git(ctx, s.Host, "--no-optional-locks", "status", "--porcelain"); err == nil && (edits != "" || head != live) {
		s.Log.Warn("the folder differs from the live commit, which only a push changes", "folder", s.Host)
	}
	if isInside(s.State, s.Host) {
		s.Log.Warn("the state is inside the company's folder, where its key could be committed", "state", s.State)
	}
}

func isInside(path, folder string) bool {
	path, errPath := filepath.Abs(path)
	folder, errFolder := filepath.Abs(folder)
	within, err := filepath.Rel(folder, path)
	return errors.Join(errPath, errFolder, err) == nil && filepath.IsLocal(within)
}

func stateHome(name string) (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); dir != "" {
		return filepath.Join(dir, "charter", name), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", "charter", name), err
}

func (a *app) devCommand() *cobra.Command {
	var s serving
	cmd := command("dev", "Run the work tree, live on each save and with no sign-offs, on loopback only", 0, 0, func(ctx context.Context, _ []string) (err error) {
		if host, _, _ := net.SplitHostPort(s.Listen); host != "" && !schema.IsLoopback(host) {
			return usagef("dev takes changes unsigned, so it listens only on loopback, not on %s", host)
		}
		if s.WorkTree, err = companyRoot(); err != nil {
			return err
		}
		own, err := stateHome("dev-" + schema.DigestOf(s.WorkTree).String()[:12])
		if err != nil {
			return err
		}
		if s.State = cmp.Or(s.State, own); isInside(s.State, s.WorkTree) {
			return usagef("--state must be outside the work tree, or its keys could be committed")
		}
		s.Changes = a.out
		return s.run(ctx, a, func(c *controller.Controller) error {
			if token, err := c.OwnerToken(ctx); err != nil {
				fmt.Fprintln(a.err, "warning:", err)
			} else if err := saveFolderLogin(s.WorkTree, &client.Client{URL: c.URL(), Token: token.Token}); err != nil {
				return err
			}
			a.printf("Live at %s, in stage %s. Commands run in this folder now go to it.\nSave a file to change the company. Ctrl-C stops it.\n", c.URL(), s.Stage)
			// A dev that fails to start forgets nothing: the login may be that of one which is running.
			<-ctx.Done()
			forgetFolderLogin(s.WorkTree)
			return nil
		})
	})
	s.addFlags(cmd, "127.0.0.1:7421", "dev", "info")
	cmd.Flags().StringVar(&s.State, "state", "", "the `DIR` for its state (default: one for this folder, under ~/.local/state/charter)")
	return cmd
}
