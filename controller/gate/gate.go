// Package gate is the one door through which an employee acts. It decides each
// call against the live revision, asks a person where it must, puts the call on
// record, and only then makes it.
//
// No transaction is open during a call: intent is committed before it, and the
// result after. A call that has an intent and no result is never simply repeated.
// Only a read that is a run of its own has no stored intent: its record comes before its reply.
package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/metrics"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// Gate decides, asks, journals and executes.
type Gate struct {
	DB      *store.DB
	Runs    *run.Engine
	Secrets *secret.Store
	Layout  workspace.Layout
	Pauses  *Pauses
	Origins *journal.Origins
	Metrics *metrics.Metrics
	Current func() *reconcile.State
}

// Request is one step of a run at the gate.
type Request struct {
	Run *run.Run
	// Began is the revision that gave the run its instructions.
	Began reconcile.Version
	// Step is the record from an earlier turn, or one with only its key.
	Step run.Step
	// Bind makes the call against the revision that is live when it is decided.
	// It is the same call on every turn, or its approval is void.
	Bind func(live reconcile.Version) tool.Call
}

// Pass takes a step as far as it can go, and returns its new record: finished,
// or waiting for a person. An error is the controller's, and leaves the step to
// be passed again.
func (g *Gate) Pass(ctx context.Context, req Request) (run.Step, error) {
	if err := g.awaitStore(ctx); err != nil {
		return req.Step, err
	}
	p := &passage{Gate: g, Request: req}
	p.bind()
	return p.pass(ctx, func(tx *store.Tx) error { return p.admit(ctx, tx) }, func(*store.Tx) error { return nil })
}

// pass makes the call if admit leaves its step started. The last commit includes leave.
func (p *passage) pass(ctx context.Context, admit, leave func(*store.Tx) error) (run.Step, error) {
	before := p.Step
	// Binding may read files, so it is done outside the transaction, and
	// done again if a push lands in between.
	for ; ; p.bind() {
		err := p.DB.UpdateCurrent(ctx, func(tx *store.Tx) error {
			if p.state != p.Current() {
				return errSuperseded
			} else if err := admit(tx); err != nil || p.Step.State == run.StepStarted {
				return err
			}
			return leave(tx)
		})
		if err == nil {
			break
		} else if !errors.Is(err, errSuperseded) {
			return before, err
		}
	}
	if p.Step.State != run.StepStarted {
		return p.Step, nil
	} else if err := p.DB.CheckLease(ctx); err != nil {
		return p.Step, err
	}
	output, failure := p.call.Run(ctx)
	if failure != nil && ctx.Err() != nil && !errors.Is(context.Cause(ctx), run.ErrCancelled) {
		return p.Step, ctx.Err() // cut off by a stop, which the next turn treats as it does a crash
	}
	err := p.storeResult(ctx, output, failure, leave)
	return p.Step, err
}

// RejectedBy begins the error of a step whose call a person refused.
const RejectedBy = "rejected by "

// ErrPaused means that a pause overtook a step on its way to the gate. Nothing
// is recorded, so the step waits for the resume as one that came later would.
var ErrPaused = errors.New(WaitingPaused)

var errSuperseded = errors.New("a newer revision is live")

// passage is one attempt to take one step through the gate.
type passage struct {
	*Gate
	Request
	state     *reconcile.State
	call      tool.Call
	args      grant.Args
	hardLimit string
	decision  grant.Decision
	decidedBy string // a commit
	day       string // on which it was decided, and so counts
	resumed   bool   // the call was begun before, and cut off
}

func (p *passage) bind() {
	p.state = p.Current()
	p.call = p.Bind(p.state.Live)
	var err error
	if len(p.call.Args) > tool.MaxArgs {
		err = fmt.Errorf("the arguments are larger than %d MiB, which is the limit", tool.MaxArgs>>20)
	} else {
		p.args, err = grant.ReadArgs(p.call.Args)
	}
	if err != nil {
		p.call.Args, p.call.Unusable = json.RawMessage("{}"), err
	}
	if p.hardLimit = p.checkHardLimits(); p.hardLimit == ReasonSecret {
		p.call.Args = json.RawMessage("{}") // masking can't be trusted with every way to escape a value in JSON
	}
}

