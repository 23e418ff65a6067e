package workflow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"github.com/charter-controller/charter/controller/agent"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

// maxDistant is how much a model is shown of an output that doesn't lead straight into its step.
const maxDistant = 8000

// thought is a step that the agent works at, with its templates filled.
type thought struct {
	task string
	work func(context.Context, agent.Step) (*agent.Result, error)
}

func (t *turn) thought(ctx context.Context, v *visit) (th thought, err error) {
	scope := t.scope(ctx, v)
	switch step := v.step; step.Type {
	case schema.StepDecide:
		var state expr.Value
		state, err = step.Decide.State.Resolve(scope)
		th.task, th.work = string(state.Bytes()), func(ctx context.Context, s agent.Step) (*agent.Result, error) {
			return t.Agent.Decide(ctx, s, step.Decide, state.Bytes())
		}
	case schema.StepExpert:
		th.task, err = expertTask(step.Expert, scope)
		th.work = func(ctx context.Context, s agent.Step) (*agent.Result, error) {
			return t.Agent.Consult(ctx, s, step.Expert, th.task)
		}
	default:
		th.task, err = t.modelTask(ctx, v, scope)
		th.work = func(ctx context.Context, s agent.Step) (*agent.Result, error) {
			return t.Agent.Think(ctx, s, step.Model, th.task)
		}
	}
	return th, err
}

// think is the work of a call that the agent makes. The step's own record stands around those of its turns and calls.
func (t *turn) think(th thought, c *call) work {
	step := agent.Step{Run: t.run, Began: t.began, Workflow: t.workflow, Key: c.key, Retrying: c.lastFailure}
	return func(ctx context.Context, record run.Step) (r returned) {
		save := func() error { return t.Runs.Save(context.WithoutCancel(ctx), t.run.ID, &r.record) }
		if r.record = record; record.State == "" {
			r.record.State, r.record.Input = run.StepStarted, run.DataOf([]byte(t.Gate.Secrets.MaskText(th.task)))
			if r.fault = save(); r.fault != nil {
				return r
			}
		}
		step.Since = r.record.StartedAt.Time
		result, err := th.work(ctx, step)
		if r.fault = err; err == nil {
			r.record.State, r.record.Output, r.record.Error = result.State, run.DataOf([]byte(result.Output)), t.Gate.Secrets.MaskText(result.Reason)
			r.wakeAt, r.fault = result.WakeAt, save()
		}
		return r
	}
}

func expertTask(step *schema.ExpertStep, scope expr.Scope) (string, error) {
	task, err := step.Task.Render(scope)
	if err != nil || step.Input == nil {
		return task, err
	}
	input, err := step.Input.Render(scope)
	return task + "\n\n" + string(input), err
}

// modelTask is what the step's author wrote, and then the data, each piece under a heading of its own.
func (t *turn) modelTask(ctx context.Context, v *visit, scope expr.Scope) (string, error) {
	var task strings.Builder
	m := v.step.Model
	for i, text := range append([]*expr.Text{m.Intent}, m.Steps...) {
		if text == nil {
			continue
		}
		line, err := text.Render(scope)
		if err != nil {
			return "", err
		} else if i > 0 {
			line = fmt.Sprintf("%d. %s", i, line)
		}
		task.WriteString(line + "\n")
	}
	if len(m.RequiresTools) > 0 {
		fmt.Fprintf(&task, "\nThe step fails unless you call %s, with success.\n", schema.ListOf(m.RequiresTools, "and"))
	}
	for _, name := range m.Skills {
		if skill := t.began.Company.Skill(t.employee, name.Name); skill != nil {
			fmt.Fprintf(&task, "\n# The skill %s\n%s\n", skill.Name, strings.TrimSpace(skill.Body))
		}
	}
	data := func(title string, value []byte, most int, key string) {
		if len(value) > 0 && string(value) != "{}" {
			fmt.Fprintf(&task, "\n# Data: %s\n%s\n", title, agent.Excerpt(value, most, key))
		}
	}
	inputs := t.inputs.JSON()
	if t.run.PayloadKey != "" {
		inputs, _ = sjson.DeleteBytes(inputs, t.run.PayloadKey) // the inputs are an object
		payload, _ := t.value(ctx, t.run.Payload)               // a failure is the turn's
		data(t.run.PayloadKey+", which started the run", payload.Bytes(), agent.MaxResult, schema.NodeTrigger)
	}
	data("the run's inputs", inputs, agent.MaxResult, "")
	for _, id := range t.before(v.step) {
		if r := v.frame.result(id); r != nil && r != v.frame.entry && r.hasOutput() && r.label == "" {
			most := maxDistant
			if slices.ContainsFunc(v.upstream, func(direct *result) bool { return direct == r || direct.label != "" }) {
				most = agent.MaxResult
			}
			output, _ := t.value(ctx, r.output)
			data("the output of the step "+id, output.Bytes(), most, r.key)
		}
	}
	data("the item to work on", scope.Item.Bytes(), agent.MaxResult, "")
	return task.String(), t.fault
}

// before returns the steps that lead to one, in the order in which they run.
func (t *turn) before(step *schema.Step) (ids []string) {
	leads := map[string]bool{step.ID: true}
	for _, earlier := range slices.Backward(t.workflow.Steps) {
		if !leads[earlier.ID] {
			continue
		}
		for _, edge := range earlier.In {
			leads[edge.From] = true
		}
		if earlier != step && earlier.ID != step.Within {
			ids = append(ids, earlier.ID)
		}
	}
	slices.Reverse(ids)
	return ids
}
