package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	template "github.com/charter-controller/charter/company-template"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
)

func (a *app) initCommand() *cobra.Command {
	var owner, keyFile string
	var minimal bool
	cmd := command("init DIR", "Make a new company, as a git repository on main", 1, 1, func(ctx context.Context, args []string) error {
		k, err := a.keyForInit(keyFile)
		if err != nil {
			return err
		}
		owner := cmp.Or(owner, userName())
		var from fs.FS = template.Files
		if minimal {
			from = template.Minimal
		}
		if err := makeCompany(ctx, from, args[0], owner, k.public); err != nil {
			return err
		}
		a.printf("Made a company in %s. Its owner is %s, with the key %s.\n", args[0], owner, k.name)
		a.printf("Next: cd there, and run `charter dev` to try it or `charter serve --host .` to serve it.\n")
		return nil
	})
	cmd.Flags().StringVar(&owner, "owner", "", "the owner's `NAME` (default: your user name)")
	cmd.Flags().StringVar(&keyFile, "key", "", "the owner's SSH key `FILE`, which is made if there is none (default: your usual key)")
	cmd.Flags().BoolVar(&minimal, "minimal", false, "write only charter.yaml, with no employees")
	return cmd
}

func userName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return "owner"
}

func (a *app) keyForInit(file string) (key, error) {
	keys, err := findKeys(file)
	switch {
	case err == nil && len(keys) > 0:
		return keys[0], nil
	case file == "":
		file, err = ownKeyFile()
	case errors.Is(err, fs.ErrNotExist):
		file, err = strings.TrimSuffix(file, ".pub"), nil
	}
	if err == nil {
		_, err = auth.MakeKey(file, "charter")
	}
	if err != nil {
		return key{}, err
	}
	a.printf("Made the key %s. Keep a copy: it is what makes you the owner.\n", file)
	return readKey(file)
}

// makeCompany writes nothing unless what it would write is valid.
func makeCompany(ctx context.Context, from fs.FS, dir, owner string, key ssh.PublicKey) error {
	if entries, err := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s isn't empty", dir)
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	files, err := companyFiles(from, filepath.Base(dir), owner, key)
	if err != nil {
		return err
	}
	tree, err := source.Snapshot(files)
	if err == nil {
		_, err = revision.Build(ctx, tree, nil)
	}
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		return err
	}
	author := source.Author{Name: owner, Email: owner + "@localhost"}
	if _, err := source.InitCheckout(ctx, dir, "Found the company", author); err != nil {
		return err
	}
	// Without an identity, the owner's first commit would fail.
	for setting, value := range map[string]string{"user.name": author.Name, "user.email": author.Email} {
		if _, unset := git(ctx, dir, "config", setting); unset != nil && err == nil {
			_, err = git(ctx, dir, "config", setting, value)
		}
	}
	return err
}

func companyFiles(from fs.FS, name, owner string, key ssh.PublicKey) (fstest.MapFS, error) {
	files := fstest.MapFS{}
	err := fs.WalkDir(from, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = &fstest.MapFile{}
			files[path].Data, err = fs.ReadFile(from, path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	quote := func(text string) []byte {
		quoted, _ := json.Marshal(strings.TrimSpace(text)) // a JSON string is a YAML one
		return quoted
	}
	id := make([]byte, 8)
	rand.Read(id)
	_, rest, _ := strings.Cut(string(files["charter.yaml"].Data), "\n")
	files["charter.yaml"].Data = fmt.Appendf(nil, `name: %s
id: %s # random; it ties sign-offs to this company

# A role is owner, approver or member. Keys are public SSH keys.
people:
  %s:
    role: owner
    keys: [%s]
%s`, quote(name), quote(hex.EncodeToString(id)), quote(owner), quote(string(ssh.MarshalAuthorizedKey(key))), rest)
	return files, nil
}
