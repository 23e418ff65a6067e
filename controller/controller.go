// Package controller wires Charter's parts together, and starts and stops them
// in order. It holds no rule of its own.
package controller

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/notify"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool/shell"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/controller/trigger"
	"github.com/charter-controller/charter/controller/workflow"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/source"
)

// Options says what to run. Exactly one of Host, Follow and WorkTree is set.
type Options struct {
	Host     string         // a repository to seed the hosted one from, on a first start
	Follow   *source.Remote // a remote to follow
	WorkTree string         // a folder that is live on save
	Changes  io.Writer      // told of each save to the work tree

	State               string
	Database            string // the address of a PostgreSQL database that nodes share; without one, SQLite in State
	Listen, HooksListen string
	PublicURL           string // where people reach it, if not where it listens
	TLSCert, TLSKey     string // files; without them it speaks plain HTTP
	Branch, Trust       string
	Stage               string
	Poll                time.Duration
	Retention           time.Duration // how long a run is kept after it ends
	Log                 *slog.Logger
	Sandbox             *sandbox.Sandbox // nil is the best that this machine has
}

// Controller is a running Charter.
type Controller struct {
	Options
	service.Service
	metrics *metrics.Metrics
	layout  workspace.Layout
	server  *server
	applied reconcile.Version

	// stops undoes each thing that was started. They run in reverse.
	stops []func(context.Context) error
}

// Start returns once a revision is live and the controller is serving. It runs
// until Stop, whatever becomes of ctx.
func Start(ctx context.Context, options Options) (*Controller, error) {
	c := &Controller{Options: options, metrics: metrics.New()}
	for _, phase := range []func(context.Context) error{c.openState, c.listen, c.assemble, c.goLive, c.serve} {
		if err := phase(ctx); err != nil {
			return nil, errors.Join(err, c.Stop(context.WithoutCancel(ctx)))
		}
	}
	return c, nil
}

// URL is where the controller listens.
func (c *Controller) URL() string { return c.server.url }

// Stop takes no more work, and lets the calls in flight finish until ctx ends.
// What is left goes on after the next start.
func (c *Controller) Stop(ctx context.Context) (err error) {
	if c.server != nil {
		c.server.ready.Store(false)
	}
	for _, stop := range slices.Backward(c.stops) {
		err = errors.Join(err, stop(ctx))
	}
	c.stops = nil
	return err
}

// OwnerToken logs in the first owner, for whoever runs this process and so has its state anyway.
func (c *Controller) OwnerToken(ctx context.Context) (client.Token, error) {
	company := c.Reconciler.Current().Live.Company
	if len(company.Signers()) == 0 {
		return client.Token{}, errors.New("charter.yaml has no owner with a key, so no one can log in")
	}
	who, err := c.Auth.Holder(company.People[company.Signers()[0]].Keys[0])
	if err != nil {
		return client.Token{}, err
	}
	return c.NewToken(ctx, who, client.TokenRequest{})
}

func (c *Controller) onStop(closer func() error) {
	c.stops = append(c.stops, func(context.Context) error { return closer() })
}

// background runs each function until the controller stops.
func (c *Controller) background(work ...func(context.Context)) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, do := range work {
		running.Go(func() { do(ctx) })
	}
	c.onStop(func() error { cancel(); running.Wait(); return nil })
}

func (c *Controller) openState(ctx context.Context) (err error) {
	if err = os.MkdirAll(c.State, 0o700); err != nil {
		return err
	}
	if c.layout.State, err = filepath.Abs(c.State); err != nil {
		return err
	}
	if c.layout.State, err = filepath.EvalSymlinks(c.layout.State); err != nil {
		return err
	}
	if c.Database == "" {
		c.DB, err = store.Open(ctx, c.layout.State)
	} else {
		c.DB, err = store.OpenPostgres(ctx, c.layout.State, c.Database)
	}
	if err != nil {
		return err
	}
	c.onStop(c.DB.Close)
	if err := c.DB.Agree(ctx, c.serves()); err != nil {
		return err
	}
	return c.layout.ClearUnpacked()
}

