package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// regrant is what a change does to one employee's authority on one operation.
type regrant struct {
	does   string // what the operation does
	after  grant.Authority
	before string // in words
	// follows is true where the operation only follows others: a raw plugin call,
	// or the pattern for a built-in group, all of whose tools are listed.
	follows bool
}

// sentence words the change, for the operation or for a count of like ones.
func (r *regrant) sentence(employee, does string) string {
	if r.after.Within == grant.Deny {
		return fmt.Sprintf("%s may not %s (was: %s)", employee, does, r.before)
	}
	return fmt.Sprintf("%s may %s %s (was: %s)", employee, does, terms(r.after), r.before)
}

// verdictTerms complete "may send mail …".
var verdictTerms = [...]string{
	grant.Deny:     "never",
	grant.AskOwner: "if an owner approves",
	grant.Ask:      "if someone approves",
	grant.Allow:    "without asking",
}

func terms(a grant.Authority) string {
	if a.Limits == nil {
		return verdictTerms[a.Within]
	}
	return verdictTerms[a.Within] + ", " + grant.DescribeLimits(a.Limits) + "; beyond that, " + verdictTerms[a.Past]
}

func standing(g grant.Grant) string {
	if g.Within.Rule == grant.RuleJob || g.Within.Rule == grant.RuleHardLimit {
		return "outside its job"
	}
	return g.Authority().String()
}

// grants compares every operation that is in the job on either side. It asks
// the table that live calls ask, so no indirect cause can be missed.
func (c *comparison) grants(before, after *schema.Employee) {
	slug := after.Slug
	job := c.head.Grants.Job(slug)
	for _, name := range union(slices.Values(c.base.Grants.Job(slug)), slices.Values(job)) {
		was, is := c.base.Grants.Grant(slug, name), c.head.Grants.Grant(slug, name)
		if before == nil && !actsOutward(is) {
			continue // the hire's own line covers it
		}
		if from, to := was.Authority(), is.Authority(); !from.Covers(to) {
			c.add(c.widened(was, is, job))
		} else if !to.Covers(from) {
			c.add(c.regranted(Narrows, was, is))
		}
	}
}

func (c *comparison) regranted(effect Effect, was, is grant.Grant) Change {
	d := is.Within
	ch := Change{
		Effect: effect, Employee: d.Employee, Subject: d.Operation, From: standing(was), To: standing(is),
		At: d.At.String(), Critical: d.Mark == schema.MarkCritical, prominent: effect == Widens && actsOutward(is),
		grant: &regrant{does: Plain(c.does(d.Operation)), after: is.Authority(), before: Plain(terms(was.Authority()))},
	}
	switch {
	case was.Within.Verdict == grant.Deny:
		ch.grant.before = ch.From
	case ch.From != ch.To:
	// The verdict is the same, but only an `always` holds in a run that is tightened to ask mode.
	case effect == Widens:
		ch.To, ch.grant.before = ch.To+", in ask mode too", "the same, except in a run set to ask mode"
	default:
		ch.From, ch.grant.before = ch.From+", in ask mode too", "the same, even in a run set to ask mode"
	}
	ch.grant.follows = !ch.prominent && (was.Within.Rule == grant.RuleSideDoor || d.Rule == grant.RuleSideDoor)
	if capability, rest, _ := strings.Cut(d.Operation, "."); rest == "*" && c.head.Company.Catalog.Capabilities[capability].Ability {
		ch.prominent, ch.grant.follows = false, true
	}
	ch.Sentence = ch.grant.sentence(d.Employee, ch.grant.does) + "."
	c.noteLaw(&ch, was, is)
	return ch
}

func (c *comparison) widened(was, is grant.Grant, job []string) Change {
	ch := c.regranted(Widens, was, is)
	ch.Pinned, ch.Result.Bounds = true, c.boundsOn(is)
	c.include(&ch.Result, is, job)
	if ch.prominent {
		if path := c.reach().pathTo(c.reach().employee(ch.Employee)); path != nil {
			ch.Path = slices.Concat(path, []string{ch.Subject})
		}
	} else if was.Within.Verdict != grant.Allow && is.Within.Verdict == grant.Allow {
		c.showHandoff(&ch, is)
	}
	return ch
}

