// Package plan compares what two revisions mean, never how they were edited,
// and says it in sentences that an owner can judge. What it can't show to be
// harmless, it calls a widening.
//
// It is pure: it does no I/O, reads no clock and runs nothing.
package plan

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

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

	does    string // for a grant: what the operation does
	stands  bool   // a grant that always has a line of its own
	follows bool   // a raw plugin call, which only follows the operations that the plugin binds
	law     string // the subject of the law change that accounts for it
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

// Planner remembers what it has worked out about employees, so that a plan for
// a small change costs little in a large company. The zero value is ready, and
// is for one goroutine at a time.
type Planner struct {
	profiles map[*schema.Employee]*profile
}

// comparison is one plan in the making.
type comparison struct {
	*Planner
	Plan
	base, head *revision.Revision

	// Worked out at most once, when a change needs them.
	graph, baseGraph *reach
	lifted, imposed  []*lawChange
	texts            schema.Digest
	crowds           map[*vertex]string
}

// Compare returns the plan from base to head.
func (p *Planner) Compare(base, head *revision.Revision) *Plan {
	c := &comparison{Planner: p, base: base, head: head, crowds: map[*vertex]string{}}
	c.Plan = Plan{Changes: []Change{}, Quorum: base.Company.SignoffsNeeded, Pins: map[string][]string{}}
	commonsChanged := base.Company.Commons != head.Company.Commons
	if commonsChanged {
		c.findLaws()
	}
	for _, pair := range pairs(base.Company.Employees, head.Company.Employees) {
		c.employee(pair[0], pair[1])
	}
	if commonsChanged {
		c.settings()
		c.people()
		c.laws()
		c.catalog()
		c.knowledge()
		c.connections()
	}
	c.teams()
	c.checks()
	if len(c.Changes) == 0 && base.Tree.Root() != head.Tree.Root() {
		c.add(Change{Effect: Neutral, Subject: "files", Sentence: "Files change, and nothing that runs does."})
	}
	slices.SortStableFunc(c.Changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Employee, b.Employee), cmp.Compare(a.Subject, b.Subject))
	})
	slices.SortFunc(c.Handoffs, func(a, b Handoff) int {
		return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.Via, b.Via), cmp.Compare(a.To, b.To))
	})
	c.Handoffs = slices.Compact(c.Handoffs)
	return &c.Plan
}

func (ch *Change) rank() int {
	rank := 4 * slices.Index(effects, ch.Effect)
	if !ch.Critical {
		rank += 2
	}
	if !ch.stands && (ch.Effect != Steers || !ch.NeedsSignoff) {
		rank++
	}
	return rank
}

func (c *comparison) add(ch Change) {
	ch.NeedsSignoff = ch.NeedsSignoff || ch.Effect == Widens
	ch.Sentence, ch.From, ch.To, ch.At = Plain(ch.Sentence), Plain(ch.From), Plain(ch.To), Plain(ch.At)
	if ch.Pinned && c.Pins[ch.Employee] == nil {
		c.Pins[ch.Employee] = c.pins(c.head.Company.Employee(ch.Employee))
	}
	c.Changes = append(c.Changes, ch)
}

// pairs matches two lists by slug, and leaves out what is unchanged. A disabled
// employee can do nothing, so it counts as absent.
func pairs(base, head []*schema.Employee) (changed [][2]*schema.Employee) {
	for len(base)+len(head) > 0 {
		var pair [2]*schema.Employee
		takeBase := len(head) == 0 || len(base) > 0 && base[0].Slug <= head[0].Slug
		takeHead := len(base) == 0 || len(head) > 0 && head[0].Slug <= base[0].Slug
		if takeBase {
			pair[0], base = enabled(base[0]), base[1:]
		}
		if takeHead {
			pair[1], head = enabled(head[0]), head[1:]
		}
		if pair[0] != pair[1] {
			changed = append(changed, pair)
		}
	}
	return changed
}

func enabled(e *schema.Employee) *schema.Employee {
	if e == nil || !e.Enabled {
		return nil
	}
	return e
}

// keys yields the keys of both maps, once each and in order.
func keys[T any](a, b map[string]T) []string { return union(maps.Keys(a), maps.Keys(b)) }

func union(a, b iter.Seq[string]) []string {
	names := slices.AppendSeq(slices.Collect(a), b)
	slices.Sort(names)
	return slices.Compact(names)
}

// missing returns the names that are in a and not in b.
func missing(a, b []string) (names []string) {
	in := make(map[string]bool, len(b))
	for _, name := range b {
		in[name] = true
	}
	for _, name := range a {
		if !in[name] {
			in[name], names = true, append(names, name)
		}
	}
	return names
}

// Plain keeps a user's text on its line, and keeps it from steering a terminal
// or hiding in invisible characters.
func Plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return text
	}
	var plain strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			plain.WriteRune(r)
		} else {
			plain.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return plain.String()
}

// list joins names as a sentence does, with a count for those past most.
func list(names []string, most int) string {
	if len(names) > most {
		names = append(names[:most-1:most-1], strconv.Itoa(len(names)-most+1)+" more")
	}
	return schema.ListOf(names, "and")
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}
