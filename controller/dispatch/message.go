package dispatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

// Conversing is how many runs that answer a message one employee works on at once.
const Conversing = 100

// Message is something for an employee to answer.
type Message struct {
	Kind run.Kind
	// In is a conversation that is stored, or with no ID, one to start.
	In *conversation.Conversation
	conversation.Opening

	StartedBy          string
	Mode, LoosenedFrom schema.Mode
	// Cause is the run that sends it, if one does. Mode then can only tighten what that hands on.
	Cause *run.Run
	// Confined is set if the sender is isolated, so that no coworker carries one context's matter into another.
	Confined bool
}

// Converse stores the run that answers a message.
func (d *Dispatcher) Converse(tx *store.Tx, m Message) (*run.Run, error) {
	if err := d.checkListening(tx, m); err != nil {
		return nil, err
	}
	if err := checkRing(tx, m); err != nil {
		return nil, err
	}
	input, err := tool.Encode(m.Opening)
	if err != nil {
		return nil, err
	}
	c, isNew := m.In, m.In.ID == ""
	if isNew {
		c.ID = store.NewID(string(m.Kind))
	}
	r := &run.Run{
		Kind: m.Kind, Employee: c.Employee, Concurrency: Conversing, Thinks: true, Trigger: schema.TriggerType(m.Kind), Conversation: c.ID,
		StartedBy: m.StartedBy, LoosenedFrom: m.LoosenedFrom, Context: cmp.Or(c.Context, c.ID), Input: run.DataOf(input),
	}
	if m.Cause != nil {
		r.Confined = m.Confined || m.Cause.Confined
		if err := Inherit(tx, r, m.Cause); err != nil {
			return nil, err
		} else if r.State == run.Failed {
			return nil, fmt.Errorf("%w: %s", ErrInactive, r.Reason)
		}
	}
	if m.Mode != 0 && (r.Mode == 0 || m.Mode < r.Mode) {
		r.Mode = m.Mode
	}
	if m.Kind == run.KindHelper { // it carries out its parent's instructions, so it is held to their revision
		r.Commit, r.Instructions = m.Cause.Commit, m.Cause.Instructions
	}
	if err := d.Runs.Create(tx, r); err != nil {
		return nil, err
	}
	if c.Run, c.Context = r.ID, r.Context; isNew {
		return r, conversation.Create(tx, c)
	}
	return r, conversation.Keep(tx, c.ID, r.ID)
}

func (d *Dispatcher) checkListening(tx *store.Tx, m Message) error {
	company := d.Current().Live.Company
	e := company.Employee(m.In.Employee)
	switch _, hasModel := company.ModelFor(m.In.Model); {
	case e == nil:
		return fmt.Errorf("%w: there is no employee %q", ErrInactive, m.In.Employee)
	case !e.Enabled:
		return fmt.Errorf("%w: %s is disabled in %s", ErrInactive, e.Slug, e.ControlsAt.File)
	case !hasModel:
		return fmt.Errorf("%w: add a model named default to charter.yaml", ErrInactive)
	case len(m.Text) > conversation.MaxText:
		return fmt.Errorf("%w: the message is longer than %d KiB, which is the limit", ErrInactive, conversation.MaxText>>10)
	}
	count, err := run.CountNotBegun(context.Background(), tx, e.Slug, "")
	if err == nil && count >= MaxQueued {
		return fmt.Errorf("%s: %w", e.Slug, ErrFull)
	}
	return err
}

// MaxRing is how many runs a chain may have set off before a message can no longer go
// back to someone that the work came from. Depth alone lets a ring that forks send hundreds.
const MaxRing = 12

func checkRing(tx *store.Tx, m Message) error {
	if m.Kind != run.KindMessage || m.Cause == nil {
		return nil
	}
	ctx := context.Background()
	count, err := run.CountChain(ctx, tx, m.Cause.Root)
	for from := m.Cause; err == nil && count >= MaxRing && from.Parent != ""; {
		if from, err = run.Get(ctx, tx, from.Parent); errors.Is(err, run.ErrNotFound) {
			return nil
		} else if err == nil && from.Employee == m.In.Employee {
			return fmt.Errorf("%w: this work came from %s, and has been handed on too often to go back there; say what you have in your reply", ErrInactive, from.Employee)
		}
	}
	return err
}

// ErrAddress is for a post that names someone who isn't in the team.
var ErrAddress = errors.New("no one would answer")

// An @ inside a word is a mail address.
var mentionStart = regexp.MustCompile(`(?:^|[^\pL\pN_.+-])@([\pL\pN])`)

// Addressed returns the members who answer a post: those whom it names with an
// @, every one for @everyone, @team or @all, and otherwise the lead.
func Addressed(company *schema.Company, team *schema.Team, text string) (slugs []string, err error) {
	members := schema.Names(team.Members)
	for _, match := range mentionStart.FindAllStringSubmatchIndex(text, -1) {
		rest := text[match[2]:]
		var meant, longest string
		for _, slug := range members {
			for _, name := range []string{slug, company.Employee(slug).Name} {
				if len(name) > len(longest) && opensWith(rest, name) {
					meant, longest = slug, name
				}
			}
		}
		if slices.ContainsFunc([]string{"everyone", "team", "all"}, func(word string) bool { return len(word) >= len(longest) && opensWith(rest, word) }) {
			return members, nil
		}
		if word := strings.TrimRight(strings.Fields(rest[:min(len(rest), 200)])[0], ",.:;!?"); meant == "" && len(company.Named(word)) > 0 {
			return nil, fmt.Errorf("%w: %s isn't in the team %s, whose members are %s", ErrAddress, word, team.Slug, schema.ListOf(members, "and"))
		} else if meant != "" && !slices.Contains(slugs, meant) {
			slugs = append(slugs, meant)
		}
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("%w: the team %s has no members", ErrAddress, team.Slug)
	} else if len(slugs) == 0 {
		slugs = []string{team.Lead.Name}
	}
	return slugs, nil
}

var nameGoesOn = regexp.MustCompile(`^(-?[\pL\pN_]|\.\pL)`)

func opensWith(text, name string) bool {
	return len(text) >= len(name) && strings.EqualFold(text[:len(name)], name) && !nameGoesOn.MatchString(text[len(name):])
}
