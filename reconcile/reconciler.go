// Package reconcile makes what runs follow the repository. Each new commit is
// built, planned against the live one, admitted or not, and then applied.
//
// A commit goes live whole or not at all, and a failure to read git changes
// nothing. It knows nothing of triggers or runs: it only tells them what is live.
package reconcile

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/reconcile/forge"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

// Config is what a Reconciler works with.
type Config struct {
	Repo    *source.Repo // nil for a work tree
	Branch  string
	Remote  *source.Remote // nil unless the branch is followed
	Record  Record
	Cluster Cluster // nil unless several nodes share the Record
	// Apply makes what runs match a revision that has gone live, and says what it
	// did. It can't fail: what it can't start is degraded, and is no reason to roll back.
	Apply         func(Version) []string
	Observe       func(result string, took time.Duration)
	ControllerKey ssh.PublicKey
	Log           *slog.Logger
	Now           func() time.Time
	// Console is the address at which a pull request's readers can sign it, if there is one.
	Console string
	// FetchTimeout ends a fetch that is stuck. The default is two minutes.
	FetchTimeout time.Duration
}

// Record is what must outlast the process, and can't be rebuilt from git.
type Record interface {
	Load(ctx context.Context) (Stored, error)
	// Promote stores a commit as live, with the sign-offs that this spends, in one step.
	Promote(ctx context.Context, commit, cause string, account plan.Account, spent Signoffs) error
	Hold(ctx context.Context, commit string) error
	WasLive(ctx context.Context, commit string) (bool, error)
}

// Stored is a Record's content. Live is empty on a first start.
type Stored struct {
	Live, Held string
	LiveAt     time.Time
	Spent      Signoffs
	Standing   *Standing // only in a cluster
}

// Reconciler holds the live revision.
type Reconciler struct {
	Config
	state atomic.Pointer[State]

	fetching sync.Mutex // taken before mu, so that a slow remote holds up nothing else
	mu       sync.Mutex // one commit is judged at a time
	reviewer Reviewer
	spent    Signoffs
	// refused is a tip that only another commit, or an owner, can make live, so that a poll need not judge it again.
	refused    string
	storedHeld string // what the Record has as held

	judging atomic.Bool // this node has the cluster's lock
	// Standby is set while another node leads, and so does the polling.
	Standby atomic.Bool

	proposing sync.Mutex // each wish starts from the commit of the one before

	oldMu sync.Mutex
	old   []Version // the last few that were live, for the runs that began in them

	fetchNow, reportNow chan struct{}
	pushedAfter         atomic.Pointer[time.Time] // the later of the last good fetch's start and the last Poke
	pushToLive          atomic.Int64
	unreported          []string // commits that went live since the forge was last told
	forgeProblem        atomic.Pointer[string]
	reporter            atomic.Pointer[forge.Reporter] // nil while no forge is named
	leadersPulls        atomic.Pointer[[]forge.PullRequest]
	branches            atomic.Pointer[branchList]
}

// New returns a reconciler with nothing live. Start it, or give it a work tree.
func New(config Config) *Reconciler {
	config.FetchTimeout = cmp.Or(config.FetchTimeout, 2*time.Minute)
	return &Reconciler{
		Config: config, spent: Signoffs{}, reviewer: Reviewer{ControllerKey: config.ControllerKey},
		fetchNow: make(chan struct{}, 1), reportNow: make(chan struct{}, 1),
	}
}

// Current never waits, and is nil only until something is live.
func (r *Reconciler) Current() *State { return r.state.Load() }

// PushToLive is how long the latest push took to go live, or 0 if none has since the
// start. A remote doesn't say when it was pushed to, so there it is counted from the
// webhook, or else from the last fetch that didn't find the commit.
func (r *Reconciler) PushToLive() time.Duration { return time.Duration(r.pushToLive.Load()) }

func (r *Reconciler) build(ctx context.Context, objects *source.Objects, commit string) (Version, error) {
	if err := r.gather(ctx, commit); err != nil {
		return Version{}, err
	}
	tree, err := objects.Tree(commit)
	if err != nil {
		return Version{}, err
	}
	built, err := r.buildTree(ctx, tree)
	return Version{built, commit}, err
}

// buildTree also refuses a served company that no one could ever change again.
func (r *Reconciler) buildTree(ctx context.Context, tree schema.Tree) (*revision.Revision, error) {
	var previous *revision.Revision
	if state := r.Current(); state != nil {
		previous = state.Live.Revision
	}
	built, err := revision.Build(ctx, tree, previous)
	if err != nil || r.Repo == nil {
		return built, err
	}
	if err := built.Company.Governable(); err != nil {
		invalid := &revision.Invalid{}
		invalid.Diagnostics.Errorf(built.Company.At, "%v", err)
		return nil, invalid
	}
	return built, nil
}

// promote stores a commit as live before anything acts on it, so that a restart
// never goes back behind a call that was made.
func (r *Reconciler) promote(ctx context.Context, v Version, cause string, account plan.Account, spent Signoffs) ([]string, error) {
	ctx = context.WithoutCancel(ctx)
	if r.Remote != nil {
		if err := r.Repo.Keep(v.Commit); err != nil {
			return nil, err
		}
	}
	if err := r.share(ctx, v.Commit); err != nil {
		return nil, err
	}
	maps.DeleteFunc(spent, func(id string, _ time.Time) bool { return r.spent.Has(id) })
	if err := r.Record.Promote(ctx, v.Commit, cause, account, spent); err != nil {
		return nil, err
	}
	maps.Copy(r.spent, spent)
	r.refused, r.storedHeld = "", ""
	r.Log.Info("live", "commit", Short(v.Commit), "cause", cause, "employees", len(v.Company.Employees))
	return r.goLive(v), nil
}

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

// Short abbreviates a commit for people.
func Short(commit string) string { return commit[:min(len(commit), 7)] }

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
