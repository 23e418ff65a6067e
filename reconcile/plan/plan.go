// Package plan compares what two revisions mean, never how they were edited,
// and says it in sentences that an owner can judge. What it can't show to be
// harmless, it calls a widening.
//
// It is pure: it does no I/O, reads no clock and runs nothing.
package plan

// Effect is what a change does to authority.
type Effect string

const (
	Widens  Effect = "widens"
	Steers  Effect = "steers" // changes what an employee is told, within the authority that it has
	Narrows Effect = "narrows"
	Neutral Effect = "neutral"
)

var effects = []Effect{Widens, Steers, Narrows, Neutral}

// Change is one difference in meaning. Employee and Subject together name it.
type Change struct {
	Effect       Effect   `json:"effect"`
	Employee     string   `json:"employee"` // empty for the whole company
	Subject      string   `json:"subject"`
	From         string   `json:"from"`
	To           string   `json:"to"`
	At           string   `json:"at"`
	NeedsSignoff bool     `json:"needs_signoff"`
	Signed       bool     `json:"signed"`
	SignedBy     []string `json:"signed_by,omitempty"`
	Critical     bool     `json:"critical"`
	Sentence     string   `json:"sentence"`
	Path         []string `json:"path,omitempty"` // by which outside input can set it off

	// Result is what a sign-off must cover. If Pinned, it must cover the employee's Pins too.
	Result Result `json:"-"`
	Pinned bool   `json:"-"`

	// How the change is shown among others.
	prominent bool     // it comes first among its like, and is never folded into another
	law       string   // the subject of the law change that accounts for it
	grant     *regrant // nil unless it is about one operation
}

// Plan is the changes from one revision to another, the gravest first.
type Plan struct {
	Changes  []Change  `json:"changes"`
	Handoffs []Handoff `json:"handoffs,omitempty"`
	// Notes say why a sign-off in the repository doesn't count.
	Notes  []string `json:"notes,omitempty"`
	Quorum int      `json:"signoffs_needed"`

	// Pins holds, for each employee with a pinned change, its instructions and who can hand it work.
	Pins map[string][]string `json:"-"`
}

// Handoff is a way for work to pass that was opened or closed.
type Handoff struct {
	From  string `json:"from"`
	Via   string `json:"via"`
	To    string `json:"to"`
	Added bool   `json:"added"`
}

// Unsigned counts the changes that still need a sign-off.
func (p *Plan) Unsigned() (count int) {
	for i := range p.Changes {
		if p.Changes[i].NeedsSignoff && !p.Changes[i].Signed {
			count++
		}
	}
	return count
}
