package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"cuelang.org/go/cue"

	"github.com/charter-controller/charter/schema/op"
)

// Setting is what an owner chose for an operation.
type Setting string

const (
	SettingAlways   Setting = "always"
	SettingApproval Setting = "approval"
	SettingBlocked  Setting = "blocked"
)

// Control is one entry of `operations` in controls.yaml.
type Control struct {
	Pattern   op.Pattern
	Setting   Setting
	Limits    *Limits // nil without any
	Otherwise Setting // what applies past a limit
	At        Pos
}

// Limits narrow an `always`. A number that isn't set is Unlimited. A list that
// isn't set is nil, and is otherwise sorted and in lower case.
type Limits struct {
	MaxCents       int64
	MaxCentsPerDay int64
	MaxPerDay      int64
	Recipients     []string
	Counterparties []string
	Hosts          []string
	Until          string // the last day, as year-month-day
}

// storedLimits is Limits as controls.yaml writes them: what isn't set is left out.
type storedLimits struct {
	MaxCents       *int64   `json:"max_cents,omitzero"`
	MaxCentsPerDay *int64   `json:"max_cents_per_day,omitzero"`
	MaxPerDay      *int64   `json:"max_per_day,omitzero"`
	Recipients     []string `json:"recipients,omitzero"`
	Counterparties []string `json:"counterparties,omitzero"`
	Hosts          []string `json:"hosts,omitzero"`
	Until          string   `json:"until,omitzero"`
}

func (l Limits) MarshalJSON() ([]byte, error) {
	set := func(limit int64) *int64 {
		if limit == Unlimited {
			return nil
		}
		return &limit
	}
	return json.Marshal(storedLimits{set(l.MaxCents), set(l.MaxCentsPerDay), set(l.MaxPerDay), l.Recipients, l.Counterparties, l.Hosts, l.Until})
}

// UnmarshalJSON refuses a limit that it doesn't know, rather than drop it.
func (l *Limits) UnmarshalJSON(encoded []byte) error {
	*l = Limits{MaxCents: Unlimited, MaxCentsPerDay: Unlimited, MaxPerDay: Unlimited}
	stored := storedLimits{MaxCents: &l.MaxCents, MaxCentsPerDay: &l.MaxCentsPerDay, MaxPerDay: &l.MaxPerDay}
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&stored)
	l.Recipients, l.Counterparties, l.Hosts, l.Until = stored.Recipients, stored.Counterparties, stored.Hosts, stored.Until
	return err
}

func (r *reader) controls(operations *node) []Control {
	var controls []Control
	for _, n := range r.atMost(maxEntries, operations) {
		if !r.pattern(n.keyRef()) {
			continue
		}
		c := Control{Pattern: op.Pattern(n.key), Setting: Setting(n.value), Otherwise: SettingApproval, At: n.keyAt}
		if n.is(cue.StructKind) {
			c.Setting, c.Limits = Setting(n.get("setting").text()), r.limits(n)
			if otherwise := n.get("otherwise"); otherwise != nil {
				c.Otherwise = Setting(otherwise.value)
				if c.Limits == nil && !n.pruned {
					r.Warnf(otherwise.keyAt, "there is no limit here, so `otherwise` never applies")
				}
			}
		}
		switch {
		case c.Setting == SettingAlways && !c.Pattern.Exact():
			r.Errorf(c.At, "a pattern may not say always, or it would grant operations that no one has seen yet; name each one")
		case c.Setting != SettingAlways && c.Limits != nil:
			r.Errorf(c.At, "limits go only with `setting: always`; %s applies to every call", c.Setting)
		default:
			controls = append(controls, c)
		}
	}
	return controls
}

func (r *reader) limits(n *node) *Limits {
	if !slices.ContainsFunc(n.children, func(key *node) bool { return key.key != "setting" && key.key != "otherwise" }) {
		return nil
	}
	until := n.get("until")
	if _, err := time.Parse(time.DateOnly, until.text()); until != nil && err != nil {
		r.Errorf(until.at, "there is no such day as %s; write year-month-day", strconv.Quote(until.value))
	}
	return &Limits{
		MaxCents:       n.get("max_cents").integer(Unlimited),
		MaxCentsPerDay: n.get("max_cents_per_day").integer(Unlimited),
		MaxPerDay:      n.get("max_per_day").integer(Unlimited),
		Recipients:     foldedSet(n.get("recipients")),
		Counterparties: foldedSet(n.get("counterparties")),
		Hosts:          foldedSet(n.get("hosts")),
		Until:          until.text(),
	}
}

func foldedSet(n *node) []string {
	names := n.texts()
	for i, name := range names {
		names[i] = FoldName(name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// FoldName is the form in which limits compare recipients, counterparties and
// hosts. Only ASCII letters fold: Unicode would turn the Kelvin sign into a k.
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, strings.TrimSpace(name))
}
