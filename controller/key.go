package controller

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/workspace"
)

// loadKey returns the controller's own key, made on its first start. It attests
// for owners, and decrypts the repository's secrets.
func loadKey(state string) (ssh.Signer, age.Identity, error) {
	path := workspace.Layout{State: state}.Key()
	encoded, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		encoded, err = auth.MakeKey(path, "charter controller")
	}
	if err != nil {
		return nil, nil, err
	}
	signer, err := ssh.ParsePrivateKey(encoded)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	identity, err := agessh.ParseIdentity(encoded)
	return signer, identity, err
}
