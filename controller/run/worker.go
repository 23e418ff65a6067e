package run

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

// turn is how the engine reaches a driver that is at work.
type turn struct {
	cancel  context.CancelCauseFunc
	signals chan struct{}
	// release lets the run have another turn here.
	release func()
}

var errInTurn = errors.New("the run's last turn has not ended")

// enter lists a turn. Its caller must cancel and release it.
func (e *Engine) enter(ctx context.Context, runID string) (context.Context, *turn, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	t := &turn{cancel, make(chan struct{}, 1), sync.OnceFunc(func() { e.turns.Delete(runID) })}
	if _, busy := e.turns.LoadOrStore(runID, t); busy {
		cancel(nil)
		return nil, nil, errInTurn
	}
	return ctx, t, nil
}

func (t *turn) leave() {
	t.release()
	t.cancel(nil)
}

func (e *Engine) turnOf(runID string) *turn {
	stored, _ := e.turns.Load(runID)
	t, _ := stored.(*turn)
	return t
}

// Signals receives when a run is signalled during the turn that it is in. A
// driver that doesn't listen misses nothing: its run gets another turn.
func (e *Engine) Signals(runID string) <-chan struct{} { return e.turnOf(runID).signals }

// takeOffered works at a turn that came through the queue. It returns an
// error only if the store fails. The queue then calls it again.
func (e *Engine) takeOffered(ctx context.Context, runID string) error {
	ctx, t, err := e.enter(ctx, runID)
	if err != nil {
		return err
	}
	defer t.leave()

	var r *Run
	// A turn is always begun and ended on record, whatever cancels the work between.
	err = e.db.UpdateCurrent(context.WithoutCancel(ctx), func(tx *store.Tx) (err error) {
		r, err = e.claimTurn(tx, runID)
		return err
	})
	if errors.Is(err, errNoTurn) {
		return nil
	} else if err != nil {
		return err
	}
	return e.work(ctx, t, r)
}

// takeAtOnce begins a turn in the change that gives it, if this node has room
// to spare. That saves the three commits which the queue would make.
func (e *Engine) takeAtOnce(tx *store.Tx, r *Run) (taken bool, err error) {
	atWork := &e.plainAtOnce
	if r.Thinks {
		atWork = &e.thinkingAtOnce
	}
	if atWork.Load() >= maxAtOnce || tx.IsBehind() || !e.started.Load() || !e.holdOpen() {
		return false, nil
	}
	ctx, t, err := e.enter(context.Background(), r.ID) // before the commit, or letGo could take it for one that was left
	if err != nil {
		e.unqueued.RUnlock()
		return false, nil //nolint:nilerr // its last turn ends with this commit, and the queue will wait for that
	}
	atWork.Add(1)
	leave := func() { t.leave(); atWork.Add(-1) }
	tx.Otherwise(func() { leave(); e.unqueued.RUnlock() })
	tx.After(func() {
		go func() {
			defer e.unqueued.RUnlock()
			err := e.work(ctx, t, r)
			if leave(); err != nil {
				e.retryUntilStop(func() error { return e.db.Update(context.Background(), e.letGo) })
			}
		}()
	})
	return true, e.beginTurn(tx, r)
}

// holdOpen makes Stop wait for a turn that no job stands behind, unless Stop has begun.
func (e *Engine) holdOpen() bool {
	select {
	case <-e.draining:
		return false
	default:
		return e.unqueued.TryRLock()
	}
}

// retryUntilStop reports whether the store took a change. If it didn't, the next start sees to the run.
func (e *Engine) retryUntilStop(attempt func() error) bool {
	for attempt() != nil {
		select {
		case <-time.After(time.Second):
		case <-e.draining:
			return false
		}
	}
	return true
}

// awaitUnqueued lets those turns finish until ctx ends, and then cuts them off.
func (e *Engine) awaitUnqueued(ctx context.Context) {
	defer context.AfterFunc(ctx, func() {
		for _, t := range e.turns.Range {
			t.(*turn).cancel(nil)
		}
	})()
	e.unqueued.Lock() // for good
}
