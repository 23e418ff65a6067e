// Package routine holds the tools with which an employee looks at its workflows,
// starts one, and stops its team's work. They change nothing of the company.
//
// They reach only the caller's own workflows and teams, and from an isolated
// desk, only the runs of that context.
package routine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

const (
	operationRead = "chat.workflow.read"
	operationRun  = "chat.workflow.run"

	maxRuns = 10
	// How many bytes of a run's output are shown: among others, and alone.
	shortOutput, longOutput = 500, 16 << 10
)

type routines struct {
	db         *store.DB
	dispatcher *dispatch.Dispatcher
}

type workflowArgs struct {
	Workflow string `json:"workflow" jsonschema:"The name of one of your workflows."`
}

type startArgs struct {
	Workflow string         `json:"workflow" jsonschema:"The name of one of your workflows."`
	Inputs   map[string]any `json:"inputs,omitempty" jsonschema:"Values for its inputs, by name."`
}

// Tools returns the tools of this package.
func Tools(db *store.DB, dispatcher *dispatch.Dispatcher) []tool.Tool {
	rs := routines{db, dispatcher}
	return []tool.Tool{
		reading("list_workflows", "List your workflows: what each does, what starts it, and whether it can run.", rs.list),
		reading("workflow_status", "Show one of your workflows: its definition, and its latest run with the output. Asking again won't hasten a run.", rs.status),
		reading("list_workflow_runs", "List the ten latest runs of one of your workflows.", rs.history),
		tool.New("run_workflow", operationRun, "Start one of your workflows now. It returns the run's id at once, and the run goes on by itself.", rs.start),
		tool.New("stop_team", operationTeam, "Stop the work that a team of yours is doing on its posts. The team stays, and answers the next post.", rs.stopTeam),
	}
}

func reading[Args, Result any](name, description string, read func(context.Context, tool.Caller, Args) (Result, error)) tool.Tool {
	return tool.New(name, operationRead, description, func(c tool.Caller, args Args) tool.Call {
		return tool.Call{Run: func(ctx context.Context) ([]byte, error) { return tool.Output(read(ctx, c, args)) }}
	})
}

type workflow struct {
	Name        string                 `json:"name"`
	Description string                 `json:"description,omitempty"`
	Trigger     schema.TriggerType     `json:"trigger"`
	Cron        string                 `json:"cron,omitempty"`
	State       dispatch.WorkflowState `json:"state"`
	Reason      string                 `json:"reason,omitempty"`
	Required    []string               `json:"required_inputs,omitempty"`

	Definition json.RawMessage `json:"definition,omitempty"`
	LatestRun  *pastRun        `json:"latest_run,omitempty"`
}

type pastRun struct {
	ID        string    `json:"id"`
	State     run.State `json:"state"`
	Reason    string    `json:"reason,omitempty"`
	CreatedAt time.Time `json:"created_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	Output    string    `json:"output,omitempty"`
}

func (rs routines) describe(c tool.Caller, w *schema.Workflow) workflow {
	standing := rs.dispatcher.Standing(c.Live, c.Employee, w)
	described := workflow{Name: w.Name, Description: w.Description, Trigger: w.Trigger.Type, State: standing.State, Reason: standing.Reason, Required: w.Required}
	if w.Trigger.Schedule != nil {
		described.Cron = w.Trigger.Schedule.String()
	}
	return described
}

func (rs routines) list(_ context.Context, c tool.Caller, _ struct{}) ([]workflow, error) {
	listed := []workflow{}
	for _, w := range c.Employee.Workflows {
		listed = append(listed, rs.describe(c, w))
	}
	return listed, nil
}

func (rs routines) status(ctx context.Context, c tool.Caller, args workflowArgs) (workflow, error) {
	e, w, err := dispatch.Find(c.Live.Company, c.Run.Employee, args.Workflow)
	if err != nil {
		return workflow{}, err
	}
	described := rs.describe(c, w)
	file, errFile := c.Live.ReadFile(e.WiringAt.File)
	described.Definition = []byte(gjson.GetBytes(file, "workflows."+gjson.Escape(w.Name)).Raw)
	latest, err := rs.runs(ctx, c, w, 1, longOutput)
	if len(latest) > 0 {
		described.LatestRun = &latest[0]
	}
	return described, errors.Join(errFile, err)
}

func (rs routines) history(ctx context.Context, c tool.Caller, args workflowArgs) ([]pastRun, error) {
	_, w, err := dispatch.Find(c.Live.Company, c.Run.Employee, args.Workflow)
	if err != nil {
		return nil, err
	}
	return rs.runs(ctx, c, w, maxRuns, shortOutput)
}

func (rs routines) runs(ctx context.Context, c tool.Caller, w *schema.Workflow, limit, most int) ([]pastRun, error) {
	runs, err := run.List(ctx, rs.db, run.Filter{Employee: c.Run.Employee, Workflow: w.Name, Kind: run.KindWorkflow, Context: c.Desk.Context, Unconfined: c.Desk.Context == "", Limit: limit})
	if err != nil {
		return nil, err
	}
	listed := []pastRun{}
	for _, r := range runs {
		start, size, err := r.Output.Preview(ctx, rs.db, most)
		if err != nil {
			return nil, err
		}
		output := string(start)
		if size > len(start) {
			output += fmt.Sprintf("… (cut from %d bytes)", size)
		}
		listed = append(listed, pastRun{r.ID, r.State, r.Reason, r.CreatedAt.In(c.Employee.Timezone), r.EndedAt.In(c.Employee.Timezone), output})
	}
	return listed, nil
}

func (rs routines) start(c tool.Caller, args startArgs) tool.Call {
	request := dispatch.Request{Employee: c.Run.Employee, Workflow: args.Workflow, Trigger: schema.TriggerManual, Cause: c.Run, Inputs: map[string]json.RawMessage{}}
	for name, value := range args.Inputs {
		if strings.HasPrefix(name, "_") { // or a model could pass its own text off as a signed delivery
			return tool.Call{Unusable: fmt.Errorf("the input %.100q is one that only a trigger gives", name)}
		}
		request.Inputs[name], _ = tool.Encode(value) // it was just decoded
	}
	return tool.Call{Commit: func(tx *store.Tx) ([]byte, error) {
		id, err := rs.dispatcher.Start(tx, request)
		if err != nil {
			return nil, err
		}
		started, err := run.Get(context.Background(), tx, id)
		if err != nil {
			return nil, err
		} else if started.State == run.Failed { // the chain is at its limit
			return nil, errors.New(started.Reason)
		}
		return tool.Encode(pastRun{ID: id, State: started.State, CreatedAt: started.CreatedAt.In(c.Employee.Timezone)})
	}}
}
