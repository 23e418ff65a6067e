// Package reconcile makes what runs follow the repository. Each new commit is
// built, planned against the live one, admitted or not, and then applied.
//
// A commit goes live whole or not at all, and a failure to read git changes
// nothing. It knows nothing of triggers or runs: it only tells them what is live.
package reconcile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
)

// Config is what a Reconciler works with.
type Config struct {
	Repo   *source.Repo // nil for a work tree
	Branch string
	Remote *source.Remote // nil unless the branch is followed
	Record Record
	// Apply makes what runs match a revision that has gone live, and says what it
	// did. It can't fail: what it can't start is degraded, and is no reason to roll back.
	Apply         func(Version) []string
	Observe       func(result string, took time.Duration)
	ControllerKey ssh.PublicKey
	Log           *slog.Logger
	Now           func() time.Time
}

// Record is what must outlast the process, and can't be rebuilt from git.
type Record interface {
	Load(ctx context.Context) (Stored, error)
	// Promote stores a commit as live, with the sign-offs that this spends, in one step.
	Promote(ctx context.Context, commit, cause string, spent Signoffs) error
	Hold(ctx context.Context, commit string) error
	WasLive(ctx context.Context, commit string) (bool, error)
}

// Stored is a Record's content. Live is empty on a first start.
type Stored struct {
	Live, Held string
	LiveAt     time.Time
	Spent      Signoffs
}

// Reconciler holds the live revision.
type Reconciler struct {
	Config
	state atomic.Pointer[State]

	fetching sync.Mutex // taken before mu, so that a slow remote holds up nothing else
	mu       sync.Mutex // one commit is judged at a time
	reviewer Reviewer
	spent    Signoffs

	oldMu sync.Mutex
	old   []Version // the last few that were live, for the runs that began in them

	fetchNow, reportNow chan struct{}
	unreported          []string // commits that went live since the forge was last told
	forgeProblem        atomic.Pointer[string]
}

// New returns a reconciler with nothing live. Start it, or give it a work tree.
func New(config Config) *Reconciler {
	return &Reconciler{
		Config: config, reviewer: Reviewer{ControllerKey: config.ControllerKey},
		fetchNow: make(chan struct{}, 1), reportNow: make(chan struct{}, 1),
	}
}

// Current never waits, and is nil only until something is live.
func (r *Reconciler) Current() *State { return r.state.Load() }

// Start makes the stored commit live again, and then catches up with the branch.
// On a first start, trust names the commit to begin with, or for a hosted
// repository, seed is the folder whose HEAD is taken. A trusted commit that was
// live before is ignored, so a flag left in a service file never rolls back.
func (r *Reconciler) Start(ctx context.Context, trust, seed string) error {
	stored, err := r.Record.Load(ctx)
	if err != nil {
		return err
	}
	r.spent = stored.Spent
	if trust != "" {
		if known, err := r.Record.WasLive(ctx, trust); err != nil {
			return err
		} else if known {
			trust = ""
		}
	}
	switch {
	case trust != "":
		err = r.trust(ctx, trust, seed)
	case stored.Live != "":
		err = r.restore(ctx, stored)
	case r.Remote != nil:
		err = errors.New("the state is empty, so nothing is trusted yet; name the commit to start from with --trust COMMIT")
	default:
		err = r.trust(ctx, "", seed)
	}
	if err != nil {
		return err
	}
	return r.judgeTip(ctx, "")
}

func (r *Reconciler) restore(ctx context.Context, stored Stored) error {
	live, err := r.build(ctx, r.Repo.Objects, stored.Live)
	if err != nil && r.Remote != nil && !errors.As(err, new(*revision.Invalid)) {
		r.Log.Warn("the mirror can't be read, so it is rebuilt from the remote", "error", err)
		if _, err = r.Repo.Repair(ctx, *r.Remote); err == nil {
			if err = r.fetch(ctx); err == nil {
				live, err = r.build(ctx, r.Repo.Objects, stored.Live)
			}
		}
	}
	if err != nil {
		return fmt.Errorf("the live commit %s can't be built, and only --trust COMMIT can replace it: %w", Short(stored.Live), err)
	}
	state := State{Live: live, LiveAt: stored.LiveAt, Tip: live.Commit, Sync: Synced}
	if r.Remote != nil {
		state.FetchedAt = stored.LiveAt // all that is known until a fetch succeeds
	}
	r.state.Store(&state)
	if stored.Held != "" {
		if held, err := r.build(ctx, r.Repo.Objects, stored.Held); err == nil {
			r.update(func(s *State) { s.Held = &held })
		}
	}
	r.Apply(live)
	return nil
}

