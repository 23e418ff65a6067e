package api

import (
	"net/http"

	"github.com/charter-controller/charter/controller/client"
)

func (a *API) mountRuns(mux *http.ServeMux) {
	s := a.Service
	mux.Handle("POST /api/v1/runs", command(a, s.Start))
	mux.Handle("GET /api/v1/runs", query(a, a.listRuns))
	mux.Handle("GET /api/v1/runs/{id}", query(a, func(c call) (client.Run, error) {
		return s.Await(c.ctx, c.PathValue("id"), c.FormValue("after"), c.FormValue("settled") == "true")
	}))
	mux.Handle("GET /api/v1/runs/{id}/output", a.authenticated(a.output))
	mux.Handle("POST /api/v1/runs/{id}/cancel", query(a, func(c call) (client.Run, error) { return s.Cancel(c.ctx, c.who, c.PathValue("id")) }))
}

func (a *API) listRuns(c call) ([]client.Run, error) {
	limit, err := c.number("limit", 0)
	if err != nil {
		return nil, err
	}
	return a.Service.List(c.ctx, client.RunFilter{
		Employee: c.FormValue("employee"), Workflow: c.FormValue("workflow"), State: c.FormValue("state"), Before: c.FormValue("before"), Limit: limit,
	})
}

func (a *API) output(w http.ResponseWriter, c call) error {
	output, err := a.Service.Output(c.ctx, c.PathValue("id"), c.FormValue("step"))
	if err == nil {
		setHeaders(w, "application/octet-stream")
		_, _ = w.Write(output) // the caller has gone
	}
	return err
}
