package backup

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/memory"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/kb"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile/source"
)

// Target is where a backup is restored to. Both the folder and the database must be empty.
type Target struct {
	State    string
	Database string // the address of PostgreSQL; without one, SQLite in State
	// Moved is the operator's word that the controller did nothing after the backup.
	Moved bool
}

// Restored is what a restore found.
type Restored struct {
	TakenAt time.Time
	Live    string
	Journal journal.Proof // as the backup has it
}

// Warning is what an owner must know before resuming, unless the company was only moved.
const Warning = `Whatever happened after the backup is unknown here. Before you resume:
- Stop the controller that made it, for good.
- Do again what was revoked, paused or pushed since. A sign-off that was used since can be used again.
- Run charter login. Every token but those of hooks was ended; charter tokens lists the rest.
- Let watches and folders catch up. They deliver again what came since, and a hook takes a repeat as new.
- Today's limits and budgets count only what was used before the backup.
Work that is open when you resume may have been done already, so it asks before each call that could have its effect twice.`

const draftName = "restoring"

// parts is what a state is made of. The database is last, so that a state which has one is whole.
func parts() []string {
	key, repo := workspace.Layout{}.Key(), workspace.Layout{}.Repo()
	return append(workspace.Lasting(), repo, key, key+".pub", store.File)
}

// belongs allows a link only where programs can make one.
func belongs(h *tar.Header) bool {
	top, below, _ := strings.Cut(h.Name, "/")
	if !filepath.IsLocal(h.Name) || filepath.Clean(h.Name) != h.Name {
		return false
	} else if h.Typeflag == tar.TypeSymlink {
		return slices.Contains(workspace.Lasting(), top) && strings.Contains(below, "/")
	}
	return slices.Contains(parts(), top) && (h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeDir)
}

// Restore makes a state from a backup, with the company paused. If it fails, the target is as empty as it was.
func (t Target) Restore(ctx context.Context, from io.Reader) (r Restored, err error) {
	if t.State, err = filepath.Abs(t.State); err != nil {
		return r, err
	}
	_, absent := os.Stat(t.State)
	if err := t.checkEmpty(); err != nil {
		return r, err
	}
	lock, err := store.Lock(t.State)
	if err != nil {
		return r, err
	}
	defer lock.Close()
	if err := t.checkEmpty(); err != nil { // another restore may have had the lock
		return r, err
	}
	draft := filepath.Join(t.State, draftName)
	if err = errors.Join(os.RemoveAll(draft), workspace.Make(draft)); err == nil {
		r, err = t.restore(ctx, from, draft)
	}
	if err == nil {
		return r, os.RemoveAll(draft)
	}
	for _, name := range append(parts(), draftName, "lock") {
		err = errors.Join(err, os.RemoveAll(filepath.Join(t.State, name)))
	}
	if absent != nil {
		err = errors.Join(err, os.Remove(t.State))
	}
	return r, err
}

// checkEmpty overlooks what a file system puts there, and what a restore that was killed has left.
func (t Target) checkEmpty() error {
	entries, err := os.ReadDir(t.State)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if !slices.Contains([]string{"lost+found", "lock", draftName}, entry.Name()) {
			return fmt.Errorf("%s isn't empty, and a restore replaces nothing; give it a new folder", t.State)
		}
	}
	return err
}

func (t Target) restore(ctx context.Context, from io.Reader, draft string) (r Restored, err error) {
	m, err := unpack(ctx, from, draft)
	if err != nil {
		return r, err
	}
	key, errKey := os.ReadFile(workspace.Layout{State: draft}.Key())
	if _, errDB := os.Stat(filepath.Join(draft, store.File)); errKey != nil || errDB != nil {
		return r, fmt.Errorf("%w: it lacks the database or the controller's key", ErrDamaged)
	}
	db, err := store.Open(ctx, draft) // which migrates an older one, and refuses a newer
	if err != nil {
		return r, err
	}
	r.TakenAt = m.TakenAt
	if r.Journal, err = journal.Verify(ctx, db, ""); err == nil {
		err = db.Update(ctx, func(tx *store.Tx) error { return t.prepare(ctx, tx, &r) })
	}
	if err == nil && t.Database != "" {
		// The files go first: they can be taken back, and a commit can't.
		if err = t.moveIn(draft); err == nil {
			err = t.load(ctx, db, filepath.Join(draft, "node"), key, r.Journal)
		}
	}
	if err = errors.Join(err, db.Close()); err != nil || t.Database != "" {
		return r, err
	}
	return r, t.moveIn(draft)
}

