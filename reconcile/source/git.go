package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A program is the git program, set up for one repository.
type program struct {
	dir      string
	env      []string
	settings []string
	terminal bool     // whether it may reach the user, to sign a commit for example
	secrets  []string // kept out of errors
}

// isolatedGit runs git in dir with no configuration but the repository's own,
// and no more of the environment than it needs to reach a remote.
func isolatedGit(dir string) program {
	g := program{dir: dir, env: []string{
		"HOME=" + os.DevNull, "LC_ALL=C",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1",
	}}
	for _, name := range []string{
		"PATH", "TMPDIR", "SSH_AUTH_SOCK", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy",
	} {
		if value, set := os.LookupEnv(name); set {
			g.env = append(g.env, name+"="+value)
		}
	}
	return g
}

// bareGit runs git on a bare repository of our own. Naming it stops git from
// wandering up to some other repository if this one is damaged.
func bareGit(dir string) program {
	return isolatedGit(dir).with("GIT_DIR="+dir).configured(
		"core.hooksPath="+os.DevNull, "core.fsync=all", "gc.auto=0", "maintenance.auto=false",
		"transfer.hideRefs="+hiddenRefs,
	)
}

// userGit runs git as the user would in dir. Variables that point to another
// repository, as they do inside a git hook, are dropped.
func userGit(dir string) program {
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"}, name)
	})
	return program{dir: dir, env: env, terminal: true}.with("LC_ALL=C", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1")
}

func (g program) with(variables ...string) program {
	g.env = slices.Concat(g.env, variables)
	return g
}

// configured adds settings of the form key=value.
func (g program) configured(settings ...string) program {
	g.settings = slices.Concat(g.settings, settings)
	return g
}

func (g program) command(ctx context.Context, args ...string) *exec.Cmd {
	var options []string
	for _, setting := range g.settings {
		options = append(options, "-c", setting)
	}
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{"-C", g.dir}, options, args)...)
	cmd.Env = g.env
	cmd.WaitDelay = 5 * time.Second
	if g.terminal {
		// Given the chance, git removes its locks from the user's repository.
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
		return cmd
	}
	// In a session of their own, git and its helpers have no terminal to
	// prompt on, and can be ended together.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// run returns git's output without its last newline, even if git fails.
func (g program) run(ctx context.Context, args ...string) (string, error) {
	return g.feed(ctx, "", args...)
}

func (g program) feed(ctx context.Context, input string, args ...string) (string, error) {
	var output bytes.Buffer
	var complaint lastBytes
	cmd := g.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &output, &complaint
	err := cmd.Run()
	text := strings.TrimSuffix(output.String(), "\n")
	var exit *exec.ExitError
	switch {
	case err == nil:
		return text, nil
	case ctx.Err() != nil:
		return "", fmt.Errorf("git %s didn't finish: %w", args[0], ctx.Err())
	case !errors.As(err, &exit):
		return "", fmt.Errorf("run git: %w", err)
	}
	said := string(complaint)
	if said == "" {
		said = text
	}
	return text, &gitError{args[0], exit.ExitCode(), strings.ReplaceAll(g.redact(said), "fatal: ", "")}
}

// redact makes what git or a remote said fit to show.
func (g program) redact(said string) string {
	for _, secret := range g.secrets {
		said = strings.ReplaceAll(said, secret, "[hidden]")
	}
	return oneLine(said)
}

type gitError struct {
	command string
	status  int
	said    string
}

func (e *gitError) Error() string {
	if e.said == "" {
		return fmt.Sprintf("git %s ended with status %d", e.command, e.status)
	}
	return "git " + e.command + ": " + e.said
}

// exitStatus is git's exit status if err came from one, or else 0.
func exitStatus(err error) int {
	if failure, exited := errors.AsType[*gitError](err); exited {
		return failure.status
	}
	return 0
}

// lastBytes keeps the last lines written to it: a remote can talk without end.
type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	const keep = 4 << 10
	if *b = append(*b, p...); len(*b) > keep {
		// Cutting at a line's end can't leave half of a password behind.
		_, *b, _ = bytes.Cut((*b)[len(*b)-keep:], []byte("\n"))
	}
	return len(p), nil
}
