package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// A Repo is a bare repository that the controller owns.
//
// An object is stored only with all that it refers to, and is deleted only long
// after anything has referred to it. So a push need only be checked as far as
// what is already here, and readers need no lock against maintenance.
type Repo struct {
	*Objects
	dir   string
	git   program
	owner *os.File // holds the lock that keeps other processes out

	updating sync.Mutex // one ref changes at a time
	turns    turns      // keyed by the ref being pushed, or by upkeep
	pushes   chan struct{}
}

// upkeep is the turn that fetches, repairs and maintenance take. While it is
// held, no other git process is writing objects.
const upkeep = "upkeep"

// Open opens the repository at dir, or creates it with HEAD on main. It clears
// away what a crash left behind. Only one Repo at a time may have dir open.
func Open(dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	owner, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	r := &Repo{
		Objects: newObjects(filepath.Join(dir, "scratch"), filepath.Join(dir, "objects")),
		dir:     dir,
		git:     bareGit(dir),
		owner:   owner,
		pushes:  make(chan struct{}, maxConcurrentPushes),
	}
	if err := r.claim(); err != nil {
		owner.Close()
		return nil, fmt.Errorf("open the repository at %s: %w", dir, err)
	}
	return r, nil
}

func (r *Repo) claim() error {
	if err := syscall.Flock(int(r.owner.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return errors.New("another controller is using it")
	} else if err != nil {
		return err
	}
	names, err := r.owner.Readdirnames(0)
	if err != nil {
		return err
	}
	if len(names) > 0 && !slices.Contains(names, "objects") && !slices.Contains(names, "refs") {
		return errors.New("the folder is neither empty nor a bare git repository")
	}
	return cmp.Or(
		os.RemoveAll(r.scratch),
		layOut(r.dir),
		r.removeLeftovers(".", func(name string) bool {
			return strings.HasSuffix(name, ".lock") || strings.HasPrefix(name, "new_") || isGitTemporary(name)
		}),
		os.Mkdir(r.scratch, 0o700),
		syncDir(filepath.Join(r.dir, "objects")), syncDir(filepath.Join(r.dir, "refs")),
		syncDir(r.dir), syncDir(filepath.Dir(r.dir)),
	)
}

// Close lets another process open the repository.
func (r *Repo) Close() error {
	r.disk.forgetPacks()
	// A child between fork and exec shares the lock, so closing is not enough.
	_ = syscall.Flock(int(r.owner.Fd()), syscall.LOCK_UN)
	return r.owner.Close()
}

// layOut makes whatever is missing of an empty bare repository.
func layOut(dir string) error {
	for _, name := range []string{"objects/pack", "objects/info", "refs/heads", "refs/tags"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o700); err != nil {
			return err
		}
	}
	for name, content := range map[string]string{
		"HEAD":   "ref: refs/heads/main\n",
		"config": "[core]\n\trepositoryformatversion = 0\n\tbare = true\n",
	} {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err == nil && info.Size() > 0 {
			continue
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func newScratchRepo(parent string) (string, error) {
	dir, err := os.MkdirTemp(parent, "charter-")
	if err != nil {
		return "", err
	}
	return dir, layOut(dir)
}

// isGitTemporary matches git's half-written packs, its quarantines, and the
// marks that hold a pack back from repacking during a fetch.
func isGitTemporary(name string) bool {
	return strings.HasPrefix(name, "tmp_") || strings.HasPrefix(name, ".tmp-") || strings.HasSuffix(name, ".keep")
}

// removeLeftovers removes what matches below a folder of the repository. Among
// the refs, whose names are people's to choose, it only ever removes locks.
func (r *Repo) removeLeftovers(folder string, matches func(name string) bool) error {
	return fs.WalkDir(os.DirFS(r.dir), folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !matches(entry.Name()) || strings.HasPrefix(path, "refs/") && !strings.HasSuffix(path, ".lock") {
			return err
		}
		if err := os.RemoveAll(filepath.Join(r.dir, path)); err != nil || !entry.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

// turns is a set of named locks that a context can give up on.
type turns struct {
	mu    sync.Mutex
	taken map[string]chan struct{}
}

func (t *turns) take(ctx context.Context, name string) (release func(), err error) {
	for {
		t.mu.Lock()
		over, busy := t.taken[name]
		if !busy {
			if t.taken == nil {
				t.taken = map[string]chan struct{}{}
			}
			over = make(chan struct{})
			t.taken[name] = over
		}
		t.mu.Unlock()
		if !busy {
			return func() {
				t.mu.Lock()
				defer t.mu.Unlock()
				delete(t.taken, name)
				close(over)
			}, nil
		}
		select {
		case <-over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
