package connection

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/sjson"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// Tool is an operation as a model is offered it.
type Tool struct {
	Name        string          `json:"name"`
	Operation   string          `json:"operation"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Via         []string        `json:"via"` // the connections, or plugins that need none

	own   string                 // a server's or an app's own name for it
	input func() json.RawMessage // makes InputSchema, which takes longer than all the rest
}

// Tools returns what an employee's connections and plugins offer it in a stage,
// by name, without what it is denied. It reads only the revision.
func Tools(in *revision.Revision, employee, stage string) []Tool {
	return Named(in, employee, stage, func(string) bool { return true })
}

// Named returns those of them whose name is wanted, and spends little on the rest.
func Named(in *revision.Revision, employee, stage string, wanted func(name string) bool) (tools []Tool) {
	for _, operation := range offeredOperations(in.Company, employee) {
		providers := in.Company.Providers(employee, operation, stage)
		if len(providers) == 0 {
			continue
		}
		t, err := describe(in.Company, employee, providers[0], operation)
		if err != nil || !wanted(t.Name) || in.Grants.Grant(employee, operation).Within.Verdict == grant.Deny {
			continue
		}
		t.InputSchema = t.input()
		for _, p := range providers {
			t.Via = append(t.Via, p.Name())
		}
		if len(providers) > 1 && providers[0].Connection != nil {
			t.InputSchema, _ = sjson.SetBytes(t.InputSchema, "properties.account", &jsonschema.Schema{ // a schema is an object
				Type: "string", Description: "Which connection to use. It is required, and one of: " + strings.Join(t.Via, ", "),
			})
		}
		tools = append(tools, t)
	}
	slices.SortStableFunc(tools, func(a, b Tool) int { return cmp.Compare(a.Name, b.Name) })
	return tools
}

func offeredOperations(company *schema.Company, employee string) (operations []string) {
	for _, plugin := range company.Plugins {
		operations = append(slices.AppendSeq(operations, maps.Keys(plugin.Bindings)), plugin.RawOperation())
		for _, declared := range plugin.Tools {
			operations = append(operations, declared.Operation.Name)
		}
	}
	for _, connection := range company.ConnectionsFor(employee) {
		names := maps.Keys(company.Pins[connection.Name].Tools)
		if connection.Kind == schema.ConnectionApp {
			names = maps.Keys(company.EndpointsOf(connection, employee))
		}
		for name := range names {
			operations = append(operations, connection.OperationOf(name))
		}
	}
	slices.Sort(operations)
	return slices.DeleteFunc(slices.Compact(operations), func(name string) bool { return !op.Valid(name) })
}

const rawInput = `{"type":"object","properties":{"args":{"type":"array","items":{"type":"string"}}},"required":["args"]}`

var underscores = strings.NewReplacer(".", "_", "-", "_")

// describe returns the tool by which a provider performs an operation, or why it has none.
func describe(company *schema.Company, employee string, p schema.Provider, operation string) (Tool, error) {
	t := Tool{Name: underscores.Replace(operation), Operation: operation, Description: company.Catalog.Lookup(operation).Does}
	qualified := func(parts ...string) string { return strings.ReplaceAll(strings.Join(parts, "__"), ".", "_") }
	if p.Plugin != nil {
		if binding, bound := p.Plugin.Bindings[operation]; bound {
			t.input = func() json.RawMessage { return inputSchemaOf(binding.Template) }
		} else if declared, ok := p.Plugin.Tool(operation); ok {
			t.Name = qualified(strings.SplitN(operation, ".", 3)...)
			t.Description, t.input = cmp.Or(declared.Description, t.Description), declared.InputSchema.JSON
		} else {
			t.Name = qualified("plugin", p.Plugin.Slug)
			t.input = func() json.RawMessage { return json.RawMessage(rawInput) }
		}
		return t, nil
	}

	names := p.Connection.ToolsFor(operation)
	if len(names) == 0 {
		return t, fmt.Errorf("%s makes this tool another operation, and only that name calls it", p.Connection.At.File)
	} else if len(names) > 1 {
		return t, fmt.Errorf("%s maps %s to it, so it can't be told which to call", p.Connection.At.File, schema.ListOf(names, "and"))
	}
	t.own, t.Name = names[0], qualified(string(p.Connection.Kind), p.Name(), names[0])
	if p.Connection.Kind == schema.ConnectionMCP {
		pin, pinned := company.Pins[p.Name()].Tools[t.own]
		if t.Description, t.input = pin.Description, func() json.RawMessage { return pin.InputSchema }; !pinned {
			return t, fmt.Errorf("%w; `charter pin %s` pins it", Withheld{Tool: t.own, Reason: "it isn't pinned"}, p.Name())
		}
		return t, nil
	}
	endpoints := company.EndpointsOf(p.Connection, employee)
	endpoint, declared := endpoints[t.own]
	if t.Description, t.input = endpoint.Description, endpoint.InputSchema.JSON; !declared {
		return t, fmt.Errorf("no agent.json declares the tool %q of the app %s%s", t.own, p.Name(), schema.DidYouMean(t.own, maps.Keys(endpoints)))
	}
	return t, nil
}

// inputSchemaOf leaves the object open, since a binding passes other fields on.
func inputSchemaOf(template *op.Template) json.RawMessage {
	object := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, field := range template.Fields() {
		property := &jsonschema.Schema{Type: "string"}
		switch {
		case field.Name == "clientKey":
			continue // Charter gives it
		case field.Name == attachmentsField:
			property = &jsonschema.Schema{Type: "array", Items: property, Description: "Paths of files in the workspace or a watched folder"}
		case field.List:
			property = &jsonschema.Schema{Type: "array", Items: property}
		case field.Cents, strings.HasSuffix(strings.ToLower(field.Name), "cents"):
			property = &jsonschema.Schema{Type: "integer", Description: "In cents: 4205 is 42.05"}
		}
		object.Properties[field.Name], object.PropertyOrder = property, append(object.PropertyOrder, field.Name)
		if field.Required {
			object.Required = append(object.Required, field.Name)
		}
	}
	encoded, _ := json.Marshal(object) // it is made of plain values
	return encoded
}
