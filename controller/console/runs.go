package console

import (
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/run"
)

type runsPage struct {
	Filter client.RunFilter
	Runs   []client.Run
	Paging paging
}

func (c *Console) runs(v *visit) (_ reply, err error) {
	page := runsPage{Filter: client.RunFilter{Employee: v.slugOf("employee"), Workflow: v.FormValue("workflow"), State: v.FormValue("state"), Before: v.FormValue("before"), Limit: pageSize}}
	if page.Runs, err = c.service.List(v.ctx, page.Filter); err != nil {
		return reply{}, err
	} else if len(page.Runs) == pageSize {
		page.Paging.Later = v.with("before", page.Runs[pageSize-1].ID)
	}
	return show("runs", "Runs", page)
}

// slugOf takes a display name too, as people type one. A retired employee has only its slug.
func (v *visit) slugOf(parameter string) string {
	name := v.FormValue(parameter)
	if named := v.live.Company.Named(name); len(named) == 1 {
		return named[0].Slug
	}
	return name
}

type runPage struct {
	client.Run
	Ended  bool
	Cards  []card
	Paging paging
}

func (c *Console) run(v *visit) (reply, error) {
	r, err := c.service.Await(v.ctx, v.PathValue("id"), "", false)
	if err != nil {
		return reply{}, err
	}
	page := runPage{Run: r, Ended: run.State(r.State).Ended()}
	page.Steps, page.Paging = pageOf(v, r.Steps)
	asks, err := c.service.AsksOf(v.ctx, r.ID)
	for _, ask := range asks[:min(len(asks), pageSize)] {
		page.Cards = append(page.Cards, cardOf(v.live.Company, ask))
	}
	answer := reply{page: "run", title: "Run " + r.ID, data: page}
	if !r.Settled() {
		answer.refresh = 500 * time.Millisecond
	}
	return answer, err
}

// output is a download, so that no browser takes it for a page.
func (c *Console) output(v *visit) (reply, error) {
	output, err := c.service.Output(v.ctx, v.PathValue("id"), v.FormValue("step"))
	if err == nil {
		v.w.Header().Set("Content-Type", "application/octet-stream")
		v.w.Header().Set("Content-Disposition", `attachment; filename="output"`)
		_, _ = v.w.Write(output) // the caller has gone
	}
	return reply{}, err
}

func (c *Console) cancel(v *visit) (reply, error) {
	_, err := c.service.Cancel(v.ctx, v.who, v.PathValue("id"))
	return v.done("Cancelled.", err)
}
