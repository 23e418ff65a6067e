package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"cuelang.org/go/cue"
	"github.com/google/jsonschema-go/jsonschema"
)

// PluginTool is a tool that a plugin declares beside its bindings. Its arguments go to it as JSON on stdin.
type PluginTool struct {
	Operation            Ref
	Description, Command string
	InputSchema          InputSchema
	Approval             bool // each call asks, whatever the mode or a control says
	Timeout              time.Duration
}

// Tool finds the declared tool that an operation is.
func (p *Plugin) Tool(operation string) (PluginTool, bool) {
	for _, tool := range p.Tools {
		if tool.Operation.Name == operation {
			return tool, true
		}
	}
	return PluginTool{}, false
}

func (r *reader) pluginTools(p *Plugin, list, mostSeconds *node) map[string]PluginTool {
	tools := map[string]PluginTool{}
	for _, n := range r.named(list) {
		name := n.get("name")
		tool := PluginTool{
			Operation: Ref{"plugin." + p.Slug + "." + name.value, name.at}, Description: n.get("description").text(), Command: r.words(n.get("command")),
			InputSchema: r.inputSchema(n.get("inputSchema")), Approval: n.get("approval").flag(false), Timeout: n.get("timeoutSeconds").seconds(p.Timeout),
		}
		tool.Timeout = min(tool.Timeout, mostSeconds.seconds(tool.Timeout))
		if tool.Operation.Name == p.RawOperation() {
			r.Errorf(name.at, "%s is the raw call to this plugin; give the tool another name", p.RawOperation())
		} else if r.operationName(tool.Operation) {
			tools[name.value] = tool
		}
	}
	return tools
}

// InputSchema is a JSON Schema for a tool's arguments. The zero value accepts any object.
type InputSchema struct {
	source   json.RawMessage
	resolved *jsonschema.Resolved
}

// inputSchema follows no reference out of the schema itself.
func (r *reader) inputSchema(n *node) InputSchema {
	if len(n.all()) == 0 {
		return InputSchema{}
	}
	s := InputSchema{source: n.json()}
	var parsed jsonschema.Schema
	err := json.Unmarshal(s.source, &parsed)
	if err == nil {
		s.resolved, err = parsed.Resolve(nil)
	}
	if err != nil {
		r.Errorf(n.place(), "%s isn't a JSON Schema that Charter can use: %.200v", n.key, err)
	} else if refersInCircle(n) {
		r.Errorf(n.place(), "%s has a $ref that leads in a circle, or that isn't like #/$defs/name", n.key)
	}
	return s
}

// JSON is the schema as it was written.
func (s InputSchema) JSON() json.RawMessage {
	if s.source == nil {
		return json.RawMessage(`{"type":"object"}`)
	}
	return s.source
}

// Check says how a call's arguments fail the schema.
func (s InputSchema) Check(args json.RawMessage) error {
	if s.resolved == nil {
		return nil
	}
	var value any
	err := json.Unmarshal(args, &value)
	if err == nil {
		err = s.resolved.Validate(value)
	}
	if err != nil {
		return fmt.Errorf("the arguments don't fit its input schema: %.500w", err)
	}
	return nil
}

// refersInCircle finds what would make validation recurse without end: references
// that come back to a schema without having moved into the arguments. One
// that isn't a pointer from the top counts too, since it can't be followed here.
func refersInCircle(root *node) bool {
	const visiting, cleared = 1, 2
	state := map[*node]int{}
	var circles func(n *node) bool
	circles = func(n *node) bool {
		if n == nil || state[n] == visiting {
			return true
		} else if state[n] == cleared {
			return false
		}
		state[n] = visiting
		found := slices.ContainsFunc(appliedInPlace(root, n), circles)
		state[n] = cleared
		return found
	}
	var anywhere func(n *node) bool
	anywhere = func(n *node) bool {
		rebased := n != root && n.get("$id").is(cue.StringKind)
		return rebased || circles(n) || slices.ContainsFunc(n.all(), anywhere)
	}
	return anywhere(root)
}

// appliedInPlace returns the schemas that n applies to the very value that it is given.
func appliedInPlace(root, n *node) (applied []*node) {
	for _, child := range n.all() {
		switch child.key {
		case "not", "if", "then", "else":
			applied = append(applied, child)
		case "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies":
			applied = append(applied, child.all()...)
		case "$ref", "$dynamicRef":
			applied = append(applied, pointedAt(root, child.value))
		}
	}
	return applied
}

func pointedAt(root *node, reference string) *node {
	steps := strings.Split(reference, "/")
	if steps[0] != "#" || strings.ContainsAny(reference, "%~") {
		return nil
	}
	for _, step := range steps[1:] {
		if i, err := strconv.Atoi(step); err == nil && root.is(cue.ListKind) && i >= 0 && i < len(root.children) {
			root = root.children[i]
		} else {
			root = root.get(step)
		}
	}
	return root
}
