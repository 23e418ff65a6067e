package service

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/backup"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/schema"
)

// Backup is an owner's, since it holds the key that attests for all of them.
func (s *Service) Backup(ctx context.Context, who auth.Identity, request client.BackupRequest, out io.Writer) error {
	if err := require(who, schema.RoleOwner, "make a backup"); err != nil {
		return err
	} else if err := s.mayHaveKey(request); err != nil {
		return err
	} else if !s.backingUp.TryLock() {
		return conflict{errors.New("another backup is being made; try again when it is done")}
	}
	defer s.backingUp.Unlock()
	s.Reconciler.Log.Warn("making a backup, which holds the controller's key", "person", who.Person)
	return backup.Source{Layout: s.Gate.Layout, Repo: s.Reconciler.Repo, Snapshot: func(ctx context.Context, dir string) error {
		if err := s.DB.Snapshot(ctx, dir); err != nil || s.Reconciler.Cluster == nil {
			return err
		}
		return s.Reconciler.Cluster.Gather(ctx, s.Reconciler.Current().Live.Commit)
	}}.Write(ctx, out)
}

// mayHaveKey keeps one owner from gaining a second signature, where one isn't enough.
func (s *Service) mayHaveKey(request client.BackupRequest) error {
	if s.Reconciler.Current().Live.Company.SignoffsNeeded <= 1 {
		return nil
	}
	key, err := os.ReadFile(s.Gate.Layout.Key())
	if err == nil && subtle.ConstantTimeCompare([]byte(request.KeySHA256), []byte(client.ShowingKey(key).KeySHA256)) == 0 {
		return fmt.Errorf("%w: a backup holds the controller's key, which counts as a signer, and this company needs several; show that you have it with --key STATE/controller.key", ErrForbidden)
	}
	return err
}
