// Package api is the HTTP transport over the service: the JSON API, git's
// endpoint and the forge's webhook. It authenticates, and leaves every other
// rule to the service.
package api

import (
	"log/slog"
	"net/http"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/service"
)

// API serves one service.
type API struct {
	Service *service.Service
	Log     *slog.Logger
}

// Mount adds /api/v1 to a mux.
func (a *API) Mount(mux *http.ServeMux) {
	a.mountSessions(mux)
	a.mountRuns(mux)
	a.mountAudit(mux)
	a.mountChanges(mux)
	a.mountMemory(mux)
	a.mountChat(mux)

	s := a.Service
	mux.Handle("GET /api/v1/head", query(a, func(call) (client.Head, error) { return s.Head(), nil }))
	mux.Handle("GET /api/v1/status", query(a, func(c call) (client.Status, error) { return s.Status(c.ctx), nil }))
	mux.Handle("GET /api/v1/connections/{name}/tools", query(a, func(c call) (client.Pins, error) { return s.Offered(c.ctx, c.PathValue("name")) }))
	mux.Handle("POST /api/v1/sync", command(a, s.Sync))
	mux.Handle("POST /api/v1/pause", command(a, s.Pause))
	mux.Handle("POST /api/v1/resume", command(a, s.Resume))
	mux.Handle("POST /api/v1/backup", a.authenticated(a.backup))
	mux.Handle("GET /api/v1/inbox", query(a, func(c call) ([]client.Item, error) { return s.Inbox(c.ctx, c.FormValue("after")) }))
	mux.Handle("POST /api/v1/inbox/{id}", a.authenticated(func(w http.ResponseWriter, c call) error {
		return exchange(w, c.Request, maxBody, func(answer client.Answer) (client.Item, error) {
			return s.Answer(c.ctx, c.who, c.PathValue("id"), answer)
		})
	}))
}
