package gate

import (
	"context"
	"errors"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// Abandon sees to a step that its run has left behind, and reports whether its
// call is in doubt. No turn will settle it now, so a person is told: of any
// change that a crash cut off, and of a gated call that was cut off in any way.
func (g *Gate) Abandon(tx *store.Tx, r *run.Run, step run.Step) (inDoubt bool, err error) {
	ctx := context.Background()
	if step.State == run.StepWaiting {
		item, err := inbox.Latest(ctx, tx, r.ID, step.Key)
		switch {
		case errors.Is(err, inbox.ErrNotFound):
			return false, nil
		case err != nil:
			return false, err
		case item.Answer == inbox.Withdrawn: // or the journal would show it as waiting for good
			return false, g.journalAnswer(tx, item, r.Reason)
		}
		return item.Kind == inbox.KindUnknown && item.Answer == "", nil
	}
	entry, err := journal.LastIntent(ctx, tx, r.ID, step.Key)
	if entry == nil {
		return false, err
	}
	company := g.Current().Live.Company
	mark := company.Catalog.Lookup(entry.Operation).Mark
	if mark == schema.MarkRead || step.State.Finished() && !mark.Gated() {
		return false, nil
	}
	entry.Event, entry.Person = journal.Unknown, ""
	entry.Detail = "the call may or may not have had its effect; its run has ended, so no answer makes it again"
	args, _ := grant.ReadArgs(entry.Args) // they were read before the call was allowed
	item := &inbox.Item{
		Kind: inbox.KindUnknown, Employee: r.Employee, Operation: entry.Operation, Args: entry.Args, Via: step.Via, Run: r.ID, Step: step.Key,
		Summary: summarize(company, tool.Call{Operation: entry.Operation, Via: step.Via}, args), Reason: entry.Detail, OwnerOnly: mark == schema.MarkCritical,
	}
	if err := inbox.Add(tx, item); err != nil {
		return false, err
	}
	return true, journal.Append(tx, *entry)
}
