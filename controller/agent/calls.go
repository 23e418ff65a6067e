package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/conversation"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/controller/toolbox"
	"github.com/charter-controller/charter/schema"
)

const (
	maxCalls      = 64 // of one turn
	maxSideBySide = 8
	maxLoaded     = 100 // tools that are loaded at the start, or on need
)

// attempt is one of a turn's calls, and how far it has come.
type attempt struct {
	model.Call
	tool   tool.Tool
	record run.Step
	err    error
}

func (s *session) callKey(seq int64, i int) string {
	return fmt.Sprintf("%sturn-%d.%d", s.prefix, seq, i+1)
}

// makeCalls takes the last turn's calls through the gate. Reads that stand
// together go side by side, and changes go in order. A call that waits for a person
// holds up none after it, so that all of a turn's asks can be answered at once.
func (s *session) makeCalls(ctx context.Context) (*Result, error) {
	turn, live := s.last(), s.Current().Live
	attempts := make([]attempt, len(turn.Calls))
	var reads sync.WaitGroup
	room := make(chan struct{}, maxSideBySide)
	for i := range attempts {
		a := &attempts[i]
		a.Call, a.record.Key = turn.Calls[i], s.callKey(turn.Seq, i)
		var unknown error
		if a.tool, unknown = s.kit.Find(live, a.Name); i >= maxCalls {
			unknown = fmt.Errorf("one turn may make %d calls at most", maxCalls)
		}
		if unknown == nil && live.Company.Catalog.Lookup(a.tool.Operation).Mark == schema.MarkRead {
			room <- struct{}{}
			reads.Go(func() { a.err = s.pass(ctx, a, nil); <-room })
			continue
		}
		reads.Wait()
		if a.err = s.pass(ctx, a, unknown); a.err != nil {
			return nil, a.err
		} else if s.inDoubt(a) {
			// The model would only try again, and a second try may be a second payment.
			return &Result{State: run.StepUncertain, Reason: fmt.Sprintf("%s may or may not have had its effect: %s", a.tool.Operation, a.record.Error)}, nil
		}
	}
	reads.Wait()
	for _, a := range attempts {
		if a.err != nil {
			return nil, a.err
		} else if a.record.State == run.StepWaiting {
			return &Result{State: run.StepWaiting, Reason: a.record.Error}, nil
		}
	}
	return s.giveResults(ctx, attempts)
}

func (s *session) inDoubt(a *attempt) bool {
	cutOff := a.record.State == run.StepUncertain || a.record.State == run.StepInterrupted
	return cutOff && s.Current().Live.Company.Catalog.Lookup(a.tool.Operation).Mark.Gated()
}

// pass brings a call's record up to date. One that can't be made at all fails without reaching the gate.
func (s *session) pass(ctx context.Context, a *attempt, refusal error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("a fault in Charter, in the tool %s: %v", a.Name, cause)
		}
	}()
	if a.record, err = run.GetStep(ctx, s.DB, s.run.ID, a.record.Key); err != nil || a.record.State.Finished() {
		return err
	} else if err := s.mayGoOn(ctx); err != nil {
		return err
	}
	defer s.heard()
	args := cmp.Or(strings.TrimSpace(a.Args), "{}")
	if refusal == nil && (!gjson.Valid(args) || args[0] != '{') {
		refusal = errors.New("the arguments must be one JSON object")
	}
	bind := s.kit.Bind(a.tool, []byte(args), a.record.Key)
	switch {
	case args == withheldArgs && refusal == nil:
		bind = toolbox.Refused(tool.Call{Operation: a.tool.Operation, Barred: gate.ReasonSecret})
	case refusal != nil && a.record.State != "":
		if bind, err = s.bindGone(ctx, s.run, a.record.Key, refusal); err != nil {
			return err
		}
	case refusal != nil:
		a.record.State, a.record.Input, a.record.Error = run.StepFailed, run.DataOf([]byte(a.Args)), refusal.Error()
		return s.Runs.Save(ctx, s.run.ID, &a.record)
	}
	a.record, err = s.Gate.Pass(ctx, gate.Request{Run: s.run, Began: s.kit.Began, Step: a.record, Bind: bind})
	return err
}

// bindGone is for a call whose tool a push took away midway. The gate knows what is left to settle.
func (a *Agent) bindGone(ctx context.Context, r *run.Run, stepKey string, why error) (toolbox.Binder, error) {
	operation, err := a.Gate.OperationOf(ctx, r.ID, stepKey)
	return toolbox.Refused(tool.Call{Operation: operation, Barred: why.Error()}), err
}

// giveResults stores what came of a turn's calls, once the work that they wait for has come back or been left to go on.
func (s *session) giveResults(ctx context.Context, attempts []attempt) (*Result, error) {
	errands, err := conversation.ErrandsOf(ctx, s.DB, s.c.ID)
	if err != nil {
		return nil, err
	}
	message := model.Message{Role: model.User}
	var reported []conversation.Errand
	for _, a := range attempts {
		result, err := s.resultOf(ctx, a.Call, a.record, s.share(len(attempts)))
		if err != nil {
			return nil, err
		}
		for _, errand := range errands {
			if errand.CallKey != toolbox.CallKey(s.run.ID, a.record.Key) || !errand.Awaited {
				continue
			} else if waiting := awaiting(errand); waiting != nil {
				return waiting, nil
			}
			report, err := s.report(ctx, errand)
			if result.Text += "\n\n" + report; err != nil {
				return nil, err
			} else if errand.State.Ended() {
				reported = append(reported, errand)
			}
		}
		message.Results = append(message.Results, result)
		s.note(a, result)
	}
	return nil, s.say(ctx, conversation.Entry{Message: message}, func(tx *store.Tx) error {
		return errors.Join(s.c.SaveProgress(tx), closeErrands(tx, reported))
	})
}

// note loads the tools that a call used or found, and keeps score of the required ones.
func (s *session) note(a attempt, result model.Result) {
	names := []string{a.tool.Name}
	if a.tool.Name == toolbox.FindTools {
		for _, name := range gjson.Get(result.Text, "loaded.#.name").Array() {
			names = append(names, name.Str)
		}
	}
	for _, name := range names {
		if name != "" && !slices.Contains(s.c.Loaded, name) {
			s.c.Loaded = append(s.c.Loaded[max(len(s.c.Loaded)-maxLoaded+1, 0):], name)
		}
	}
	for _, entry := range s.required {
		// Only a success outweighs a denial, or a later slip would turn it into a failure that on_error may skip.
		before := s.c.Required[entry].State
		if a.tool.Name != "" && toolbox.Means(entry, a.tool) && !succeeded(before) && (before != run.StepDenied || succeeded(a.record.State)) {
			if s.c.Required == nil {
				s.c.Required = map[string]conversation.Use{}
			}
			s.c.Required[entry] = conversation.Use{State: a.record.State, Error: a.record.Error}
		}
	}
}

func succeeded(state run.StepState) bool { return state == run.StepSucceeded || state == run.StepEmpty }
