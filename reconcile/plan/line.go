package plan

import (
	"fmt"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// line is what a reader sees: one change, or several that can be judged as one.
type line struct {
	*Change
	employees  []string
	operations []string // for grants
	phrases    []string // what each of them does
}

// lines folds the plan. A law accounts for the grants that it changes, like
// grants of one employee go together, and so do like changes to many employees.
// An unattended act outward is never folded into another operation.
func (p *Plan) lines() []*line { return foldEmployees(foldGrants(unexplained(p.Changes))) }

// likeness is what changes must share to be one line.
type likeness struct {
	effect                  Effect
	needs, signed, critical bool
	signers                 int
	scope, from, to         string
}

func (ch *Change) likeness(scope string) likeness {
	return likeness{ch.Effect, ch.NeedsSignoff, ch.Signed, ch.Critical, len(ch.SignedBy), scope, ch.From, ch.To}
}

// unexplained leaves out a grant that a law's line speaks for, and one that
// only follows an operation with a line. A line speaks for another only while
// it says the same about the sign-off.
func unexplained(changes []Change) (left []*Change) {
	type speaker struct {
		name   string // a company-wide subject, or an employee
		effect Effect
		signed bool
	}
	laws, operations := map[speaker]bool{}, map[speaker]bool{}
	for i := range changes {
		if ch := &changes[i]; ch.Employee == "" {
			laws[speaker{ch.Subject, ch.Effect, ch.Signed}] = true
		} else if ch.grant != nil && !ch.grant.follows {
			operations[speaker{ch.Employee, ch.Effect, ch.Signed}] = true
		}
	}
	for i := range changes {
		switch ch := &changes[i]; {
		case !ch.prominent && laws[speaker{ch.law, ch.Effect, ch.Signed}]:
		case ch.grant != nil && ch.grant.follows && operations[speaker{ch.Employee, ch.Effect, ch.Signed}]:
		default:
			left = append(left, ch)
		}
	}
	return left
}

func foldGrants(changes []*Change) (lines []*line) {
	open := map[likeness]*line{}
	for _, ch := range changes {
		folds, key := ch.grant != nil && !ch.prominent, ch.likeness(ch.Employee)
		l := open[key]
		if l == nil || !folds {
			l = &line{Change: ch, employees: []string{ch.Employee}}
			lines = append(lines, l)
		}
		if folds {
			open[key] = l
		}
		if ch.grant != nil {
			l.operations, l.phrases = append(l.operations, ch.Subject), append(l.phrases, ch.grant.does)
		}
	}
	return lines
}

func foldEmployees(lines []*line) (folded []*line) {
	keys, groups := make([]likeness, len(lines)), map[likeness][]*line{}
	for i, l := range lines {
		keys[i] = l.likeness(strings.TrimPrefix(l.Sentence, l.Employee) + strings.Join(l.operations, " "))
		groups[keys[i]] = append(groups[keys[i]], l)
	}
	for i, l := range lines {
		if group := groups[keys[i]]; l.Employee == "" || len(group) < minGroup || group[0] == l {
			folded = append(folded, l)
		} else {
			group[0].employees = append(group[0].employees, l.Employee)
		}
	}
	return folded
}

// minGroup is how many employees it takes to be counted rather than listed.
const minGroup = 4

// maxPhrases is how many of a folded line's operations are worded. For a
// widening, the detail names them all.
const maxPhrases = 5

func (l *line) sentence() string {
	sentence := l.Sentence
	if len(l.operations) > 1 {
		sentence = Plain(l.grant.sentence(l.Employee, fmt.Sprintf("do %d things", len(l.operations)))) + ": " + phrases(l.phrases) + "."
	}
	if len(l.employees) > 1 {
		sentence = fmt.Sprintf("Each of %d employees (%s)%s", len(l.employees), schema.FewOf(l.employees, minGroup), strings.TrimPrefix(sentence, l.Employee))
	}
	return sentence
}

// phrases joins them with semicolons, since many have an "and" of their own.
func phrases(all []string) string {
	if len(all) > maxPhrases {
		return fmt.Sprintf("%s; and %d more", strings.Join(all[:maxPhrases-1], "; "), len(all)-maxPhrases+1)
	}
	return strings.Join(all, "; ")
}

// detail names the operations and the place, for whoever goes to the files. Of
// what is to be signed, it names all that the sentence only counts.
func (l *line) detail() string {
	operations := l.operations
	if l.Effect != Widens && len(operations) > maxPhrases {
		operations = nil
	}
	detail := strings.Join(operations, ", ") + "  " + l.At
	if l.NeedsSignoff && len(l.employees) > minGroup {
		detail += "  all of them: " + strings.Join(l.employees, ", ")
	}
	return Plain(strings.TrimSpace(detail))
}

func (l *line) waits() bool { return l.NeedsSignoff && !l.Signed }

// status is where its sign-off stands.
func (l *line) status(quorum int) string {
	switch {
	case !l.NeedsSignoff:
		return ""
	case l.Signed:
		return "signed by " + schema.FewOf(l.SignedBy, 4)
	case len(l.SignedBy) > 0:
		return fmt.Sprintf("signed by %s; needs %d more", schema.FewOf(l.SignedBy, 4), quorum-len(l.SignedBy))
	}
	return "needs a sign-off"
}
