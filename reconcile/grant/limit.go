package grant

import (
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// limit names one of the limits on an `always`.
type limit uint8

const (
	limitNone limit = iota
	limitUntil
	limitAmount
	limitMaxCents
	limitMaxCentsPerDay
	limitMaxPerDay
	limitRecipients
	limitUndeclared
	limitCounterparties
	limitHosts
	limitUnmeasured
)

func (l limit) reason() string {
	return [...]string{
		limitUntil:          "its grant ran out on the day in `until`",
		limitAmount:         "its grant limits the amount, and amountCents is missing, negative, not whole or given twice",
		limitMaxCents:       "the amount is past its max_cents",
		limitMaxCentsPerDay: "the amount would pass its max_cents_per_day",
		limitMaxPerDay:      "it has reached its max_per_day",
		limitRecipients:     "a recipient is missing, unclear or not among its recipients",
		limitUndeclared:     "its grant limits the recipients, and a field that its binding doesn't declare could add one",
		limitCounterparties: "the counterparty is missing, given twice or not among its counterparties",
		limitHosts:          "a host is missing, unclear or not among its hosts",
		limitUnmeasured:     "it is past a limit",
	}[l]
}

// firstPassed returns a limit that the call is past, or can't be measured against.
func firstPassed(l *schema.Limits, call *Call) limit {
	args := &call.Args
	switch {
	case l.Until != "" && (call.Day == "" || call.Day > l.Until):
		return limitUntil
	case min(l.MaxCents, l.MaxCentsPerDay) != schema.Unlimited && !args.measured:
		return limitAmount
	case args.Cents > l.MaxCents:
		return limitMaxCents
	case args.Cents > l.MaxCentsPerDay-call.Used.Cents:
		return limitMaxCentsPerDay
	case call.Used.Calls >= l.MaxPerDay:
		return limitMaxPerDay
	case l.Recipients != nil && (len(args.recipients) == 0 || !allListed(l.Recipients, args.recipients, '@')):
		return limitRecipients
	case l.Counterparties != nil && (args.Counterparty == "" || !slices.Contains(l.Counterparties, args.Counterparty)):
		return limitCounterparties
	case l.Hosts != nil && (len(args.hosts) == 0 || !allListed(l.Hosts, args.hosts, '.')):
		return limitHosts
	}
	return limitNone
}

// allListed reports whether each name is in the list. An entry that starts
// with the wildcard, as @domain and .suffix do, stands for all that end in it.
func allListed(list, names []string, wildcard byte) bool {
	for _, name := range names {
		if !slices.ContainsFunc(list, func(entry string) bool {
			return entry == name || entry != "" && entry[0] == wildcard && strings.HasSuffix(name, entry)
		}) {
			return false
		}
	}
	return true
}

// noWildcard begins no name, since it never occurs in UTF-8.
const noWildcard = 0xFF

// inside reports whether every call within a is also within b.
func inside(a, b *schema.Limits) bool {
	subset := func(a, b []string, wildcard byte) bool { return b == nil || a != nil && allListed(b, a, wildcard) }
	return min(a.MaxCents, a.MaxCentsPerDay) <= b.MaxCents &&
		a.MaxCentsPerDay <= b.MaxCentsPerDay &&
		a.MaxPerDay <= b.MaxPerDay &&
		(b.Until == "" || a.Until != "" && a.Until <= b.Until) &&
		subset(a.Recipients, b.Recipients, '@') &&
		subset(a.Counterparties, b.Counterparties, noWildcard) &&
		subset(a.Hosts, b.Hosts, '.')
}

// NamesHost reports whether the employee's control for an operation lists a
// host. Only such a host may be at a private address.
func (t *Table) NamesHost(employee, operation, host string) bool {
	r, hired := t.rows[employee]
	if !hired {
		return false
	}
	limits := r.limits(r.control(operation))
	return limits != nil && allListed(limits.Hosts, []string{schema.FoldName(host)}, '.')
}
