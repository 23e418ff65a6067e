package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/journal"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/schema"
)

const (
	maxListed  = 1000
	maxPreview = 2048 // bytes of an output in a list, and of a step's input and output
	maxWait    = 25 * time.Second
)

// Start starts a workflow by hand.
func (s *Service) Start(ctx context.Context, who auth.Identity, request client.RunRequest) (client.Run, error) {
	e, _, err := dispatch.Find(s.Reconciler.Current().Live.Company, request.Employee, request.Workflow)
	if err != nil {
		return client.Run{}, err
	}
	loosenedFrom, err := s.checkStart(who, e, request.Mode, request.Context)
	if err != nil {
		return client.Run{}, err
	}
	for key, value := range request.Inputs {
		if s.Gate.Secrets.In(value) || s.Gate.Secrets.In([]byte(key)) {
			return client.Run{}, fmt.Errorf("%w: an input holds a secret's value, which no run may carry", ErrInvalid)
		}
	}
	firing := dispatch.Request{
		Employee: e.Slug, Workflow: request.Workflow, Trigger: schema.TriggerManual,
		Inputs: request.Inputs, StartedBy: who.Person, Mode: request.Mode, LoosenedFrom: loosenedFrom, Context: request.Context,
	}
	if request.Key != "" {
		firing.Claim = "manual " + schema.DigestOf(who.Person, request.Key).String()
	}
	var id string
	err = s.DB.Update(ctx, func(tx *store.Tx) (err error) {
		id, err = s.Dispatcher.Start(tx, firing)
		return err
	})
	if err != nil && !errors.Is(err, dispatch.ErrDuplicate) {
		return client.Run{}, err
	}
	return s.outline(ctx, id)
}

// checkStart holds for any run that a person starts. Anyone may tighten its mode, and only an owner may loosen it.
func (s *Service) checkStart(who auth.Identity, e *schema.Employee, mode schema.Mode, context string) (loosenedFrom schema.Mode, err error) {
	if why := s.Gate.Pauses.Reason(e.Slug); why != "" {
		return 0, fmt.Errorf("%w: %s; an owner can run charter resume", dispatch.ErrInactive, why)
	} else if len(context) > maxContextKey || strings.ContainsFunc(context, unicode.IsControl) || s.Gate.Secrets.In([]byte(context)) {
		return 0, fmt.Errorf("%w: a context is one line of at most %d bytes, with no secret in it", ErrInvalid, maxContextKey)
	} else if mode > e.Mode {
		return e.Mode, require(who, schema.RoleOwner, "loosen a run's mode")
	}
	return 0, nil
}

// Cancel is anyone's.
func (s *Service) Cancel(ctx context.Context, who auth.Identity, id string) (client.Run, error) {
	if err := s.Runs.Cancel(ctx, id, who.Person); err != nil {
		return client.Run{}, err
	}
	return s.outline(ctx, id)
}

// List returns runs, the newest first.
func (s *Service) List(ctx context.Context, f client.RunFilter) ([]client.Run, error) {
	states := []string{"queued", "running", "waiting", "succeeded", "stopped", "failed", "cancelled"}
	if f.State != "" && !slices.Contains(states, f.State) {
		return nil, fmt.Errorf("%w: a run's state is %s, not %q", ErrInvalid, schema.ListOf(states, "or"), f.State)
	} else if f.Limit < 0 || f.Limit > maxListed {
		return nil, fmt.Errorf("%w: the limit is at most %d; page on with before", ErrInvalid, maxListed)
	}
	runs, err := run.List(ctx, s.DB, run.Filter{Employee: f.Employee, Workflow: f.Workflow, State: run.State(f.State), Before: f.Before, Limit: cmp.Or(f.Limit, 50)})
	listed := make([]client.Run, len(runs))
	for i := 0; i < len(runs) && err == nil; i++ {
		listed[i], err = s.present(ctx, &runs[i], maxPreview)
	}
	return listed, err
}

// Await returns a run with its steps: at once, or when it has settled, or when
// its version is no longer after. It gives up waiting after a while, and returns the run as it is.
func (s *Service) Await(ctx context.Context, id, after string, settled bool) (shown client.Run, err error) {
	r, err := run.Get(ctx, s.DB, id)
	if err != nil {
		return shown, err
	}
	err = s.awaitChange(ctx, r, func(last bool) (_ bool, err error) {
		// Steps are read only when they are wanted: a long loop changes many times.
		if shown, err = s.outline(ctx, id); err != nil || settled && !shown.Settled() && !last {
			return false, err
		}
		shown, err = s.detail(ctx, id)
		return shown.Version != after && (!settled || shown.Settled()), err
	})
	return shown, err
}

