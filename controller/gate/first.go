package gate

import (
	"context"

	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// PassFirst is Pass for a run that is one call, and isn't stored yet. The run
// begins in the commit of the call's intent, and its turn ends in that of the result.
// Its payload is the call's arguments, which aren't kept if they are refused outright.
//
// A pause denies the call: its caller is there to be told, and may have gone by the resume.
func (g *Gate) PassFirst(ctx context.Context, req Request, turn *run.FirstTurn, outcomeOf func(run.Step) run.Outcome) (run.Step, error) {
	if problem := g.DB.Problem(); problem != nil {
		return req.Step, problem
	} else if err := g.DB.CatchUp(ctx); err != nil { // a free read is decided in no transaction
		return req.Step, err
	}
	p := &passage{Gate: g, Request: req}
	p.bind()
	if free, err := p.isFreeRead(); err != nil {
		return p.Step, err
	} else if free {
		err = p.read(ctx, turn, outcomeOf)
		return p.Step, err
	}
	payload := p.Run.Payload
	admit := func(tx *store.Tx) error {
		if p.Run.Payload = payload; p.hardLimit != "" || p.call.Barred != "" || p.call.Unusable != nil {
			p.Run.Payload = run.DataOf([]byte("{}"))
		}
		if err := turn.Begin(tx); err != nil {
			return err
		}
		p.Step.Input = run.DataOf(p.call.Args)
		return p.decideAndAct(tx, nil)
	}
	return p.pass(ctx, admit, func(tx *store.Tx) error { return turn.End(tx, outcomeOf(p.Step)) })
}

// isFreeRead reports whether the call is allowed, changes nothing and is under no limit, which it would have to reserve.
func (p *passage) isFreeRead() (bool, error) {
	if p.mark() != schema.MarkRead || p.call.Run == nil || p.call.Commit != nil || p.call.Unusable != nil {
		return false, nil //nolint:nilerr // the ordinary way puts an unusable call on record
	} else if err := p.decide(p.DB); err != nil {
		return false, err
	}
	limited := func(in *reconcile.Version) bool {
		return in != nil && in.Grants.Grant(p.Run.Employee, p.call.Operation).Limits != nil
	}
	return p.decision.Verdict == grant.Allow && !p.decision.Money && !limited(&p.state.Live) && !limited(p.state.Held), nil
}

// read makes such a call first, and then stores all of its record in one commit.
// A crash between the two leaves nothing in doubt, and no one has had the result.
func (p *passage) read(ctx context.Context, turn *run.FirstTurn, outcomeOf func(run.Step) run.Outcome) error {
	p.Step.Input, p.Step.Via, p.Step.StartedAt = run.DataOf(p.call.Args), p.call.Via, store.Now()
	output, failure := p.call.Run(ctx)
	result, detail := p.resultOf(output, failure)
	return p.DB.Update(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		p.count(tx)
		if err := turn.Record(tx, outcomeOf(result)); err != nil {
			return err
		}
		p.reserve(tx)
		if err := p.journal(tx, journal.Allowed, p.decision.Reason(), ""); err != nil {
			return err
		}
		return p.record(tx, result, detail)
	})
}