// prepare makes the backup's database one that is safe to start on.
func (t Target) prepare(ctx context.Context, tx *store.Tx, r *Restored) error {
	if err := tx.QueryRow(`SELECT coalesce(max(commit_hash), '') FROM revisions WHERE seq = (SELECT max(seq) FROM revisions)`).Scan(&r.Live); err != nil {
		return err
	}
	// The queue isn't carried over. A turn that names a node which is gone is queued again.
	if _, err := tx.Exec(`UPDATE runs SET node = 'restored' WHERE has_turn = 1; UPDATE revisions SET standing = NULL WHERE standing IS NOT NULL`); err != nil {
		return err
	}
	summary := "Restored from the backup of " + r.TakenAt.Format(time.RFC3339)
	if !t.Moved {
		if _, err := tx.Exec(`DELETE FROM tokens WHERE kind <> $1`, auth.KindHook); err != nil {
			return err
		} else if err := inbox.Add(tx, &inbox.Item{Kind: inbox.KindNotice, Summary: summary, Reason: strings.NewReplacer("\n- ", " ", "\n", " ").Replace(Warning), OwnerOnly: true}); err != nil {
			return err
		}
	}
	if err := gate.PauseRestored(tx, journal.Entry{Detail: summary, Commit: r.Live}, !t.Moved); err != nil || t.Database != "" {
		return err
	}
	return reindex(ctx, tx)
}

func reindex(ctx context.Context, tx *store.Tx) error {
	return errors.Join(memory.Reindex(ctx, tx), kb.Reindex(ctx, tx))
}

func (t Target) moveIn(draft string) error {
	for _, name := range parts() {
		if name == store.File && t.Database != "" {
			continue
		} else if err := os.Rename(filepath.Join(draft, name), filepath.Join(t.State, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return flush(os.Open(t.State))
}

// load fills PostgreSQL in one transaction.
func (t Target) load(ctx context.Context, from *store.DB, nodeDir string, key []byte, before journal.Proof) error {
	packs, err := t.packCurrent(ctx, from)
	if err != nil {
		return err
	}
	cluster, err := store.OpenPostgres(ctx, nodeDir, t.Database)
	if err != nil {
		return err
	}
	defer cluster.Close()
	return cluster.Update(ctx, func(tx *store.Tx) error {
		if err := tx.Load(ctx, from, key); err != nil {
			return err
		}
		if after, err := journal.Verify(ctx, tx, ""); err != nil {
			return err
		} else if after.Problem != before.Problem {
			return fmt.Errorf("PostgreSQL can't hold the journal as it was written: %s", after.Problem)
		}
		for _, p := range packs {
			if _, err := tx.Exec(`INSERT INTO packs (commit_hash, pack) VALUES ($1, $2)`, p.commit, p.content); err != nil {
				return err
			}
		}
		return reindex(ctx, tx)
	})
}

type commitPack struct {
	commit  string
	content []byte
}

// packCurrent gives the other nodes the commits that the remote may lack.
func (t Target) packCurrent(ctx context.Context, from *store.DB) (packs []commitPack, err error) {
	commits, err := store.All(ctx, from, store.Column[string], currentCommits)
	if err != nil {
		return nil, err
	}
	repo, err := source.Open(workspace.Layout{State: t.State}.Repo())
	if err != nil {
		return nil, err
	}
	defer repo.Close()
	for i, commit := range commits {
		content, err := repo.Pack(ctx, commit, commits[:i]...)
		if err != nil {
			return nil, err
		}
		packs = append(packs, commitPack{commit, content})
	}
	return packs, nil
}
