package service

import (
	"context"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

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
