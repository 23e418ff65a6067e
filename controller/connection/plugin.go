package connection

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// invocation is one run of a plugin's program.
type invocation struct {
	words   []string
	stdin   []byte
	timeout time.Duration
}

func (c *Connections) bindPlugin(r request, call *tool.Call) error {
	files, err := c.attach(r)
	if err != nil {
		return err
	}
	call.Args = files.shown(call.Args)

	run := invocation{timeout: r.Plugin.Timeout}
	if binding, bound := r.Plugin.Bindings[r.operation]; bound {
		args := files.given(r.args)
		if call.Repeatable = binding.Template.Takes("clientKey"); call.Repeatable && gjson.GetBytes(args, "clientKey").String() == "" {
			args, _ = sjson.SetBytes(args, "clientKey", r.key) // what isn't an object is refused by Fill
		}
		run.words, err = binding.Template.Fill(args)
	} else if declared, ok := r.Plugin.Tool(r.operation); ok {
		run.words, _ = op.SplitWords(declared.Command) // it was split when it was loaded
		run.stdin, run.timeout, err = files.given(r.ownArgs()), declared.Timeout, declared.InputSchema.Check(r.ownArgs())
	} else {
		run.words, err = rawWords(r.ownArgs())
	}

	call.Run = func(ctx context.Context) ([]byte, error) {
		spec, err := c.workingSpec(r.in, r.desk, r.Provider, run.words)
		if err != nil {
			return nil, err
		}
		if files.Folder != "" {
			spec.Readable = append(spec.Readable, files.Folder)
		}
		spec.Stdin, spec.Timeout, spec.MaxOutput = bytes.NewReader(run.stdin), run.timeout, tool.MaxOutput
		output, err := c.Sandbox.Run(ctx, spec)
		if err != nil {
			return nil, tool.ProcessError(fmt.Errorf("the plugin %s: %w", r.Plugin.Slug, err))
		}
		return output, nil
	}
	return err
}

// rawWords is strict, so that what a person reads is all that runs.
func rawWords(args json.RawMessage) (words []string, err error) {
	object := gjson.ParseBytes(args)
	list := object.Get("args")
	if !list.IsArray() || object.Get("@keys.#").Int() != 1 || slices.ContainsFunc(list.Array(), func(word gjson.Result) bool { return word.Type != gjson.String }) {
		return nil, errors.New(`its arguments must be {"args": ["word", ...]} and nothing else`)
	}
	return words, json.Unmarshal([]byte(list.Raw), &words)
}

// Stream runs a watch command on a provider until it ends or ctx does. The
// position is the id of the last line that was stored, for the plugin to go on from.
func (c *Connections) Stream(ctx context.Context, in *revision.Revision, employee, workflow string, provider schema.Provider, words []string, position string, lines io.Writer) error {
	spec, err := c.workingSpec(in, workspace.Desk{Employee: employee}, provider, words)
	if err != nil {
		return err
	}
	if spec.Env = append(spec.Env, "CHARTER_WATCH="+employee+"/"+workflow); position != "" {
		spec.Env = append(spec.Env, "CHARTER_WATCH_POSITION="+position)
	}
	return c.Sandbox.Stream(ctx, spec, lines)
}

// Login runs a plugin's own login for one account, with a person at the other end of its streams.
func (c *Connections) Login(ctx context.Context, in *revision.Revision, provider schema.Provider, stdin io.Reader, stdout, stderr io.Writer) error {
	spec, err := c.authSpec(in, provider, "login")
	if err != nil {
		return err
	}
	spec.Stdin, spec.Stderr = stdin, stderr
	return c.Sandbox.Stream(ctx, spec, stdout)
}

// statusTimeout bounds a plugin's health check.
const statusTimeout = 30 * time.Second

// checkAccount runs a plugin's status command, if it has one.
func (c *Connections) checkAccount(ctx context.Context, in *revision.Revision, provider schema.Provider) error {
	if auth := provider.Plugin.Auth; auth == nil || auth.Commands["status"] == "" {
		return nil
	}
	spec, err := c.authSpec(in, provider, "status")
	if err != nil {
		return err
	}
	spec.Timeout, spec.MaxOutput = min(statusTimeout, provider.Plugin.Timeout), 1<<20
	if _, err := c.Sandbox.Run(ctx, spec); err != nil {
		return fmt.Errorf("its status command failed: %w", err)
	}
	return nil
}

func (c *Connections) authSpec(in *revision.Revision, provider schema.Provider, command string) (sandbox.Spec, error) {
	words, _ := op.SplitWords(provider.Plugin.Auth.Commands[command]) // it was split when it was loaded
	return c.accountSpec(in, provider, words)
}

// workingSpec is a plugin at work for a desk, whose files it sees.
func (c *Connections) workingSpec(in *revision.Revision, desk workspace.Desk, provider schema.Provider, words []string) (sandbox.Spec, error) {
	spec, err := c.accountSpec(in, provider, words)
	if err != nil {
		return spec, err
	}
	home := c.Layout.Workspace(desk)
	spec.Writable, spec.Env = append(spec.Writable, home), append(spec.Env, "CHARTER_WORKSPACE="+home)
	// A plugin with credentials doesn't stand in a folder that commands can write: it might read its settings there.
	if provider.Connection == nil {
		spec.Dir = home
	}
	spec.Readable = append(spec.Readable, c.Layout.WatchedBy(desk, in.Company.Employee(desk.Employee))...)
	return spec, workspace.Make(home)
}

// accountSpec is a plugin with one account's folder, settings and secrets.
func (c *Connections) accountSpec(in *revision.Revision, provider schema.Provider, words []string) (sandbox.Spec, error) {
	spec, err := c.pluginSpec(in, provider.Plugin)
	if err != nil {
		return spec, err
	}
	spec.Args = append(spec.Args, words...)
	if err = c.giveAccount(&spec, in, provider); err == nil && provider.Connection != nil {
		if auth := provider.Plugin.Auth; auth != nil && auth.ProfileDirEnv != "" {
			spec.Env = append(spec.Env, auth.ProfileDirEnv+"="+spec.Dir)
		}
	}
	return spec, err
}

func (c *Connections) giveAccount(spec *sandbox.Spec, in *revision.Revision, provider schema.Provider) error {
	values, err := c.settings(in, provider)
	if err != nil {
		return err
	}
	if provider.Connection != nil {
		spec.Dir = c.Layout.Account(provider.Connection.Name)
		spec.Writable, spec.Env = append(spec.Writable, spec.Dir), append(spec.Env, "HOME="+spec.Dir)
		err = workspace.Make(spec.Dir)
	}
	spec.Env = append(spec.Env, values.pairs()...)
	return err
}

// pluginSpec is a plugin's program and those that it depends on. A dependency brings no account and no network.
func (c *Connections) pluginSpec(in *revision.Revision, plugin *schema.Plugin) (sandbox.Spec, error) {
	spec := sandbox.Spec{Network: plugin.Network, Hidden: []string{c.Layout.State}}
	dependencies, err := in.Company.DependenciesOf(plugin)
	if err != nil {
		return spec, err
	}
	for _, p := range append([]*schema.Plugin{plugin}, dependencies...) {
		program, readable, err := c.Program(in, p)
		if err != nil {
			return spec, err
		}
		if spec.Readable = append(spec.Readable, readable); p == plugin {
			spec.Args = []string{program}
		} else {
			spec.Env = append(spec.Env, p.EnvVar+"="+program)
		}
	}
	return spec, nil
}
