package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// employee compares one employee, which is nil on a side where it is absent or disabled.
func (c *comparison) employee(before, after *schema.Employee) {
	switch {
	case after == nil:
		ch := Change{Effect: Narrows, Employee: before.Slug, Subject: "employee", From: "hired", To: "retired", At: before.At.String()}
		if ch.Sentence = before.Slug + " is retired. Its files and history are kept."; c.head.Company.Employee(before.Slug) != nil {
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
	c.entrances(before, after)
	c.events(before, after)
}

// hire is one change for all that a new employee may do. Only its unattended
// acts outward and its entrances get lines of their own.
func (c *comparison) hire(e *schema.Employee) {
	ch := Change{Effect: Widens, Employee: e.Slug, Subject: "employee", From: "absent", To: "hired", At: e.At.String(), Pinned: true, stands: true}
	ch.Result.AtMost = allowancesOf(e)
	var needs []string
	for _, name := range c.head.Grants.Job(e.Slug) {
		authority := c.head.Grants.Grant(e.Slug, name).Authority()
		if authority.Within == grant.Deny {
			continue
		}
		i := slices.IndexFunc(ch.Result.Grants, func(g Grants) bool { return g.Authority == authority })
		if i < 0 {
			i, ch.Result.Grants = len(ch.Result.Grants), append(ch.Result.Grants, Grants{Authority: authority})
		}
		ch.Result.Grants[i].Operations = append(ch.Result.Grants[i].Operations, name)
		if need := c.need(name); !slices.Contains(needs, need) {
			needs = append(needs, need)
		}
	}
	verb := "is hired"
	if c.base.Company.Employee(e.Slug) != nil {
		ch.From, verb = "disabled", "is enabled"
	}
	ch.Sentence = fmt.Sprintf("%s %s, in %s mode, and needs %s.", e.Slug, verb, e.Mode, cmp.Or(schema.ListOf(needs, "and"), "nothing"))
	c.add(ch)
}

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
			ch.Sentence = fmt.Sprintf("%s will work in %s mode (was %s).", after.Slug, ch.To, ch.From)
		} else {
			ch.From, ch.To, ch.At = fmt.Sprint(was[name]), fmt.Sprint(is[name]), cmp.Or(after.ControlLines["budget"], c.head.Company.At).String()
			ch.Sentence = fmt.Sprintf("%s may spend %s tokens a %s (was %s).", after.Slug, ch.To, strings.TrimPrefix(name, "tokens_per_"), ch.From)
		}
		c.add(ch)
	}
}

// grants compares every operation that is in the job on either side. It asks
// the table that live calls ask, so no indirect cause can be missed.
func (c *comparison) grants(before, after *schema.Employee) {
	slug := after.Slug
	for _, name := range union(slices.Values(c.base.Grants.Job(slug)), slices.Values(c.head.Grants.Job(slug))) {
		was, is := c.base.Grants.Grant(slug, name), c.head.Grants.Grant(slug, name)
		from, to := was.Authority(), is.Authority()
		wider := !from.Covers(to)
		if !wider && to.Covers(from) || before == nil && !actsOutward(is) {
			continue
		}
		ch := Change{
			Effect: Narrows, Employee: slug, Subject: name, From: standing(was), To: standing(is),
			At: is.Within.At.String(), Critical: is.Within.Mark == schema.MarkCritical, does: c.does(name),
		}
		if ch.From == ch.To {
			ch.From, ch.To = ch.From+" by its mode", ch.To+" in any mode but plan"
			if !wider {
				ch.From, ch.To = ch.To, ch.From
			}
		}
		if wider {
			ch.Effect, ch.Pinned, ch.Result.Grants = Widens, true, []Grants{{to, []string{name}}}
			if ch.stands = actsOutward(is); ch.stands {
				if path := c.reach().pathTo(c.reach().employees[slug]); path != nil {
					ch.Path = append(path, name)
				}
			}
		}
		ch.follows = !ch.stands && (was.Within.Rule == grant.RuleSideDoor || is.Within.Rule == grant.RuleSideDoor)
		c.noteLaw(&ch, was, is)
		ch.Sentence = slug + " " + permission(ch.To, ch.does) + " (was: " + ch.From + ")."
		c.add(ch)
	}
}

func standing(g grant.Grant) string {
	if g.Within.Rule == grant.RuleJob || g.Within.Rule == grant.RuleHardLimit {
		return "outside its job"
	}
	return g.Authority().String()
}

// permission words a standing as what the employee may do.
func permission(standing, does string) string {
	for _, form := range [][2]string{
		{"unattended", "may %s without asking"},
		{"asks an owner", "may %s if an owner approves"},
		{"asks", "may %s if someone approves"},
	} {
		if limits, ok := strings.CutPrefix(standing, form[0]); ok {
			return fmt.Sprintf(form[1], does) + strings.Replace(limits, "; otherwise ", "; past that: ", 1)
		}
	}
	return "may not " + does
}

