package plan_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// This file is a second implementation of the decision and of reach, written
// plainly from the manual. It shares no code with the first.

const (
	deny = iota
	askOwner
	ask
	allow
)

const (
	read = iota
	change
	gated
	critical
)

const (
	planMode = iota + 1
	askMode
	automatic
	fullAccess
)

const (
	pay, send, message = "ledger.billpayment.create", "mail.message.send", "chat.coworker.message"
	post, fetch, write = "chat.team.post", "web.page.fetch", "file.content.write"
	lookUp, wipe       = "mcp.notes.look_up", "mcp.notes.wipe"
)

var (
	slugs     = []string{"ann", "bob", "cy"}
	markNames = []string{"read", "change", "gated", "critical"}
	modeNames = []string{"", "plan", "ask", "automatic", "full_access"}

	shippedMarks = map[string]int{
		pay: critical, "ledger.bill.create": gated, "ledger.balance.get": read, "ledger.oddity.make": gated,
		send: gated, message: change, post: change, fetch: read, write: change, lookUp: gated, wipe: gated,
	}
	operations = slices.Sorted(maps.Keys(shippedMarks))
	patterns   = append([]string{"ledger.*", "ledger.oddity.*", "mail.*", "mcp.notes.*"}, operations...)
)

type company struct {
	Staff       map[string]*worker
	DefaultMode int
	Laws        map[string]bool // pattern → reserved to an owner
	Marks       map[string]int  // catalog.yaml
	Bound       int             // on one payment; 0 is none
	NotesFor    map[string]bool // who has the MCP server
	Team        map[string]bool
}

type worker struct {
	Disabled     bool
	Mode         int
	Capabilities map[string]bool
	Ceiling      map[string]bool
	Controls     map[string]control
	Accepts      map[string]bool // nil is everyone
	Persona      int
	Emits, Hears string
}

type control struct {
	Setting, Otherwise, Domain string
	MaxCents                   int
}

type call struct {
	employee, operation, to string
	cents, mode             int // the mode that the run is tightened to
}

// calls has a call on each side of every limit and bound that an edit can set.
func calls(yield func(call) bool) {
	for _, employee := range slugs {
		for _, operation := range operations {
			for mode := planMode; mode <= fullAccess; mode++ {
				for _, cents := range []int{50, 150, 250} {
					for _, to := range []string{"x@a.example", "x@b.example"} {
						if !yield(call{employee, operation, to, cents, mode}) {
							return
						}
					}
				}
			}
		}
	}
}

func matches(pattern, operation string) bool {
	prefix, wild := strings.CutSuffix(pattern, "*")
	return pattern == operation || wild && strings.HasPrefix(operation, prefix)
}

func (c *company) mark(operation string) int {
	if mark, own := c.Marks[operation]; own {
		return mark
	}
	return shippedMarks[operation]
}

func (c *company) mode(k call) int {
	return min(k.mode, cmp.Or(c.Staff[k.employee].Mode, c.DefaultMode))
}

func (w *worker) setting(k call) string {
	var best string
	for pattern := range w.Controls {
		if matches(pattern, k.operation) && best != k.operation && (pattern == k.operation || len(pattern) > len(best)) {
			best = pattern
		}
	}
	ctl := w.Controls[best]
	if ctl.MaxCents > 0 && k.cents > ctl.MaxCents || !strings.HasSuffix(k.to, ctl.Domain) {
		return ctl.Otherwise
	}
	return ctl.Setting
}

func (c *company) verdict(k call) int {
	verdict, mark := c.row(k), c.mark(k.operation)
	_, marked := c.Marks[k.operation]
	unlisted := !marked && (k.operation == "ledger.oddity.make" || strings.HasPrefix(k.operation, "mcp."))
	money := k.operation == pay || unlisted
	if verdict == allow && money && c.Bound > 0 && k.cents > c.Bound {
		verdict = ask
	}
	if verdict == ask && mark == critical {
		return askOwner
	}
	return verdict
}

func (c *company) row(k call) int {
	w := c.Staff[k.employee]
	if w == nil || w.Disabled {
		return deny
	}
	capability, _, _ := strings.Cut(k.operation, ".")
	var banned, reserved bool
	for pattern, toOwner := range c.Laws {
		if matches(pattern, k.operation) {
			banned, reserved = banned || !toOwner, reserved || toOwner
		}
	}
	for pattern := range w.Ceiling {
		reserved = reserved || matches(pattern, k.operation)
	}
	inJob := w.Capabilities[capability] || capability == "mcp" && c.NotesFor[k.employee]
	switch setting, mark, mode := w.setting(k), c.mark(k.operation), c.mode(k); {
	case !inJob, banned, setting == "blocked", mode == planMode && mark != read:
		return deny
	case reserved:
		return askOwner
	case setting == "approval":
		return ask
	case setting == "always":
		return allow
	case mark == critical:
		return askOwner
	case mode == automatic && mark == gated, mode == askMode && mark != read:
		return ask
	}
	return allow
}

// unattended reports whether any call of an operation runs without asking, bounds aside.
func (c *company) unattended(employee, operation string) bool {
	return c.row(call{employee, operation, "x@a.example", 50, fullAccess}) == allow
}

func (c *company) handsWork(from, to string) bool {
	a, b := c.Staff[from], c.Staff[to]
	return a != nil && b != nil && !a.Disabled && !b.Disabled && (a.Emits != "" && a.Emits == b.Hears ||
		c.unattended(from, message) && (b.Accepts == nil || b.Accepts[from]) ||
		c.unattended(from, post) && c.Team[from] && c.Team[to])
}

// outward tries every way of up to so many handoffs. It knows only the
// operations above, and no stores, so it may miss a way but finds no false one.
func (c *company) outward(employee string, handoffs int) bool {
	return slices.ContainsFunc(operations, func(o string) bool { return c.unattended(employee, o) && (c.mark(o) >= gated || o == fetch) }) ||
		handoffs > 0 && slices.ContainsFunc(slugs, func(to string) bool { return c.handsWork(employee, to) && c.outward(to, handoffs-1) })
}