// showHandoff says so if a harmless operation newly passes work to one that acts outward.
func (c *comparison) showHandoff(ch *Change, is grant.Grant) {
	store, shared := storeOf(c.head.Company.Catalog, ch.Subject)
	g := c.reach()
	own := g.employee(ch.Employee)
	for _, via := range own.out {
		opens := via.kind == hubMessage && ch.Subject == schema.OperationMessage ||
			via.kind == hubTeam && ch.Subject == schema.OperationPost ||
			*via.hub == store && shared && is.Within.Mark != schema.MarkRead
		if opens && via.outward() && via.onward != own {
			ch.prominent, ch.Path = true, g.across(own, via)
			ch.Sentence += fmt.Sprintf(" That hands work to %s, and can lead someone to %s without asking.", via.onward.label(), Plain(c.does(via.act)))
			return
		}
	}
}

// boundsOn returns the company's bounds that hold a grant back. An owner may have
// signed because of them, so they are part of what is signed.
func (c *comparison) boundsOn(g grant.Grant) (bounds map[string]int64) {
	if g.Within.Verdict != grant.Allow || !g.Within.Mark.Gated() {
		return nil
	}
	mayPay := g.Within.Money || !c.head.Company.Catalog.Lookup(g.Within.Operation).Listed
	for i, most := range c.head.Company.Bounds {
		if bound := schema.Bound(i); most != schema.Unlimited && (mayPay || bound == schema.BoundIrreversiblePerDay) {
			set(&bounds, bound.String(), most)
		}
	}
	return bounds
}

// include adds a grant to a result, and if it is for a pattern, the exceptions to it.
func (c *comparison) include(r *Result, g grant.Grant, job []string) {
	name, authority, noRead := g.Within.Operation, g.Authority(), g.Within.Mark != schema.MarkRead
	i := slices.IndexFunc(r.Grants, func(other Grants) bool { return other.Authority == authority && other.NoReads == noRead })
	if i < 0 {
		i, r.Grants = len(r.Grants), append(r.Grants, Grants{Authority: authority, NoReads: noRead})
	}
	r.Grants[i].Operations = append(r.Grants[i].Operations, name)

	if op.Pattern(name).Exact() {
		return
	}
	// An operation that only the company's own files name would, without them, fall under the pattern.
	for _, other := range job {
		if o := c.head.Company.Catalog.Lookup(other); other == name || o.Listed && o.At.File == "" || !op.Pattern(name).Match(other) {
			continue
		}
		if verdict := c.head.Grants.Grant(g.Within.Employee, other).Past.Verdict; verdict < g.Within.Verdict {
			set(&r.Except, other, verdict)
		}
	}
}

// privateHosts finds the hosts that a control newly names. A list of hosts
// looks like a limit, but only a named host may be at a private address.
func (c *comparison) privateHosts(e *schema.Employee) {
	for _, control := range e.Controls {
		name := string(control.Pattern)
		if control.Limits == nil || op.Capability(name) != "web" || c.head.Grants.Grant(e.Slug, name).Within.Verdict == grant.Deny {
			continue
		}
		hosts := slices.Clone(control.Limits.Hosts)
		if c.base.Grants.Grant(e.Slug, name).Within.Verdict != grant.Deny {
			hosts = slices.DeleteFunc(hosts, func(host string) bool { return c.base.Grants.NamesHost(e.Slug, name, host) })
		}
		if len(hosts) > 0 {
			to := schema.ListOf(hosts, "or")
			c.add(Change{
				Effect: Widens, Employee: e.Slug, Subject: "hosts of " + name, To: to, At: control.At.String(), Result: Result{Among: hosts}, Pinned: true,
				Sentence: fmt.Sprintf("%s may %s at %s even if that is inside your private network.", e.Slug, c.does(name), to),
			})
		}
	}
}

// does completes "may …".
func (c *comparison) does(operation string) string {
	if parts := strings.Split(operation, "."); len(parts) == 3 && parts[2] == "*" && isServer(parts[0]) {
		return "use the tools of " + c.need(operation)
	} else if !op.Pattern(operation).Exact() {
		return "use any unlisted operation under " + operation
	}
	return cmp.Or(c.head.Company.Catalog.Lookup(operation).Does, c.base.Company.Catalog.Lookup(operation).Does, "use "+operation)
}

// isServer tells the capabilities whose second part is a connection's name.
func isServer(capability string) bool {
	return capability == string(schema.ConnectionMCP) || capability == string(schema.ConnectionApp)
}
