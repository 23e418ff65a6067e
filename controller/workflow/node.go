package workflow

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/shell"
	"github.com/charter-controller/charter/controller/tool/web"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

// perform returns a step's record, which is finished unless the step must wait.
func (t *turn) perform(ctx context.Context, v *visit) run.Step {
	scope := t.scope(ctx, v)
	switch step := v.step; {
	case step.Type == schema.StepCommand:
		return t.call(ctx, v, v.key(), func() (binder, error) { return t.command(step.Command, scope) })
	case step.Type == schema.StepHTTP:
		return t.call(ctx, v, v.key(), func() (binder, error) { return t.request(step, scope) })
	case step.Type == schema.StepOperation && step.Operation.Rows == nil:
		return t.call(ctx, v, v.key(), func() (binder, error) { return t.operation(step.Operation, v.key(), scope) })
	case step.Type == schema.StepOperation:
		return t.own(ctx, v, func(record *run.Step) error { return t.rows(ctx, v, scope, record) })
	case step.Type == schema.StepLoop:
		return t.own(ctx, v, func(record *run.Step) error { return t.loop(ctx, v, scope, record) })
	case step.Type == schema.StepCondition:
		return t.own(ctx, v, func(record *run.Step) error { return condition(step.Condition, scope, record) })
	case step.Type == schema.StepWait:
		return t.own(ctx, v, func(record *run.Step) error { t.wait(step.Wait, record); return nil })
	}
	return run.Step{State: run.StepFailed, Error: fmt.Sprintf("this version of Charter can't run a %s step", v.step.Type)}
}

// binder makes a step's call against the revision that is live when it is decided.
type binder = func(live reconcile.Version) tool.Call

// call takes a step through the gate. A step whose templates can't be filled never gets there.
func (t *turn) call(ctx context.Context, v *visit, key string, render func() (binder, error)) run.Step {
	return t.attempt(ctx, v, key, func(record run.Step) (run.Step, error) {
		bind, err := render()
		if err != nil {
			return t.save(ctx, record, err)
		}
		return t.Gate.Pass(ctx, gate.Request{Run: t.run, Began: t.began, Step: record, Bind: bind})
	})
}

// own runs a step that has no effect outside the run, and records it if its state changed.
func (t *turn) own(ctx context.Context, v *visit, work func(*run.Step) error) run.Step {
	return t.attempt(ctx, v, v.key(), func(record run.Step) (run.Step, error) {
		before := record.State
		record.StartedAt = cmp.Or(record.StartedAt, store.Now())
		if err := work(&record); err != nil || record.State != before {
			return t.save(ctx, record, err)
		}
		return record, nil
	})
}

func (t *turn) save(ctx context.Context, record run.Step, failure error) (_ run.Step, fault error) {
	// A failure to read the store is no failure of the step.
	if t.note(func() { fault = t.fault }); fault != nil {
		return record, fault
	}
	if failure != nil {
		record.State, record.Error = run.StepFailed, t.Gate.Secrets.MaskText(failure.Error())
	}
	fault = t.DB.Update(ctx, func(tx *store.Tx) error { return t.Runs.Record(tx, t.run.ID, &record) })
	return record, fault
}

func condition(c *expr.Condition, scope expr.Scope, record *run.Step) error {
	holds, err := c.Eval(scope)
	label := schema.LabelFalse
	if holds {
		label = schema.LabelTrue
	}
	if err == nil {
		record.State, record.Output = run.StepSucceeded, run.DataOf([]byte(label))
	}
	return err
}

func (t *turn) wait(duration time.Duration, record *run.Step) {
	until := record.StartedAt.Add(duration)
	if !time.Now().Before(until) {
		record.State, record.Error = run.StepSucceeded, ""
		return
	}
	record.State, record.Error = run.StepWaiting, "waits until "+until.Format(time.RFC3339)
	t.note(func() {
		if t.wakeAt.IsZero() || until.Before(t.wakeAt) {
			t.wakeAt = until
		}
	})
}

func (t *turn) command(step *schema.CommandStep, scope expr.Scope) (binder, error) {
	c := shell.Command{Employee: t.run.Employee, Timeout: step.Timeout, Tree: t.began.Tree, Programs: map[string]string{}}
	var err error
	if c.Script, c.Values, err = step.Script.Render(scope); err != nil {
		return nil, err
	}
	if step.Stdin != nil {
		stdin, err := step.Stdin.Resolve(scope)
		if err != nil {
			return nil, err
		}
		c.Stdin = stdin.Bytes()
	}
	if step.Skill.Name != "" {
		c.Skill = t.began.Company.Skill(t.employee, step.Skill.Name)
	}
	return func(live reconcile.Version) tool.Call {
		c := c
		unusable := t.equip(&c, step, live)
		call := t.Shell.Call(schema.OperationCommand, c)
		call.Unusable = unusable
		return call
	}, nil
}

// equip gives a command its plugins and its watched folder. They are authority,
// so they come from the live revision and not from the run's own.
func (t *turn) equip(c *shell.Command, step *schema.CommandStep, live reconcile.Version) error {
	for _, variable := range step.Script.Plugins() {
		plugin := live.Company.PluginByVariable(variable)
		if plugin == nil || plugin.Auth != nil {
			return fmt.Errorf("the plugin that had %s is gone, or now needs an account", variable)
		}
		program, readable, err := t.Connections.Program(live.Revision, plugin)
		if err != nil {
			return err
		}
		c.Programs[variable], c.Readable = program, append(c.Readable, readable)
	}
	e := live.Company.Employee(t.run.Employee)
	if e == nil {
		return nil
	}
	if w := e.Workflow(t.run.Workflow); w != nil && w.Trigger.Folder != nil && filepath.IsAbs(w.Trigger.Folder.Path) {
		folder, err := t.Shell.Layout.Watched(e.Slug, w.Trigger.Folder)
		c.Readable = append(c.Readable, folder)
		return err
	}
	return nil
}

func (t *turn) request(step *schema.Step, scope expr.Scope) (_ binder, err error) {
	h := step.HTTP
	req := web.Request{Method: h.Method, Headers: map[string]string{}, Timeout: h.Timeout}
	if req.URL, err = h.URL.Render(scope); err != nil {
		return nil, err
	}
	if h.JSONBody != nil {
		body, err := h.JSONBody.Render(scope)
		if err != nil {
			return nil, err
		}
		req.Body, req.Headers["Content-Type"] = string(body), "application/json"
	} else if h.TextBody != nil {
		if req.Body, err = h.TextBody.Render(scope); err != nil {
			return nil, err
		}
	}
	for name, header := range h.Headers {
		if req.Headers[http.CanonicalHeaderKey(name)], err = header.Render(scope); err != nil {
			return nil, err
		}
	}
	operation := step.Performs()
	return func(live reconcile.Version) tool.Call {
		limits := live.Grants.Grant(t.run.Employee, operation).Limits
		return web.Call(operation, req, web.Hosts{
			Limited: limits != nil && limits.Hosts != nil,
			Names:   func(host string) bool { return live.Grants.NamesHost(t.run.Employee, operation, host) },
		})
	}, nil
}

func (t *turn) operation(step *schema.OperationStep, key string, scope expr.Scope) (binder, error) {
	args, err := arguments(step, scope)
	return func(live reconcile.Version) tool.Call {
		return t.Connections.Call(live.Revision, t.run.Employee, step.Name.Name, args, clientKey(t.run.ID, key))
	}, err
}

// clientKey is the same on every attempt at one step, and on no other.
func clientKey(runID, stepKey string) string {
	return runID + "-" + schema.DigestOf(stepKey).String()[:16]
}
