package api

import (
	"errors"
	"net/http"

	"github.com/charter-controller/charter/controller/client"
)

func (a *API) mountAudit(mux *http.ServeMux) {
	mux.Handle("GET /api/v1/audit", query(a, func(c call) ([]client.Entry, error) {
		from, err := c.number("from", 0)
		if err != nil {
			return nil, err
		}
		return a.Service.Audit(c.ctx, client.AuditFilter{
			Employee: c.FormValue("employee"), Operation: c.FormValue("operation"), Counterparty: c.FormValue("counterparty"),
			Since: c.FormValue("since"), Until: c.FormValue("until"),
			Calls: c.FormValue("calls") == "true", Backwards: c.FormValue("backwards") == "true", From: int64(from),
		})
	}))
	mux.Handle("GET /api/v1/audit/proof", query(a, func(c call) (client.Proof, error) { return a.Service.Verify(c.ctx, c.FormValue("anchor")) }))
	mux.Handle("GET /api/v1/suggestions", query(a, func(c call) ([]client.Suggestion, error) {
		days, errDays := c.number("days", 30)
		approvals, errApprovals := c.number("approvals", 3)
		if err := errors.Join(errDays, errApprovals); err != nil {
			return nil, err
		}
		return a.Service.Suggest(c.ctx, days, approvals)
	}))
}
