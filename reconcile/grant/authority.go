package grant

import (
	"fmt"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// Authority is the part of a Grant that can be compared and signed.
type Authority struct {
	Within Verdict        `json:"within"`
	Past   Verdict        `json:"past"`
	Limits *schema.Limits `json:"limits,omitempty"`
	// Standing is true of a change that a control allows, since that holds
	// even in a run whose mode was tightened.
	Standing bool `json:"standing,omitempty"`
}

// Authority drops the reasons.
func (g Grant) Authority() Authority {
	return Authority{g.Within.Verdict, g.Past.Verdict, g.Limits, g.Within.Rule == RuleAlways && g.Within.Mark != schema.MarkRead}
}

// Covers reports whether no call gets a looser verdict under other than under a,
// in the employee's own mode or a tighter one. Both must be for one operation
// with one mark, under the same bounds.
func (a Authority) Covers(other Authority) bool {
	floor := a.Past
	if a.Limits != nil && other.Limits != nil && inside(other.Limits, a.Limits) {
		floor = a.Within
	}
	return other.Within <= floor && other.Past <= a.Past && (a.Standing || !other.Standing)
}

// String says it as an owner would: "unattended, up to 500.00".
func (a Authority) String() string {
	words := [...]string{"blocked", "asks an owner", "asks", "unattended"}
	if a.Limits == nil {
		return words[a.Within]
	}
	return words[a.Within] + ", " + DescribeLimits(a.Limits) + "; otherwise " + words[a.Past]
}

// DescribeLimits says them as an owner would: "up to 500.00, until 2027-03-31".
func DescribeLimits(l *schema.Limits) string {
	var parts []string
	number := func(value int64, text string) {
		if value != schema.Unlimited {
			parts = append(parts, text)
		}
	}
	list := func(names []string, lead string) {
		if len(names) > 0 {
			parts = append(parts, lead+" "+strings.Join(names, " or "))
		} else if names != nil {
			parts = append(parts, lead+" none")
		}
	}
	number(l.MaxCents, "up to "+FormatCents(l.MaxCents))
	number(l.MaxCentsPerDay, "up to "+FormatCents(l.MaxCentsPerDay)+" a day")
	number(l.MaxPerDay, fmt.Sprintf("%d a day at most", l.MaxPerDay))
	list(l.Recipients, "only to")
	list(l.Counterparties, "only with")
	list(l.Hosts, "only at")
	if l.Until != "" {
		parts = append(parts, "until "+l.Until)
	}
	return strings.Join(parts, ", ")
}

// FormatCents writes 50000 as 500.00.
func FormatCents(cents int64) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }
