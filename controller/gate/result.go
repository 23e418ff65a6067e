package gate

import (
	"bytes"
	"errors"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

// conclude records a call's result.
func (p *passage) conclude(tx *store.Tx, output []byte, failure error) error {
	result, detail := p.resultOf(output, failure)
	if failure != nil && p.resumed && p.mark() != schema.MarkRead { // this failure says nothing of the first try
		return p.raise(tx, inbox.KindUnknown, journal.Unknown, "the controller stopped during the call, and repeating it failed: "+detail)
	}
	return p.record(tx, result, detail)
}

// resultOf returns the step as a call leaves it, and what the journal says of that. A failure
// that may have had its effect is not one to try again, unless doing so is harmless.
func (p *passage) resultOf(output []byte, failure error) (result run.Step, detail string) {
	result = p.Step
	if failure == nil {
		output = p.Secrets.Mask(output)
		if result.State, result.Output, result.Error = run.StepSucceeded, run.DataOf(output), ""; len(bytes.TrimSpace(output)) == 0 {
			result.State = run.StepEmpty
		}
		return result, excerpt(output)
	}
	result.State, result.Output, result.Error = run.StepFailed, run.Data{}, p.Secrets.MaskText(failure.Error())
	if errors.As(failure, new(tool.Uncertain)) && p.mark() != schema.MarkRead {
		if result.State = run.StepUncertain; p.call.Repeatable {
			result.State = run.StepInterrupted
		}
	}
	return result, result.Error
}

func (p *passage) record(tx *store.Tx, result run.Step, detail string) error {
	event := journal.Failed
	if result.State == run.StepSucceeded || result.State == run.StepEmpty {
		event = journal.Succeeded
	}
	if err := p.journal(tx, event, detail, ""); err != nil {
		return err
	}
	p.Step = result
	p.Runs.Record(tx, p.Run.ID, &p.Step)
	return nil
}
