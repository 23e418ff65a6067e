package grant

import (
	"cmp"
	"time"

	"github.com/charter-controller/charter/schema"
)

// Call is one thing that an employee is about to do, with all that bears on it.
type Call struct {
	Employee, Operation string
	Args                Args
	Mode                schema.Mode // of this run; zero is the employee's own
	Day                 string      // from Table.Day
	Used                Usage
	Stale               time.Duration // since the repository was last fetched
	// HardLimit says why the call may not run whatever the repository says,
	// such as a pause or a secret in its arguments.
	HardLimit string
}

// Usage is what has already run unattended on the call's day.
type Usage struct {
	Calls, Cents      int64 // of this operation, by this employee
	CompanyCents      int64
	CounterpartyCents int64 // to the call's counterparty, by anyone
	CompanyGatedCalls int64
}

// Decide returns the verdict for one call, and the line that gave it.
// It does no I/O, so a plan and a live call cannot disagree.
func (t *Table) Decide(call Call) Decision {
	r, o := t.rows[call.Employee], t.operations[call.Operation]
	if o == nil {
		unlisted := t.describe(call.Operation)
		o = &unlisted
	}
	d := Decision{Employee: call.Employee, Operation: call.Operation, Mark: o.Mark}
	// An amount on an operation that no one has marked may well be a payment.
	d.Money = o.Money || !o.Listed && call.Args.hasAmount
	switch {
	case call.HardLimit != "":
		d.settle(Deny, RuleHardLimit, schema.Pos{}, call.HardLimit)
	case r.shared == nil:
		d.settle(Deny, RuleHardLimit, schema.Pos{}, "there is no such employee")
	case o.capability == o.Name: // no pattern matches a bare word, so no rule could stop it
		d.settle(Deny, RuleHardLimit, schema.Pos{}, "that is not the name of an operation")
	default:
		control := r.control(o.Name)
		if limits := r.limits(control); limits != nil {
			d.limit = firstPassed(limits, &call)
			if d.limit == limitNone && limits.Recipients != nil && !o.declares(call.Args.otherFields) {
				d.limit = limitUndeclared
			}
		}
		t.walk(&d, &r, o, control, cmp.Or(call.Mode, r.mode))
		if d.Verdict == Allow {
			t.checkBounds(&d, &call)
		}
	}
	return d
}

// walk gives the verdict before the company's bounds.
func (rs *rules) walk(d *Decision, r *row, o *operation, control *control, mode schema.Mode) {
	rs.firstRow(d, r, o, control, mode)
	rs.closeSideDoor(d, r, o)
}

// firstRow goes down the decision table. The first row that applies gives the verdict.
func (rs *rules) firstRow(d *Decision, r *row, o *operation, control *control, mode schema.Mode) {
	var setting schema.Setting
	if control != nil {
		if setting = control.setting; d.limit != limitNone {
			setting = control.otherwise
		}
	}
	d.mode = mode
	switch ceiling := listing(r.ceiling, o.Name); {
	case !r.enabled:
		d.settle(Deny, RuleHardLimit, r.employee.ControlLine("enabled"), "the employee is disabled")
	case !rs.inJob(r, o):
		d.settle(Deny, RuleJob, r.wiringAt, rs.jobKey(o))
	case o.blockedBy != nil:
		d.settle(Deny, RuleLaw, o.blockedBy.at, o.blockedBy.Title)
	case setting == schema.SettingBlocked:
		d.settle(Deny, RuleBlocked, r.lines[control.place].at, "")
	case mode == schema.ModePlan && o.Mark != schema.MarkRead:
		d.settle(Deny, RulePlanMode, r.modeAt, "")
	case o.reserved != nil:
		d.settle(AskOwner, RuleReserved, o.reserved.at, o.reserved.Title)
	case ceiling >= 0:
		d.settle(AskOwner, RuleCeiling, r.employee.Ceiling[ceiling].At, "")
	case setting == schema.SettingApproval:
		d.settle(Ask, RuleApproval, r.lines[control.place].at, "")
	case o.approval != nil:
		d.settle(Ask, RuleToolApproval, *o.approval, "")
	case setting == schema.SettingAlways:
		d.settle(Allow, RuleAlways, r.lines[control.place].at, "")
	case o.Mark == schema.MarkCritical:
		d.settle(AskOwner, RuleCritical, cmp.Or(o.At, r.controlsAt), "")
	case mode == schema.ModeAutomatic && o.Mark.Gated(), mode == schema.ModeAsk && o.Mark != schema.MarkRead:
		d.settle(Ask, RuleMode, r.modeAt, "")
	default:
		d.settle(Allow, RuleMode, r.modeAt, "")
	}
}

// closeSideDoor holds a raw plugin call, or a declared tool, to the strictest verdict among
// the operations that it could perform. Its arguments can't be measured, so it is
// past every limit. The mode has had its say on the raw call itself.
func (rs *rules) closeSideDoor(d *Decision, r *row, raw *operation) {
	for _, o := range raw.bound {
		inner, control := Decision{Mark: o.Mark}, r.control(o.Name)
		if control != nil && control.limited {
			inner.limit = limitUnmeasured
		}
		rs.firstRow(&inner, r, o, control, schema.ModeAutomatic)
		if inner.Verdict == Allow && o.Mark.Gated() {
			inner.settle(Ask, inner.Rule, inner.At, "")
		}
		if inner.Verdict < d.Verdict {
			d.settle(inner.Verdict, RuleSideDoor, inner.At, o.Name)
		}
	}
}

// jobKey names the key of controls.yaml that would bring an operation into a job.
func (rs *rules) jobKey(o *operation) string {
	switch {
	case rs.commons.Catalog.Capabilities[o.capability].Ability:
		return "abilities"
	case rs.commons.Catalog.Grantable(o.capability):
		return "interfaces"
	}
	return ""
}

// checkBounds turns an allow into an ask where it would pass one of the
// company's bounds, or can't be measured against it.
func (rs *rules) checkBounds(d *Decision, call *Call) {
	if !d.Mark.Gated() {
		return
	}
	args, used := &call.Args, &call.Used
	for i, most := range rs.commons.Bounds {
		bound := schema.Bound(i)
		if most == schema.Unlimited || !d.Money && bound != schema.BoundIrreversiblePerDay {
			continue
		}
		var within bool
		switch bound {
		case schema.BoundSpendPerOperation:
			within = args.fits(most)
		case schema.BoundSpendPerDay:
			within = args.fits(most - used.CompanyCents)
		case schema.BoundSpendPerCounterpartyDay:
			within = args.Counterparty != "" && args.fits(most-used.CounterpartyCents)
		case schema.BoundIrreversiblePerDay:
			within = used.CompanyGatedCalls < most
		case schema.BoundGrantFreshness:
			within = call.Stale.Seconds() <= float64(most)
		}
		if !within {
			d.settle(Ask, RuleBound, rs.commons.Standards[bound.String()].At, bound.String())
			return
		}
	}
}
