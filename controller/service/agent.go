package service

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/schema"
)

// How many days an employee's token lasts.
const usualDays, maxDays = 30, 365

// seatsChanged is watched for what may change a briefing or end a token. No run or context has a control character.
const seatsChanged = "\x00seats"

// newEmployeeToken is an owner's: its holder has the employee's standing grants, and follows no reviewed persona.
func (s *Service) newEmployeeToken(ctx context.Context, who auth.Identity, request client.TokenRequest) (client.Token, error) {
	if err := require(who, schema.RoleOwner, "make an employee's token"); err != nil {
		return client.Token{}, err
	}
	e, err := s.liveEmployee(request.Employee)
	if err != nil {
		return client.Token{}, err
	}
	switch {
	case request.Hook != "":
		return client.Token{}, fmt.Errorf("%w: a token is for a hook or for an employee, not both", ErrInvalid)
	case request.Days < 0 || request.Days > maxDays:
		return client.Token{}, fmt.Errorf("%w: an employee's token lasts from 1 to %d days", ErrInvalid, maxDays)
	}
	if err := checkScope(e, request.Scope); err != nil {
		return client.Token{}, err
	} else if _, err := s.checkStart(who, e, 0, request.Context); err != nil {
		return client.Token{}, err
	}
	seat := auth.Seat{Employee: e.Slug, Context: request.Context, Scope: agent.ScopeFor(e, request.Scope, request.Context)}
	token, id, err := s.Auth.IssueSeat(ctx, who, seat, time.Duration(cmp.Or(request.Days, usualDays))*24*time.Hour)
	return client.Token{
		Token: token, Person: id.Person, Role: string(auth.KindEmployee), Expires: id.Expires.UTC(), Employee: e.Slug, Context: id.Seat.Context, Scope: seat.Scope,
	}, err
}

// ApplySeats tells outside agents of a new revision. It ends the tokens of
// retired employees for good, so that none works for a new hire of the same name.
func (s *Service) ApplySeats(ctx context.Context, live *schema.Company) error {
	defer s.Runs.Touch(seatsChanged)
	return s.Auth.EndRetired(ctx, live)
}

// WatchSeats returns a channel that receives when a briefing may have changed, or a token ended.
func (s *Service) WatchSeats() (changed <-chan struct{}, stop func()) {
	return s.Runs.Watch(seatsChanged)
}

func outsider(who auth.Identity) agent.Outsider {
	return agent.Outsider{Employee: who.Seat.Employee, Context: who.Seat.Context, Scope: who.Seat.Scope, Person: who.Person}
}

// Briefing returns the persona and the tools that an employee's token gives.
func (s *Service) Briefing(who auth.Identity) (string, []agent.Offered) {
	return s.Agent.Briefing(outsider(who))
}

// CallTool makes one call as the token's employee.
func (s *Service) CallTool(ctx context.Context, who auth.Identity, name string, args json.RawMessage) (agent.Reply, error) {
	return s.Agent.Call(ctx, outsider(who), name, args)
}

// AwaitCall says what has come of a call, or of the work that it set off, once that has ended or the wait is over.
func (s *Service) AwaitCall(ctx context.Context, who auth.Identity, id string, wait time.Duration) (reply agent.Reply, err error) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	err = s.awaitChange(waiting, &run.Run{ID: id, Context: who.Seat.Context}, func(bool) (_ bool, err error) {
		reply, err = s.Agent.Follow(ctx, outsider(who), id)
		return reply.State.Ended(), err
	})
	return reply, err
}
