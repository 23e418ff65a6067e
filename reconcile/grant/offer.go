package grant

import (
	"errors"
	"fmt"

	"github.com/charter-controller/charter/schema/op"
)

// CanGrant says why writing `always` for an operation would not let it run
// unasked, or would undo limits that an owner chose. It returns nil if neither is so.
func (t *Table) CanGrant(employee, operation string) error {
	switch g := t.Grant(employee, operation); {
	case g.Within.Rule == RuleAlways && g.Limits != nil:
		return fmt.Errorf("it is granted already, within limits that this would drop; edit %s", g.Within.At)
	case g.Within.Verdict == Allow:
		return errors.New("it needs no grant; it asked because of a company bound, the run's mode, or an earlier commit")
	case op.Capability(operation) == "plugin" && t.operations[operation] != nil && len(t.operations[operation].bound) > 0:
		return errors.New("a raw call can do whatever the plugin can; grant the operation that is meant instead")
	case g.Within.Rule == RuleApproval, g.Within.Rule == RuleCritical, g.Within.Rule == RuleMode:
		return nil
	default:
		return fmt.Errorf("%s (%s)", g.Within.Reason(), g.Within.At)
	}
}
