package controller

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/source"
)

// mirrors is the reconcile.Cluster in the store. Commits pass between nodes through
// it too, so that none depends on the remote to learn what is live.
type mirrors struct {
	db   *store.DB
	repo *source.Repo
	lock chan struct{} // held until the lease is given up

	mu       sync.Mutex   // one gathering at a time
	gathered atomic.Int64 // the last pack that this mirror is known to have
}

func (m *mirrors) Lock(ctx context.Context) (func(), error) {
	select {
	case m.lock <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	unlock := func() { m.db.Release(store.LeaseFetch, func() { <-m.lock }) }
	err := m.db.Acquire(ctx, store.LeaseFetch, 50*time.Millisecond)
	if err == nil {
		err = m.db.CatchUp(ctx)
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

func (m *mirrors) Share(ctx context.Context, commit string) error {
	last, err := m.gatherAfter(ctx, m.gathered.Load())
	if err != nil {
		return err
	}
	// The last few are enough to leave out nearly all that is stored.
	earlier, err := store.All(ctx, m.db, store.Column[string], `SELECT commit_hash FROM packs WHERE seq <= $1 ORDER BY seq DESC LIMIT 8`, last)
	if err != nil {
		return err
	}
	pack, err := m.repo.Pack(ctx, commit, earlier...)
	if err != nil {
		return err
	}
	return m.db.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`INSERT INTO packs (commit_hash, pack) VALUES ($1, $2) ON CONFLICT DO NOTHING`, commit, pack)
		return err
	})
}

func (m *mirrors) Gather(ctx context.Context, commit string) error {
	_, err := m.gatherAfter(ctx, m.gathered.Load())
	if _, missing := m.repo.Info(commit); err == nil && missing != nil { // a mirror that was rebuilt has lost what it had gathered
		_, err = m.gatherAfter(ctx, 0)
	}
	return err
}

// gatherAfter returns the last pack that the mirror now has.
func (m *mirrors) gatherAfter(ctx context.Context, seq int64) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	type row struct {
		seq    int64
		commit string
	}
	rows, err := store.All(ctx, m.db, func(r *row) []any { return []any{&r.seq, &r.commit} }, `SELECT seq, commit_hash FROM packs WHERE seq > $1 ORDER BY seq`, seq)
	for i := 0; i < len(rows) && err == nil; i++ {
		if _, missing := m.repo.Info(rows[i].commit); missing != nil {
			var pack []byte
			if err = m.db.QueryRowContext(ctx, `SELECT pack FROM packs WHERE seq = $1`, rows[i].seq).Scan(&pack); err == nil {
				err = m.repo.AddPack(ctx, rows[i].commit, pack)
			}
		}
		if err == nil {
			seq = rows[i].seq
		}
	}
	m.gathered.Store(seq)
	return seq, err
}

func (m *mirrors) Stand(ctx context.Context, s reconcile.Standing) error {
	return m.db.Update(ctx, func(tx *store.Tx) error {
		_, err := tx.Exec(`UPDATE revisions SET standing = $1 WHERE seq = (SELECT max(seq) FROM revisions)`, store.JSON(&s))
		return errors.Join(err, tx.Announce())
	})
}

// serves is what the nodes of a cluster must agree on. Each may have a login of its own at the remote.
func (o Options) serves() string {
	var remote string
	if o.Follow != nil {
		remote = o.Follow.URL
	}
	if address, err := url.Parse(remote); err == nil && address.User != nil {
		address.User = nil
		remote = address.String()
	}
	return fmt.Sprintf("the branch %s of %s in stage %s", o.Branch, remote, o.Stage)
}

// reload reads again all that a node keeps in memory and another may change.
func (c *Controller) reload(ctx context.Context) error {
	return errors.Join(c.Gate.Pauses.Reload(ctx, c.DB), c.Reconciler.CatchUp(ctx))
}

// reloadOrigins is for a node that may have skipped the revision which made a grant. It reports
// whether a later one is live by now, in which case this one has nothing to add.
func (c *Controller) reloadOrigins(ctx context.Context, applied reconcile.Version) (overtaken bool, err error) {
	if !c.DB.IsPostgres() {
		return false, nil
	} else if err := c.Gate.Origins.Reload(ctx, c.DB); err != nil {
		return false, err
	}
	err = c.DB.QueryRowContext(ctx, `SELECT commit_hash <> $1 FROM revisions ORDER BY seq DESC LIMIT 1`, applied.Commit).Scan(&overtaken)
	return overtaken, err
}

// keepUp spares the gate and the API the wait: either catches up by itself if it must.
func (c *Controller) keepUp(ctx context.Context) {
	moved := make(chan struct{}, 1)
	c.DB.Hear(store.TopicEpoch, func(string) {
		select {
		case moved <- struct{}{}:
		default:
		}
	})
	for {
		select {
		case <-moved:
		case <-time.After(store.Lease):
		case <-ctx.Done():
			return
		}
		if err := c.DB.CatchUp(ctx); err != nil && ctx.Err() == nil {
			c.Log.Warn("this node allows no call until it has caught up", "error", err)
		}
	}
}

// caughtUp keeps a node from answering by a revision, or with people, that another has already replaced.
func (c *Controller) caughtUp(next http.Handler) http.Handler {
	if !c.DB.IsPostgres() {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := c.DB.CatchUp(r.Context()); errors.Is(err, store.ErrBehind) {
			unavailable(w, "this node hasn't caught up with the cluster; its log says why")
		} else if err != nil {
			unavailable(w, "the database can't be reached, so nothing is allowed until it is back")
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// lead does the work that only one node may, from when it gets the lease until it stops.
func (c *Controller) lead(work ...func(context.Context)) func(context.Context) {
	return func(ctx context.Context) {
		for {
			err := c.DB.Acquire(ctx, store.LeaseLead, 500*time.Millisecond)
			if err == nil {
				err = c.Triggers.Lead(ctx)
			}
			if err == nil {
				break
			}
			select {
			case <-time.After(time.Second):
			case <-ctx.Done():
				return
			}
		}
		if c.Reconciler.Standby.Swap(false) {
			c.Log.Info("leading", "node", c.DB.Node)
			c.Reconciler.Poke()
		}
		var running sync.WaitGroup
		for _, do := range work {
			running.Go(func() { do(ctx) })
		}
		running.Wait()
	}
}
