package workflow

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/schema/expr"
)

// looping is a loop under way. It holds only the iterations that are open.
type looping struct {
	place
	items  []expr.Value
	frames map[int]*frame
}

// place is how far a loop has come. It is the output of a loop that waits, so
// that the next turn doesn't go through the finished items again.
type place struct {
	Begun int   `json:"begun"`
	Open  []int `json:"open"`
}

// loop walks its body once for each batch. An iteration that waits stays open,
// so with a concurrency of one the items are strictly in order.
func (t *turn) loop(ctx context.Context, v *visit) (err error) {
	if v.loop == nil {
		if v.loop, err = t.beginLoop(ctx, v); err != nil {
			return err
		}
	}
	l := v.loop
	settles := func(i int) bool {
		if l.frames[i] == nil {
			l.frames[i] = t.iteration(v, i)
		}
		if t.advance(ctx, l.frames[i]); !l.frames[i].settled() {
			return false
		}
		delete(l.frames, i)
		return true
	}
	l.Open = slices.DeleteFunc(l.Open, settles)
	for ; l.Begun < len(l.items) && len(l.Open) < v.step.Loop.Concurrency && t.hasRoom() && t.mayStart(ctx); l.Begun++ {
		if len(t.unsaved) >= maxUnsaved {
			t.more = true
			break
		} else if !settles(l.Begun) {
			l.Open = append(l.Open, l.Begun)
		}
	}
	if l.Begun < len(l.items) || len(l.Open) > 0 {
		return nil
	}
	return t.gather(ctx, v)
}

func (t *turn) beginLoop(ctx context.Context, v *visit) (*looping, error) {
	loop := v.step.Loop
	items, err := list(loop.Source, t.itemScope(ctx, v))
	if err != nil {
		return nil, err
	} else if len(items) > loop.MaxIterations*loop.BatchSize {
		return nil, fmt.Errorf("%s has %d items, which takes more than the %d iterations that maxIterations allows", loop.Source, len(items), loop.MaxIterations)
	}
	l := &looping{items: inBatches(items, loop.BatchSize), frames: map[int]*frame{}}
	if v.record.State != run.StepWaiting {
		return l, nil
	}
	stored, err := t.value(ctx, v.record.Output)
	if err == nil {
		err = json.Unmarshal(stored.Bytes(), &l.place)
	}
	return l, err
}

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

func (t *turn) iteration(v *visit, i int) *frame {
	item := v.loop.items[i]
	return t.newFrame(v.frame, v.step.ID, fmt.Sprintf("%s[%d]/", v.key(), i), item, run.DataOf(item.Bytes()))
}

// markPlaces puts each unfinished loop on record as the turn ends.
func (t *turn) markPlaces(f *frame) {
	for _, v := range f.pending {
		if l := v.loop; l != nil {
			encoded, _ := json.Marshal(l.place) // numbers always encode
			v.record.State, v.record.Output = run.StepWaiting, run.DataOf(encoded)
			v.record.Error = fmt.Sprintf("%d of %d done", l.Begun-len(l.Open), len(l.items))
			t.keep(&v.record, nil)
			for _, open := range l.frames {
				t.markPlaces(open)
			}
		}
	}
}

type loopOutput struct {
	Summary struct {
		Total     int `json:"total"`
		Succeeded int `json:"succeeded"`
		Skipped   int `json:"skipped"` // iterations in which a step failed and was skipped
	} `json:"summary"`
	Results []loopResult `json:"results"`
}

type loopResult struct {
	Item    json.RawMessage            `json:"item"`
	Outputs map[string]json.RawMessage `json:"outputs"`
}

// gather makes a finished loop's output, by going through its records once more.
func (t *turn) gather(ctx context.Context, v *visit) error {
	t.save(ctx)
	output, room := loopOutput{Results: []loopResult{}}, newRoom()
	for i, item := range v.loop.items {
		f := t.iteration(v, i)
		if t.advance(ctx, f); t.fault != nil {
			return t.fault
		}
		outputs, skipped := map[string]run.Data{}, false
		for id, r := range f.results {
			if skipped = skipped || r.skipped; r.hasOutput() {
				outputs[id] = r.output
			}
		}
		values, err := t.asObject(ctx, outputs, room)
		if err != nil {
			return err
		}
		if skipped {
			output.Summary.Skipped++
		}
		output.Results = append(output.Results, loopResult{item.JSON(), values})
	}
	output.Summary.Total = len(output.Results)
	output.Summary.Succeeded = output.Summary.Total - output.Summary.Skipped
	return succeed(&v.record, output)
}
