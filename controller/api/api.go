// Package api is the HTTP transport over the service: the JSON API, git's
// endpoint and the forge's webhook. It authenticates, and leaves every other
// rule to the service.
package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
)

const (
	maxBody      = 4 << 20
	maxLoginBody = 64 << 10
	bodyTimeout  = 30 * time.Second
)

// API serves one service.
type API struct {
	Service *service.Service
	Log     *slog.Logger
}

// call is one authenticated request.
type call struct {
	*http.Request
	ctx context.Context
	who auth.Identity
}

type nothing struct{}

// Mount adds /api/v1 to a mux.
func (a *API) Mount(mux *http.ServeMux) {
	s := a.Service
	mux.Handle("POST /api/v1/challenge", open(a, func(context.Context, nothing) (client.Challenge, error) {
		return client.Challenge{Challenge: s.Auth.Challenge()}, nil
	}))
	mux.Handle("POST /api/v1/login", open(a, s.Login))
	mux.Handle("POST /api/v1/logout", query(a, func(c call) (nothing, error) { return nothing{}, s.Auth.Revoke(c.ctx, c.who) }))
	mux.Handle("POST /api/v1/tokens", command(a, s.NewToken))
	a.mountSessions(mux)

	mux.Handle("GET /api/v1/head", query(a, func(call) (client.Head, error) { return s.Head(), nil }))
	mux.Handle("GET /api/v1/status", query(a, func(c call) (client.Status, error) { return s.Status(c.ctx), nil }))
	mux.Handle("GET /api/v1/connections/{name}/tools", query(a, func(c call) (client.Pins, error) { return s.Offered(c.ctx, c.PathValue("name")) }))
	mux.Handle("POST /api/v1/sync", command(a, s.Sync))
	mux.Handle("POST /api/v1/pause", command(a, s.Pause))
	mux.Handle("POST /api/v1/resume", command(a, s.Resume))

	mux.Handle("POST /api/v1/runs", command(a, s.Start))
	mux.Handle("GET /api/v1/runs", query(a, a.listRuns))
	mux.Handle("GET /api/v1/runs/{id}", query(a, func(c call) (client.Run, error) {
		return s.Await(c.ctx, c.PathValue("id"), c.FormValue("after"), c.FormValue("settled") == "true")
	}))
	mux.Handle("GET /api/v1/runs/{id}/output", a.authenticated(a.output))
	mux.Handle("POST /api/v1/runs/{id}/cancel", query(a, func(c call) (client.Run, error) { return s.Cancel(c.ctx, c.who, c.PathValue("id")) }))

	mux.Handle("POST /api/v1/backup", a.authenticated(a.backup))
	a.mountAudit(mux)
	a.mountChanges(mux)
	a.mountMemory(mux)
	a.mountChat(mux)
	mux.Handle("GET /api/v1/inbox", query(a, func(c call) ([]client.Item, error) { return s.Inbox(c.ctx, c.FormValue("after")) }))
	mux.Handle("POST /api/v1/inbox/{id}", a.authenticated(func(w http.ResponseWriter, c call) error {
		return exchange(w, c.Request, maxBody, func(answer client.Answer) (client.Item, error) {
			return s.Answer(c.ctx, c.who, c.PathValue("id"), answer)
		})
	}))
}

func (a *API) listRuns(c call) ([]client.Run, error) {
	f := client.RunFilter{Employee: c.FormValue("employee"), Workflow: c.FormValue("workflow"), State: c.FormValue("state"), Before: c.FormValue("before")}
	limit, err := c.number("limit", 0)
	if f.Limit = limit; err != nil {
		return nil, err
	}
	return a.Service.List(c.ctx, f)
}

func (a *API) output(w http.ResponseWriter, c call) error {
	output, err := a.Service.Output(c.ctx, c.PathValue("id"), c.FormValue("step"))
	if err == nil {
		setHeaders(w, "application/octet-stream")
		_, _ = w.Write(output) // the caller has gone
	}
	return err
}

func (a *API) authenticated(handle func(http.ResponseWriter, call) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, err := a.Service.Auth.Check(r.Context(), Bearer(r), auth.KindPerson)
		if err == nil {
			err = handle(w, call{r, r.Context(), who})
		} else if !errors.Is(err, auth.ErrUnauthenticated) && r.Context().Err() == nil {
			a.Log.Error("a token can't be looked up", "error", err)
			err = &store.Problem{Why: "the database can't be read, so nothing is allowed until it can; the controller's log has the cause"}
		}
		a.fail(w, r, err)
	})
}

