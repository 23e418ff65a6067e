package toolbox

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"unicode/utf8"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

// The tools that read what was too long to put before a model whole.
const (
	ReadResult    = "read_result"
	ReadReference = "read_reference"
)

// pageSize leaves room for a note under what a model is shown of one result.
const pageSize = 32_000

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
				return page(output, args.Offset)
			}}
		}),
		tool.New(ReadReference, "chat.skill.read", "Read one of the company's reference documents.", func(c tool.Caller, args referenceArgs) tool.Call {
			texts := c.Began.Company.Texts
			text, found := texts[args.Path]
			if !found {
				return tool.Call{Unusable: fmt.Errorf("there is no document %.80q%s", args.Path, schema.DidYouMean(args.Path, maps.Keys(texts)))}
			}
			return tool.Call{Run: func(context.Context) ([]byte, error) { return page([]byte(text.Title+"\n"+text.Body), args.Offset) }}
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

func page(whole []byte, offset int) ([]byte, error) {
	if offset < 0 || offset > len(whole) {
		return nil, fmt.Errorf("the offset must be from 0 to %d", len(whole))
	}
	end := min(offset+pageSize, len(whole))
	for i := 1; i < utf8.UTFMax && end < len(whole) && !utf8.RuneStart(whole[end]); i++ {
		end--
	}
	text := strings.ToValidUTF8(string(whole[offset:end]), "\uFFFD")
	if end < len(whole) {
		text += fmt.Sprintf("\n[It goes on at the offset %d, of %d.]", end, len(whole))
	}
	return []byte(text), nil
}
