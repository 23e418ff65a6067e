package api

import (
	"context"
	"net/http"

	"github.com/charter-controller/charter/controller/client"
)

// mountSessions has no route that spends a link: a session is the console's alone.
func (a *API) mountSessions(mux *http.ServeMux) {
	s := a.Service
	mux.Handle("POST /api/v1/challenge", open(a, func(context.Context, nothing) (client.Challenge, error) {
		return client.Challenge{Challenge: s.Auth.Challenge()}, nil
	}))
	mux.Handle("POST /api/v1/login", open(a, s.Login))
	mux.Handle("POST /api/v1/logout", query(a, func(c call) (nothing, error) { return nothing{}, s.Auth.Revoke(c.ctx, c.who) }))
	mux.Handle("POST /api/v1/tokens", command(a, s.NewToken))
	mux.Handle("POST /api/v1/links", query(a, func(c call) (client.Link, error) { return s.NewLink(c.ctx, c.who) }))
	mux.Handle("POST /api/v1/links/mail", open(a, func(ctx context.Context, request client.MailRequest) (nothing, error) {
		return nothing{}, s.MailLink(ctx, request.Address)
	}))
	mux.Handle("GET /api/v1/tokens", query(a, func(c call) ([]client.TokenInfo, error) { return s.Tokens(c.ctx, c.who) }))
	mux.Handle("POST /api/v1/tokens/{id}/revoke", query(a, func(c call) (nothing, error) { return nothing{}, s.RevokeToken(c.ctx, c.who, c.PathValue("id")) }))
}
