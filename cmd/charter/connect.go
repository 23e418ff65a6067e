package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/secret"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// connecting is the flags of `charter connect`.
type connecting struct {
	name, account, state string
	users, stages        []string
	settings, secrets    []string
	network              bool
}

// connectionFile is connections/<name>.yaml, before it is written.
type connectionFile struct {
	Plugin  string            `yaml:"plugin,omitempty"`
	MCP     *serverEntry      `yaml:"mcp,omitempty"`
	Account string            `yaml:"account,omitempty"`
	For     audience          `yaml:"for,flow"`
	Stages  []string          `yaml:"stages,flow,omitempty"`
	Env     map[string]string `yaml:"env,omitempty"`
	Secrets map[string]string `yaml:"secrets,omitempty"`

	name  string
	unset []string // what else the plugin takes
}

type audience []string

func (a audience) MarshalYAML() (any, error) { //nolint:unparam // the signature is yaml.Marshaler's
	if slices.Equal(a, audience{"everyone"}) {
		return "everyone", nil
	}
	return []string(a), nil
}

func (a *app) connectCommand() *cobra.Command {
	var c connecting
	cmd := command("connect (PLUGIN | connector.json)", "Write a connection to one account, and run the plugin's login for it", 1, 1, func(ctx context.Context, args []string) error {
		return a.connect(ctx, &c, args[0])
	})
	flags := cmd.Flags()
	flags.StringSliceVar(&c.users, "for", nil, "the `EMPLOYEES` that may use it, or everyone")
	flags.StringVar(&c.account, "account", "", "which `ACCOUNT` it is, such as a mail address")
	flags.StringVar(&c.name, "name", "", "the connection's `NAME` (default the plugin's or the server's)")
	flags.StringSliceVar(&c.stages, "stage", nil, "the `STAGES` in which it is used (default production)")
	flags.StringArrayVar(&c.settings, "set", nil, "a plain setting, as `NAME=VALUE`")
	flags.StringArrayVar(&c.secrets, "secret", nil, "a secret, as `NAME[=REFERENCE]`; the default reference is to a file in secrets/")
	flags.BoolVar(&c.network, "network", false, "give a connector's servers on stdio the network")
	flags.StringVar(&c.state, "state", "", "run the plugin's login, for the controller whose state is in `DIR`")
	return cmd
}

func (a *app) connect(ctx context.Context, c *connecting, what string) error {
	built, err := buildWorkTree(ctx, nil)
	if err != nil {
		return err
	}
	plugin, name := built.Company.Plugins[what], cmp.Or(c.name, what)
	if plugin == nil && !strings.HasSuffix(what, ".json") {
		return fmt.Errorf("there is no plugins/%s%s", what, schema.DidYouMean(what, maps.Keys(built.Company.Plugins)))
	}
	if existing := connectionNamed(built, name); len(c.users) == 0 && c.state != "" && existing != nil && existing.Plugin.Name == what {
		return a.logIn(ctx, built, name, c.state)
	} else if len(c.users) == 0 {
		return usagef("say who may use it, with --for EMPLOYEE or --for everyone")
	}
	var files []*connectionFile
	if plugin == nil {
		files, err = c.fromConnector(what)
	} else {
		files = []*connectionFile{c.newFile(name)}
		err = c.describePlugin(files[0], plugin)
	}
	if err == nil {
		built, err = a.addConnections(ctx, built, files)
	}
	if err != nil {
		return err
	}
	a.sayWhatIsNext(built, files)
	if plugin == nil || !hasLogin(plugin) {
		return nil
	} else if c.state != "" {
		return a.logIn(ctx, built, name, c.state)
	}
	a.printf("To log in, run this as the controller's user on its machine: charter connect %s --name %s --state DIR\n", plugin.Slug, name)
	return nil
}

func connectionNamed(built *revision.Revision, name string) *schema.Connection {
	for _, c := range built.Company.Connections {
		if c.Name == name {
			return c
		}
	}
	return nil
}

func hasLogin(plugin *schema.Plugin) bool {
	return plugin.Auth != nil && plugin.Auth.Commands["login"] != ""
}

func (c *connecting) newFile(name string) *connectionFile {
	return &connectionFile{name: name, Account: c.account, For: c.users, Stages: c.stages, Env: map[string]string{}, Secrets: map[string]string{}}
}

var (
	outsideSlug     = regexp.MustCompile(`[^a-z0-9]+`)
	connectionName  = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)
	secretReference = regexp.MustCompile(`^(env|file|age):.`)
)

func slugOf(text string) string {
	return strings.Trim(outsideSlug.ReplaceAllString(strings.ToLower(text), "-"), "-")
}

// refer names the file in secrets/ that a variable's value is to be put in.
func (f *connectionFile) refer(variable string) {
	delete(f.Env, variable)
	f.Secrets[variable] = "age:" + f.name + "-" + strings.TrimPrefix(slugOf(variable), f.name+"-")
}

