package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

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

// pins lists an employee's instructions, and who can hand it work.
func (c *comparison) pins(e *schema.Employee) []string {
	// Switching a workflow off only narrows, so each has a pin of its own. Losing
	// any other text is a change of instructions, so the rest share one.
	var pins []string
	texts := []string{c.companyTexts().String()}
	parts := instructionsOf(c.head.Company, e)
	for _, subject := range slices.Sorted(maps.Keys(parts)) {
		switch part := parts[subject]; {
		case strings.HasPrefix(subject, workflowPrefix):
			digests := []string{part.digest.String()}
			for _, skill := range skillsOf(c.head.Company, e, skillsNamedBy(e.Workflow(subject[len(workflowPrefix):]))) {
				digests = append(digests, skill.Digest.String())
			}
			pins = append(pins, schema.DigestOf(digests...).String())
		case !part.ofWorkflow:
			texts = append(texts, part.digest.String())
		}
	}
	pins = append(pins, schema.DigestOf(texts...).String())
	if e.AcceptsFrom == nil {
		pins = append(pins, pinAnySender)
	}
	for _, sender := range e.AcceptsFrom {
		pins = append(pins, pinSender+sender.Name)
	}
	for _, via := range c.reach().employee(e.Slug).in {
		if via.kind == hubMessage || via.kind == hubStore || *via.hub == (hub{kind: hubReply}) {
			continue // open to whoever is granted them, and that grant is signed
		}
		if via.kind == hubTeam {
			pins = append(pins, c.teamsBySlug[via.name].Digest.String())
		}
		if len(via.in) > maxPinnedSenders {
			pins = append(pins, c.crowd(via))
			continue
		}
		for _, sender := range via.in {
			pins = append(pins, via.kind+" from "+sender.label())
		}
	}
	slices.Sort(pins)
	return slices.Compact(pins)
}

// Past this many senders through one hub, they are pinned together as one digest.
const maxPinnedSenders = 20

func (c *comparison) crowd(via *vertex) string {
	if c.crowds[via] == "" {
		var senders []string
		for _, sender := range via.in {
			senders = append(senders, sender.label())
		}
		c.crowds[via] = schema.DigestOf(slices.Compact(senders)...).String()
	}
	return c.crowds[via]
}

func (c *comparison) companyTexts() schema.Digest {
	if c.texts == (schema.Digest{}) {
		facts := knowledgeOf(c.head.Company, false)
		var parts []string
		for _, subject := range slices.Sorted(maps.Keys(facts)) {
			parts = append(parts, subject, facts[subject].digest)
		}
		c.texts = schema.DigestOf(parts...)
	}
	return c.texts
}
