// Package backup writes a controller's state to one file, and makes a state from such a file.
//
// The file is a gzipped tar of a state folder, whose database is SQLite whichever
// it came from. This package never changes the state that it backs up, and doesn't judge who may ask.
package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile/source"
)

// manifest is the first file of a backup. The database has a format of its own.
type manifest struct {
	Format  int       `json:"format"`
	TakenAt time.Time `json:"taken_at"`
}

const (
	manifestName = "charter-backup.json"
	format       = 1
)

// Source is a state to back up, one backup at a time.
type Source struct {
	Layout workspace.Layout
	// Snapshot puts the database in a folder, and makes sure that Repo has the commits that this names.
	Snapshot func(ctx context.Context, dir string) error
	Repo     *source.Repo // nil for a work tree
}

// Write takes the database first. Nothing that it names is missing from the repository or the files, which are read later.
func (s Source) Write(ctx context.Context, out io.Writer) error {
	draft := workspace.Layout{State: filepath.Join(s.Layout.State, "backing-up")}
	if err := errors.Join(os.RemoveAll(draft.State), workspace.Make(draft.State)); err != nil { // a crash may have left one
		return err
	}
	defer os.RemoveAll(draft.State)
	described, _ := json.Marshal(manifest{format, time.Now().UTC()}) // it always encodes
	if err := os.WriteFile(filepath.Join(draft.State, manifestName), described, 0o600); err != nil {
		return err
	} else if err := s.Snapshot(ctx, draft.State); err != nil {
		return fmt.Errorf("copy the database: %w", err)
	}
	if s.Repo != nil {
		if err := s.Repo.CopyTo(ctx, draft.Repo()); err != nil {
			return fmt.Errorf("copy the repository: %w", err)
		}
	}
	zipped, _ := gzip.NewWriterLevel(out, gzip.BestSpeed) // the level is valid
	files, key := tar.NewWriter(zipped), filepath.Base(s.Layout.Key())
	if err := pack(ctx, files, draft.State, manifestName, store.File, filepath.Base(draft.Repo())); err != nil {
		return err
	} else if err := pack(ctx, files, s.Layout.State, append(workspace.Lasting(), key, key+".pub")...); err != nil {
		return err
	}
	return errors.Join(files.Close(), zipped.Close())
}

// WriteStopped backs up the state of a controller that isn't running. It doesn't migrate it.
func WriteStopped(ctx context.Context, state string, out io.Writer) error {
	state, err := filepath.Abs(state)
	if err != nil {
		return err
	} else if _, err := os.Stat(filepath.Join(state, store.File)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no %s; a cluster is backed up through a running node, without --state", state, store.File)
	}
	lock, err := store.Lock(state)
	if err != nil {
		return fmt.Errorf("%w; to back up a running controller, leave out --state", err)
	}
	defer lock.Close()
	s := Source{Layout: workspace.Layout{State: state}, Snapshot: func(ctx context.Context, dir string) error { return store.SnapshotFolder(ctx, state, dir) }}
	if _, err := os.Stat(s.Layout.Repo()); !errors.Is(err, fs.ErrNotExist) {
		if s.Repo, err = source.Open(s.Layout.Repo()); err != nil {
			return err
		}
		defer s.Repo.Close()
	}
	return s.Write(ctx, out)
}

// Save makes a new file of what write gives, once that has been read back whole. Only its owner can read it.
func Save(path string, write func(io.Writer) error) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists already, and a backup replaces nothing", path)
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".part-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := write(draft); err != nil {
		return err
	} else if _, err := draft.Seek(0, io.SeekStart); err != nil {
		return err
	} else if _, err := read(draft, func(*tar.Header, io.Reader) error { return nil }); err != nil {
		return err
	} else if err := draft.Sync(); err != nil {
		return err
	} else if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	return flush(os.Open(filepath.Dir(path)))
}

func flush(file *os.File, err error) error {
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// NeededCommits returns the commits that the database names, and that a repository must therefore keep.
func NeededCommits(ctx context.Context, from store.Reader) ([]string, error) {
	query := `SELECT commit_hash FROM revisions UNION ` + currentCommits
	if from.IsPostgres() {
		query += ` UNION SELECT commit_hash FROM packs` // each later pack leaves out what these have
	}
	return store.All(ctx, from, store.Column[string], query)
}

// currentCommits are the live one, the held one, and those that proposals and open runs stand on.
const currentCommits = `SELECT commit_hash FROM revisions WHERE seq = (SELECT max(seq) FROM revisions)
	UNION SELECT held FROM revisions WHERE seq = (SELECT max(seq) FROM revisions) AND held <> ''
	UNION SELECT commit_hash FROM runs WHERE ended_at IS NULL AND commit_hash <> ''
	UNION SELECT commit_hash FROM proposals JOIN inbox USING (id) WHERE answer = ''`
