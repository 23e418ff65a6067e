package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/charter-controller/charter/reconcile/grant"
)

// PastCall is a call that the gate once decided.
type PastCall struct {
	Time                time.Time
	Employee, Operation string
	Args                json.RawMessage
	Verdict             string // allow, ask or deny
	Rejected            bool   // by the person whom it asked
}

// Replay is what a change would have done to the calls of the recent past.
type Replay struct {
	Calls  int     `json:"calls"`
	Days   int     `json:"days"`
	Shifts []Shift `json:"shifts"`
}

// Shift is the calls of one operation by one employee whose verdict would move in one way.
type Shift struct {
	Employee  string `json:"employee"`
	Operation string `json:"operation"`
	From      string `json:"from"`
	To        string `json:"to"`
	Calls     int    `json:"calls"`
	Rejected  int    `json:"rejected"`
}

// ReplayCalls decides calls, given in order, under both tables, each with the
// daily totals that it would have run up. A call counts only if the two differ
// on it, so what other commits have changed since isn't laid at this one's door.
func ReplayCalls(base, head *grant.Table, calls []PastCall, days int) *Replay {
	replay := &Replay{Calls: len(calls), Days: days, Shifts: []Shift{}}
	before, after, index := tally{base, map[usageKey]usage{}}, tally{head, map[usageKey]usage{}}, map[Shift]int{}
	for _, past := range calls {
		args, _ := grant.ReadArgs(past.Args) // what can't be read is past every limit
		was, is := before.decide(past, args), after.decide(past, args)
		if was == is || past.Verdict == is {
			continue
		}
		key := Shift{Employee: past.Employee, Operation: past.Operation, From: past.Verdict, To: is}
		if _, seen := index[key]; !seen {
			index[key], replay.Shifts = len(replay.Shifts), append(replay.Shifts, key)
		}
		shift := &replay.Shifts[index[key]]
		if shift.Calls++; past.Rejected {
			shift.Rejected++
		}
	}
	slices.SortStableFunc(replay.Shifts, func(a, b Shift) int { return cmp.Or(b.Rejected-a.Rejected, b.Calls-a.Calls) })
	return replay
}

type (
	usageKey struct{ day, scope string }
	usage    struct{ calls, cents int64 }
)

// tally stands in for the gate's record of what ran unattended.
type tally struct {
	table *grant.Table
	used  map[usageKey]usage
}

func (t tally) decide(past PastCall, args grant.Args) string {
	call := grant.Call{Employee: past.Employee, Operation: past.Operation, Args: args, Day: t.table.Day(past.Time)}
	call.Used = call.ReadUsage(func(scope string) (int64, int64) {
		u := t.used[usageKey{call.Day, scope}]
		return u.calls, u.cents
	})
	decision := t.table.Decide(call)
	if decision.Verdict == grant.Allow {
		for scope, cents := range call.Charges(decision) {
			u := t.used[usageKey{call.Day, scope}]
			t.used[usageKey{call.Day, scope}] = usage{u.calls + 1, min(u.cents+cents, grant.MaxUsage)}
		}
	}
	return decision.Verdict.String()
}

var (
	pastVerdicts = map[string]string{"allow": "ran unasked", "ask": "asked", "deny": "were denied"}
	nextVerdicts = map[string]string{"allow": "would run unasked", "ask": "would ask", "deny": "would be denied"}
)

// maxShifts is how many employees' operations are named under a replay's totals.
const maxShifts = 10

// Sentences gives the totals first, and then whose calls they are.
func (r *Replay) Sentences() (totals string, details []string) {
	totals = fmt.Sprintf("Of %s in %s", counted(r.Calls, "call", "calls"), counted(r.Days, "day", "days"))
	if len(r.Shifts) == 0 {
		return totals + ", none would go otherwise.", nil
	}
	var sums []Shift
	for _, shift := range r.Shifts {
		i := slices.IndexFunc(sums, func(sum Shift) bool { return sum.From == shift.From && sum.To == shift.To })
		if i < 0 {
			i, sums = len(sums), append(sums, Shift{From: shift.From, To: shift.To})
		}
		sums[i].Calls, sums[i].Rejected = sums[i].Calls+shift.Calls, sums[i].Rejected+shift.Rejected
		if len(details) < maxShifts {
			details = append(details, Plain(fmt.Sprintf("%s, %s: %s", shift.Employee, shift.Operation, shift.words())))
		}
	}
	for _, sum := range sums {
		totals += ", " + sum.words()
	}
	return totals + ".", details
}

func (s Shift) words() string {
	past := pastVerdicts[s.From]
	if s.Calls == 1 && s.From == "deny" {
		past = "was denied"
	}
	words := fmt.Sprintf("%d that %s %s", s.Calls, past, nextVerdicts[s.To])
	if s.Rejected > 0 {
		words += fmt.Sprintf("; you rejected %d of those", s.Rejected)
	}
	return words
}
