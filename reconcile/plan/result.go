package plan

import (
	"slices"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema/op"
)

// Result is what a change leads to, in a form that can be signed and later
// compared. It says nothing of where the change came from, so a signature on it
// survives any way of merging.
type Result struct {
	Exactly string           `json:"exactly,omitempty"` // a digest
	AtMost  map[string]int64 `json:"at_most,omitempty"`
	Among   []string         `json:"among,omitempty"` // anyone stands for all
	Grants  []Grants         `json:"grants,omitempty"`

	// What holds the grants back. A result that lacks any of it is wider.
	Bounds map[string]int64         `json:"bounds,omitempty"`
	Except map[string]grant.Verdict `json:"except,omitempty"` // operations that are stricter than a pattern in Grants
}

// anyone is the member of a set that stands for every employee.
const anyone = "*"

// Grants is operations on which an employee has the same authority.
type Grants struct {
	grant.Authority
	// NoReads is true of operations that plan mode denies. The same grant on one that counts as a read is wider.
	NoReads    bool     `json:"no_reads,omitempty"`
	Operations []string `json:"operations"`
}

// Covers reports whether actual is this result, or a narrower one.
func (r Result) Covers(actual Result) bool {
	switch {
	case r.Exactly != actual.Exactly,
		!slices.Contains(r.Among, anyone) && len(missing(actual.Among, r.Among)) > 0,
		!capped(actual.AtMost, r.AtMost):
		return false
	}
	for _, wanted := range actual.Grants {
		uncovered := wanted.Operations
		for _, signed := range r.Grants {
			if signed.Covers(wanted.Authority) && (wanted.NoReads || !signed.NoReads) {
				uncovered = missing(uncovered, signed.Operations)
			}
		}
		if len(uncovered) > 0 || !r.stillHoldsBack(wanted, actual) {
			return false
		}
	}
	return true
}

// capped reports whether each value has a cap, and is within it.
func capped(values, caps map[string]int64) bool {
	for name, value := range values {
		if most, ok := caps[name]; !ok || value > most {
			return false
		}
	}
	return true
}

// stillHoldsBack reports whether each bound and exception that was signed, and
// that bears on some of actual's grants, is in actual too.
func (r Result) stillHoldsBack(grants Grants, actual Result) bool {
	for name, signed := range r.Bounds {
		if most, kept := actual.Bounds[name]; (!kept || most > signed) && grants.Within == grant.Allow {
			return false
		}
	}
	for name, signed := range r.Except {
		under := func(pattern string) bool { return pattern != name && op.Pattern(pattern).Match(name) }
		if verdict, kept := actual.Except[name]; (!kept || verdict > signed) && grants.Within > signed && slices.ContainsFunc(grants.Operations, under) {
			return false
		}
	}
	return true
}
