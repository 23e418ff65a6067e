package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/term"
)

func addKeyFlag(cmd *cobra.Command, keyFile *string) {
	cmd.Flags().StringVar(keyFile, "key", "", "an SSH key `FILE`, or the .pub of one in ssh-agent (default: your usual keys, and the agent's)")
}

// key is an SSH key whose private half is opened only if it is needed, since that may ask for a passphrase.
type key struct {
	name   string
	public ssh.PublicKey
	open   func() (ssh.Signer, error)
}

// configDir holds the saved login, and the key that `charter init` makes.
func configDir() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "charter"), err
}

func ownKeyFile() (string, error) {
	dir, err := configDir()
	return filepath.Join(dir, "id_ed25519"), err
}

// findKeys returns the key in file, or with no file, every key that the user has.
func findKeys(file string) ([]key, error) {
	if file != "" {
		k, err := readKey(file)
		return []key{k}, err
	}
	own, _ := ownKeyFile()
	home, _ := os.UserHomeDir()
	var keys []key
	for _, file := range []string{own, home + "/.ssh/id_ed25519", home + "/.ssh/id_ecdsa", home + "/.ssh/id_rsa"} {
		if k, err := readKey(file); err == nil {
			keys = append(keys, k)
		}
	}
	return append(keys, agentKeys()...), nil
}

func readKey(file string) (key, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return key{}, err
	}
	signer, err := ssh.ParsePrivateKey(content)
	if err == nil {
		return key{file, signer.PublicKey(), func() (ssh.Signer, error) { return signer, nil }}, nil
	}
	k := key{name: file}
	var locked *ssh.PassphraseMissingError
	if errors.As(err, &locked) {
		k.public = locked.PublicKey
	} else if k.public, _, _, _, _ = ssh.ParseAuthorizedKey(content); k.public == nil {
		// A key that lives in hardware can be used only through the agent, by its public half.
		beside, _ := os.ReadFile(file + ".pub")
		k.public, _, _, _, _ = ssh.ParseAuthorizedKey(beside)
	}
	if k.public == nil {
		return k, fmt.Errorf("%s isn't an SSH key: %w", file, err)
	}
	k.open = func() (ssh.Signer, error) {
		for _, held := range agentKeys() {
			if bytes.Equal(held.public.Marshal(), k.public.Marshal()) {
				return held.open()
			}
		}
		if locked == nil || !term.IsTerminal(int(os.Stdin.Fd())) {
			return nil, fmt.Errorf("the private key for %s is locked or elsewhere; add it to ssh-agent with ssh-add", file)
		}
		fmt.Fprintf(os.Stderr, "Passphrase for %s: ", file)
		passphrase, err := term.ReadPassword(int(os.Stdin.Fd()))
		fmt.Fprintln(os.Stderr)
		if err != nil {
			return nil, err
		}
		return ssh.ParsePrivateKeyWithPassphrase(content, passphrase)
	}
	return k, nil
}

// agentKeys is empty if there is no agent. Its connection lasts as long as the command.
func agentKeys() (keys []key) {
	conn, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
	if err != nil {
		return nil
	}
	signers, _ := agent.NewClient(conn).Signers()
	for _, signer := range signers {
		if public, err := ssh.ParsePublicKey(signer.PublicKey().Marshal()); err == nil {
			keys = append(keys, key{"ssh-agent's " + ssh.FingerprintSHA256(public), public, func() (ssh.Signer, error) { return signer, nil }})
		}
	}
	return keys
}

func describeKeys(keys []key) string {
	if len(keys) == 0 {
		return "(there are none; name one with --key)"
	}
	var names []string
	for _, k := range keys {
		names = append(names, k.name)
	}
	return strings.Join(names, ", ")
}