// admit leaves the step started only if the call is to be made now.
func (p *passage) admit(ctx context.Context, tx *store.Tx) error {
	if run.RequireOpen(tx, p.Run.ID); p.Pauses.Reason(p.Run.Employee) != "" {
		return ErrPaused
	}
	if p.Step.State == "" {
		p.Step.Input = run.DataOf(p.call.Args)
		return p.decideAndAct(tx, nil)
	}
	item, err := inbox.Latest(ctx, tx, p.Run.ID, p.Step.Key)
	if errors.Is(err, inbox.ErrNotFound) {
		item = &inbox.Item{}
	} else if err != nil {
		return err
	}
	switch {
	case p.Step.State == run.StepStarted && (p.call.Repeatable || p.mark() == schema.MarkRead) && p.call.Via == p.Step.Via:
		p.resumed = true
		return p.decideAndAct(tx, item)
	case p.Step.State == run.StepStarted:
		return p.raise(tx, inbox.KindUnknown, journal.Unknown, "the controller stopped during the call, so it may or may not have had its effect")
	case item.Answer == "":
	case item.Answer == inbox.Rejected:
		p.finish(tx, run.StepDenied, nil, joinNote(RejectedBy+item.AnsweredBy, item.Note))
	case item.Answer == inbox.Expired:
		p.finish(tx, run.StepDenied, nil, "no one answered "+item.ID+" before it expired")
	case item.Answer == inbox.Done:
		output, _ := json.Marshal(struct { // strings always encode
			MarkedDoneBy string `json:"marked_done_by"`
		}{item.AnsweredBy})
		p.finish(tx, run.StepSucceeded, []byte(cmp.Or(item.Note, string(output))), "")
	default:
		return p.decideAndAct(tx, item)
	}
	return nil
}

// decideAndAct decides afresh, whatever was decided before. An answered item
// is a person's word for this one call. A resumed call has already been counted
// against the day's limits.
func (p *passage) decideAndAct(tx *store.Tx, answered *inbox.Item) error {
	if err := p.decide(tx); err != nil {
		return err
	}
	p.count(tx)
	approver := p.approver(answered)
	permitted := p.decision.Verdict == grant.Allow || p.decision.Verdict != grant.Deny && approver != ""
	mayRepeat, err := p.mayRepeat(tx)
	switch {
	case err != nil:
		return err
	case !permitted && p.resumed && p.mark() != schema.MarkRead:
		return p.raise(tx, inbox.KindUnknown, journal.Unknown, "the controller stopped during the call, and it may not be repeated: "+p.decision.Reason())
	case p.decision.Verdict == grant.Deny:
		p.finish(tx, run.StepDenied, nil, joinNote(fmt.Sprintf("%s is denied: %s", p.call.Operation, p.decision.Reason()), p.decision.At.String()))
		return p.journal(tx, journal.Denied, p.decision.Reason(), "")
	case p.call.Unusable != nil:
		return p.conclude(tx, nil, p.call.Unusable)
	case !permitted:
		return p.raise(tx, inbox.KindAsk, journal.Asked, p.decision.Reason())
	case mayRepeat:
		return p.raise(tx, inbox.KindUnknown, journal.Unknown, reasonRestored)
	case approver == "" && !p.resumed:
		p.reserve(tx)
	}
	if err := p.journal(tx, journal.Allowed, p.decision.Reason(), approver); err != nil {
		return err
	}
	p.Step.State, p.Step.Via, p.Step.Error = run.StepStarted, p.call.Via, ""
	if p.call.Commit == nil {
		p.Runs.Record(tx, p.Run.ID, &p.Step)
		return nil
	}
	var output []byte
	failure, err := tx.Try(func() (err error) {
		output, err = p.call.Commit(tx)
		return err
	})
	if err != nil {
		return err
	}
	return p.conclude(tx, output, failure)
}

func (p *passage) mark() schema.Mark {
	return p.state.Live.Company.Catalog.Lookup(p.call.Operation).Mark
}

func (p *passage) raise(tx *store.Tx, kind inbox.Kind, event journal.Event, reason string) error {
	item := &inbox.Item{
		Kind: kind, Employee: p.Run.Employee, Operation: p.call.Operation, Args: p.call.Args, Via: p.call.Via,
		Summary: summarize(p.state.Live.Company, p.call, p.args), Reason: reason, Run: p.Run.ID, Step: p.Step.Key,
		OwnerOnly: p.mark() == schema.MarkCritical,
	}
	if kind == inbox.KindAsk {
		item.At, item.OwnerOnly = p.decision.At.String(), p.decision.Verdict == grant.AskOwner
	}
	if err := inbox.Add(tx, item); err != nil {
		return err
	}
	p.Step.State, p.Step.Error = run.StepWaiting, fmt.Sprintf("%s waits for a person: %s", p.call.Operation, item.ID)
	p.Runs.Record(tx, p.Run.ID, &p.Step)
	return p.journal(tx, event, reason, "")
}

func (p *passage) finish(tx *store.Tx, state run.StepState, output []byte, problem string) {
	p.Step.State, p.Step.Output, p.Step.Error = state, run.DataOf(output), problem
	p.Runs.Record(tx, p.Run.ID, &p.Step)
}

func joinNote(text, note string) string {
	if note == "" {
		return text
	}
	return text + " (" + note + ")"
}
