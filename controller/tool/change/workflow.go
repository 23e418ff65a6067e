package change

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/edit"
	"github.com/charter-controller/charter/schema"
)

type workflowArgs struct {
	Name       string `json:"name" jsonschema:"The workflow's name, in letters, digits and dashes, such as weekly-report."`
	Task       string `json:"task,omitempty" jsonschema:"What to do on each run. Write it in full: a run sees nothing of this conversation."`
	Cron       string `json:"cron,omitempty" jsonschema:"When it runs, in the employee's time zone: minute hour day month weekday. Mondays at 9:00 is 0 9 * * 1."`
	Definition any    `json:"definition,omitempty" jsonschema:"The whole workflow as a JSON object, for more than a task and a cron can say."`
	Employee   string `json:"employee,omitempty" jsonschema:"Whose workflow it is. The default is you."`
}

type deleteArgs struct {
	Name     string `json:"name" jsonschema:"The workflow's name."`
	Employee string `json:"employee,omitempty" jsonschema:"Whose workflow it is. The default is you."`
}

type switchArgs struct {
	Workflow string `json:"workflow" jsonschema:"The workflow's name."`
	Enabled  bool   `json:"enabled" jsonschema:"true switches it on, and false off."`
	Employee string `json:"employee,omitempty" jsonschema:"Whose workflow it is. The default is you."`
}

func (ps Proposals) workflowTools() []tool.Tool {
	return []tool.Tool{
		proposing(ps, "create_workflow", `Set up recurring or automatic work, as for "do this every Monday". `+
			`Most need only name, task and cron; with no cron it runs when asked. Otherwise give a definition: `+
			`{"trigger": {...}, "activities": [{"id": "draft", "intent": "what to achieve", "requires_tools": ["a tool that it must call"]}], "emit": "an.event"}. `+
			`A trigger is {"type": "schedule", "cron": "0 9 * * 1"}, {"type": "heartbeat", "interval": "30m"}, {"type": "event", "sources": ["an.event"]}, `+
			`{"type": "watch", "plugin": "mail", "event": "..."}, {"type": "folder", "path": "inbox"} or {"type": "manual"}. Activities run in order.`, createWorkflow),
		proposing(ps, "update_workflow", "Change a workflow. A task or a cron replaces only that part; a definition replaces all of it, "+
			"so read the present one with workflow_status first.", updateWorkflow),
		proposing(ps, "delete_workflow", "Delete a workflow, with its trigger. Its past runs stay on record.", deleteWorkflow),
		proposing(ps, "set_workflow_enabled", "Switch a workflow on or off, and keep its definition.", switchWorkflow),
		proposing(ps, "install_workflow", "Install a workflow from the marketplace by its code. It runs when asked, until update_workflow gives it a cron.", installWorkflow),
		proposing(ps, "uninstall_workflow", "Remove a workflow that was installed from the marketplace, for everyone who runs it.", uninstallWorkflow),
	}
}

func createWorkflow(_ context.Context, ed editor, args workflowArgs) (Edit, error) {
	e, err := ed.employee(args.Employee)
	switch {
	case err != nil:
		return Edit{}, err
	case e.Workflow(args.Name) != nil:
		return Edit{}, fmt.Errorf("%s has a workflow %q already; change it with update_workflow", e.Slug, args.Name)
	case args.Task == "" && args.Definition == nil:
		return Edit{}, errors.New("say what the workflow does, in task or in definition")
	}
	return ed.define(e, args, "Add the workflow %s to %s")
}

func updateWorkflow(_ context.Context, ed editor, args workflowArgs) (Edit, error) {
	e, _, err := ed.workflow(args.Employee, args.Name)
	if err != nil {
		return Edit{}, err
	}
	return ed.define(e, args, "Change the workflow %s of %s")
}

