package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/term"

	"github.com/charter-controller/charter/controller/secret"
)

var secretFileName = regexp.MustCompile(`^\w[\w.-]{0,99}$`)

func (a *app) secretCommand() *cobra.Command {
	cmd := command("secret", "Keep secrets in the repository, encrypted to the controller's key", 0, 0, func(context.Context, []string) error {
		return usagef("usage: charter secret set NAME")
	})
	cmd.AddCommand(command("set NAME", "Write secrets/NAME.age, with a value from stdin or a hidden prompt", 1, 1, func(ctx context.Context, args []string) error {
		name := args[0]
		if !secretFileName.MatchString(name) {
			return usagef("a secret's name is up to 100 letters, digits, -, _ and dots; its value comes from stdin")
		}
		root, err := companyRoot()
		if err != nil {
			return err
		}
		key, err := controllerKey(ctx, root)
		if err != nil {
			return err
		}
		value, err := a.readSecret(ctx, name)
		if err != nil {
			return err
		}
		sealed, err := secret.Seal(value, key)
		if err != nil {
			return err
		}
		path := filepath.Join("secrets", name+".age")
		if err := writeInto(root, path, sealed); err != nil {
			return err
		}
		a.printf("Wrote %s, for the controller with the key %s. Commit it, and refer to it as age:%s.\n", path, ssh.FingerprintSHA256(key), name)
		return nil
	}))
	return cmd
}

// controllerKey doesn't need the company to be valid: a secret in the wrong place may be why it isn't.
func controllerKey(ctx context.Context, root string) (ssh.PublicKey, error) {
	company, _, err := loadSome(root, noOne)
	if err != nil {
		return nil, err
	} else if company != nil && company.ControllerKey != nil {
		return company.ControllerKey, nil
	}
	controller, err := savedLogin()
	if err != nil {
		return nil, fmt.Errorf("charter.yaml has no controller_key, so the controller must be asked for it: %w", err)
	}
	head, err := controller.Head(ctx)
	if err != nil {
		return nil, err
	} else if err := checkSameCompany(root, head); err != nil {
		return nil, err
	}
	key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(head.ControllerKey))
	return key, err
}

func (a *app) readSecret(ctx context.Context, name string) (value []byte, err error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(a.in, secret.MaxSize+1)) }
	if file, ok := a.in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		terminal := int(file.Fd())
		state, err := term.GetState(terminal)
		if err != nil {
			return nil, err
		}
		defer term.Restore(terminal, state) //nolint:errcheck // an interrupt must not leave the echo off
		fmt.Fprintf(a.err, "The value of %s (it isn't shown): ", name)
		defer fmt.Fprintln(a.err)
		read = func() ([]byte, error) { return term.ReadPassword(terminal) }
	}
	var typed []byte
	done := make(chan error, 1)
	go func() {
		var err error
		typed, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, errors.New("interrupted; nothing was written")
	case err = <-done:
	}
	if value = bytes.TrimRight(typed, "\r\n"); err == nil && len(value) == 0 {
		err = errors.New("the value is empty; nothing was written")
	} else if len(typed) > secret.MaxSize {
		err = fmt.Errorf("the value is larger than %d KiB, which is the limit", secret.MaxSize>>10)
	}
	return value, err
}
