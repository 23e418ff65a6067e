// Package watch keeps a plugin's watch command running in the sandbox, and
// turns each line that it prints into runs.
//
// It drops no good line: while one can't be stored, it reads no further.
package watch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger/health"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

const (
	// A restart_delay_secs of 0 must not spin.
	shortestDelay, longestDelay = 100 * time.Millisecond, 5 * time.Minute
	// A restarted watcher is healthy once it prints a line, or has lived this long.
	steadyAfter = 3 * time.Second
	// One that lived this long is restarted after the first delay again.
	forgivenAfter = time.Minute
	recheckEvery  = 5 * time.Second
)

// Watches is every running watch.
type Watches struct {
	DB          *store.DB
	Dispatcher  *dispatch.Dispatcher
	Connections *connection.Connections
	Current     func() *reconcile.State

	workers  sync.WaitGroup
	newest   sync.Map // "employee/workflow" → *Watch
	relayers sync.Map // stream → the *Watch that relays its lines that have no id
}

// Watch is one running watch.
type Watch struct {
	*health.Status
	all      *Watches
	cancel   context.CancelFunc
	ended    chan struct{}
	restarts health.Backoff
	skipped  int    // bad lines
	relaying string // the stream that it is the relayer of
}

// Start returns at once. The command starts when the watch that this one
// replaces has ended, so that two never run side by side.
func (ws *Watches) Start(status *health.Status, trigger *schema.Watch) *Watch {
	ctx, cancel := context.WithCancel(context.Background())
	w := &Watch{
		Status: status, all: ws, cancel: cancel, ended: make(chan struct{}),
		restarts: health.Backoff{First: max(trigger.RestartDelay, shortestDelay), Longest: longestDelay},
	}
	replaced, _ := ws.newest.Swap(w.Name(), w)
	ws.workers.Go(func() {
		if replaced, ok := replaced.(*Watch); ok {
			<-replaced.ended
		}
		w.run(ctx)
		ws.newest.CompareAndDelete(w.Name(), w)
		close(w.ended)
	})
	return w
}

// Stop ends the watch's program, and doesn't wait for it.
func (w *Watch) Stop() { w.cancel() }

// Wait returns when every watch has been stopped, and its program is gone.
func (ws *Watches) Wait() { ws.workers.Wait() }

func (w *Watch) run(ctx context.Context) {
	defer w.stopRelaying()
	unready := health.Backoff{First: time.Second, Longest: 30 * time.Second}
	for ctx.Err() == nil {
		if err := w.attempt(ctx); err != nil && ctx.Err() == nil {
			w.Set(err)
			w.stopRelaying()
			health.Sleep(ctx, health.Gathered(unready.Next()))
		} else {
			unready.Reset()
		}
	}
}

// attempt runs the command once, and waits out the delay after it. The error says why it couldn't start.
func (w *Watch) attempt(ctx context.Context) error {
	state := w.all.Current()
	src, err := w.prepare(state)
	if err != nil {
		return err
	}
	credentials, err := src.credentials(w.Secrets, state.Live)
	if err != nil {
		return err
	}
	position, err := w.loadPosition(ctx, src)
	if err != nil {
		return fmt.Errorf("its position can't be read: %w", err)
	}

	ctx, cancel := context.WithCancel(ctx)
	var guard sync.WaitGroup
	defer guard.Wait()
	defer cancel()
	guard.Go(func() {
		w.waitForChange(ctx, src, credentials)
		cancel()
	})

	began, lines := time.Now(), &reader{Watch: w, ctx: ctx, source: src, position: position}
	err = w.follow(ctx, state.Live, lines)
	if ctx.Err() != nil {
		return nil
	}
	if lines.position != position || time.Since(began) >= forgivenAfter {
		w.restarts.Reset()
	}
	delay := w.restarts.Next()
	w.Due(time.Now().Add(delay).UTC())
	defer w.Due(time.Time{})
	w.Set(fmt.Errorf("the plugin %s stopped watching, and will be restarted: %w", src.Plugin.Slug, cmp.Or(err, errors.New("exit status 0"))))
	health.Sleep(ctx, delay)
	return nil
}

func (w *Watch) prepare(state *reconcile.State) (source, error) {
	e, workflow, err := w.all.Dispatcher.Runnable(state.Live, w.Employee, w.Workflow)
	if err != nil {
		return source{}, err
	}
	src, err := sourceOf(state.Live.Company, e, workflow, w.all.Dispatcher.Stage)
	if err == nil {
		err = cmp.Or(w.revoked(state, src.Plugin), w.all.Connections.Check(state.Live.Revision, src.Provider))
	}
	return src, err
}

// waitForChange returns when ctx ends, or on a change that comes with no new
// live revision. A secret that can't be read may be halfway through its rotation.
func (w *Watch) waitForChange(ctx context.Context, src source, credentials schema.Digest) {
	for health.Sleep(ctx, recheckEvery) {
		state := w.all.Current()
		if now, err := src.credentials(w.Secrets, state.Live); err == nil && now != credentials || w.revoked(state, src.Plugin) != nil {
			return
		}
	}
}

func (w *Watch) follow(ctx context.Context, live reconcile.Version, lines *reader) error {
	ended := make(chan error)
	go func() {
		ended <- w.all.Connections.Stream(ctx, live.Revision, w.Employee, w.Workflow, lines.Provider, lines.words, lines.position, lines)
	}()
	for steady := time.After(steadyAfter); ; {
		select {
		case <-steady:
			lines.firstSign.Do(func() { w.Set(nil) })
		case err := <-ended:
			if ctx.Err() == nil {
				err = cmp.Or(err, lines.endLine()) // the last one may have no line end
			}
			return err
		}
	}
}

// relays reports whether this is the one watch that relays a stream's lines
// that have no id. Nothing else could tell a second copy from a second line.
func (w *Watch) relays(stream string) bool {
	if w.relaying != stream {
		w.stopRelaying()
		if _, taken := w.all.relayers.LoadOrStore(stream, w); !taken {
			w.relaying = stream
		}
	}
	return w.relaying == stream
}

func (w *Watch) stopRelaying() {
	w.all.relayers.CompareAndDelete(w.relaying, w)
	w.relaying = ""
}
