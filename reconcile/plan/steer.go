package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// instruction is one part of what an employee is told.
type instruction struct {
	digest     schema.Digest
	name       string // in an owner's words
	when       string // for a workflow
	ofWorkflow bool   // a skill that only a workflow names
	at         schema.Pos
}

const workflowPrefix = "workflow "

// instructionsOf returns them by the subject of the change to each.
func instructionsOf(company *schema.Company, e *schema.Employee) map[string]instruction {
	inputs, _ := json.Marshal(e.Inputs) // they were encoded from a file
	without := strings.Join(slices.Sorted(slices.Values(e.Without)), " ")
	parts := map[string]instruction{
		"persona":    {digest: e.PersonaDigest, name: "instructions", at: e.At},
		"wiring":     {digest: schema.DigestOf(e.WiringDigest.String(), without), name: "choice of tools, skills or memory", at: e.WiringAt},
		"inputs":     {digest: schema.DigestOf("inputs", string(inputs)), name: "settings (its inputs)", at: e.ControlsAt},
		"department": {digest: schema.DigestOf("department", e.Department), name: "department, by which policies know it", at: e.ControlsAt},
	}
	addSkills := func(skills []*schema.Skill, ofWorkflow bool) {
		for _, skill := range skills {
			name := "skill " + skill.Name
			parts[name] = instruction{digest: schema.DigestOf(name, skill.Digest.String()), name: name, ofWorkflow: ofWorkflow, at: skill.At}
		}
	}
	for _, w := range running(e) {
		name := workflowPrefix + w.Name
		parts[name] = instruction{digest: schema.DigestOf(name, w.Digest.String(), w.Trigger.Digest.String()), name: name, when: When(w, e), at: w.At}
		addSkills(skillsOf(company, e, skillsNamedBy(w)), true)
	}
	addSkills(slices.AppendSeq(skillsOf(company, e, e.WantedSkills), maps.Values(e.OwnSkills)), false)
	return parts
}

func skillsNamedBy(w *schema.Workflow) (names []schema.Ref) {
	for _, step := range w.Steps {
		if step.Model != nil {
			names = append(names, step.Model.Skills...)
		} else if step.Command != nil && step.Command.Skill.Name != "" {
			names = append(names, step.Command.Skill)
		}
	}
	return names
}

// skillsOf leaves out those that aren't in the repository.
func skillsOf(company *schema.Company, e *schema.Employee, names []schema.Ref) (skills []*schema.Skill) {
	for _, name := range names {
		if skill := company.Skill(e, name.Name); skill != nil {
			skills = append(skills, skill)
		}
	}
	return skills
}

// zeroUnits is what Go writes after 5m, or 1h.
var zeroUnits = regexp.MustCompile(`([hm])(0m)?0s$`)

// When says how a workflow starts.
func When(w *schema.Workflow, e *schema.Employee) string {
	switch t := w.Trigger; t.Type {
	case schema.TriggerSchedule:
		return fmt.Sprintf("on the schedule %q (%s)", t.Schedule, e.Timezone)
	case schema.TriggerHeartbeat:
		return "every " + zeroUnits.ReplaceAllString(t.Heartbeat.Every.String(), "$1")
	case schema.TriggerEvent:
		return "on " + schema.FewOf(schema.Names(t.Sources), 5)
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
	was, is := instructionsOf(c.base.Company, before), instructionsOf(c.head.Company, after)
	for _, subject := range keys(was, is) {
		old, existed := was[subject]
		now, exists := is[subject]
		if old.digest == now.digest {
			continue
		}
		ch := Change{
			Effect: Steers, Employee: after.Slug, Subject: subject, From: old.when, To: now.when,
			At: cmp.Or(now.at, old.at).String(), Result: Result{Exactly: now.digest.String()},
		}
		switch isWorkflow := strings.HasPrefix(subject, workflowPrefix); {
		case isWorkflow && !exists:
			ch.Effect, ch.Sentence = Narrows, fmt.Sprintf("%s will no longer run the %s.", after.Slug, subject)
		case isWorkflow && !existed:
			ch.Sentence = fmt.Sprintf("%s will run a new %s, %s.", after.Slug, subject, now.when)
		case isWorkflow && old.when != now.when:
			ch.Sentence = fmt.Sprintf("%s will run the %s %s (was: %s).", after.Slug, subject, now.when, old.when)
			if name := subject[len(workflowPrefix):]; before.Workflow(name).Digest != after.Workflow(name).Digest {
				ch.Sentence += " Its steps or inputs change too."
			}
		case !exists && old.ofWorkflow && losesSkillWithWorkflows(c.base.Company, before, after, subject):
			continue
		case !exists:
			ch.Sentence = fmt.Sprintf("%s will work without the %s.", after.Slug, subject)
		case !existed:
			ch.Sentence = fmt.Sprintf("%s will work with the %s.", after.Slug, subject)
		default:
			ch.Sentence = fmt.Sprintf("%s has a change to its %s.", after.Slug, now.name)
		}
		if ch.Effect == Steers {
			c.steer(&ch, c.reach().employee(after.Slug))
		}
		c.add(ch)
	}
}

// losesSkillWithWorkflows reports whether only workflows that no longer run named a skill.
func losesSkillWithWorkflows(base *schema.Company, before, after *schema.Employee, subject string) bool {
	return !slices.ContainsFunc(running(after), func(w *schema.Workflow) bool {
		return slices.ContainsFunc(skillsOf(base, before, skillsNamedBy(w)), func(s *schema.Skill) bool { return "skill "+s.Name == subject })
	})
}

// steer asks for a sign-off if any of those who are steered acts outward, and says how.
func (c *comparison) steer(ch *Change, steered ...*vertex) {
	i := slices.IndexFunc(steered, (*vertex).outward)
	if i < 0 {
		return
	}
	way := pathFrom(steered[i])
	who, act := "It", c.does(steered[i].act)
	if ch.Employee == "" {
		who = steered[i].label()
	}
	ch.NeedsSignoff = true
	if len(way) == 1 {
		ch.Sentence += fmt.Sprintf(" %s can %s without asking.", who, act)
	} else {
		ch.Sentence += fmt.Sprintf(" %s can hand work to one who can %s without asking: %s.", who, act, strings.Join(way, " -> "))
	}
}
