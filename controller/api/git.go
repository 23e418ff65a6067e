package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/reconcile/source"
)

// GitPath is where the hosted repository is served.
const GitPath = "/company.git"

type pusherKey struct{}

// MountGit adds the hosted repository to a mux. The token is the Basic password, under any user name.
func (a *API) MountGit(mux *http.ServeMux) {
	reconciler := a.Service.Reconciler
	git := http.StripPrefix(GitPath, reconciler.Repo.Handler(func(ctx context.Context, push *source.Push) error {
		return reconciler.Receive(ctx, push, ctx.Value(pusherKey{}).(string))
	}))
	mux.HandleFunc(GitPath+"/", func(w http.ResponseWriter, r *http.Request) {
		_, token, isBasic := r.BasicAuth()
		if !isBasic {
			token = Bearer(r)
		}
		who, err := a.Service.Auth.Check(r.Context(), token, auth.KindPerson)
		if errors.Is(err, auth.ErrUnauthenticated) {
			w.Header().Set("WWW-Authenticate", `Basic realm="Charter"`)
		}
		if err != nil {
			http.Error(w, err.Error(), StatusOf(err)) // git shows plain text to its user
			return
		}
		git.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), pusherKey{}, who.Person)))
	})
}

// maxForgeBody is the most that GitHub sends.
const maxForgeBody = 25 << 20

// MountForgeHook adds the webhook by which a forge hastens a fetch.
func (a *API) MountForgeHook(mux *http.ServeMux) {
	mux.HandleFunc("POST /hooks/forge", func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody(w, r, maxForgeBody)
		if err != nil {
			a.fail(w, r, err)
		} else if err := a.Service.Reconciler.CheckWebhook(a.Service.Gate.Secrets.Get, r.Header, body); err != nil {
			a.Log.Warn("a forge's webhook was refused", "error", err)
			a.fail(w, r, auth.ErrUnauthenticated)
		} else {
			a.Service.Reconciler.Poke()
			respond(w, http.StatusAccepted, nothing{})
		}
	})
}
