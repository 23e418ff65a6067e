// Command charter runs a company of AI employees from a git repository.
// It turns flags into calls and results into text, and holds no rule of its own.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/reconcile/revision"
)

// Exit codes.
const (
	exitFailed       = 1
	exitUsage        = 2
	exitNeedsSignoff = 3
)

// exit is an error that has been reported already, and only sets the exit code.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit status ", int(e)) }

// usageError is a mistake in how a command was called.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// app is what every command shares.
type app struct {
	dir      string // from -C
	format   string
	in       io.Reader
	out, err io.Writer
}

func main() { os.Exit(execute(os.Args[1:])) }

func execute(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := &app{in: os.Stdin, out: os.Stdout, err: os.Stderr}
	var started bool
	root := a.root()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(a.checkFormat(cmd), cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		if started = err == nil; started && a.dir != "" {
			return os.Chdir(a.dir)
		}
		return err
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)

	var code exit
	var invalid *revision.Invalid
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	case !started || errors.As(err, new(usageError)):
		fmt.Fprintf(a.err, "charter: %s\nSee `%s --help`.\n", printable(err.Error()), cmd.CommandPath())
		return exitUsage
	case errors.As(err, &invalid) && len(invalid.Diagnostics.Errors()) > 1:
		printDiagnostics(a.err, invalid.Diagnostics.Errors())
	}
	fmt.Fprintln(a.err, "charter:", printable(err.Error()))
	return exitFailed
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:           "charter",
		Short:         "Run a company of AI employees from a git repository",
		Version:       metrics.Version(),
		SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", "", "work as if started in `DIR`")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"In a company's repository:", []*cobra.Command{a.initCommand(), a.checkCommand(), a.canCommand(), a.grantsCommand(), a.whoCommand(), a.planCommand(), a.signCommand(), a.schemaCommand(), a.toolsCommand(), a.connectCommand(), a.secretCommand(), a.doctorCommand()}},
		{"To hire:", a.hireCommands()},
		{"To run a controller:", []*cobra.Command{a.serveCommand(), a.devCommand(), a.demoCommand(), a.backupCommand(), a.restoreCommand()}},
		{"With a running controller:", []*cobra.Command{
			a.loginCommand(), a.logoutCommand(), a.openCommand(), a.tokenCommand(), a.tokensCommand(),
			a.statusCommand(), a.syncCommand(), a.pinCommand(), a.pauseCommand(), a.resumeCommand(),
			a.chatCommand(), a.runCommand(), a.runsCommand(), a.cancelCommand(), a.inboxCommand(), a.approveCommand(), a.rejectCommand(), a.resolveCommand(),
			a.auditCommand(), a.suggestCommand(), a.memoryCommand(),
		}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(a.versionCommand())
	a.completeNames(root)
	return root
}

// command makes a subcommand that takes from least to most arguments.
func command(use, short string, least, most int, run func(ctx context.Context, args []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < least || len(args) > most {
				return fmt.Errorf("usage: %s", cmd.UseLine())
			}
			return nil
		},
		// Arguments that were left out read as empty.
		RunE: func(cmd *cobra.Command, args []string) error {
			return run(cmd.Context(), append(args, make([]string, most-len(args))...))
		},
	}
}
