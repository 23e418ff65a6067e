package grant

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// Verdict is ordered from the strictest, and its zero value denies.
type Verdict uint8

const (
	Deny     Verdict = iota
	AskOwner         // only an owner may approve
	Ask              // an approver may too
	Allow
)

// String gives allow, ask or deny. Whose ask it is is a separate matter.
func (v Verdict) String() string { return [...]string{"deny", "ask", "ask", "allow"}[v] }

// storedVerdicts are the names that sign-offs use, which do tell the two asks apart.
var storedVerdicts = []string{"deny", "ask_owner", "ask", "allow"}

func (v Verdict) MarshalText() ([]byte, error) { return []byte(storedVerdicts[v]), nil }

func (v *Verdict) UnmarshalText(text []byte) error {
	i := slices.Index(storedVerdicts, string(text))
	if i < 0 {
		return fmt.Errorf("unknown verdict %q", text)
	}
	*v = Verdict(i)
	return nil
}

// Rule is the row of the decision table that gave a verdict.
type Rule uint8

const (
	RuleHardLimit Rule = iota + 1
	RuleJob
	RuleLaw
	RuleBlocked
	RulePlanMode
	RuleReserved
	RuleCeiling
	RuleApproval
	RuleAlways
	RuleCritical
	RuleMode
	RuleSideDoor // a raw plugin call or a declared tool, held to an operation that the plugin binds
	RuleBound
	RuleToolApproval
)

// Decision is a verdict and its grounds. Its sentence is made only when asked
// for, so deciding allocates nothing.
type Decision struct {
	Verdict             Verdict
	Rule                Rule
	Mark                schema.Mark
	Money               bool // it counts against the company's spend bounds
	At                  schema.Pos
	Employee, Operation string

	mode    schema.Mode
	limit   limit  // the one that the call is past
	subject string // what the rule's sentence is about
}

func (d *Decision) settle(verdict Verdict, rule Rule, at schema.Pos, subject string) {
	if verdict == Ask && d.Mark == schema.MarkCritical {
		verdict = AskOwner
	}
	d.Verdict, d.Rule, d.At, d.subject = verdict, rule, at, subject
}

// Reason says why, in a person's words.
func (d Decision) Reason() string {
	switch d.Rule {
	case RuleHardLimit:
		return d.subject
	case RuleJob:
		reason := fmt.Sprintf("%s is outside %s's job", d.Operation, d.Employee)
		if d.subject != "" {
			reason += fmt.Sprintf("; `%s` in its controls.yaml can add %s", d.subject, op.Capability(d.Operation))
		}
		return reason
	case RuleLaw:
		return fmt.Sprintf("the law %q blocks it for everyone", d.subject)
	case RuleBlocked, RuleApproval:
		if d.limit != limitNone {
			return d.limit.reason()
		} else if d.Rule == RuleBlocked {
			return "its control is blocked"
		}
		return "its control is approval"
	case RulePlanMode:
		return "in plan mode only reads run"
	case RuleReserved:
		return fmt.Sprintf("the law %q reserves it to an owner", d.subject)
	case RuleCeiling:
		return "the ceiling in agent.json makes it always ask an owner"
	case RuleAlways:
		return "its control is always"
	case RuleCritical:
		return "it is critical, and no control grants it"
	case RuleToolApproval:
		return "its plugin marks it as a tool that needs approval"
	case RuleSideDoor:
		if !strings.HasSuffix(d.Operation, ".exec") {
			return fmt.Sprintf("the plugin's own tool could perform %s", d.subject)
		}
		return fmt.Sprintf("a raw call to the plugin could perform %s", d.subject)
	case RuleBound:
		return fmt.Sprintf("it would pass the bound %s, or can't be measured against it", d.subject)
	}
	return d.modeReason()
}

func (d Decision) modeReason() string {
	switch {
	case d.Mark == schema.MarkRead:
		return "it is a read within the job"
	case d.mode == schema.ModeAsk:
		return "in ask mode every change asks"
	case d.mode == schema.ModeFullAccess:
		return "in full_access mode only critical operations ask"
	case d.Mark.Gated():
		return "it is gated, and no control grants it"
	}
	return "it is an ungated change within the job"
}