func (c *comparison) does(operation string) string {
	if !op.Pattern(operation).Exact() {
		return "use other operations under " + operation
	}
	return cmp.Or(c.head.Company.Catalog.Lookup(operation).Does, c.base.Company.Catalog.Lookup(operation).Does, "use "+operation)
}

// instruction is one part of what an employee is told.
type instruction struct {
	digest schema.Digest
	about  string
	at     schema.Pos
}

const workflowPrefix = "workflow "

func (c *comparison) instructions(in *revision.Revision, e *schema.Employee) map[string]instruction {
	inputs, _ := json.Marshal(e.Inputs) // they were encoded from a file
	parts := map[string]instruction{
		"persona": {e.PersonaDigest, "", e.At},
		"wiring":  {schema.DigestOf(e.WiringDigest.String(), strings.Join(slices.Sorted(slices.Values(e.Without)), " ")), "", e.WiringAt},
		"inputs":  {schema.DigestOf("inputs", string(inputs)), "", e.ControlsAt},
	}
	addSkill := func(skill *schema.Skill) {
		if skill != nil {
			parts["skill "+skill.Name] = instruction{schema.DigestOf(skill.Name, skill.Digest.String()), "", skill.At}
		}
	}
	named := slices.Clone(e.WantedSkills)
	for _, w := range e.Workflows {
		if !w.Enabled {
			continue
		}
		parts[workflowPrefix+w.Name] = instruction{schema.DigestOf(w.Name, w.Digest.String(), w.Trigger.Digest.String()), when(w, e), w.At}
		for _, step := range w.Steps {
			if step.Model != nil {
				named = append(named, step.Model.Skills...)
			} else if step.Command != nil && step.Command.Skill.Name != "" {
				named = append(named, step.Command.Skill)
			}
		}
	}
	for _, name := range named {
		addSkill(in.Company.Skill(e, name.Name))
	}
	for skill := range maps.Values(e.OwnSkills) {
		addSkill(skill)
	}
	return parts
}

// when says how a workflow starts.
func when(w *schema.Workflow, e *schema.Employee) string {
	switch t := w.Trigger; t.Type {
	case schema.TriggerSchedule:
		return fmt.Sprintf("on the schedule %q (%s)", t.Schedule, e.Timezone)
	case schema.TriggerHeartbeat:
		return "every " + t.Heartbeat.Every.String()
	case schema.TriggerEvent:
		return "on " + list(schema.Names(t.Sources), 5)
	case schema.TriggerWatch:
		return "on news from " + t.Watch.Target.Name
	case schema.TriggerFolder:
		return "on files in " + t.Folder.Path
	case schema.TriggerWebhook:
		return "on a webhook"
	}
	return "when someone starts it"
}

func (c *comparison) steering(before, after *schema.Employee) {
	was, is := c.instructions(c.base, before), c.instructions(c.head, after)
	for _, subject := range keys(was, is) {
		old, existed := was[subject]
		now, exists := is[subject]
		if old.digest == now.digest {
			continue
		}
		ch := Change{
			Effect: Steers, Employee: after.Slug, Subject: subject, From: old.about, To: now.about,
			At: cmp.Or(now.at, old.at).String(), Result: Result{Exactly: now.digest.String()},
		}
		switch isWorkflow := strings.HasPrefix(subject, workflowPrefix); {
		case isWorkflow && !exists:
			ch.Effect, ch.Sentence = Narrows, fmt.Sprintf("%s will no longer run the %s.", after.Slug, subject)
		case isWorkflow && !existed:
			ch.Sentence = fmt.Sprintf("%s will run a new %s, %s.", after.Slug, subject, now.about)
		case isWorkflow && old.about != now.about:
			ch.Sentence = fmt.Sprintf("%s will run the %s %s (was %s).", after.Slug, subject, now.about, old.about)
			if name := subject[len(workflowPrefix):]; before.Workflow(name).Digest != after.Workflow(name).Digest {
				ch.Sentence += " Its steps or inputs change too."
			}
		case !exists:
			ch.Sentence = fmt.Sprintf("%s will work without the %s.", after.Slug, subject)
		case !existed:
			ch.Sentence = fmt.Sprintf("%s will work with the %s.", after.Slug, subject)
		default:
			ch.Sentence = fmt.Sprintf("%s will work from a change to its %s.", after.Slug, subject)
		}
		if ch.Effect == Steers {
			c.steer(&ch, c.reach().employees[after.Slug])
		}
		c.add(ch)
	}
}

// steer asks for a sign-off if any of those who are steered acts outward, and says how.
func (c *comparison) steer(ch *Change, steered ...*vertex) {
	i := slices.IndexFunc(steered, (*vertex).outward)
	if i < 0 {
		return
	}
	way := pathFrom(steered[i])
	who, act := "It", c.does(way[len(way)-1])
	if ch.Employee == "" {
		who = steered[i].label
	}
	if ch.NeedsSignoff = true; len(way) == 1 {
		ch.Sentence += fmt.Sprintf(" %s can %s without asking.", who, act)
	} else {
		ch.Sentence += fmt.Sprintf(" %s can hand work on: %s.", who, strings.Join(way, " -> "))
	}
}
