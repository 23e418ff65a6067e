package watch

import (
	"fmt"

	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// revoked says why the employee may no longer take a plugin's news. A watch is
// no operation, but an owner who blocks every read of the mail doesn't expect it
// to keep arriving. As at the gate, a held commit's revocation doesn't wait.
func (w *Watch) revoked(state *reconcile.State, plugin *schema.Plugin) error {
	versions := []reconcile.Version{state.Live}
	if state.Held != nil {
		if e := state.Held.Company.Employee(w.Employee); e == nil || !e.Enabled {
			return fmt.Errorf("the commit that is held disables or retires %s", w.Employee)
		}
		versions = append(versions, *state.Held)
	}
	for _, v := range versions {
		if readsBlocked(v.Grants, w.Employee, plugin) {
			return fmt.Errorf("commit %s blocks %s from every read of the plugin %s", reconcile.Short(v.Commit), w.Employee, plugin.Slug)
		}
	}
	return nil
}

func readsBlocked(grants *grant.Table, employee string, plugin *schema.Plugin) (blocked bool) {
	for operation := range plugin.Bindings {
		d := grants.Grant(employee, operation).Within
		if d.Mark != schema.MarkRead || d.Rule == grant.RuleJob {
			continue
		} else if d.Verdict != grant.Deny {
			return false
		}
		blocked = true
	}
	return blocked
}
