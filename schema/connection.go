package schema

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"cuelang.org/go/cue"
)

// StageProduction is the stage of a connection, and of a controller, that names none.
const StageProduction = "production"

// ConnectionKind is the key that says what a connection is to.
type ConnectionKind string

const (
	ConnectionPlugin ConnectionKind = "plugin"
	ConnectionMCP    ConnectionKind = "mcp"
	ConnectionApp    ConnectionKind = "app"
)

// Connection is one account on one plugin, MCP server or app.
type Connection struct {
	Name    string
	Kind    ConnectionKind
	Plugin  Ref
	Command []string // of an MCP server on stdio
	URL     string   // of an MCP server or an app
	// What a server on stdio may reach.
	Network     bool
	Read, Write []string
	Timeout     time.Duration // of one call to a server or an app

	Account  string
	Everyone bool
	For      []Ref
	Stages   []string
	Env      map[string]string
	Secrets  map[string]SecretRef
	Tools    map[string]Ref // tool → operation
	Digest   Digest         // of all but who may use it
	At       Pos
}

// ToolPrefix begins the operations of a server's or an app's unmapped tools.
func (c *Connection) ToolPrefix() string { return string(c.Kind) + "." + c.Name + "." }

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	headerName   = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

func (r *reader) connection(file entry) *Connection {
	c := &Connection{Name: r.slug(file, stem(file.Name)), Kind: ConnectionPlugin, At: file.at()}
	n := r.values(file, connectionFormat)
	if n == nil {
		return c
	}
	if server := n.get("mcp", "app"); server != nil {
		c.Kind, c.Command, c.URL = ConnectionKind(server.key), server.get("command").texts(), server.get("url").text()
		c.Network, c.Read, c.Write = server.get("network").flag(false), server.get("read").texts(), server.get("write").texts()
		c.Timeout = server.get("timeout_secs").seconds(2 * time.Minute)
		if c.URL == "" && len(c.Command) == 0 && !server.pruned {
			r.Errorf(server.at, "the command needs at least a program")
		}
	}
	c.Plugin, c.Account = n.get("plugin").ref(), n.get("account").text()
	if c.Everyone = n.get("for").is(cue.StringKind); !c.Everyone {
		c.For = n.get("for").refs()
	}
	if c.Stages = n.get("stages").texts(); c.Stages == nil {
		c.Stages = []string{StageProduction}
	}
	c.Env = mapOf(n.get("env"), (*node).text)
	c.Secrets = mapOf(n.get("secrets"), func(n *node) SecretRef { return SecretRef(n.value) })
	for _, variable := range slices.Concat(n.get("env").all(), n.get("secrets").all()) {
		if overHTTP := n.get("mcp", "app").get("url") != nil; overHTTP && !headerName.MatchString(variable.key) {
			r.Errorf(variable.keyAt, "%q can't be the name of a header", variable.key)
		} else if !overHTTP && !variableName.MatchString(variable.key) {
			r.Errorf(variable.keyAt, "%q can't be the name of an environment variable", variable.key)
		}
	}
	r.refuseSecrets(n)
	r.atMost(maxEntries, n.get("tools"))
	c.Tools = mapOf(n.get("tools"), (*node).ref)
	maps.DeleteFunc(c.Tools, func(_ string, operation Ref) bool { return !r.operationName(operation) })
	c.Digest = DigestOf(c.Plugin.Name, c.Account, string(c.Kind), string(n.get("mcp", "app").json()),
		strings.Join(slices.Sorted(slices.Values(c.Stages)), "\n"),
		string(n.get("env").json()), string(n.get("secrets").json()), string(n.get("tools").json()))
	return c
}

// ConnectionsFor returns the connections that an employee may use, in any stage.
func (c *Commons) ConnectionsFor(employee string) []*Connection {
	return slices.Concat(c.connectionsFor[employee], c.connectionsFor[""])
}

// Provider is something that can perform an operation or feed a watch.
type Provider struct {
	Plugin     *Plugin     // nil for an MCP server or an app
	Connection *Connection // nil for a plugin that needs none
}

// Name is the connection's name, or else the plugin's.
func (p Provider) Name() string {
	if p.Connection != nil {
		return p.Connection.Name
	}
	return p.Plugin.Slug
}

// Providers returns what can perform an operation for an employee, best first.
// An empty stage is any stage.
func (c *Commons) Providers(employee, operation, stage string) []Provider {
	return c.providers(employee, stage, func(p Provider) bool {
		if p.Plugin != nil {
			_, binds := p.Plugin.Bindings[operation]
			_, declares := p.Plugin.Tool(operation)
			return binds || declares || operation == p.Plugin.RawOperation()
		}
		for _, mapped := range p.Connection.Tools {
			if mapped.Name == operation {
				return true
			}
		}
		return strings.HasPrefix(operation, p.Connection.ToolPrefix())
	})
}

// WatchProviders returns what a watch on a plugin or a capability can run on, best first.
// A name that is both, as mail is, means the plugin if the employee can use that.
// An empty stage gives all that any stage would, production's first.
func (c *Commons) WatchProviders(employee, target, stage string) (all []Provider) {
	if stage != "" {
		return c.watchProvidersIn(employee, target, stage)
	}
	stages := []string{StageProduction}
	for _, connection := range c.ConnectionsFor(employee) {
		stages = append(stages, connection.Stages...)
	}
	slices.Sort(stages[1:])
	for _, stage := range append(slices.Compact(stages), stageOfNone) {
		for _, p := range c.watchProvidersIn(employee, target, stage) {
			if !slices.Contains(all, p) {
				all = append(all, p)
			}
		}
	}
	return all
}

// stageOfNone stands for any stage that no connection names.
const stageOfNone = " "

func (c *Commons) watchProvidersIn(employee, target, stage string) []Provider {
	if c.Plugins[target] != nil {
		named := c.providers(employee, stage, func(p Provider) bool { return p.Plugin != nil && p.Plugin.Slug == target })
		if _, capability := c.Catalog.Capabilities[target]; len(named) > 0 || !capability {
			return named
		}
	}
	return c.providers(employee, stage, func(p Provider) bool { return p.Plugin != nil && p.Plugin.Provides(target) })
}

// providers prefers what the employee has an account on, then goes by name.
func (c *Commons) providers(employee, stage string, fits func(Provider) bool) []Provider {
	var found []Provider
	for _, connection := range c.ConnectionsFor(employee) {
		p := Provider{c.Plugins[connection.Plugin.Name], connection}
		installed := p.Plugin != nil || connection.Kind != ConnectionPlugin
		if installed && (stage == "" || slices.Contains(connection.Stages, stage)) && fits(p) {
			found = append(found, p)
		}
	}
	if len(found) == 0 {
		for _, plugin := range c.Plugins {
			if p := (Provider{Plugin: plugin}); plugin.Auth == nil && fits(p) {
				found = append(found, p)
			}
		}
	}
	slices.SortFunc(found, func(a, b Provider) int {
		if a.Plugin != nil && b.Plugin != nil {
			return cmp.Or(cmp.Compare(a.Plugin.Slug, b.Plugin.Slug), cmp.Compare(a.Name(), b.Name()))
		}
		return cmp.Compare(a.Name(), b.Name())
	})
	return found
}
