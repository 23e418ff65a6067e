package reconcile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
)

// settleTime is how long the files must be still. An editor's save, a copy or a
// checkout is many writes, and only the whole of it should go live.
const settleTime = 150 * time.Millisecond

// WorkTree makes a folder live each time that it is saved, with no commit and no sign-off.
type WorkTree struct {
	*Reconciler
	dir     string
	out     io.Writer
	watcher *fsnotify.Watcher
}

// OpenWorkTree makes dir live, and tells out of each later change.
func (r *Reconciler) OpenWorkTree(ctx context.Context, dir string, out io.Writer) (*WorkTree, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	w := &WorkTree{r, dir, out, watcher}
	if err := w.load(ctx); err != nil {
		return nil, errors.Join(err, watcher.Close())
	}
	return w, nil
}

// Watch follows the folder until ctx ends.
func (w *WorkTree) Watch(ctx context.Context) {
	defer w.watcher.Close()
	var settled <-chan time.Time
	for {
		select {
		case <-w.watcher.Events:
			settled = time.After(settleTime)
		case err := <-w.watcher.Errors: // events were lost, and a load doesn't depend on which
			w.Log.Debug("the work tree's watch faltered", "error", err)
			settled = time.After(settleTime)
		case <-settled:
			if err := w.load(ctx); errors.Is(err, errStillChanging) {
				settled = time.After(settleTime)
			} else if err != nil && ctx.Err() == nil {
				w.refuse(err)
			}
		case <-ctx.Done():
			return
		}
	}
}

var errStillChanging = errors.New("the files are still being written")

func (w *WorkTree) load(ctx context.Context) error {
	// Watches go on before the files are read, so that no write falls between.
	err := filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil //nolint:nilerr // a folder that has gone needs no watch
		} else if entry.Name() == ".git" || entry.Name() == "node_modules" {
			return fs.SkipDir
		} else if err := w.watcher.Add(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("watch %s: %w", w.dir, err)
	}
	tree, err := source.Snapshot(os.DirFS(w.dir))
	if err != nil {
		return err
	}
	built, err := w.buildTree(ctx, tree)
	if again, readErr := source.Snapshot(os.DirFS(w.dir)); readErr == nil && again.Root() != tree.Root() {
		return errStillChanging
	} else if err != nil {
		return err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	v, before := Version{built, tree.Root().String()}, w.Current()
	if before == nil {
		w.goLive(v)
		fmt.Fprint(w.out, listDiagnostics(built.Warnings))
	} else if before.Live.Commit != v.Commit || before.Sync != Synced {
		applied := w.goLive(v)
		changes := w.reviewer.Review(before.Live.Revision, built, "", w.Now())
		fmt.Fprint(w.out, "Live. As a push: ", describeLive(before.Live, v, changes, applied))
	}
	return nil
}

func (w *WorkTree) refuse(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.update(func(s *State) { s.Sync, s.Reason = Invalid, err.Error() })
	details := "  " + err.Error()
	if invalid, ok := errors.AsType[*revision.Invalid](err); ok {
		details = listDiagnostics(invalid.Diagnostics.Errors())
	}
	fmt.Fprintf(w.out, "Not live; the last good save is still running.\n%s\n", strings.TrimSuffix(details, "\n"))
}
