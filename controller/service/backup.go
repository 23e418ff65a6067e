package service

import (
	"context"
	"errors"
	"io"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/backup"
	"github.com/charter-controller/charter/schema"
)

// Backup is an owner's, since it holds the key that attests for all of them.
func (s *Service) Backup(ctx context.Context, who auth.Identity, out io.Writer) error {
	if err := require(who, schema.RoleOwner, "make a backup"); err != nil {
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