// Bearer returns the token of a request, if it has one.
func Bearer(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// open serves the steps of logging in, which can't need a token.
func open[Request, Reply any](a *API, do func(context.Context, Request) (Reply, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.fail(w, r, exchange(w, r, maxLoginBody, func(request Request) (Reply, error) { return do(r.Context(), request) }))
	})
}

func query[Reply any](a *API, do func(call) (Reply, error)) http.Handler {
	return a.authenticated(func(w http.ResponseWriter, c call) error {
		reply, err := do(c)
		if err == nil {
			respond(w, http.StatusOK, reply)
		}
		return err
	})
}

func command[Request, Reply any](a *API, do func(context.Context, auth.Identity, Request) (Reply, error)) http.Handler {
	return a.authenticated(func(w http.ResponseWriter, c call) error {
		return exchange(w, c.Request, maxBody, func(request Request) (Reply, error) { return do(c.ctx, c.who, request) })
	})
}

func readRequest[Request any](w http.ResponseWriter, r *http.Request, limit int64) (request Request, err error) {
	body, err := readBody(w, r, limit)
	if err != nil {
		return request, err
	}
	decoder := json.NewDecoder(strings.NewReader(string(body)))
	decoder.DisallowUnknownFields() // a misspelled mode must not start a looser run
	if err := decoder.Decode(&request); err != nil && !errors.Is(err, io.EOF) {
		return request, fmt.Errorf("%w: %w", service.ErrInvalid, err)
	} else if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return request, fmt.Errorf("%w: the body goes on after its JSON object", service.ErrInvalid)
	}
	return request, nil
}

func exchange[Request, Reply any](w http.ResponseWriter, r *http.Request, limit int64, do func(Request) (Reply, error)) error {
	request, err := readRequest[Request](w, r, limit)
	if err != nil {
		return err
	}
	reply, err := do(request)
	if err == nil {
		respond(w, http.StatusOK, reply)
	}
	return err
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	control := http.NewResponseController(w)
	// The deadline is only a guard, so a writer that has none is served without.
	_ = control.SetReadDeadline(time.Now().Add(bodyTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if errors.As(err, new(*http.MaxBytesError)) {
		return nil, fmt.Errorf("%w: the limit is %d KiB", errTooLarge, limit>>10)
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", service.ErrInvalid, err)
	}
	_ = control.SetReadDeadline(time.Time{})
	return body, nil
}

var errTooLarge = errors.New("the request is too large")

func setHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
}

func respond[Reply any](w http.ResponseWriter, status int, reply Reply) {
	setHeaders(w, "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(reply) // the caller has gone
}

var statuses = []struct {
	status int
	errs   []error
}{
	{http.StatusBadRequest, []error{service.ErrInvalid}},
	{http.StatusUnauthorized, []error{auth.ErrUnauthenticated}},
	{http.StatusForbidden, []error{service.ErrForbidden}},
	{http.StatusNotFound, []error{service.ErrNotFound, run.ErrNotFound, conversation.ErrNotFound, inbox.ErrNotFound, dispatch.ErrUnknown}},
	{http.StatusConflict, []error{run.ErrEnded, inbox.ErrAnswered, dispatch.ErrInactive, reconcile.ErrNotAccepted}},
	{http.StatusRequestEntityTooLarge, []error{errTooLarge}},
	{http.StatusTooManyRequests, []error{dispatch.ErrFull}},
}

// StatusOf is the HTTP status for an error of the service.
func StatusOf(err error) int {
	if errors.As(err, new(*store.Problem)) {
		return http.StatusServiceUnavailable
	}
	for _, known := range statuses {
		for _, kind := range known.errs {
			if errors.Is(err, kind) {
				return known.status
			}
		}
	}
	return http.StatusInternalServerError
}

func (a *API) fail(w http.ResponseWriter, r *http.Request, err error) {
	if err == nil {
		return
	}
	status, message := StatusOf(err), a.Service.Gate.Secrets.MaskText(err.Error())
	if status == http.StatusInternalServerError && r.Context().Err() == nil {
		a.Log.Error("a request failed", "route", r.Pattern, "error", message)
	}
	respond(w, status, client.Problem{Message: message})
}
