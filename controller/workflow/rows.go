package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

// maxRows bounds the calls of one operation node.
const maxRows = 1000

// rows makes one call for each item, one at a time and in order. It goes on past
// a call that waits for a person, who then sees all of the asks together.
func (t *turn) rows(ctx context.Context, v *visit) error {
	if source := v.step.Operation.Rows; v.calls == nil {
		rows, err := list(*source, t.scope(ctx, v))
		if err != nil {
			return err
		} else if len(rows) > maxRows {
			return fmt.Errorf("%s has %d rows, and the limit is %d", source, len(rows), maxRows)
		}
		for i, row := range rows {
			v.calls = append(v.calls, &call{key: fmt.Sprintf("%s[%d]", v.key(), i), item: row})
		}
	}
	if slices.ContainsFunc(v.calls, func(c *call) bool { return c.inFlight }) {
		return nil
	}
	waits := t.waits
	for i, c := range v.calls {
		before := t.waits
		switch record := t.pursue(ctx, v, c); {
		case t.waits > before, record.State == run.StepSucceeded, record.State == run.StepEmpty:
		case !record.State.Finished():
			return nil
		case !v.skips(record):
			v.record.State, v.record.Error = run.StepFailed, fmt.Sprintf("row %d: %s", i, record.Error)
			if record.State == run.StepDenied {
				v.record.State = run.StepDenied
			}
			return nil
		}
	}
	if t.waits > waits {
		return nil
	}
	return t.gatherRows(ctx, v)
}

// gatherRows lists the rows' outputs, with null for each that was skipped.
func (t *turn) gatherRows(ctx context.Context, v *visit) (err error) {
	outputs, room := make([]json.RawMessage, len(v.calls)), newRoom()
	for i, c := range v.calls {
		if c.record.State == run.StepSucceeded || c.record.State == run.StepEmpty {
			if outputs[i], err = t.asJSON(ctx, c.record.Output, room); err != nil {
				return err
			}
		}
	}
	return succeed(&v.record, outputs)
}

// arguments fills an operation node's input. With rows, an input that doesn't
// pick from the item is laid over it.
func arguments(step *schema.OperationStep, scope expr.Scope) (args json.RawMessage, err error) {
	args, picks := json.RawMessage("{}"), false
	if step.Input != nil {
		args, err = step.Input.Render(scope)
		picks = slices.ContainsFunc(step.Input.Paths(), func(p expr.Path) bool { return p.Root() == "item" })
	}
	if err != nil || step.Rows == nil || picks {
		return args, err
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(scope.Item.JSON(), &fields) != nil || fields == nil {
		return nil, errors.New("a row must be an object of arguments, unless the input picks from {{item}}")
	}
	if err := json.Unmarshal(args, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
