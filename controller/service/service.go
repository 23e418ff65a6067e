// Package service is what people may do. Each method takes who is asking and
// authorises them here, once, so that no transport has a rule of its own.
package service

import (
	"errors"
	"fmt"
	"maps"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/auth"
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
	ErrNotFound  = errors.New("not found") // a revision, a change or a token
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

// conflict is an answer that the state of things doesn't allow.
type conflict struct{ error }

func (conflict) Is(target error) bool { return target == reconcile.ErrNotAccepted }

func (s *Service) liveEmployee(name string) (*schema.Employee, error) {
	company := s.Reconciler.Current().Live.Company
	if e := company.Employee(name); e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("%w: there is no employee %.100q%s", ErrInvalid, name, schema.DidYouMean(name, company.Slugs))
}

func checkScope(e *schema.Employee, scope string) error {
	if _, declared := e.Scopes[scope]; declared || scope == "" {
		return nil
	}
	return fmt.Errorf("%w: %s has no scope %q%s", ErrInvalid, e.Slug, scope, schema.DidYouMean(scope, maps.Keys(e.Scopes)))
}

func each[From, To any](all []From, convert func(From) To) []To {
	converted := make([]To, len(all))
	for i, item := range all {
		converted[i] = convert(item)
	}
	return converted
}