// addGiven adds --set and --secret. No error repeats a value.
func (c *connecting) addGiven(f *connectionFile, declared []schema.Variable) error {
	for _, pair := range c.settings {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return usagef("--set takes NAME=VALUE")
		} else if schema.HoldsSecret(name, value) || slices.ContainsFunc(declared, func(v schema.Variable) bool { return v.Name == name && v.Secret }) {
			return usagef("%s is a secret, so its value can't go in the repository; use --secret %[1]s", name)
		}
		f.Env[name] = value
	}
	for _, pair := range c.secrets {
		name, reference, given := strings.Cut(pair, "=")
		if f.refer(name); given && !secretReference.MatchString(reference) {
			return usagef("--secret takes a reference (env:NAME, file:PATH or age:NAME), never the secret itself")
		} else if given {
			f.Secrets[name] = reference
		}
	}
	return nil
}

func (c *connecting) describePlugin(f *connectionFile, plugin *schema.Plugin) error {
	f.Plugin = plugin.Slug
	if err := c.addGiven(f, plugin.Variables); err != nil {
		return err
	}
	var secrets []string
	for _, v := range plugin.Variables {
		if v.Secret {
			secrets = append(secrets, v.Name)
		}
	}
	for _, v := range plugin.Variables {
		// auth.env can't say what is required. Its one secret is; of several, such as a password and a token, the user chooses.
		onlyCredential := len(secrets) == 1 && v.About == "" && !hasLogin(plugin)
		switch {
		case f.Env[v.Name] != "" || f.Secrets[v.Name] != "":
		case v.Secret && (v.Required || onlyCredential):
			f.refer(v.Name)
		case v.Required && v.Default == "":
			return usagef("the plugin requires a setting: --set %s=VALUE", v.Name)
		case v.Secret:
			f.unset = append(f.unset, "secrets: "+v.Name+"  "+v.About)
		default:
			f.unset = append(f.unset, "env: "+v.Name+"  "+v.About)
		}
	}
	return nil
}

func (f *connectionFile) encode() []byte {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(f) // it holds only text and lists of it
	if len(f.unset) > 0 {
		text.WriteString("# The plugin also takes:\n")
	}
	for _, line := range f.unset {
		text.WriteString("#   " + strings.Join(strings.Fields(printable(line)), " ") + "\n")
	}
	return text.Bytes()
}

func (f *connectionFile) path() string { return filepath.Join("connections", f.name+".yaml") }

// addConnections writes all of the files, and takes them back unless the company is then valid.
func (a *app) addConnections(ctx context.Context, before *revision.Revision, files []*connectionFile) (after *revision.Revision, err error) {
	root, err := companyRoot()
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		if !connectionName.MatchString(f.name) {
			return nil, usagef("a connection's name is up to 64 lower-case letters, digits, - and _, not %q", f.name)
		} else if _, err := os.Lstat(filepath.Join(root, f.path())); err == nil || connectionNamed(before, f.name) != nil {
			return nil, fmt.Errorf("there is a connection named %s already; edit it, or choose another --name", f.name)
		}
	}
	for _, f := range files {
		err = errors.Join(err, writeInto(root, f.path(), f.encode()))
	}
	if err == nil {
		after, err = buildWorkTree(ctx, before)
	}
	if err != nil {
		for _, f := range files {
			_ = os.Remove(filepath.Join(root, f.path())) // it may not have been written
		}
	}
	return after, err
}

func (a *app) sayWhatIsNext(built *revision.Revision, files []*connectionFile) {
	for _, f := range files {
		a.printf("Wrote %s.\n", f.path())
		for _, variable := range slices.Sorted(maps.Keys(f.Secrets)) {
			name, inRepository := schema.SecretRef(f.Secrets[variable]).File()
			if _, set := built.Company.Secrets[name]; inRepository && !set {
				a.printf("  Give %s its value: charter secret set %s\n", variable, name)
			}
		}
		if f.MCP != nil && f.MCP.URL == "" && !f.MCP.Network {
			a.printf("  Its server has no network and no folder but its own; `network`, `read` and `write` under `mcp` give them.\n")
		}
		if f.MCP != nil {
			a.printf("  Once it is live: charter pin %s\n", f.name)
		}
	}
	a.printf("Commit, and have an owner run `charter sign`.\n")
}

// besideController reaches connections as the controller with this state would. It starts none.
func besideController(state string) (*connection.Connections, error) {
	path, err := filepath.Abs(state)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, fmt.Errorf("the controller's state can't be opened: %w", err)
	}
	layout := workspace.Layout{State: path}
	secrets, err := secret.Open(layout)
	return &connection.Connections{Sandbox: sandbox.New(), Secrets: secrets, Layout: layout}, err
}

func (a *app) logIn(ctx context.Context, built *revision.Revision, name, state string) error {
	account := connectionNamed(built, name)
	plugin := built.Company.Plugins[account.Plugin.Name]
	if !hasLogin(plugin) {
		return fmt.Errorf("the plugin %s has no login; its account is in the connection's `env` and `secrets`", plugin.Slug)
	}
	connections, err := besideController(state)
	if err == nil {
		err = connections.Login(ctx, built, schema.Provider{Plugin: plugin, Connection: account}, a.in, a.out, a.err)
	}
	if err != nil {
		return fmt.Errorf("the login failed: %w\nTo try again: charter connect %s --name %s --state %s", err, plugin.Slug, name, shellQuote(state))
	}
	a.printf("Logged in for the connection %s.\n", name)
	return nil
}