// trust makes a commit live on the operator's word alone.
func (r *Reconciler) trust(ctx context.Context, commit, seed string) error {
	tip, err := r.Repo.Branch(r.Branch)
	var seeded bool
	switch {
	case err != nil:
	case r.Remote != nil:
		err = r.fetch(ctx)
	case commit == "" || tip == "":
		seeded = tip == ""
		tip, err = r.Repo.Import(ctx, seed, r.Branch)
		commit = cmp.Or(commit, tip)
	}
	if err != nil {
		return err
	}
	v, err := r.build(ctx, r.Repo.Objects, commit)
	if errors.Is(err, source.ErrNotFound) {
		err = errors.New("it is not in the repository; push it there first (a hosted one takes it on another branch)")
	}
	if err != nil && seeded { // so that the next start can seed again, whatever becomes of this commit
		err = errors.Join(err, r.Repo.SetBranch(r.Branch, tip, ""))
	}
	if err != nil {
		return fmt.Errorf("commit %s: %w", Short(commit), err)
	}
	spent, _, err := r.reviewer.Signoffs(ctx, r.Repo.Objects, commit, "")
	if err == nil && r.Remote == nil {
		err = r.Repo.SetBranch(r.Branch, tip, commit)
	}
	if err == nil {
		_, err = r.promote(ctx, v, "trusted by the operator", spent)
	}
	return err
}

// build refuses a company that no one could ever change again.
func (r *Reconciler) build(ctx context.Context, objects *source.Objects, commit string) (Version, error) {
	tree, err := objects.Tree(commit)
	if err != nil {
		return Version{}, err
	}
	built, err := r.buildTree(ctx, tree)
	return Version{built, commit}, err
}

// promote stores a commit as live before anything acts on it, so that a restart
// never goes back behind a call that was made.
func (r *Reconciler) promote(ctx context.Context, v Version, cause string, spent Signoffs) ([]string, error) {
	ctx = context.WithoutCancel(ctx)
	if r.Remote != nil {
		if err := r.Repo.Keep(v.Commit); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(spent, func(id string, _ time.Time) bool { return r.spent.Has(id) })
	if err := r.Record.Promote(ctx, v.Commit, cause, spent); err != nil {
		return nil, err
	}
	maps.Copy(r.spent, spent)
	r.Log.Info("live", "commit", Short(v.Commit), "cause", cause, "employees", len(v.Company.Employees))
	return r.goLive(v), nil
}

const maxOld = 4

func (r *Reconciler) goLive(v Version) []string {
	next := State{Live: v, LiveAt: r.Now(), Tip: v.Commit, Sync: Synced}
	if before := r.Current(); before != nil {
		next.FetchedAt = before.FetchedAt
		r.remember(before.Live)
	} else if r.Remote != nil {
		next.FetchedAt = r.Now()
	}
	r.state.Store(&next)
	return r.Apply(v)
}

func (r *Reconciler) remember(v Version) {
	r.oldMu.Lock()
	defer r.oldMu.Unlock()
	if r.old = append(r.old, v); len(r.old) > maxOld && r.Repo != nil || len(r.old) > 16*maxOld {
		r.old = append([]Version(nil), r.old[1:]...)
	}
}

// update is the one place, with goLive, that writes the state. Hold mu.
func (r *Reconciler) update(change func(*State)) {
	before := r.Current()
	next := *before
	change(&next)
	r.state.Store(&next)
	if next.Sync == Synced && before.Sync != Synced {
		r.Log.Info("synced again", "commit", Short(next.Live.Commit))
	} else if next.Sync != Synced && (next.Sync != before.Sync || next.Tip != before.Tip) {
		r.Log.Warn("not synced", "state", next.Sync, "live", Short(next.Live.Commit), "tip", Short(next.Tip), "reason", next.Reason)
	}
}

// At returns a revision that was once live.
func (r *Reconciler) At(ctx context.Context, commit string) (Version, error) {
	r.oldMu.Lock()
	known := append([]Version{r.Current().Live}, r.old...)
	r.oldMu.Unlock()
	for _, v := range known {
		if v.Commit == commit {
			return v, nil
		}
	}
	if r.Repo == nil {
		return Version{}, ErrGone
	}
	v, err := r.build(ctx, r.Repo.Objects, commit)
	if errors.Is(err, source.ErrNotFound) || errors.As(err, new(*revision.Invalid)) {
		return v, fmt.Errorf("%w: %w", ErrGone, err)
	} else if err == nil {
		r.remember(v)
	}
	return v, err
}

// Short abbreviates a commit for people.
func Short(commit string) string { return commit[:min(len(commit), 7)] }

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
