// Package connection turns an operation into a call on the plugin, MCP server or
// app that the repository assigns, and keeps those connections running.
// Programs run in the sandbox, and a secret goes nowhere but to its own connection.
//
// It decides nothing: what it returns is made by the gate, or not at all.
package connection

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// Connections reaches plugins, servers and apps for one stage.
type Connections struct {
	Stage   string
	Sandbox *sandbox.Sandbox
	Secrets *secret.Store
	Layout  workspace.Layout
	Log     *slog.Logger // needed only by Apply

	programs programs
	links    links
}

// request is one call that is being bound.
type request struct {
	schema.Provider
	in             *revision.Revision
	desk           workspace.Desk
	operation, key string
	args           json.RawMessage
}

// Call binds an operation to the connection that performs it for a desk's employee.
// The key is the run's id, a dash, and a part without one that is the same on
// every try of one step. It names the step's snapshots, and is passed on where
// the binding takes a clientKey.
func (c *Connections) Call(in *revision.Revision, desk workspace.Desk, operation string, args json.RawMessage, key string) tool.Call {
	call := tool.Call{Operation: operation, Args: args}
	r := request{in: in, desk: desk, operation: operation, key: key, args: args}
	if err := r.choose(in.Company.Providers(desk.Employee, operation, c.Stage)); err != nil {
		call.Unusable = fmt.Errorf("%s for %s: %w", operation, desk.Employee, err)
		return call
	}
	call.Via = r.Name()
	bind := c.bindPlugin
	if r.Plugin == nil && r.Connection.Kind == schema.ConnectionMCP {
		bind = c.bindServer
	} else if r.Plugin == nil {
		bind = c.bindApp
	}
	if err := bind(r, &call); err != nil {
		call.Unusable = fmt.Errorf("%s: %w", operation, err)
	}
	return call
}

// maxProblem is how much is kept of a failure in a server's or an app's own words.
const maxProblem = 4 << 10

// failure names who failed. It masks before it cuts, so that no half of a secret is left.
func (c *Connections) failure(who string, err error) error {
	if err == nil {
		return nil
	}
	short := fmt.Errorf("%s: %.*s", who, maxProblem, c.Secrets.MaskText(err.Error()))
	if errors.As(err, new(tool.Uncertain)) {
		return tool.MayHaveActed(short)
	}
	return short
}

// choose never guesses between two accounts: mail from the wrong one can't be taken back.
func (r *request) choose(providers []schema.Provider) error {
	if len(providers) == 0 {
		return errors.New("nothing that provides it is connected; add a file to connections/")
	}
	r.Provider = providers[0]
	selector := func(field string) string {
		value := gjson.GetBytes(r.args, field).String()
		if value != "" && len(providers) == 1 && r.takes(field) {
			return "" // it is the tool's own, as a ledger's `account` is
		}
		return value
	}
	account, plugin := selector("account"), selector("provider")
	var names []string
	for _, p := range providers {
		names = append(names, p.Name())
	}
	fitting := slices.DeleteFunc(providers, func(p schema.Provider) bool {
		return plugin != "" && (p.Plugin == nil || p.Plugin.Slug != plugin) ||
			account != "" && p.Connection != nil && account != p.Name() && !strings.EqualFold(account, p.Connection.Account)
	})
	if len(fitting) == 1 || len(fitting) > 1 && fitting[0].Connection == nil {
		r.Provider = fitting[0]
		return nil
	}
	return fmt.Errorf("its `account` must name one of its connections: %s", strings.Join(names, ", "))
}

// takes reports whether the provider's tool has a field of this name.
func (r *request) takes(field string) bool {
	described, err := describe(r.in.Company, r.desk.Employee, r.Provider, r.operation)
	return err == nil && gjson.GetBytes(described.input(), "properties."+field).Exists()
}

// ownArgs drops the fields that speak to Charter, unless the tool has them too.
func (r *request) ownArgs() json.RawMessage {
	args := r.args
	for _, field := range []string{"provider", "account", "display", "clientKey"} {
		if gjson.GetBytes(args, field).Exists() && !r.takes(field) {
			args, _ = sjson.DeleteBytes(args, field) // it is there to delete
		}
	}
	return args
}

// Check says what this machine lacks to use a provider. It starts nothing.
func (c *Connections) Check(in *revision.Revision, provider schema.Provider) error {
	err := c.CheckProgram(in, provider)
	if err == nil {
		_, err = c.settings(in, provider)
	}
	return err
}

// CheckProgram is the part of Check that reads no secret.
func (c *Connections) CheckProgram(in *revision.Revision, provider schema.Provider) (err error) {
	switch {
	case provider.Plugin != nil:
		_, err = c.pluginSpec(in, provider.Plugin)
	case provider.Connection.Kind == schema.ConnectionPlugin:
		return fmt.Errorf("add the plugin %s to plugins/", provider.Connection.Plugin.Name)
	case provider.Connection.URL == "":
		_, err = c.serverSpec(provider.Connection)
	default:
		return nil
	}
	if err == nil {
		err = c.Sandbox.Check()
	}
	return err
}
