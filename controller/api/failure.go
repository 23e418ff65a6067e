package api

import (
	"errors"
	"net/http"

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