func (ed editor) workflow(employee, name string) (*schema.Employee, *schema.Workflow, error) {
	e, err := ed.employee(employee)
	if err != nil {
		return nil, nil, err
	}
	return dispatch.Find(ed.Company, e.Slug, name)
}

// define writes what the arguments give of one workflow, and nothing else of agent.json.
func (ed editor) define(e *schema.Employee, args workflowArgs, summary string) (Edit, error) {
	file, err := ed.ReadFile(e.WiringAt.File)
	set := func(value []byte, path ...string) {
		if err == nil {
			file, err = edit.SetMember(file, value, append([]string{"workflows", args.Name}, path...)...)
		}
	}
	get := func(key string) gjson.Result {
		return gjson.GetBytes(file, "workflows."+gjson.Escape(args.Name)+"."+key)
	}
	if args.Definition != nil {
		definition, err := readDefinition(args.Definition)
		if err != nil {
			return Edit{}, err
		}
		set(definition)
		set(nil, "name")
		if steps := get("steps"); steps.IsArray() && !get("activities").Exists() { // a short way to write one activity
			set([]byte(`[{"id": "run", "steps": `+steps.Raw+`}]`), "activities")
			set(nil, "steps")
		}
	}
	if args.Task != "" {
		if get("activities.0").Exists() || get("ref").Exists() {
			return Edit{}, errors.New("this workflow is made of activities, which a task wouldn't change; give its definition alone")
		}
		set(encode(args.Task), "description")
	}
	if args.Cron != "" {
		set([]byte(`{"type": "schedule", "cron": `+string(encode(args.Cron))+`}`), "trigger")
	} else if !get("trigger").Exists() {
		set([]byte(`{"type": "manual"}`), "trigger")
	}
	return Edit{Summary: fmt.Sprintf(summary, args.Name, e.Slug), Files: map[string][]byte{e.WiringAt.File: file}}, err
}

// readDefinition takes an object, or the text of one.
func readDefinition(given any) (json.RawMessage, error) {
	definition := encode(given)
	if text, isText := given.(string); isText {
		definition = []byte(text)
	}
	if err := dispatch.CheckJSON(definition); err != nil {
		return nil, fmt.Errorf("the definition can't be read: %w", err)
	} else if !gjson.ParseBytes(definition).IsObject() {
		return nil, errors.New("the definition must be a JSON object")
	}
	return definition, nil
}

func encode(value any) json.RawMessage {
	encoded, _ := tool.Encode(value) // it was decoded from JSON
	return encoded
}

func deleteWorkflow(_ context.Context, ed editor, args deleteArgs) (Edit, error) {
	e, w, err := ed.workflow(args.Employee, args.Name)
	if err != nil {
		return Edit{}, err
	}
	change := newEdit("Delete the workflow %s of %s", w.Name, e.Slug)
	return change, ed.unbind(change, e, w.Name)
}

// unbind removes a workflow from an employee, with the switch that would name nothing.
func (ed editor) unbind(change Edit, e *schema.Employee, name string) error {
	return cmp.Or(
		ed.rewrite(change, e.WiringAt.File, func(file []byte) ([]byte, error) { return edit.SetMember(file, nil, "workflows", name) }),
		ed.rewrite(change, e.ControlsAt.File, func(file []byte) ([]byte, error) { return edit.DropSwitch(file, name) }),
	)
}

func switchWorkflow(_ context.Context, ed editor, args switchArgs) (Edit, error) {
	e, w, err := ed.workflow(args.Employee, args.Workflow)
	if err != nil {
		return Edit{}, err
	} else if w.Enabled == args.Enabled {
		return Edit{}, reconcile.ErrNoChange
	}
	state := "off"
	if args.Enabled {
		state = "on"
	}
	change := newEdit("Switch %s the workflow %s of %s", state, w.Name, e.Slug)
	return change, ed.rewrite(change, e.ControlsAt.File, func(file []byte) ([]byte, error) { return edit.SetSwitch(file, w.Name, args.Enabled) })
}
