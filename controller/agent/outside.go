package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/schema"
)

// Outsider is an agent with a model loop of its own, which works as an employee.
type Outsider struct {
	Employee, Context, Scope string
	Person                   string // who let it in
}

// Offered is a tool, with the mark of its operation.
type Offered struct {
	tool.Tool
	Mark schema.Mark
}

// Briefing returns an outsider's persona and tools, as the live revision has them.
func (a *Agent) Briefing(as Outsider) (persona string, tools []Offered) {
	live := a.Current().Live
	e := live.Company.Employee(as.Employee)
	if e == nil {
		return "", nil
	}
	kit := toolbox.Kit{Box: a.Tools, Run: &run.Run{Employee: e.Slug, Context: as.Context}, Began: live, Scope: as.Scope}
	for _, t := range kit.Offered(live) {
		if !slices.Contains(conversational, t.Name) {
			tools = append(tools, Offered{t, live.Company.Catalog.Lookup(t.Operation).Mark})
		}
	}
	var p outline
	p.WriteString(Persona(live.Company, e))
	p.section("What you lack. If the work needs one of these, say so", kit.Unconnected(live)...)
	return a.Gate.Secrets.MaskText(p.String()), tools
}

// Reply is how far a run has come, as far as an outsider may know.
type Reply struct {
	Run    string
	State  run.State
	Reason string // what it waits for, or why it didn't succeed
	Output []byte
	// FromServer is true if the output is an MCP server's, and so may be its content as JSON.
	FromServer bool
}

func (a *Agent) replyOf(ctx context.Context, r *run.Run, step run.Step) (_ Reply, err error) {
	reply := Reply{Run: r.ID, State: r.State, Reason: r.Reason}
	switch r.State {
	case run.Cancelled:
		reply.Reason = cmp.Or(r.Reason, "it was cancelled") + "; a call that had begun may have had its effect"
	case run.Succeeded:
		reply.Output, err = r.Output.Bytes(ctx, a.DB)
		reply.FromServer = slices.ContainsFunc(a.Current().Live.Company.Connections, func(c *schema.Connection) bool {
			return c.Name == step.Via && c.Kind == schema.ConnectionMCP
		})
	}
	return reply, err
}

// Follow says how far one of an outsider's calls has come, or the work that one
// set off. Any other run is not found, whether or not there is one.
func (a *Agent) Follow(ctx context.Context, as Outsider, id string) (Reply, error) {
	r, err := run.Get(ctx, a.DB, id)
	call := r
	if err == nil && (r.Kind == run.KindMessage || r.Kind == run.KindWorkflow && r.Employee == as.Employee) {
		call, err = run.Get(ctx, a.DB, r.Parent)
	}
	switch {
	case errors.Is(err, run.ErrNotFound), err == nil && (call.Kind != run.KindCall || call.Employee != as.Employee || call.Context != as.Context):
		return Reply{}, fmt.Errorf("%w among your calls and the work that they set off: %.80q", run.ErrNotFound, id)
	case err != nil:
		return Reply{}, err
	case r == call:
		step, err := run.GetStep(ctx, a.DB, id, callStep)
		if err != nil {
			return Reply{}, err
		}
		return a.replyOf(ctx, r, step)
	case !r.State.Ended(): // what a coworker waits for is their own business
		return Reply{Run: id, State: r.State, Reason: r.Employee + " is still at it"}, nil
	}
	report, err := (&session{Agent: a, run: call}).report(ctx, conversation.Errand{Run: id, Label: r.Employee, State: r.State})
	if r.State != run.Succeeded {
		return Reply{Run: id, State: r.State, Reason: report}, err
	}
	return Reply{Run: id, State: r.State, Output: []byte(report)}, err
}
