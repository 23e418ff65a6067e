package routine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/officetest"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/routine"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

type office struct{ *officetest.Office }

func open(t *testing.T) office {
	t.Parallel()
	const nap = `{"description": "Rest.", "trigger": {"type": "schedule", "cron": "0 9 1 1 *"}, "activities": [{"id": "a", "type": "wait", "params": {"duration": "1d"}}]}`
	o := office{officetest.New(t, schematest.Files{
		"charter.yaml":             "name: Alder\n",
		"employees/ann/AGENT.md":   "Keep the books.\n",
		"employees/ann/agent.json": `{"workflows": {"nap": ` + nap + `}}`,
		"employees/bob/AGENT.md":   "Answer the door.\n",
		"employees/bob/agent.json": `{"workflows": {"nap": ` + nap + `, "doze": ` + nap + `}}`,
		"teams/desk/TEAM.md":       "---\nmembers: [ann, bob]\n---\nGreet.\n",
		"teams/door/TEAM.md":       "---\nmembers: [bob]\n---\nOpen.\n",
	})}
	o.Boot()
	return o
}

// in is ann at work in one context, with an isolated desk.
func (o office) in(context string) tool.Caller {
	live := o.Reconciler.Current().Live
	r := &run.Run{ID: "run-" + context, Root: "run-" + context, Employee: "ann", Context: context, Mode: schema.ModeAsk}
	return tool.Caller{Run: r, Live: live, Employee: live.Company.Employee("ann"), Desk: workspace.Desk{Employee: "ann", Context: context}}
}

// call returns a tool's output, or else its error.
func (o office) call(c tool.Caller, name, args string) string {
	tools := routine.Tools(o.DB, o.Dispatcher)
	call := tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })].Bind(c, []byte(args))
	var output []byte
	err := call.Unusable
	if call.Run != nil {
		output, err = call.Run(o.T.Context())
	} else if call.Commit != nil {
		err = o.DB.Update(o.T.Context(), func(tx *store.Tx) (err error) { output, err = call.Commit(tx); return err })
	}
	if err != nil {
		return err.Error()
	}
	return string(output)
}

func TestToolsReachOnlyTheCallersOwn(t *testing.T) {
	o := open(t)
	id := gjson.Get(o.call(o.in("a"), "run_workflow", `{"workflow": "nap", "inputs": {"n": 9007199254740993}}`), "id").Str
	r, err := run.Get(t.Context(), o.DB, id)
	if o.Check(err); r.Employee != "ann" || r.Parent != "run-a" || r.Depth != 1 || r.Context != "a" || r.Mode != schema.ModeAsk {
		t.Fatalf("the run doesn't carry its cause: %+v", r)
	}
	input, err := r.Input.Bytes(t.Context(), o.DB)
	o.Check(err)
	officetest.Contains(t, string(input), `"n":9007199254740993`)
	deep := o.in("a")
	deep.Run.Depth = dispatch.MaxDepth
	for _, c := range []struct {
		caller           tool.Caller
		tool, args, want string
	}{
		{o.in("a"), "list_workflows", `{}`, `[{"name":"nap","description":"Rest.","trigger":"schedule","cron":"0 9 1 1 *","state":"active"}]`},
		{o.in("a"), "workflow_status", `{"workflow": "nap"}`, `"duration":"1d"}}]},"latest_run":{"id":"` + id},
		{o.in("b"), "workflow_status", `{"workflow": "nap"}`, `"duration":"1d"}}]}}`},
		{o.in("a"), "list_workflow_runs", `{"workflow": "nap"}`, id},
		{o.in("b"), "list_workflow_runs", `{"workflow": "nap"}`, `[]`},
		{o.in("a"), "list_workflow_runs", `{"workflow": "doze"}`, "no such workflow"},
		{o.in("a"), "run_workflow", `{"workflow": "doze"}`, "no such workflow"},
		{o.in("a"), "run_workflow", `{"workflow": "nap", "inputs": {"_webhook_payload": 1}}`, "only a trigger gives"},
		{deep, "run_workflow", `{"workflow": "nap"}`, "handed on more than"},
		{o.in("a"), "stop_team", `{"team": "door"}`, "you are in no team"},
	} {
		if got := o.call(c.caller, c.tool, c.args); !strings.Contains(got, c.want) {
			t.Errorf("%s %s: want %s in: %s", c.tool, c.args, c.want, got)
		}
	}
}

func TestStopTeamStopsOnlyThatTeamsPosts(t *testing.T) {
	o := open(t)
	post := func(id, team, context string) *run.Run {
		return &run.Run{ID: id, Kind: run.KindMessage, State: run.Waiting, Employee: "bob", Context: context, Input: run.DataOf([]byte(`{"team": "` + team + `"}`))}
	}
	for _, r := range []*run.Run{post("ours", "desk", "a"), post("run-a", "desk", "a"), post("theirs", "door", "a"), post("elsewhere", "desk", "b")} {
		o.Check(o.DB.Update(t.Context(), func(tx *store.Tx) error { return o.Runs.Create(tx, r) }))
	}
	if got := o.call(o.in("a"), "stop_team", `{"team": "desk"}`); got != `{"stopped":["ours"]}` {
		t.Fatal(got)
	}
	if r, err := run.Get(t.Context(), o.DB, "ours"); err != nil || r.State != run.Cancelled {
		t.Fatalf("%+v, %v", r, err)
	}
}
