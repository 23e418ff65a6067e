package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// employee compares one employee, which is nil on a side where it is absent or disabled.
func (c *comparison) employee(before, after *schema.Employee) {
	switch {
	case after == nil:
		ch := Change{Effect: Narrows, Employee: before.Slug, Subject: "employee", From: "hired", To: "retired", At: before.At.String()}
		ch.Sentence = before.Slug + " is retired. Its files and history are kept."
		if c.head.Company.Employee(before.Slug) != nil {
			ch.To, ch.Sentence = "disabled", before.Slug+" is disabled, and can do nothing."
		}
		c.add(ch)
		return
	case before == nil:
		c.hire(after)
	default:
		c.allowances(before, after)
		c.steering(before, after)
		c.senders(before, after)
	}
	c.grants(before, after)
	c.privateHosts(after)
	c.entrances(before, after)
	c.events(before, after)
}

// hire is one change for all that a new employee may do. Only its unattended
// acts outward and its entrances get lines of their own.
func (c *comparison) hire(e *schema.Employee) {
	ch := Change{Effect: Widens, Employee: e.Slug, Subject: "employee", From: "absent", To: "hired", At: e.At.String(), Pinned: true, prominent: true}
	ch.Result.AtMost = allowancesOf(e)
	var needs []string
	job := c.head.Grants.Job(e.Slug)
	for _, name := range job {
		g := c.head.Grants.Grant(e.Slug, name)
		if g.Within.Verdict == grant.Deny {
			continue
		}
		c.include(&ch.Result, g, job)
		if need := c.need(name); !slices.Contains(needs, need) {
			needs = append(needs, need)
		}
	}
	verb := "is hired"
	if c.base.Company.Employee(e.Slug) != nil {
		ch.From, verb = "disabled", "is enabled"
	}
	ch.Sentence = fmt.Sprintf("%s %s, in %s mode, and needs: %s.", e.Slug, verb, e.Mode, cmp.Or(strings.Join(needs, "; "), "nothing"))
	if v := c.reach().employee(e.Slug); v.onward != nil { // an act of its own has a line of its own
		c.steer(&ch, v)
	}
	c.add(ch)
}

func inMode(mode schema.Mode) string {
	return fmt.Sprintf("in %s mode, %s", mode, map[schema.Mode]string{
		schema.ModePlan:       "where it only reads",
		schema.ModeAsk:        "where it asks before any change",
		schema.ModeAutomatic:  "where it asks before what reaches outsiders or can't be undone",
		schema.ModeFullAccess: "where it asks only before what is critical, such as a payment",
	}[mode])
}

// need completes "needs …".
func (c *comparison) need(operation string) string {
	parts := strings.Split(operation, ".")
	if kind, ok := map[string]string{"plugin": "plugin", "mcp": "server", "app": "app"}[parts[0]]; ok {
		return "the " + parts[1] + " " + kind
	}
	return cmp.Or(c.head.Company.Catalog.Capabilities[parts[0]].About, parts[0])
}

func allowancesOf(e *schema.Employee) map[string]int64 {
	return map[string]int64{"mode": int64(e.Mode), "tokens_per_run": e.Budget.TokensPerRun, "tokens_per_day": e.Budget.TokensPerDay}
}

func (c *comparison) allowances(before, after *schema.Employee) {
	was, is := allowancesOf(before), allowancesOf(after)
	for _, name := range keys(was, is) {
		if was[name] == is[name] {
			continue
		}
		ch := Change{Effect: Narrows, Employee: after.Slug, Subject: name, Result: Result{AtMost: map[string]int64{name: is[name]}}}
		if is[name] > was[name] {
			ch.Effect = Widens
		}
		if name == "mode" {
			ch.From, ch.To, ch.At = before.Mode.String(), after.Mode.String(), after.ModeAt.String()
			ch.Sentence = fmt.Sprintf("%s will work %s (was: %s mode).", after.Slug, inMode(after.Mode), ch.From)
		} else {
			ch.From, ch.To, ch.At = fmt.Sprint(was[name]), fmt.Sprint(is[name]), cmp.Or(after.ControlLine("budget"), c.head.Company.At).String()
			ch.Sentence = fmt.Sprintf("%s may use up to %s model tokens a %s (was: %s).", after.Slug, ch.To, strings.TrimPrefix(name, "tokens_per_"), ch.From)
		}
		c.add(ch)
	}
}

// running returns the workflows that are switched on.
func running(e *schema.Employee) []*schema.Workflow {
	if e == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.Workflows), func(w *schema.Workflow) bool { return !w.Enabled })
}
