package dispatch

import (
	"context"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/reconcile"
)

// Admit gives a run the instructions that are live as it begins, not those that
// were live when it joined the line. A paused employee's run doesn't begin, so
// it gets whatever is mended during the pause.
func (d *Dispatcher) Admit(r *run.Run) {
	if d.Paused(r.Employee) != "" {
		return
	}
	live := d.Current().Live
	r.Commit = live.Commit
	if e := live.Company.Employee(r.Employee); e != nil {
		if r.Instructions = e.Instructions(r.Workflow); e.Workflow(r.Workflow) != nil {
			r.Concurrency = e.Workflow(r.Workflow).Concurrency
		}
	}
}

// Began returns a revision that has a run's instructions: the live one while it
// still does. The error is reconcile.ErrGone if none can be had.
func (d *Dispatcher) Began(ctx context.Context, r *run.Run) (reconcile.Version, error) {
	live := d.Current().Live
	if e := live.Company.Employee(r.Employee); e != nil && e.Instructions(r.Workflow) == r.Instructions {
		return live, nil
	}
	return d.At(ctx, r.Commit)
}
