package connection

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/charter-controller/charter/controller/connection/mcpclient"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

const (
	firstRetry, longestRetry = time.Second, 5 * time.Minute
	// How often a healthy connection is checked. A plugin's check may log in to someone else's server.
	serverInterval, pluginInterval = 30 * time.Second, 5 * time.Minute
	// leastInterval keeps a server that announces changes without end from taking a core.
	leastInterval = 100 * time.Millisecond
	// maxAccountChecks is how many status commands run at once.
	maxAccountChecks = 4
)

// links are the connections that Apply keeps running.
type links struct {
	mu      sync.Mutex
	byName  map[string]*link
	stopped bool
	running sync.WaitGroup
	checks  *semaphore.Weighted
	tally   tally
}

func (ls *links) get(name string) *link {
	ls.mu.Lock()
	defer ls.mu.Unlock()
	return ls.byName[name]
}

// link looks after one connection, from when it enters the repository until it leaves.
type link struct {
	all    *Connections
	want   atomic.Pointer[wanted]
	health atomic.Pointer[health]
	woken  chan struct{}
	stop   context.CancelFunc
	server server
	share  share // guarded by the tally
}

// wanted is a connection in the live revision.
type wanted struct {
	schema.Provider
	in    *revision.Revision
	stamp schema.Digest // of all in the repository that its health depends on
}

// health is the outcome of the latest check.
type health struct {
	problem string
	at      time.Time
	offered map[string]json.RawMessage // by a server
}

func (h *health) isLike(other *health) bool {
	return other != nil && h.problem == other.problem && (h.offered == nil) == (other.offered == nil) &&
		maps.EqualFunc(h.offered, other.offered, slices.Equal[json.RawMessage])
}

// Apply makes what runs match a revision. It only hands out the work, so it
// returns at once, and a connection that hasn't changed isn't touched.
func (c *Connections) Apply(in *revision.Revision) {
	ls := &c.links
	ls.mu.Lock()
	defer ls.mu.Unlock()
	if ls.stopped {
		return
	} else if ls.checks == nil {
		ls.checks = semaphore.NewWeighted(maxAccountChecks)
	}
	before := ls.byName
	ls.byName = make(map[string]*link, len(before))
	for _, connection := range in.Company.Connections {
		if !slices.Contains(connection.Stages, c.Stage) {
			continue
		}
		want, l := wantedIn(in, connection), before[connection.Name]
		if l == nil || l.want.Load().Connection.Kind != connection.Kind {
			l = c.startLink(want)
		} else if l.want.Swap(want).stamp != want.stamp {
			l.health.Store(nil)
			l.wake()
		}
		ls.byName[connection.Name] = l
		ls.tally.recount(l)
	}
	for name, l := range before {
		if ls.byName[name] != l {
			l.stop()
			ls.tally.drop(l)
		}
	}
}

func wantedIn(in *revision.Revision, connection *schema.Connection) *wanted {
	want := &wanted{Provider: schema.Provider{Plugin: in.Company.Plugins[connection.Plugin.Name], Connection: connection}, in: in}
	parts := []string{connection.Digest.String()}
	if want.Plugin != nil {
		parts = append(parts, want.Plugin.Digest.String())
	}
	for _, reference := range slices.Sorted(maps.Values(connection.Secrets)) {
		if name, inRepository := reference.File(); inRepository {
			parts = append(parts, in.Company.Secrets[name].String())
		}
	}
	want.stamp = schema.DigestOf(parts...)
	return want
}

// Stop ends every server, and returns when they are gone.
func (c *Connections) Stop() {
	ls := &c.links
	ls.mu.Lock()
	for _, l := range ls.byName {
		l.stop()
	}
	ls.stopped = true
	ls.mu.Unlock()
	ls.running.Wait()
}

func (c *Connections) startLink(want *wanted) *link {
	ctx, stop := context.WithCancel(context.Background())
	l := &link{all: c, woken: make(chan struct{}, 1), stop: stop}
	l.server.link, l.server.turn = l, make(chan struct{}, 1)
	l.want.Store(want)
	c.links.running.Go(func() {
		defer l.server.retire()
		l.keep(ctx)
	})
	return l
}

// wake asks for a check now.
func (l *link) wake() {
	select {
	case l.woken <- struct{}{}:
	default:
	}
}

// keep checks the connection, and so repairs it, until ctx ends. The wait after
// a failure doubles until the connection has stayed healthy for a whole interval,
// so that a server which dies just after each start is not started without pause.
func (l *link) keep(ctx context.Context) {
	for retry := firstRetry; ctx.Err() == nil; {
		want := l.want.Load()
		s, err := l.check(ctx, want)
		if err == nil {
			interval := serverInterval
			if want.Plugin != nil {
				interval = pluginInterval
			}
			if l.pause(ctx, interval, s) {
				retry = firstRetry
			}
			if s != nil {
				err = s.Err()
			}
		}
		if err != nil && !errors.Is(err, mcpclient.ErrClosed) && ctx.Err() == nil && want.stamp == l.want.Load().stamp {
			l.report(err, nil)
			l.pause(ctx, retry, nil)
			retry = min(2*retry, longestRetry)
		}
	}
}

// pause reports whether it lasted the whole time. A session that ends cuts it short.
func (l *link) pause(ctx context.Context, wait time.Duration, s *mcpclient.Session) bool {
	var ended <-chan struct{}
	if s != nil {
		ended = s.Ended()
	}
	earliest := time.Now().Add(leastInterval)
	select {
	case <-time.After(wait):
		return true
	case <-l.woken:
		time.Sleep(time.Until(earliest))
	case <-ended:
	case <-ctx.Done():
	}
	return false
}

// check returns a server's session too, so that its end is noticed.
func (l *link) check(ctx context.Context, want *wanted) (*mcpclient.Session, error) {
	c := l.all
	if want.Connection.Kind == schema.ConnectionMCP {
		return l.checkServer(ctx, want)
	}
	err := c.Check(want.in, want.Provider)
	if err == nil && want.Plugin == nil {
		err = reach(ctx, want.Connection.URL)
	} else if err == nil {
		if err = c.links.checks.Acquire(ctx, 1); err == nil {
			err = c.checkAccount(ctx, want.in, want.Provider)
			c.links.checks.Release(1)
		}
	}
	if err == nil {
		l.report(nil, nil)
	}
	return nil, err
}

func (l *link) checkServer(ctx context.Context, want *wanted) (*mcpclient.Session, error) {
	s, err := l.server.hold(ctx, want.Connection.Digest)
	if err != nil {
		return nil, err
	}
	defer s.release()
	_, err = l.all.toolsOf(ctx, s, l)
	return s.Session, err
}

// report logs only a change, and a recovery.
func (l *link) report(problem error, offered map[string]json.RawMessage) {
	now := &health{at: time.Now(), offered: offered}
	if problem != nil {
		now.problem = fmt.Sprintf("%.*s", maxProblem, l.all.Secrets.MaskText(problem.Error()))
	}
	switch before, name := l.health.Swap(now), l.want.Load().Name(); {
	case now.isLike(before):
		return // to count again would compare every tool with its pin
	case now.problem != "" && (before == nil || before.problem != now.problem):
		l.all.Log.Warn("a connection is unhealthy", "connection", name, "problem", now.problem)
	case now.problem == "" && before != nil && before.problem != "":
		l.all.Log.Info("a connection has recovered", "connection", name)
		l.all.links.tally.repairs.Add(1)
	}
	l.all.links.tally.recount(l)
}
