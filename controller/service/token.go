package service

import (
	"context"
	"fmt"
	"strings"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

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

// whoseTokens is the person whose tokens someone may see and end. For an owner it is no one in particular.
func whoseTokens(who auth.Identity) string {
	if who.Role == schema.RoleOwner {
		return ""
	}
	return who.Person
}

// Tokens lists the caller's own, or for an owner, all. The newest is first.
func (s *Service) Tokens(ctx context.Context, who auth.Identity) ([]client.TokenInfo, error) {
	tokens, err := s.Auth.List(ctx, whoseTokens(who))
	listed := make([]client.TokenInfo, len(tokens))
	for i, t := range tokens {
		listed[i] = client.TokenInfo{
			ID: t.ID, Kind: string(t.Kind), Person: t.Person, Subject: t.Subject, CreatedAt: t.CreatedAt.Time, Expires: t.Expires.Time, Current: t.ID == who.TokenID(),
		}
	}
	return listed, err
}

// RevokeToken ends one of the tokens that the caller can list.
func (s *Service) RevokeToken(ctx context.Context, who auth.Identity, id string) error {
	found, err := s.Auth.RevokeID(ctx, id, whoseTokens(who))
	if err != nil {
		return err
	} else if !found {
		return fmt.Errorf("%w: there is no token %.50q that %s may end", ErrNotFound, id, who.Person)
	}
	s.Reconciler.Log.Info("token revoked", "token", id, "person", who.Person)
	return s.DB.Update(ctx, func(tx *store.Tx) error {
		s.Runs.Changed(tx, seatsChanged) // an outside agent may be listening with it
		return nil
	})
}
