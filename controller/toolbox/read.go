package toolbox

import (
	"bytes"
	"context"
	"fmt"
	"maps"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/tool/page"
	"github.com/charter-controller/charter/schema"
)

// The tools that read what was too long to put before a model whole.
const (
	ReadResult    = "read_result"
	ReadReference = "read_reference"
)

type resultArgs struct {
	Step   string `json:"step" jsonschema:"The step, as the note at the cut names it"`
	Offset int    `json:"offset,omitempty" jsonschema:"The byte to start at"`
}

type referenceArgs struct {
	Path   string `json:"path" jsonschema:"As your instructions list it"`
	Offset int    `json:"offset,omitempty" jsonschema:"The byte to start at"`
}

// Readers returns those two tools. The first reaches only the caller's own run.
func Readers(db *store.DB) []tool.Tool {
	return []tool.Tool{
		tool.New(ReadResult, "chat.workflow.read", "Read on in an output that was cut off.", func(c tool.Caller, args resultArgs) tool.Call {
			return tool.Call{Run: func(ctx context.Context) ([]byte, error) {
				output, err := outputOf(ctx, db, c.Run, args.Step)
				if err != nil {
					return nil, err
				}
				text, err := page.At(output, args.Offset) // not decoded, since the offset is in the output's own bytes
				return bytes.ToValidUTF8(text, []byte("\uFFFD")), err
			}}
		}),
		tool.New(ReadReference, "chat.skill.read", "Read one of the company's reference documents.", func(c tool.Caller, args referenceArgs) tool.Call {
			texts := c.Began.Company.Texts
			text, found := texts[args.Path]
			if !found {
				return tool.Call{Unusable: fmt.Errorf("there is no document %.80q%s", args.Path, schema.DidYouMean(args.Path, maps.Keys(texts)))}
			}
			return tool.Call{Run: func(context.Context) ([]byte, error) { return page.At([]byte(text.Title+"\n"+text.Body), args.Offset) }}
		}),
	}
}

func outputOf(ctx context.Context, from store.Reader, r *run.Run, key string) ([]byte, error) {
	if key == schema.NodeTrigger {
		return r.Payload.Bytes(ctx, from)
	}
	step, err := run.GetStep(ctx, from, r.ID, key)
	if err != nil {
		return nil, err
	} else if step.State != run.StepSucceeded {
		return nil, fmt.Errorf("this run has no step %.80q with an output", key)
	}
	return step.Output.Bytes(ctx, from)
}
