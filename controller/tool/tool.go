// Package tool says what a tool is, and what a call of one is. Only the gate makes a call.
package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

// Tool is one way to perform an operation, as a model or an `operation` node sees it.
type Tool struct {
	Name, Operation, Description string
	InputSchema                  json.RawMessage
	// Lacks, if set, says what must be set up before the tool can be offered.
	Lacks func(*schema.Company) error
	// Bind readies a call. It may be asked many times for one call, so it changes nothing.
	Bind func(Caller, json.RawMessage) Call
}

// Caller is who makes a call. A tool takes identity from here, never from its arguments.
type Caller struct {
	Run *run.Run
	// Began has the run's instructions, such as its skills. Live has its authority.
	Began, Live reconcile.Version
	Employee    *schema.Employee // as Live has it
	// Key is the same on every attempt at one call, and on no other.
	Key string
	// Desk is whose files and memory the call may touch.
	Desk workspace.Desk
	// Conversation is the one that makes the call, if one does.
	Conversation string
	// Skills are those that the caller may use, by name.
	Skills map[string]*schema.Skill
	// Spend takes tokens from the run's budgets, or says which one is used up.
	Spend func(ctx context.Context, tokens int64) error
}

// New makes a tool whose arguments are the fields of Args, described by their
// `jsonschema` tags. A field without omitempty is required. Unless bind says
// otherwise, the gate judges the arguments as they were decoded, so that no
// second spelling of a key can mean one thing to it and another to the tool.
func New[Args any](name, operation, description string, bind func(Caller, Args) Call) Tool {
	shape, err := jsonschema.For[Args](nil)
	if err != nil {
		panic(fmt.Sprintf("the arguments of %s: %v", name, err))
	}
	rules, _ := shape.Resolve(nil)    // an inferred schema refers to nothing
	encoded, _ := json.Marshal(shape) // and is made of plain values
	return Tool{Name: name, Operation: operation, Description: description, InputSchema: encoded, Bind: func(c Caller, raw json.RawMessage) Call {
		args, err := decode[Args](rules, raw)
		if err != nil {
			return Call{Operation: operation, Args: raw, Unusable: fmt.Errorf("the arguments of %s: %w", name, err)}
		}
		call := bind(c, args)
		if call.Operation == "" {
			call.Operation = operation
		}
		if call.Args == nil {
			call.Args, _ = Encode(args) // it was just decoded
		}
		return call
	}}
}

func decode[Args any](rules *jsonschema.Resolved, raw json.RawMessage) (args Args, err error) {
	var fields map[string]any
	if err := json.Unmarshal(raw, &fields); err != nil {
		return args, err
	}
	for name, value := range fields {
		if value == nil { // how some models leave a field out
			delete(fields, name)
		}
	}
	if err := rules.Validate(fields); err != nil {
		return args, err
	}
	exact := json.NewDecoder(bytes.NewReader(raw))
	exact.UseNumber() // or a long id in a field of no fixed type would be rounded
	return args, exact.Decode(&args)
}
