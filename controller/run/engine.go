package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/store"
)

// Driver advances a run until it ends or must wait. After a crash or a wait it
// is called again, and finds from the run's steps where it left off. An error
// means that the controller failed, not the work: the turn is tried again,
// a few times. Neither an error nor a reason may hold a secret.
type Driver func(ctx context.Context, r *Run) (Outcome, error)

// Outcome is how a turn ended.
type Outcome struct {
	State  State
	Reason string
	Output Data
	WakeAt time.Time // for a run that waits on the clock
	// Then commits with the run's new state, so what it hands on is neither lost nor repeated.
	Then func(*store.Tx) error
}

// ErrCancelled is the cause of a turn's context once a person cancels its run.
var ErrCancelled = errors.New("the run was cancelled")

// Engine runs runs. Set its fields before Start.
type Engine struct {
	Drivers map[Kind]Driver
	// Admit fixes the instructions and the concurrency of a run that is about to
	// begin. If it leaves Commit empty, it is asked again at the run's next turn.
	Admit func(*Run)
	// Ended lets go of whatever still waits on a run.
	Ended func(*store.Tx, *Run) error
	// Abandon is given each step that an ended run left unfinished or uncertain.
	// It reports whether a person must find out what came of the step's call.
	Abandon func(*store.Tx, *Run, Step) (inDoubt bool, err error)

	db       *store.DB
	log      *slog.Logger
	metrics  *metrics.Metrics
	queue    *queue
	watchers watchers
	alarm    chan struct{} // an earlier time to wake may have been set
	nodeLeft chan struct{}
	heard    map[store.Topic]func(key string)
	draining chan struct{}
	stop     context.CancelFunc
	workers  sync.WaitGroup
	turns    sync.Map // run id → *turn

	plainAtOnce, thinkingAtOnce atomic.Int32 // the turns at work that were taken at once
	started                     atomic.Bool
	unqueued                    sync.RWMutex // each turn that no job stands behind holds it for reading
}

// Open prepares an engine. Runs can be created at once, and advance after Start.
func Open(ctx context.Context, db *store.DB, log *slog.Logger, m *metrics.Metrics) (*Engine, error) {
	e := &Engine{db: db, log: log, metrics: m, alarm: make(chan struct{}, 1), nodeLeft: make(chan struct{}, 1), draining: make(chan struct{})}
	e.watchers.byRun = map[string]map[chan struct{}]bool{}
	var err error
	if e.queue, err = openQueue(ctx, db, log, e.takeOffered); err != nil {
		return nil, fmt.Errorf("open the run queue: %w", err)
	}
	e.heard = e.handlers()
	for topic, handle := range e.heard {
		db.Hear(topic, handle)
	}
	return e, db.Update(ctx, e.reclaim)
}

// Start lets runs advance, and drops those that ended longer ago than retention.
func (e *Engine) Start(retention time.Duration) error {
	ctx, stop := context.WithCancel(context.Background())
	e.stop = stop
	e.started.Store(true)
	e.workers.Go(func() { e.wakeSleepers(ctx) })
	e.workers.Go(func() { e.recoverTurns(ctx) })
	e.workers.Go(func() { e.dropOld(ctx, retention) })
	return e.queue.start()
}

// Draining is closed once the engine stops. A driver then starts nothing new, and returns Queued.
func (e *Engine) Draining() <-chan struct{} { return e.draining }

// Stop lets the calls in flight finish until ctx ends, and then cuts them off.
func (e *Engine) Stop(ctx context.Context) error {
	close(e.draining)
	e.stop()
	e.workers.Wait()
	e.workers.Go(func() { e.awaitUnqueued(ctx) })
	defer e.workers.Wait()
	return e.queue.stop(ctx)
}

