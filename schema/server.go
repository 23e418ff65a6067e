package schema

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Pin is one tool of an MCP server, as it was reviewed.
type Pin struct {
	Description string
	InputSchema json.RawMessage
	Definition  json.RawMessage // the whole of it
	At          Pos
}

// Pins is pins/<connection>.json.
type Pins struct {
	Tools map[string]Pin
	At    Pos
}

func (r *reader) pins(file entry) Pins {
	tools := r.values(file, pinsFormat).get("tools")
	r.atMost(maxEntries, tools)
	return Pins{mapOf(tools, func(n *node) Pin {
		return Pin{n.get("description").text(), n.get("inputSchema").json(), n.json(), n.keyAt}
	}), file.at()}
}

// Endpoint is one of an app's tools, from `tools` in an agent.json.
type Endpoint struct {
	Description, Method, Path string
	InputSchema               InputSchema
	Digest                    Digest
	At                        Pos
}

// endpoints passes over a bare name, which says nothing of how to call it.
func (r *reader) endpoints(list *node) map[string]Endpoint {
	if list == nil {
		return nil
	}
	endpoints := map[string]Endpoint{}
	for _, n := range r.atMost(maxEntries, list) {
		name, path := n.get("name"), n.get("path")
		if name == nil || path == nil {
			continue
		}
		method := strings.ToUpper(cmp.Or(n.get("method").text(), http.MethodGet))
		switch twin, taken := endpoints[name.value]; {
		case taken:
			r.givenTwice(name.ref(), twin.At.Line)
		case !slices.Contains([]string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}, method):
			r.Errorf(n.get("method").at, "the method must be GET, HEAD, POST, PUT, PATCH or DELETE, not %.20q", method)
		case !strings.HasPrefix(path.value, "/"):
			r.Errorf(path.at, "the path must begin with /")
		default:
			endpoints[name.value] = Endpoint{n.get("description").text(), method, path.value, r.inputSchema(n.get("input_schema")), n.digest(), name.at}
		}
	}
	return endpoints
}

// EndpointsOf returns an app's tools for one employee: those of the employee
// that has the connection's name, if it declares any, and else its own.
func (c *Company) EndpointsOf(app *Connection, employee string) map[string]Endpoint {
	for _, slug := range []string{app.Name, employee} {
		if e := c.Employee(slug); e != nil && len(e.Endpoints) > 0 {
			return e.Endpoints
		}
	}
	return nil
}

// OperationOf is the operation that one of a server's or an app's tools is.
func (c *Connection) OperationOf(tool string) string {
	return cmp.Or(c.Tools[tool].Name, c.ToolPrefix()+tool)
}

// ToolsFor returns the tools that are an operation. A tool that is mapped has no other name.
func (c *Connection) ToolsFor(operation string) []string {
	tools := append(slices.Sorted(maps.Keys(c.Tools)), strings.TrimPrefix(operation, c.ToolPrefix()))
	tools = slices.DeleteFunc(tools, func(tool string) bool { return c.OperationOf(tool) != operation })
	slices.Sort(tools)
	return slices.Compact(tools)
}

// unpinned reports whether a provider is a server that has no pin for an operation.
func (c *Commons) unpinned(p Provider, operation string) bool {
	if p.Connection == nil || p.Connection.Kind != ConnectionMCP {
		return false
	}
	return !slices.ContainsFunc(p.Connection.ToolsFor(operation), func(tool string) bool {
		return c.Pins[p.Name()].Tools[tool].Definition != nil
	})
}

// checkConnections warns of what was written for a connection and has no effect.
func (c *Commons) checkConnections(found *Diagnostics) {
	servers := map[string]bool{}
	for _, connection := range c.Connections {
		servers[connection.Name] = connection.Kind == ConnectionMCP
		plugin := c.Plugins[connection.Plugin.Name]
		if plugin == nil {
			continue
		}
		for _, name := range slices.Concat(slices.Collect(maps.Keys(connection.Env)), slices.Collect(maps.Keys(connection.Secrets))) {
			if !plugin.Admits(name) {
				found.Warnf(connection.At, "the plugin isn't given %s, because of envAllow or envDeny in %s", name, plugin.At.File)
			}
		}
	}
	for name, pins := range c.Pins {
		if !servers[name] {
			found.Warnf(pins.At, "there is no MCP connection named %s, so these pins have no effect", name)
		}
	}
	for _, plugin := range c.Plugins {
		for _, d := range plugin.Dependencies {
			if !d.Optional && c.Plugins[c.ShortName(d.Name)] == nil {
				found.Warnf(d.At, "%s can't run until you add the plugin %s to plugins/", plugin.Slug, c.ShortName(d.Name))
			}
		}
	}
}
