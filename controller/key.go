package controller

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/store"
)

// key is the controller's own. It attests for owners, and decrypts the repository's secrets.
type key struct {
	ssh.Signer
	identity age.Identity
	encoded  []byte
}

// loadKey makes it on the first start. A cluster has that of its first node.
func (c *Controller) loadKey(ctx context.Context) (k key, err error) {
	path := c.layout.Key()
	k.encoded, err = os.ReadFile(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew && c.DB.IsPostgres() {
		k.encoded, err = auth.NewKey("charter controller")
	} else if isNew {
		k.encoded, err = auth.MakeKey(path, "charter controller")
	}
	if err == nil && c.DB.IsPostgres() {
		own := k.encoded
		err = c.DB.Update(ctx, func(tx *store.Tx) error {
			return tx.QueryRow(`UPDATE cluster SET key = coalesce(key, $1) RETURNING key`, own).Scan(&k.encoded)
		})
		if err == nil && isNew {
			err = auth.SaveKey(path, k.encoded)
		} else if err == nil && !bytes.Equal(own, k.encoded) {
			err = fmt.Errorf("%s is not the key of the cluster in this database; give this node an empty state folder", path)
		}
	}
	if err != nil {
		return k, err
	}
	if k.Signer, err = ssh.ParsePrivateKey(k.encoded); err != nil {
		return k, fmt.Errorf("%s: %w", path, err)
	}
	k.identity, err = agessh.ParseIdentity(k.encoded)
	return k, err
}