// awaitChange looks each time that a run or its context changes, until look is done or it has been a while.
func (s *Service) awaitChange(ctx context.Context, r *run.Run, look func(last bool) (done bool, err error)) error {
	changed, stop := s.Runs.Watch(r.ID, r.Context)
	defer stop()
	deadline := time.After(maxWait)
	for last := false; ; {
		if done, err := look(last); done || last || err != nil {
			return err
		}
		select {
		case <-changed:
			continue
		case <-deadline:
		case <-s.Runs.Draining():
		case <-ctx.Done():
		}
		last = true
	}
}

// Output returns the output of a run, or of one of its steps, whole.
func (s *Service) Output(ctx context.Context, id, key string) ([]byte, error) {
	r, err := run.Get(ctx, s.DB, id)
	if err != nil {
		return nil, err
	} else if key == "" {
		return r.Output.Bytes(ctx, s.DB)
	}
	step, err := run.GetStep(ctx, s.DB, id, key)
	if err != nil || step.State == "" {
		return nil, cmp.Or(err, fmt.Errorf("%w: %s has no step %q", ErrInvalid, id, key))
	}
	return step.Output.Bytes(ctx, s.DB)
}

func (s *Service) outline(ctx context.Context, id string) (client.Run, error) {
	r, err := run.Get(ctx, s.DB, id)
	if err != nil {
		return client.Run{}, err
	}
	return s.present(ctx, r, maxPreview)
}

func (s *Service) present(ctx context.Context, r *run.Run, most int) (client.Run, error) {
	output, size, err := r.Output.Preview(ctx, s.DB, most)
	var busy bool
	if err == nil && r.State == run.Waiting {
		busy, err = run.BusyBelow(ctx, s.DB, r)
	}
	return client.Run{
		Kind: string(r.Kind), Context: r.Context, Busy: busy,
		ID: r.ID, Employee: r.Employee, Workflow: r.Workflow, State: string(r.State), Reason: r.Reason, Output: string(output), OutputSize: size,
		Trigger: string(r.Trigger), StartedBy: r.StartedBy, Mode: r.Mode.String(), Parent: r.Parent, Commit: r.Commit,
		CreatedAt: r.CreatedAt.Time, EndedAt: r.EndedAt.Time,
	}, err
}

func (s *Service) detail(ctx context.Context, id string) (client.Run, error) {
	r, err := run.Get(ctx, s.DB, id)
	if err != nil {
		return client.Run{}, err
	}
	shown, errOutput := s.present(ctx, r, tool.MaxOutput)
	steps, errSteps := run.Steps(ctx, s.DB, id)
	entries, errEntries := journal.OfRun(ctx, s.DB, id)
	if err := cmp.Or(errOutput, errSteps, errEntries); err != nil {
		return shown, err
	}
	decisions := map[string][]client.Decision{}
	for _, e := range entries {
		if e.Event != journal.Succeeded && e.Event != journal.Failed {
			decisions[e.Step] = append(decisions[e.Step], client.Decision{Event: string(e.Event), Operation: e.Operation, Reason: e.Detail, Commit: e.Commit, At: e.At, Person: e.Person})
		}
	}
	version := []string{shown.State, shown.Reason, strconv.FormatBool(shown.Busy)}
	for _, step := range steps {
		if !step.State.Finished() {
			step.Output = run.Data{} // what it holds meanwhile is its driver's
		}
		input, _, errInput := step.Input.Preview(ctx, s.DB, maxPreview)
		output, size, errOutput := step.Output.Preview(ctx, s.DB, maxPreview)
		if err := cmp.Or(errInput, errOutput); err != nil {
			return shown, err
		}
		version = append(version, string(step.State), step.Error)
		shown.Steps = append(shown.Steps, client.Step{
			Key: step.Key, State: string(step.State), Input: string(input), Output: string(output), OutputSize: size, Error: step.Error,
			StartedAt: step.StartedAt.Time, EndedAt: step.EndedAt.Time, Decisions: decisions[step.Key],
		})
	}
	shown.Version = schema.DigestOf(version...).String()
	return shown, nil
}
