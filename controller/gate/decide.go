package gate

import (
	"bytes"
	"cmp"
	"time"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

func (p *passage) decide(from store.Reader) error {
	now := time.Now()
	call := grant.Call{
		Employee: p.Run.Employee, Operation: p.call.Operation, Args: p.args,
		HardLimit: cmp.Or(p.hardLimit, p.call.Barred, p.Pauses.Reason(p.Run.Employee)),
	}
	if p.day = p.state.Live.Grants.Day(now); !p.resumed {
		// What is allowed with every limit used up is allowed whatever the day's sums are.
		call.Used = call.ReadUsage(func(string) (calls, cents int64) { return grant.MaxUsage, grant.MaxUsage })
		if p.judge(call, now); p.decision.Verdict == grant.Allow {
			return nil
		}
		var err error
		if call.Used, err = readUsage(from, p.day, call); err != nil {
			return err
		}
	}
	p.judge(call, now)
	return nil
}

func (p *passage) judge(call grant.Call, now time.Time) {
	decision, by := p.state.Decide(call, p.Run.ModeIn, now)
	// A run keeps its instructions, but they were only ever reviewed beside the grants of their own time.
	if !p.instructionsAreLive() {
		then := reconcile.State{Live: p.Began}
		if old, _ := then.Decide(call, p.Run.ModeIn, now); old.Verdict < decision.Verdict {
			decision, by = old, p.Began
		}
	}
	p.decision, p.decidedBy = decision, by.Commit
}

func (p *passage) count(tx *store.Tx) {
	tx.After(p.Metrics.Decisions.WithLabelValues(p.decision.Verdict.String(), p.decision.Mark.String()).Inc)
}

func (p *passage) instructionsAreLive() bool {
	e := p.state.Live.Company.Employee(p.Run.Employee)
	return e != nil && e.Instructions(p.Run.Workflow) == p.Run.Instructions
}

// approver names the person whose answer covers the call as it now stands: the
// same arguments, through the same account, by someone who still may approve it.
func (p *passage) approver(item *inbox.Item) string {
	if item == nil || item.Answer != inbox.Approved && item.Answer != inbox.Retry ||
		item.Operation != p.call.Operation || !bytes.Equal(item.Args, p.call.Args) || item.Via != p.call.Via {
		return ""
	}
	// An approval that has lain unused, say through a long pause, goes stale as an ask does.
	if time.Since(item.AnsweredAt.Time) > p.state.Live.Company.Asks.ExpireAfter {
		return ""
	}
	person := p.state.Live.Company.People[item.AnsweredBy]
	if person == nil || person.Role < schema.RoleApprover || p.decision.Verdict == grant.AskOwner && person.Role < schema.RoleOwner {
		return ""
	}
	return person.Name
}
