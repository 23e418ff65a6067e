package api

import (
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/service"
)

func (a *API) mountChanges(mux *http.ServeMux) {
	s := a.Service
	mux.Handle("GET /api/v1/revisions", query(a, func(c call) ([]client.Revision, error) {
		before, err := c.number("before", 0)
		if err != nil {
			return nil, err
		}
		return s.History(c.ctx, int64(before))
	}))
	mux.Handle("GET /api/v1/revisions/{seq}", query(a, func(c call) (planned client.PlannedRevision, err error) {
		seq, err := strconv.ParseInt(c.PathValue("seq"), 10, 64)
		if err != nil {
			return planned, fmt.Errorf("%w: a revision is named by its seq, which is a whole number", service.ErrInvalid)
		}
		planned.Revision, planned.Plan, err = s.RevisionPlan(c.ctx, seq)
		return planned, err
	}))
	mux.Handle("GET /api/v1/changes", query(a, func(c call) ([]client.Pending, error) { return s.Pending(c.ctx) }))
	mux.Handle("GET /api/v1/changes/review", query(a, func(c call) (client.Review, error) { return s.Review(c.ctx, c.FormValue("ref")) }))
	mux.Handle("POST /api/v1/changes/sign", command(a, func(ctx context.Context, who auth.Identity, request client.SignRequest) (client.Proposal, error) {
		return s.Sign(ctx, who, request.Ref, request.Digest)
	}))
	mux.Handle("POST /api/v1/controls/plan", command(a, s.PlanControl))
	mux.Handle("POST /api/v1/controls", command(a, s.SetControl))
	mux.Handle("POST /api/v1/installs", command(a, func(ctx context.Context, who auth.Identity, request client.InstallRequest) (client.Item, error) {
		return s.Install(ctx, who, request.Code)
	}))
}
