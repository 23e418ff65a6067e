package main

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/charter-controller/charter/controller/backup"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
)

func (a *app) backupCommand() *cobra.Command {
	var state, keyFile string
	save := func(path string, write func(io.Writer) error) error {
		err := backup.Save(path, write)
		if err == nil {
			a.printf("Saved %s. It holds the controller's key, which opens the company's secrets; guard it as you would those.\n", path)
		}
		return err
	}
	cmd := online("backup FILE", "As an owner, save the controller's whole state to a new file", 1, 1, func(ctx context.Context, controller *client.Client, args []string) error {
		var request client.BackupRequest
		if keyFile != "" {
			key, err := os.ReadFile(keyFile)
			if err != nil {
				return err
			}
			request = client.ShowingKey(key)
		}
		return save(args[0], func(out io.Writer) error { return controller.Backup(ctx, request, out) })
	})
	ofRunning := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if state == "" {
			return ofRunning(cmd, args)
		}
		return save(args[0], func(out io.Writer) error { return backup.WriteStopped(cmd.Context(), state, out) })
	}
	cmd.Flags().StringVar(&state, "state", "", "back up the stopped controller whose state is in `DIR`")
	cmd.Flags().StringVar(&keyFile, "key", "", "the controller's key `FILE`, which a company that needs several sign-offs asks to see")
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	var target backup.Target
	cmd := command("restore FILE --state DIR", "Make a new state from a backup, with every employee paused", 1, 1, func(ctx context.Context, args []string) error {
		if target.State == "" {
			return usagef("give the folder to restore to, with --state DIR")
		}
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		target.Database = cmp.Or(target.Database, os.Getenv("CHARTER_DATABASE"))
		restored, err := target.Restore(ctx, file)
		if err != nil {
			return err
		}
		a.printf("Restored the backup of %s, in which %s is live.\n", localTime(restored.TakenAt), reconcile.Short(restored.Live))
		if proof := restored.Journal; proof.Problem != "" {
			a.printf("Its journal was broken already: %s.\n", proof.Problem)
		} else if proof.Entries > 0 {
			a.printf("Its journal is whole up to entry %d, whose hash is %s.\n", proof.Entries, proof.Head)
		}
		if target.Database != "" {
			a.printf("It is in PostgreSQL, so serve it with --database and --follow URL. If the repository was hosted, first run:\n  git -C %s push --all URL\n",
				shellQuote(workspace.Layout{State: target.State}.Repo()))
		}
		if a.printf("Every employee is paused until an owner runs: charter resume\n"); !target.Moved {
			a.printf("\n" + backup.Warning + "\n")
		}
		return nil
	})
	flags := cmd.Flags()
	flags.StringVar(&target.State, "state", "", "the new or empty `DIR` to restore to")
	flags.StringVar(&target.Database, "database", "", "restore into the empty PostgreSQL database at `URL` (default $CHARTER_DATABASE; else SQLite in the state)")
	flags.BoolVar(&target.Moved, "moved", false, "on your word that the controller did nothing after the backup, keep its tokens and let its work go on unasked")
	return cmd
}
