package run

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"math"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/charter-controller/charter/controller/store"
)

// queue has the turns that the node which gave them couldn't take at once, in River. One job is one turn of one run.
type queue struct {
	client *river.Client[*sql.Tx]
	bell   doorbell
}

// thinkingQueue has the turns of runs that ask a model, so that they hold up no others.
const thinkingQueue = "thinking"

type turnArgs struct {
	Run string `json:"run"`
}

func (turnArgs) Kind() string { return "turn" }

type turnWorker struct {
	river.WorkerDefaults[turnArgs]
	take func(ctx context.Context, runID string) error
}

func (w *turnWorker) Work(ctx context.Context, job *river.Job[turnArgs]) error {
	return w.take(ctx, job.Args.Run)
}

// NextRetry stays short however long the fault lasts, so that work resumes soon after it.
func (w *turnWorker) NextRetry(job *river.Job[turnArgs]) time.Time {
	return time.Now().Add(min(time.Duration(job.Attempt)*time.Second, 30*time.Second))
}

func openQueue(ctx context.Context, db *store.DB, log *slog.Logger, take func(context.Context, string) error) (*queue, error) {
	log = slog.New(warningsOnly{log.Handler()})
	q := &queue{bell: doorbell{make(chan struct{}, 1), make(chan struct{}, 1)}}
	driver := belledDriver{riversqlite.New(db.Pool()), q.bell}
	if db.IsPostgres() {
		driver.Driver = riverdatabasesql.New(db.Pool())
	}
	migrator, err := rivermigrate.New[*sql.Tx](driver, &rivermigrate.Config{Logger: log})
	if err != nil {
		return nil, err
	}
	if err := db.Migrating(ctx, func() error { _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); return err }); err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, &turnWorker{take: take})
	q.client, err = river.NewClient[*sql.Tx](driver, &river.Config{
		ID: db.Node, Workers: workers, Logger: log,
		Queues:        map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: maxTurns}, thinkingQueue: {MaxWorkers: maxThinkingTurns}},
		FetchCooldown: time.Millisecond, FetchPollInterval: time.Second,
		JobTimeout:                  -1, // each step has its own
		MaxAttempts:                 math.MaxInt16,
		CompletedJobRetentionPeriod: time.Minute,
	})
	return q, err
}

func (q *queue) start() error { return q.client.Start(context.Background()) }

func (q *queue) stop(ctx context.Context) error {
	if err := q.client.Stop(ctx); !errors.Is(err, ctx.Err()) || err == nil {
		return err
	}
	return q.client.StopAndCancel(context.Background())
}

// offer queues a turn, for whichever node comes first.
func (e *Engine) offer(tx *store.Tx, r *Run) error {
	name := river.QueueDefault
	if r.Thinks {
		name = thinkingQueue
	}
	e.tell(tx, topicQueued, name)
	ctx, sqlTx := tx.SQL()
	_, err := e.queue.client.InsertTx(ctx, sqlTx, turnArgs{r.ID}, &river.InsertOpts{Queue: name})
	return err
}

// clear also ends the last process's lead, which River would otherwise wait out.
func (q *queue) clear(tx *store.Tx) error {
	_, err := tx.Exec(`DELETE FROM river_job; DELETE FROM river_leader`)
	return err
}

// belledDriver tells River of new jobs as the engine hears of them. Left to itself it
// would poll for them on either database, which is both slow and never idle.
type belledDriver struct {
	riverdriver.Driver[*sql.Tx]
	bell doorbell
}

func (belledDriver) SupportsListener() bool     { return true }
func (belledDriver) SupportsListenNotify() bool { return false }

func (d belledDriver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener {
	return d.bell
}

type doorbell struct{ plain, thinking chan struct{} }

// ring takes no name to mean both queues.
func (d doorbell) ring(queue string) {
	if queue != thinkingQueue {
		nudge(d.plain)
	}
	if queue != river.QueueDefault {
		nudge(d.thinking)
	}
}

func (d doorbell) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	name := river.QueueDefault
	select {
	case <-d.plain:
	case <-d.thinking:
		name = thinkingQueue
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + name + `"}`}, nil
}

func (doorbell) Close(context.Context) error            { return nil }
func (doorbell) Connect(context.Context) error          { return nil }
func (doorbell) Listen(context.Context, string) error   { return nil }
func (doorbell) Ping(context.Context) error             { return nil }
func (doorbell) Schema() string                         { return "" }
func (doorbell) SetAfterConnectExec(string)             {}
func (doorbell) Unlisten(context.Context, string) error { return nil }

// warningsOnly keeps River's routine chatter out of the log.
type warningsOnly struct{ slog.Handler }

func (h warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
