package plan

import (
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/grant"
)

// Result is what a change leads to, in a form that can be signed and later
// compared. It says nothing of where the change came from, so a signature on it
// survives any way of merging.
type Result struct {
	Exactly string           `json:"exactly,omitempty"` // a digest
	AtMost  map[string]int64 `json:"at_most,omitempty"`
	Among   []string         `json:"among,omitempty"` // anyone stands for all
	Grants  []Grants         `json:"grants,omitempty"`
}

// anyone is the member of a set that stands for every employee.
const anyone = "*"

// Grants is operations on which an employee has the same authority.
type Grants struct {
	grant.Authority
	Operations []string `json:"operations"`
}

// Covers reports whether actual is this result, or a narrower one.
func (r Result) Covers(actual Result) bool {
	if r.Exactly != actual.Exactly || !slices.Contains(r.Among, anyone) && len(missing(actual.Among, r.Among)) > 0 {
		return false
	}
	for name, value := range actual.AtMost {
		if most, ok := r.AtMost[name]; !ok || value > most {
			return false
		}
	}
	for _, wanted := range actual.Grants {
		uncovered := wanted.Operations
		for _, signed := range r.Grants {
			if signed.Covers(wanted.Authority) {
				uncovered = missing(uncovered, signed.Operations)
			}
		}
		if len(uncovered) > 0 {
			return false
		}
	}
	return true
}

// The pins for taking messages from any employee, and from one.
const (
	pinAnySender = pinSender + anyone
	pinSender    = "message from "
)

// PinsHold reports whether an employee has no instruction, and no one who can
// hand it work, beyond those that it had when a grant to it was signed.
func PinsHold(signed, actual []string) bool {
	anySender := slices.Contains(signed, pinAnySender)
	return !slices.ContainsFunc(missing(actual, signed), func(pin string) bool {
		return !anySender || !strings.HasPrefix(pin, pinSender)
	})
}
