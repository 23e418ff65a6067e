package plan

import (
	"fmt"
	"slices"
	"strings"
)

// line is what a reader sees: one change, or several that can be judged as one.
type line struct {
	Change
	employees  []string
	operations []string // for grants
	phrases    []string // what each of them does
	changes    int
}

// lines folds the plan. A law accounts for the grants that it changes, like
// grants of one employee go together, and so do like changes to many employees.
// An unattended act outward is never folded into another operation.
func (p *Plan) lines() []*line {
	type fold struct {
		effect          Effect
		needs, signed   bool
		critical        bool
		scope, from, to string
	}
	key := func(ch *Change, scope string) fold {
		return fold{ch.Effect, ch.NeedsSignoff, ch.Signed, ch.Critical, scope, ch.From, ch.To}
	}
	// A law's line speaks for a grant only while it says the same about the sign-off.
	lawSigned := map[string]bool{}
	// And an operation's line speaks for a raw call that only follows it.
	leads := map[fold]bool{}
	lead := func(ch *Change) fold { return fold{effect: ch.Effect, signed: ch.Signed, scope: ch.Employee} }
	for i := range p.Changes {
		ch := &p.Changes[i]
		if lawSigned[ch.Subject] = ch.Signed; ch.does != "" && !ch.follows {
			leads[lead(ch)] = true
		}
	}
	var own []*line
	byEmployee := map[fold]*line{}
	for i := range p.Changes {
		ch := &p.Changes[i]
		if ch.law != "" && !ch.stands && ch.Signed == lawSigned[ch.law] || ch.follows && leads[lead(ch)] {
			continue
		}
		l := byEmployee[key(ch, ch.Employee)]
		if l == nil || ch.does == "" || ch.stands {
			l = &line{Change: *ch, employees: []string{ch.Employee}}
			if own = append(own, l); ch.does != "" && !ch.stands {
				byEmployee[key(ch, ch.Employee)] = l
			}
		}
		if l.changes++; ch.does != "" {
			l.operations, l.phrases = append(l.operations, ch.Subject), append(l.phrases, Plain(ch.does))
		}
	}

	alike := map[fold][]*line{}
	scope := func(l *line) fold {
		return key(&l.Change, strings.TrimPrefix(l.Sentence, l.Employee)+strings.Join(l.operations, " "))
	}
	for _, l := range own {
		if l.Employee != "" {
			alike[scope(l)] = append(alike[scope(l)], l)
		}
	}
	return slices.DeleteFunc(own, func(l *line) bool {
		group := alike[scope(l)]
		if l.Employee == "" || len(group) < minGroup || group[0] == l {
			return false
		}
		group[0].employees, group[0].changes = append(group[0].employees, l.Employee), group[0].changes+l.changes
		return true
	})
}

// minGroup is how many employees it takes to be counted rather than listed.
const minGroup = 4

// maxPhrases is how many of a folded line's operations are worded. For a
// widening, the detail names them all.
const maxPhrases = 5

func (l *line) sentence() string {
	sentence := l.Sentence
	if len(l.operations) > 1 {
		sentence = fmt.Sprintf("%s %s (was: %s): %s.", l.Employee, permission(l.To, fmt.Sprintf("do %d things", len(l.operations))), l.From, list(l.phrases, maxPhrases))
	}
	if len(l.employees) > 1 {
		sentence = fmt.Sprintf("Each of %d employees (%s)%s", len(l.employees), list(l.employees, minGroup), strings.TrimPrefix(sentence, l.Employee))
	}
	return sentence
}

// detail names the operations and the place, for whoever goes to the files.
func (l *line) detail() string {
	operations := l.operations
	if l.Effect != Widens && len(operations) > maxPhrases {
		operations = nil
	}
	return strings.TrimSpace(strings.Join(operations, ", ") + "  " + l.At)
}

func (l *line) waits() bool { return l.NeedsSignoff && !l.Signed }

// status is where its sign-off stands.
func (l *line) status(quorum int) string {
	switch {
	case !l.NeedsSignoff:
		return ""
	case l.Signed:
		return "signed by " + list(l.SignedBy, 4)
	case len(l.SignedBy) > 0:
		return fmt.Sprintf("signed by %s; needs %d more", list(l.SignedBy, 4), quorum-len(l.SignedBy))
	}
	return "needs a sign-off"
}

// Summary is the plan in one sentence. It counts the lines that a reader sees.
func (p *Plan) Summary() string { return summary(p.lines(), p.Quorum) }

func summary(lines []*line, quorum int) string {
	var waiting, signed int
	for _, l := range lines {
		if l.waits() {
			waiting++
		} else if l.NeedsSignoff {
			signed++
		}
	}
	whose := "an owner's sign-off"
	if quorum > 1 {
		whose = fmt.Sprintf("the sign-off of %d owners", quorum)
	}
	switch {
	case waiting > 0:
		return counted(waiting, "change needs ", "changes need ") + whose + "."
	case signed > 0:
		return counted(len(lines), "change", "changes") + "; all that need a sign-off have one."
	case len(lines) > 0:
		return counted(len(lines), "change", "changes") + "; no sign-off is needed."
	}
	return "No changes."
}
