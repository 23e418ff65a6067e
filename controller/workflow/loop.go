package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

// maxRows bounds the calls of one operation node.
const maxRows = 1000

func list(path expr.Path, scope expr.Scope) ([]expr.Value, error) {
	value, err := path.Resolve(scope)
	if err != nil {
		return nil, err
	}
	items, err := value.Items()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return items, nil
}

type loopOutput struct {
	Summary struct {
		Total     int `json:"total"`
		Succeeded int `json:"succeeded"`
		Skipped   int `json:"skipped"` // iterations in which a step failed and was skipped
	} `json:"summary"`
	Results []iteration `json:"results"`
}

type iteration struct {
	Item    json.RawMessage            `json:"item"`
	Outputs map[string]json.RawMessage `json:"outputs"`
}

// loop walks its body once for each batch. An iteration that waits keeps its
// place, so with a concurrency of one the items are strictly in order.
func (t *turn) loop(ctx context.Context, v *visit, scope expr.Scope, record *run.Step) error {
	loop := v.step.Loop
	items, err := list(loop.Source, scope)
	if err != nil {
		return err
	} else if len(items) > loop.MaxIterations*loop.BatchSize {
		return fmt.Errorf("%s has %d items, which takes more than the %d iterations that maxIterations allows", loop.Source, len(items), loop.MaxIterations)
	}
	items = inBatches(items, loop.BatchSize)

	frames := make([]*frame, len(items))
	var next, finished atomic.Int64
	var workers sync.WaitGroup
	for range min(loop.Concurrency, len(items)) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
				frames[i] = t.walk(ctx, &frame{parent: v.frame, loop: v.step.ID, prefix: fmt.Sprintf("%s[%d]/", v.key(), i), item: items[i]})
				if slices.ContainsFunc(slices.Collect(maps.Values(frames[i].results)), func(r *result) bool { return r.flow == flowPending }) {
					return
				}
				finished.Add(1)
			}
		})
	}
	if workers.Wait(); int(finished.Load()) < len(items) {
		return nil
	}
	return t.gather(ctx, frames, record)
}

func inBatches(items []expr.Value, size int) (batches []expr.Value) {
	if size == 1 {
		return items
	}
	for chunk := range slices.Chunk(items, size) {
		batch := []byte{'['}
		for _, item := range chunk {
			batch = append(append(batch, item.JSON()...), ',')
		}
		batches = append(batches, expr.JSONValue(append(batch[:len(batch)-1], ']')))
	}
	return batches
}

func (t *turn) gather(ctx context.Context, frames []*frame, record *run.Step) error {
	output, size := loopOutput{Results: []iteration{}}, 0
	for _, f := range frames {
		outputs, skipped := map[string]run.Data{}, false
		for id, r := range f.results {
			if skipped = skipped || r.skipped; r.flow == flowLive && !r.skipped {
				outputs[id] = r.output
			}
		}
		values, err := t.asJSON(ctx, outputs)
		if err != nil {
			return err
		}
		for _, value := range values {
			if size += len(value); size > tool.MaxOutput {
				return errTooLarge
			}
		}
		if skipped {
			output.Summary.Skipped++
		}
		output.Results = append(output.Results, iteration{f.item.JSON(), values})
	}
	output.Summary.Total, output.Summary.Succeeded = len(frames), len(frames)-output.Summary.Skipped
	return succeed(record, output)
}

var errTooLarge = fmt.Errorf("the outputs together are larger than %d MiB, which is the limit", tool.MaxOutput>>20)

func succeed[T any](record *run.Step, output T) error {
	encoded, err := json.Marshal(output)
	if err == nil {
		record.State, record.Output = run.StepSucceeded, run.DataOf(encoded)
	}
	return err
}

// rows makes one call for each item, in order. It goes on past a call that
// waits, so that a person sees all of the asks together.
func (t *turn) rows(ctx context.Context, v *visit, scope expr.Scope, record *run.Step) error {
	step := v.step.Operation
	rows, err := list(*step.Rows, scope)
	if err != nil {
		return err
	} else if len(rows) > maxRows {
		return fmt.Errorf("%s has %d rows, and the limit is %d", step.Rows, len(rows), maxRows)
	}
	outputs, size := []json.RawMessage{}, 0
	for i, row := range rows {
		key := fmt.Sprintf("%s[%d]", v.key(), i)
		scope.Item = row
		call := t.call(ctx, v, key, func() (binder, error) { return t.operation(step, key, scope) })
		switch {
		case call.State == run.StepSucceeded, call.State == run.StepEmpty:
			value, err := t.value(ctx, call.Output)
			if size += len(value.Bytes()); err != nil {
				return err
			} else if size > tool.MaxOutput {
				return errTooLarge
			}
			outputs = append(outputs, value.JSON())
		case !call.State.Finished():
		case call.State != run.StepDenied && v.step.Fallback == schema.FallbackSkip:
			outputs = append(outputs, json.RawMessage("null"))
		default:
			record.State, record.Error = call.State, fmt.Sprintf("row %d: %s", i, call.Error)
			return nil
		}
	}
	if len(outputs) < len(rows) {
		return nil
	}
	return succeed(record, outputs)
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
		return nil, fmt.Errorf("a row must be an object of arguments, unless the input picks from {{item}}")
	}
	if err := json.Unmarshal(args, &fields); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
