package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/controller/store"
)

const (
	maxBody      = 4 << 20
	maxLoginBody = 64 << 10
	bodyTimeout  = 30 * time.Second
)

// call is one authenticated request.
type call struct {
	*http.Request
	ctx context.Context
	who auth.Identity
}

type nothing struct{}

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
	decoder := json.NewDecoder(bytes.NewReader(body))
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

// number reads a parameter of the query that may be left out.
func (c call) number(name string, absent int) (int, error) {
	number, err := strconv.Atoi(cmp.Or(c.FormValue(name), strconv.Itoa(absent)))
	if err != nil || number < 0 {
		return 0, fmt.Errorf("%w: %s must be a whole number, 0 or more", service.ErrInvalid, name)
	}
	return number, nil
}
