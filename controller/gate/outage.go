package gate

import (
	"context"
	"errors"
	"time"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
)

// awaitStore keeps a call from being made while its result might not be stored, or its day is in doubt.
func (g *Gate) awaitStore(ctx context.Context) error {
	for problem := g.DB.Problem(); problem != nil; problem = g.DB.Problem() {
		select {
		case <-time.After(store.RecheckEvery):
		case <-g.Runs.Draining():
			return problem
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// storeResult holds on to what came of a call until the store takes it, or the turn is cut off. Only then is the outcome unknown.
func (p *passage) storeResult(ctx context.Context, output []byte, failure error, leave func(*store.Tx) error) error {
	started := p.Step
	for again := false; ; again = true {
		err := p.DB.Update(context.WithoutCancel(ctx), func(tx *store.Tx) (err error) {
			if again { // the commit may have been made, and only its answer lost
				if p.Step, err = run.GetStep(ctx, tx, p.Run.ID, started.Key); err != nil {
					return err
				}
			}
			if p.Step.State == run.StepStarted {
				if err := p.conclude(tx, output, failure); err != nil {
					return err
				}
			}
			return leave(tx)
		})
		if !errors.As(err, new(*store.Problem)) {
			return err
		}
		select {
		case <-time.After(store.RecheckEvery):
		case <-ctx.Done():
			p.Step = started
			return err
		}
	}
}
