package workflow

import (
	"fmt"
	"net/http"

	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/shell"
	"github.com/charter-controller/charter/controller/tool/web"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

func (t *turn) command(step *schema.CommandStep, scope expr.Scope) (binder, error) {
	c := shell.Command{Timeout: step.Timeout, Tree: t.began.Tree, Programs: map[string]string{}}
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
		c.Desk = t.desk(live)
		unusable := t.equip(&c, step, live)
		call := t.Shell.Call(schema.OperationCommand, c)
		call.Unusable = unusable
		return call
	}, nil
}

// equip gives a command its plugins and the watched folders. They are authority,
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
	t.Shell.Watch(c, live.Company.Employee(t.run.Employee), t.run.Workflow)
	return nil
}

func (t *turn) desk(live reconcile.Version) workspace.Desk {
	return t.run.Desk(t.employee, live.Company.Employee(t.run.Employee))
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
		return web.Call(operation, req, web.HostsOf(live.Grants, t.run.Employee, operation))
	}, nil
}

func (t *turn) operation(step *schema.OperationStep, key string, scope expr.Scope) (binder, error) {
	args, err := arguments(step, scope)
	return toolbox.Kit{Box: t.Tools, Run: t.run, Began: t.began}.BindOperation(step.Name.Name, args, key), err
}