func (c *Controller) assemble(ctx context.Context) error {
	key, err := c.loadKey(ctx)
	if err != nil {
		return err
	}
	config := reconcile.Config{
		Branch: c.Branch, Remote: c.Follow, Record: record{c.DB}, Apply: c.apply, ControllerKey: key.PublicKey(), Log: c.Log, Now: time.Now,
		Console: c.addressForOthers(),
		Observe: func(result string, took time.Duration) {
			c.metrics.Reconciles.WithLabelValues(result).Observe(took.Seconds())
		},
	}
	if c.WorkTree == "" {
		if config.Repo, err = source.Open(c.layout.Repo()); err != nil {
			return err
		}
		c.onStop(config.Repo.Close)
	}
	if c.DB.IsPostgres() {
		config.Cluster = &mirrors{db: c.DB, repo: config.Repo, lock: make(chan struct{}, 1)}
	}
	c.Reconciler, c.Key = reconcile.New(config), key.Signer
	c.Reconciler.Standby.Store(c.DB.IsPostgres())
	c.DB.OnBehind(c.reload)
	current := c.Reconciler.Current

	pauses, err := gate.LoadPauses(ctx, c.DB)
	if err != nil {
		return err
	}
	if c.Runs, err = run.Open(ctx, c.DB, c.Log, c.metrics); err != nil {
		return err
	}
	secrets, box := secret.NewStore(key.identity, c.layout.State), c.Sandbox
	if box == nil {
		box = sandbox.New()
	}
	if secrets.Remember(c.DB.Password()); c.Follow != nil {
		secrets.Remember(c.Follow.Password)
	}
	if err := box.Check(); err != nil {
		c.Log.Warn("commands and plugins can't run", "error", err)
	}
	connections := &connection.Connections{Stage: c.Stage, Sandbox: box, Secrets: secrets, Layout: c.layout, Log: c.Log}
	c.Connections = connections
	c.onStop(func() error { connections.Stop(); return nil })
	c.Auth = auth.New(c.DB, current, key.encoded)
	origins, err := journal.LoadOrigins(ctx, c.DB)
	if err != nil {
		return err
	}
	c.Gate = &gate.Gate{DB: c.DB, Origins: origins, Runs: c.Runs, Secrets: secrets, Layout: c.layout, Pauses: pauses, Metrics: c.metrics, Current: current}
	c.Dispatcher = &dispatch.Dispatcher{Runs: c.Runs, Metrics: c.metrics, Current: current, At: c.Reconciler.At, Stage: c.Stage, Paused: pauses.Reason}
	c.addDrivers(shell.Shell{Sandbox: box, Layout: c.layout})
	c.Triggers, err = trigger.New(ctx, trigger.Config{
		DB: c.DB, Dispatcher: c.Dispatcher, Connections: connections, Secrets: secrets, Layout: c.layout, Log: c.Log, Current: current,
		HookToken: func(ctx context.Context, token, employee, workflow string) bool {
			who, err := c.Auth.Check(ctx, token, auth.KindHook)
			return err == nil && who.Subject == employee+"/"+workflow
		},
	})
	return err
}

func (c *Controller) addDrivers(sh shell.Shell) {
	current := c.Reconciler.Current
	tools := &toolbox.Box{DB: c.DB, Connections: c.Connections, Builtin: c.builtinTools(sh)}
	c.Agent = &agent.Agent{DB: c.DB, Runs: c.Runs, Gate: c.Gate, Dispatcher: c.Dispatcher, Tools: tools, Current: current}
	workflows := &workflow.Driver{
		DB: c.DB, Runs: c.Runs, Gate: c.Gate, Dispatcher: c.Dispatcher, Connections: c.Connections, Tools: tools, Agent: c.Agent, Shell: sh, Current: current,
	}
	c.Dispatcher.Lacks = workflows.Lacks
	c.Runs.Drivers = map[run.Kind]run.Driver{
		run.KindWorkflow: workflows.Advance, run.KindChat: c.Agent.Advance, run.KindMessage: c.Agent.Advance, run.KindHelper: c.Agent.Advance,
		run.KindCall: c.Agent.AdvanceCall,
	}
	c.Runs.Admit, c.Runs.Abandon = c.Dispatcher.Admit, c.Gate.Abandon
	c.Runs.Ended = func(tx *store.Tx, r *run.Run) error {
		inbox.Withdraw(tx, r)
		return c.Agent.Ended(tx, r)
	}
}

// goLive has a revision live before any run takes a turn. On the way down,
// triggers stop first and runs last, so that nothing is accepted and then dropped.
func (c *Controller) goLive(ctx context.Context) error {
	var follow []func(context.Context)
	var err error
	if c.WorkTree != "" {
		var tree *reconcile.WorkTree
		if tree, err = c.Reconciler.OpenWorkTree(ctx, c.WorkTree, c.Changes); err == nil {
			follow = append(follow, tree.Watch)
		}
	} else {
		err = c.Reconciler.Start(ctx, c.Trust, c.Host)
		follow = append(follow, func(ctx context.Context) { c.Reconciler.Run(ctx, c.Poll) })
	}
	if err == nil {
		err = c.Runs.Start(c.Retention)
		c.stops = append(c.stops, c.server.drain, c.Runs.Stop)
	}
	if c.onStop(func() error { c.Triggers.Stop(); return nil }); err != nil {
		return err
	}
	c.Notifier = &notify.Notifier{DB: c.DB, Gate: c.Gate, Dispatcher: c.Dispatcher, Current: c.Reconciler.Current, Log: c.Log, Console: c.PublicURL}
	alone := []func(context.Context){c.Notifier.Run, c.SweepProposals}
	if c.Follow != nil {
		alone = append(alone, func(ctx context.Context) { c.Reconciler.Report(ctx, c.Gate.Secrets.Get) })
	}
	if c.DB.IsPostgres() {
		follow = append(follow, c.keepUp, c.shareFindings)
	}
	c.background(append(follow, c.tidy, c.lead(alone...))...)
	return nil
}
