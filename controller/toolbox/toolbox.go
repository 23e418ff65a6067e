// Package toolbox says which tools a caller is offered, and turns a tool's name
// into a call: a connection's where one provides it, else a built-in one.
//
// Leaving a tool out is only a courtesy. Any name still goes to the gate, which decides.
package toolbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/controller/budget"
	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
)

// Box has every tool of a controller.
type Box struct {
	DB          *store.DB
	Connections *connection.Connections
	Builtin     []tool.Tool
}

// Kit is the box as one run has it.
type Kit struct {
	*Box
	Run          *run.Run
	Began        reconcile.Version
	Conversation string
	Scope        string   // of agent.json's scopes, if any
	Only         []string // if set, no other tool may be used
}

// Binder makes a call against the revision that is live when it is decided.
type Binder = func(live reconcile.Version) tool.Call

// Offered returns the tools that the run may use, by name.
func (k Kit) Offered(live reconcile.Version) []tool.Tool {
	e := live.Company.Employee(k.Run.Employee)
	if e == nil {
		return nil
	}
	var offered []tool.Tool
	for _, t := range k.tools(live, anyName) {
		if (t.Lacks == nil || t.Lacks(live.Company) == nil) && !k.denied(live, e, t.Operation) && k.barred(live, t) == "" {
			offered = append(offered, t)
		}
	}
	slices.SortStableFunc(offered, func(a, b tool.Tool) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(offered, func(a, b tool.Tool) bool { return a.Name == b.Name })
}

// Withholds reports whether an entry of a list of tools covers none that the run is offered.
func (k Kit) Withholds(live reconcile.Version, entry string) bool {
	return !slices.ContainsFunc(k.Offered(live), func(t tool.Tool) bool { return Means(entry, t) })
}

func (k Kit) denied(live reconcile.Version, e *schema.Employee, operation string) bool {
	d := live.Grants.Grant(e.Slug, operation).Within
	return d.Verdict == grant.Deny && d.Rule != grant.RulePlanMode || k.Run.ModeIn(e.Mode) == schema.ModePlan && d.Mark != schema.MarkRead
}

// tools puts a built-in tool first, so that no server can take its name, unless
// a connection performs its very operation.
func (k Kit) tools(live reconcile.Version, wanted func(name string) bool) (all []tool.Tool) {
	if wanted(FindTools) {
		all = append(all, k.finder())
	}
	for _, t := range k.Builtin {
		if wanted(t.Name) && !k.connected(live, t.Operation) {
			all = append(all, t)
		}
	}
	for _, t := range connection.Named(live.Revision, k.Run.Employee, k.Connections.Stage, func(name string) bool { return wanted(fitName(name)) }) {
		all = append(all, k.remote(fitName(t.Name), t.Operation, t.Description, t.InputSchema))
	}
	return all
}

func anyName(string) bool { return true }

func (k Kit) connected(live reconcile.Version, operation string) bool {
	return len(live.Company.Providers(k.Run.Employee, operation, k.Connections.Stage)) > 0
}

func (k Kit) remote(name, operation, description string, input json.RawMessage) tool.Tool {
	return tool.Tool{Name: name, Operation: operation, Description: description, InputSchema: input, Bind: func(c tool.Caller, args json.RawMessage) tool.Call {
		return k.Connections.Call(c.Live.Revision, c.Desk, operation, args, c.Key)
	}}
}

// Find returns the tool of a name, even one that the run is denied or isn't connected to.
func (k Kit) Find(live reconcile.Version, name string) (tool.Tool, error) {
	if found := k.tools(live, func(offered string) bool { return offered == name }); len(found) > 0 {
		return found[0], nil
	} else if operation := operationNamed(live.Company, name); operation != "" {
		t := k.performer(live, operation)
		t.Name = name
		return t, nil
	}
	names := func(yield func(string) bool) {
		for _, t := range k.Offered(live) {
			if !yield(t.Name) {
				return
			}
		}
	}
	return tool.Tool{}, fmt.Errorf("there is no tool named %.80q%s", name, schema.DidYouMean(name, names))
}

func (k Kit) performer(live reconcile.Version, operation string) tool.Tool {
	if t, builtin := k.BuiltinFor(operation); builtin && !k.connected(live, operation) {
		return t
	}
	return k.remote(operation, operation, "", nil)
}

// BuiltinFor returns the first built-in tool that performs an operation.
func (b *Box) BuiltinFor(operation string) (tool.Tool, bool) {
	if i := slices.IndexFunc(b.Builtin, func(t tool.Tool) bool { return t.Operation == operation }); i >= 0 {
		return b.Builtin[i], true
	}
	return tool.Tool{}, false
}

// BindOperation readies an operation by its own name, as a workflow's node gives it.
func (k Kit) BindOperation(operation string, args json.RawMessage, stepKey string) Binder {
	return func(live reconcile.Version) tool.Call {
		return k.Bind(k.performer(live, operation), args, stepKey)(live)
	}
}

// Bind readies a call of a tool for one step of the run.
func (k Kit) Bind(t tool.Tool, args json.RawMessage, stepKey string) Binder {
	return func(live reconcile.Version) tool.Call {
		caller := k.caller(live, stepKey)
		call := tool.Call{Operation: t.Operation, Args: args, Barred: k.barred(live, t)}
		// What will be denied is not bound, since binding may read files.
		if caller.Employee == nil || call.Barred != "" {
			return call
		} else if t.Lacks != nil {
			if call.Unusable = t.Lacks(live.Company); call.Unusable != nil {
				return call
			}
		}
		return t.Bind(caller, args)
	}
}

// CallKey is the same on every attempt at one step, and on no other.
func CallKey(runID, stepKey string) string {
	return runID + "-" + schema.DigestOf(stepKey).String()[:16]
}

// Desk is whose files and memory the run may touch.
func (k Kit) Desk(live reconcile.Version) workspace.Desk {
	slug := k.Run.Employee
	return k.Run.Desk(k.Began.Company.Employee(slug), live.Company.Employee(slug))
}

func (k Kit) caller(live reconcile.Version, stepKey string) tool.Caller {
	key := CallKey(k.Run.ID, stepKey)
	return tool.Caller{
		Run: k.Run, Began: k.Began, Live: live, Employee: live.Company.Employee(k.Run.Employee),
		Key: key, Desk: k.Desk(live), Conversation: k.Conversation, Skills: k.Skills(),
		Spend: func(ctx context.Context, tokens int64) error {
			limits, err := budget.Of(ctx, k.DB, live, k.Run)
			if err != nil {
				return err
			}
			return budget.Charge(ctx, k.DB, key, limits, tokens)
		},
	}
}

// Refused binds a call that the gate is only to deny, and put on record.
func Refused(call tool.Call) Binder {
	call.Args = json.RawMessage("{}")
	return func(reconcile.Version) tool.Call { return call }
}