// Create stores a run, and gives it its id. One with a final state is only put on record.
func (e *Engine) Create(tx *store.Tx, r *Run) error {
	r.ID, r.State, r.CreatedAt = cmp.Or(r.ID, store.NewID("run")), cmp.Or(r.State, Queued), store.Now()
	r.Root = cmp.Or(r.Root, r.ID)
	r.Context = cmp.Or(r.Context, r.Root)
	if r.State.Ended() {
		r.EndedAt = r.CreatedAt
		e.report(tx, r)
	}
	keep(tx, r.ID, r.Input, r.Payload, r.Output)
	tx.Write(`INSERT INTO runs (`+runColumns+`) VALUES
		($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26)`, r.columns()...)
	if r.State != Queued {
		return nil
	}
	return e.giveTurns(tx, r.Employee, 1)
}

// Signal tells a run that what it waits for may have happened.
func (e *Engine) Signal(tx *store.Tx, runID string) error {
	return e.wake(tx, `id = $1`, runID)
}

// SignalAll does so for every run that waits for the given reason.
func (e *Engine) SignalAll(tx *store.Tx, reason string) error {
	return e.wake(tx, `ended_at IS NULL AND (reason = $1 OR state = 'running')`, reason)
}

// Cancel ends a run, and whatever process it is running.
func (e *Engine) Cancel(ctx context.Context, runID, person string) error {
	return e.db.Update(ctx, func(tx *store.Tx) error { return e.CancelIn(tx, runID, "cancelled by "+person) })
}

// CancelIn is Cancel as a part of a larger change.
func (e *Engine) CancelIn(tx *store.Tx, runID, reason string) error {
	r, err := Get(context.Background(), tx, runID)
	if err != nil {
		return err
	} else if r.State.Ended() {
		return fmt.Errorf("%w: %s has %s", ErrEnded, runID, r.State)
	}
	if err := e.settle(tx, r, Outcome{State: Cancelled, Reason: reason}); err != nil {
		return err
	}
	var hasTurn bool
	if err := tx.QueryRow(`SELECT has_turn FROM runs WHERE id = $1`, runID).Scan(&hasTurn); err != nil {
		return err
	} else if !hasTurn {
		return e.closeSteps(tx, r)
	}
	e.tell(tx, topicCancelled, runID)
	return nil
}

// ErrEnded is for a change to a run that has already ended.
var ErrEnded = errors.New("the run has already ended")

func (e *Engine) settle(tx *store.Tx, r *Run, outcome Outcome) error {
	r.State, r.Reason, r.Output, r.EndedAt = outcome.State, outcome.Reason, outcome.Output, store.Time{}
	if r.State.Ended() {
		r.EndedAt = store.Now()
	}
	keep(tx, r.ID, r.Output)
	// Rounded up, so that a run never wakes before its time.
	var wakeAt store.Time
	if !outcome.WakeAt.IsZero() {
		wakeAt.Time = outcome.WakeAt.Add(time.Millisecond - 1)
		tx.After(func() { nudge(e.alarm) })
	}
	tx.Write(`UPDATE runs SET state = $2, reason = $3, output = $4, wake_at = $5, ended_at = $6 WHERE id = $1`,
		r.ID, r.State, r.Reason, r.Output, wakeAt, r.EndedAt)
	e.report(tx, r)
	if r.State.Ended() {
		if err := e.Ended(tx, r); err != nil {
			return err
		}
	}
	if outcome.Then != nil {
		return outcome.Then(tx)
	}
	return nil
}

func (e *Engine) report(tx *store.Tx, r *Run) {
	e.tell(tx, topicChanged, r.ID)
	e.tell(tx, topicChanged, r.Context)
	tx.After(func() { e.count(r) })
}

func (e *Engine) count(r *Run) {
	level := slog.LevelInfo
	if r.State.Ended() {
		e.metrics.RunsEnded.WithLabelValues(string(r.State)).Inc()
		e.metrics.RunDurations.WithLabelValues(string(r.Kind)).Observe(r.EndedAt.Sub(r.CreatedAt.Time).Seconds())
	}
	if r.State == Failed {
		level = slog.LevelWarn
	}
	e.log.Log(context.Background(), level, "run "+string(r.State), "run", r.ID, "employee", r.Employee, "workflow", r.Workflow, "reason", r.Reason)
}
