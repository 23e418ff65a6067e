package agent

import (
	"context"
	"fmt"
	"strings"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/tool/page"
	"github.com/charter-controller/charter/controller/toolbox"
)

// resultOf is a call's record as the model is told it.
func (s *session) resultOf(ctx context.Context, call model.Call, record run.Step, most int) (model.Result, error) {
	result := model.Result{ID: call.ID, Failed: !succeeded(record.State), Text: record.Error}
	switch record.State {
	case "", run.StepWaiting, run.StepCancelled:
		result.Text = "The call was not made: its run ended first."
	case run.StepStarted, run.StepUncertain, run.StepInterrupted:
		result.Text = "The call was cut off, and may or may not have had its effect. Find out before you repeat it. " + record.Error
	case run.StepEmpty:
		result.Text = "Done, with no output."
	case run.StepSucceeded:
		output, err := record.Output.Bytes(ctx, s.DB)
		if err != nil {
			return result, err
		}
		if file, isFile, err := model.FileOf(call.Name, output); err != nil {
			result.Text, result.Failed = err.Error(), true
		} else if isFile {
			result.Files = []model.File{file}
		} else {
			result.Text = Excerpt(output, most, record.Key)
		}
	}
	return result, nil
}

// resultsLeftBehind answers the calls of an earlier run that ended in the middle
// of them. No provider takes a transcript with a call that has no result.
func (s *session) resultsLeftBehind(ctx context.Context) ([]model.Result, error) {
	turn := s.last()
	results := make([]model.Result, len(turn.Calls))
	for i, call := range turn.Calls {
		record, err := run.GetStep(ctx, s.DB, turn.Run, s.callKey(turn.Seq, i))
		if err == nil {
			results[i], err = s.resultOf(ctx, call, record, s.share(len(turn.Calls)))
		}
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

// MaxResult is how many bytes of one output a model is shown at once.
const MaxResult = 40_000

// share is how many bytes each of several results may have, so that together they
// fill half a request at most. No summary could make up for more, as it keeps the last exchange.
func (s *session) share(results int) int {
	const least = 2000
	return min(max(int(s.room())*model.BytesPerToken/2/results, least), MaxResult)
}

// Excerpt returns the start of a step's output as text, and says how to read the rest.
func Excerpt(output []byte, most int, stepKey string) string {
	if len(output) <= most {
		return strings.ToValidUTF8(string(output), "\uFFFD")
	}
	most = page.RuneStart(output, most)
	text := strings.ToValidUTF8(string(output[:most]), "\uFFFD") + fmt.Sprintf("\n[Cut off here, at %d of %d bytes.", most, len(output))
	if stepKey != "" {
		text += fmt.Sprintf(" %s with the step %q and the offset %d gives more.", toolbox.ReadResult, stepKey, most)
	}
	return text + "]"
}
