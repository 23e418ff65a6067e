// Package service is what people may do. Each method takes who is asking and
// authorises them here, once, so that no transport has a rule of its own.
package service

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/notify"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// Service acts for people.
type Service struct {
	DB          *store.DB
	Auth        *auth.Auth
	Reconciler  *reconcile.Reconciler
	Runs        *run.Engine
	Dispatcher  *dispatch.Dispatcher
	Gate        *gate.Gate
	Agent       *agent.Agent
	Connections *connection.Connections
	Triggers    *trigger.Manager
	Notifier    *notify.Notifier
	Key         ssh.Signer // the controller's own, which attests for owners
	URL         string     // the controller's public address, with no slash at its end

	mailed    mailQuota
	backingUp sync.Mutex
}

// Errors that are the caller's.
var (
	ErrForbidden = errors.New("not permitted")
	ErrInvalid   = errors.New("invalid request")
)

func require(who auth.Identity, role schema.Role, what string) error {
	if who.Role >= role {
		return nil
	}
	whom := "an owner"
	if role == schema.RoleApprover {
		whom = "an owner or an approver"
	}
	return fmt.Errorf("%w: only %s may %s, and %s's role is %s", ErrForbidden, whom, what, who.Person, who.Role)
}

// Login turns a signed challenge into a token.
func (s *Service) Login(ctx context.Context, proof client.Challenge) (client.Token, error) {
	who, err := s.Auth.Prove(ctx, proof.Challenge, proof.Signature)
	if err != nil {
		return client.Token{}, err
	}
	return s.NewToken(ctx, who, client.TokenRequest{})
}

// NewToken needs no role, except for an employee's token: a hook's token starts only what its maker could start by hand.
func (s *Service) NewToken(ctx context.Context, who auth.Identity, request client.TokenRequest) (client.Token, error) {
	switch {
	case who.Kind == auth.KindSession:
		return client.Token{}, fmt.Errorf("%w: a session is good only for the console; to make a token, run charter login and charter token", ErrForbidden)
	case request.Employee != "":
		return s.newEmployeeToken(ctx, who, request)
	case request != (client.TokenRequest{Hook: request.Hook}):
		return client.Token{}, fmt.Errorf("%w: only an employee's token has a context, a scope or a number of days", ErrInvalid)
	}
	if request.Hook != "" {
		employee, workflow, _ := strings.Cut(request.Hook, "/")
		_, w, err := dispatch.Find(s.Reconciler.Current().Live.Company, employee, workflow)
		if err != nil {
			return client.Token{}, err
		} else if hook := w.Trigger.Webhook; hook == nil || hook.Scheme != "token" || hook.Secret != "" {
			return client.Token{}, fmt.Errorf("%w: %s is not a webhook with the token scheme and no secret of its own", ErrInvalid, request.Hook)
		}
	}
	token, id, err := s.Auth.Issue(ctx, who, request.Hook)
	return client.Token{Token: token, Person: id.Person, Role: id.Role.String(), Expires: id.Expires.UTC()}, err
}

// Head says what is live.
func (s *Service) Head() client.Head { return s.head(s.Reconciler.Current()) }

func (s *Service) head(state *reconcile.State) client.Head {
	r := s.Reconciler
	head := client.Head{
		Company: state.Live.Company.Name, CompanyID: state.Live.Company.ID.Name, Source: client.SourceHosted, Branch: r.Branch, Stage: s.Dispatcher.Stage,
		Live: state.Live.Commit, LiveAt: state.LiveAt, Tip: state.Tip, State: string(state.Sync), Reason: state.Reason, FetchedAt: state.FetchedAt,
		ForgeProblem: r.ForgeProblem(), NotifyProblem: s.Notifier.Problem(), ControllerKey: strings.TrimSpace(string(ssh.MarshalAuthorizedKey(r.ControllerKey))),
	}
	if problem := s.DB.Problem(); problem != nil {
		head.Problem = problem.Error()
	}
	if r.Repo == nil {
		head.Source = client.SourceWorkTree
	} else if r.Remote != nil {
		head.Source = client.SourceFollowed
	}
	return head
}

// Status adds the pauses, the nodes, and every workflow with its trigger's health.
func (s *Service) Status(ctx context.Context) client.Status {
	state := s.Reconciler.Current()
	status := client.Status{Head: s.head(state), Paused: s.pauses(), Connections: s.connections(), Workflows: []client.Workflow{}}
	for _, e := range state.Live.Company.Employees {
		status.Workflows = append(status.Workflows, s.WorkflowsOf(state.Live, e)...)
	}
	members, _ := s.DB.Members(ctx) // the rest is worth having while the database is away
	for _, m := range members {
		status.Nodes = append(status.Nodes, client.Node{ID: m.ID, Host: m.Host, Leads: m.Leads, Answered: m.ID == s.DB.Node})
	}
	return status
}

// Sync fetches now. Accepting a held tip is an owner's.
func (s *Service) Sync(ctx context.Context, who auth.Identity, request client.SyncRequest) (client.Head, error) {
	var err error
	if request.Accept == "" {
		err = s.Reconciler.Sync(ctx)
	} else if err = require(who, schema.RoleOwner, "accept a held commit"); err == nil {
		err = s.Reconciler.Accept(ctx, request.Accept, who.Person)
	}
	return s.Head(), err
}

func (s *Service) pauses() []client.Pause {
	pauses := []client.Pause{}
	for _, p := range s.Gate.Pauses.All() {
		pauses = append(pauses, client.Pause{Employee: p.Employee, By: p.By, Since: p.Since.Time})
	}
	return pauses
}

// Pause is anyone's, as taking authority away always is.
func (s *Service) Pause(ctx context.Context, who auth.Identity, request client.Pause) ([]client.Pause, error) {
	if err := s.checkPausable(request.Employee); err != nil {
		return nil, err
	}
	err := s.Gate.Pause(ctx, request.Employee, who.Person)
	return s.pauses(), err
}

func (s *Service) checkPausable(name string) error {
	if company := s.Reconciler.Current().Live.Company; name != gate.Everyone && company.Employee(name) == nil {
		return fmt.Errorf("%w: there is no employee %q%s", ErrInvalid, name, schema.DidYouMean(name, company.Slugs))
	}
	return nil
}

// Resume is an owner's.
func (s *Service) Resume(ctx context.Context, who auth.Identity, request client.Pause) ([]client.Pause, error) {
	if err := require(who, schema.RoleOwner, "resume"); err != nil {
		return nil, err
	}
	for _, p := range s.pauses() {
		if p.Employee == request.Employee {
			err := s.Gate.Resume(ctx, request.Employee, who.Person)
			return s.pauses(), err
		}
	}
	return s.pauses(), s.checkPausable(request.Employee)
}
