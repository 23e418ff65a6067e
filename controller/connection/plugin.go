// Package connection turns an operation into a call on the plugin and account
// that the repository assigns. Plugins run in the sandbox, and a secret goes
// nowhere but into its own connection's environment.
//
// It decides nothing: what it returns is made by the gate, or not at all.
package connection

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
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

// Connections reaches plugins for one stage.
type Connections struct {
	Stage   string
	Sandbox *sandbox.Sandbox
	Secrets *secret.Store
	Layout  workspace.Layout

	programs programs
}

// Call binds an operation to the connection that performs it for an employee.
// The key is the same on every try of one step, and is passed on where the
// binding takes a clientKey.
func (c *Connections) Call(in *revision.Revision, employee, operation string, args json.RawMessage, key string) tool.Call {
	call := tool.Call{Operation: operation, Args: args}
	provider, err := choose(in.Company.Providers(employee, operation, c.Stage), args)
	if err != nil {
		call.Unusable = fmt.Errorf("%s for %s: %w", operation, employee, err)
		return call
	}
	call.Via = provider.Name()
	var binding schema.Binding
	if provider.Plugin != nil {
		binding = provider.Plugin.Bindings[operation]
	}
	if binding.Template == nil {
		call.Unusable = fmt.Errorf("%s is not an operation that a plugin binds, and this version of Charter calls no others", operation)
		return call
	}
	if call.Repeatable = binding.Template.Takes("clientKey"); call.Repeatable && gjson.GetBytes(args, "clientKey").String() == "" {
		args, _ = sjson.SetBytes(args, "clientKey", key) // what isn't an object is refused by Fill
	}
	files, err := c.attach(in.Company.Employee(employee), args, key)
	if err != nil {
		call.Unusable = fmt.Errorf("%s: %w", operation, err)
		return call
	}
	call.Args = files.shown(call.Args)
	words, err := binding.Template.Fill(files.given(args))
	if err != nil {
		call.Unusable = fmt.Errorf("%s: %w", operation, err)
	}
	call.Run = func(ctx context.Context) ([]byte, error) {
		spec, err := c.spec(in, employee, provider, words)
		if err != nil {
			return nil, err
		}
		if files.Folder != "" {
			spec.Readable = append(spec.Readable, files.Folder)
		}
		spec.Timeout, spec.MaxOutput = provider.Plugin.Timeout, tool.MaxOutput
		output, err := c.Sandbox.Run(ctx, spec)
		if err != nil {
			return nil, tool.ProcessError(fmt.Errorf("the plugin %s: %w", provider.Plugin.Slug, err))
		}
		return output, nil
	}
	return call
}

// Stream runs a watch command on a provider until it ends or ctx does. The
// position is the id of the last line that was stored, for the plugin to go on from.
func (c *Connections) Stream(ctx context.Context, in *revision.Revision, employee string, provider schema.Provider, words []string, position string, lines io.Writer) error {
	spec, err := c.spec(in, employee, provider, words)
	if err != nil {
		return err
	}
	if position != "" {
		spec.Env = append(spec.Env, "CHARTER_WATCH_POSITION="+position)
	}
	return c.Sandbox.Stream(ctx, spec, lines)
}

// choose never guesses between two accounts: mail from the wrong one can't be taken back.
func choose(providers []schema.Provider, args json.RawMessage) (schema.Provider, error) {
	account, plugin := gjson.GetBytes(args, "account").String(), gjson.GetBytes(args, "provider").String()
	var names []string
	for _, p := range providers {
		names = append(names, p.Name())
	}
	if len(providers) == 0 {
		return schema.Provider{}, fmt.Errorf("nothing that provides it is connected; add a file to connections/")
	}
	fitting := slices.DeleteFunc(providers, func(p schema.Provider) bool {
		return plugin != "" && (p.Plugin == nil || p.Plugin.Slug != plugin) ||
			account != "" && p.Connection != nil && account != p.Name() && !strings.EqualFold(account, p.Connection.Account)
	})
	if len(fitting) == 1 || len(fitting) > 1 && fitting[0].Connection == nil {
		return fitting[0], nil
	}
	return schema.Provider{}, fmt.Errorf("its `account` must name one of its connections: %s", strings.Join(names, ", "))
}

func (c *Connections) spec(in *revision.Revision, employee string, provider schema.Provider, words []string) (sandbox.Spec, error) {
	program, readable, err := c.Program(in, provider.Plugin)
	if err != nil {
		return sandbox.Spec{}, err
	}
	home := c.Layout.Workspace(employee)
	spec := sandbox.Spec{
		Args: append([]string{program}, words...), Dir: home, Network: provider.Plugin.Network,
		Writable: []string{home}, Readable: []string{readable}, Hidden: []string{c.Layout.State},
	}
	if connection := provider.Connection; connection != nil {
		// A plugin with credentials doesn't stand in a folder that commands can write: it might read its settings there.
		account := c.Layout.Account(connection.Name)
		spec.Dir, spec.Writable = account, append(spec.Writable, account)
		if spec.Env, err = c.environment(in, provider); err != nil {
			return sandbox.Spec{}, err
		}
	}
	spec.Env = append(spec.Env, "CHARTER_WORKSPACE="+home)
	return spec, workspace.Make(spec.Writable...)
}

func (c *Connections) environment(in *revision.Revision, provider schema.Provider) ([]string, error) {
	account := c.Layout.Account(provider.Connection.Name)
	values := map[string]string{"HOME": account}
	auth := provider.Plugin.Auth
	if auth != nil {
		for name, value := range auth.Env {
			if value != "" {
				values[name] = value
			}
		}
	}
	for name, value := range provider.Connection.Env {
		values[name] = value
	}
	for name, reference := range provider.Connection.Secrets {
		var err error
		if values[name], err = c.Secrets.Get(in, reference); err != nil {
			return nil, fmt.Errorf("connection %s: %w", provider.Name(), err)
		}
	}
	if auth != nil && auth.ProfileDirEnv != "" {
		values[auth.ProfileDirEnv] = account
	}
	var env []string
	for name, value := range values {
		env = append(env, name+"="+value)
	}
	return env, nil
}

// Check says what this machine lacks to use a provider.
func (c *Connections) Check(in *revision.Revision, provider schema.Provider) error {
	if provider.Plugin == nil {
		return fmt.Errorf("connection %s is to a server, and this version of Charter calls only plugins", provider.Name())
	}
	if err := c.Sandbox.Check(); err != nil {
		return err
	}
	_, _, err := c.Program(in, provider.Plugin)
	if err == nil && provider.Connection != nil {
		_, err = c.environment(in, provider)
	}
	return err
}
