package workflow

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/tool"
)

var errTooLarge = fmt.Errorf("the outputs together are larger than %d MiB, which is the limit", tool.MaxOutput>>20)

// room is how many more bytes an output that is made of others may take.
type room struct{ left int }

func newRoom() *room { return &room{tool.MaxOutput} }

func (t *turn) asJSON(ctx context.Context, data run.Data, r *room) (json.RawMessage, error) {
	value, err := t.value(ctx, data)
	if err != nil {
		return nil, err
	}
	encoded := value.JSON()
	if r.left -= len(encoded); r.left < 0 {
		return nil, errTooLarge
	}
	return encoded, nil
}

func (t *turn) asObject(ctx context.Context, byStep map[string]run.Data, r *room) (values map[string]json.RawMessage, err error) {
	values = make(map[string]json.RawMessage, len(byStep))
	for id, data := range byStep {
		if values[id], err = t.asJSON(ctx, data, r); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// merge gives one branch's output as it is, and several as an object by step.
func (t *turn) merge(ctx context.Context, byStep map[string]run.Data) (only run.Data, _ error) {
	if len(byStep) <= 1 {
		for _, data := range byStep {
			only = data
		}
		return only, nil
	}
	values, err := t.asObject(ctx, byStep, newRoom())
	if err != nil {
		return run.Data{}, err
	}
	encoded, err := tool.Encode(values)
	return run.DataOf(encoded), err
}

func succeed[T any](record *run.Step, output T) error {
	encoded, err := tool.Encode(output)
	if err == nil {
		record.State, record.Output, record.Error = run.StepSucceeded, run.DataOf(encoded), ""
	}
	return err
}
