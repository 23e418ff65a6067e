// Package run keeps durable runs: it starts them, gives them turns, lets them
// wait and wakes them. A driver says what a run does. A waiting run is a row,
// and holds no goroutine.
//
// A node with room to spare takes a turn in the commit that gives it. Other turns
// go through River, which only this package imports. The state of a run is in
// this package's own tables, never in River's.
package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/schema"
)

// State is where a run stands.
type State string

const (
	Queued    State = "queued"
	Running   State = "running"
	Waiting   State = "waiting"
	Succeeded State = "succeeded"
	Stopped   State = "stopped" // a branch ended on empty output
	Failed    State = "failed"
	Cancelled State = "cancelled"
)

// Ended reports whether the state is final. A run that isn't stored yet has none.
func (s State) Ended() bool { return s != "" && s != Queued && s != Running && s != Waiting }

// Kind says which driver advances a run.
type Kind string

// Only a run of the first kind has a Workflow.
const (
	KindWorkflow Kind = "workflow"
	KindChat     Kind = "chat"    // an employee's answer to a person
	KindMessage  Kind = "message" // its answer to a coworker, or to a team
	KindHelper   Kind = "helper"
	KindCall     Kind = "call" // one call that an outside agent makes as the employee
)

// Run is one piece of work by one employee.
type Run struct {
	ID                 string
	Kind               Kind
	Employee, Workflow string
	Concurrency        int // how many runs of the workflow may have a turn at once
	Trigger            schema.TriggerType
	StartedBy          string
	// Mode is set if it differs from the employee's. If an owner loosened it,
	// LoosenedFrom is what the employee's was.
	Mode, LoosenedFrom schema.Mode

	// Work carries its cause: the run that handed it over, and the first of the chain.
	Parent, Root string
	Depth        int
	// Context is the matter that the work belongs to: a conversation, a key that
	// its caller gave, or else its chain. It follows the work.
	Context string
	// Confined is true of work that an isolated employee handed over. Whoever does it keeps what they learn in its context.
	Confined bool
	// Conversation is the one in which it answers a message, if it does.
	Conversation string
	// Thinks is true if it asks a model. Its turns are long and light, so they have workers of their own.
	Thinks bool

	Input      Data // a JSON object
	PayloadKey string
	Payload    Data // the value of the input named PayloadKey

	// The revision that it began in, and the digest of its workflow there. Both are empty until it begins.
	Commit, Instructions string
	// IsNew is true throughout the turn in which it begins, so it had no steps before that.
	IsNew bool

	State              State
	Reason             string // what it waits for, or why it didn't succeed
	Output             Data
	CreatedAt, EndedAt store.Time
}

// ModeIn is the mode that a run's calls have, given its employee's present
// one. A loosening lapses once the repository tightens the employee.
func (r *Run) ModeIn(employees schema.Mode) schema.Mode {
	switch {
	case r.Mode == 0:
		return employees
	case r.LoosenedFrom != 0 && employees >= r.LoosenedFrom:
		return r.Mode
	}
	return min(r.Mode, employees)
}

// Desk is whose files and memory the run may touch, given the versions of its employee that bear on it.
func (r *Run) Desk(versions ...*schema.Employee) workspace.Desk {
	if r.Confined {
		return workspace.Desk{Employee: r.Employee, Context: r.Context}
	}
	return workspace.DeskOf(r.Employee, r.Context, versions...)
}

const runColumns = `id, kind, employee, workflow, concurrency, trigger_type, started_by, mode, loosened_from,
	parent, root, depth, context, confined, conversation, thinks, input, payload_key, payload, commit_hash, instructions, state, reason, output, created_at, ended_at`

func (r *Run) columns() []any {
	return []any{
		&r.ID, &r.Kind, &r.Employee, &r.Workflow, &r.Concurrency, &r.Trigger, &r.StartedBy, &r.Mode, &r.LoosenedFrom,
		&r.Parent, &r.Root, &r.Depth, &r.Context, &r.Confined, &r.Conversation, &r.Thinks, &r.Input, &r.PayloadKey, &r.Payload, &r.Commit, &r.Instructions, &r.State, &r.Reason, &r.Output, &r.CreatedAt, &r.EndedAt,
	}
}

// ErrNotFound is for an id that names no run, or one past its retention.
var ErrNotFound = errors.New("there is no such run")

// Get returns one run.
func Get(ctx context.Context, from store.Reader, id string) (*Run, error) {
	runs, err := store.All(ctx, from, (*Run).columns, `SELECT `+runColumns+` FROM runs WHERE id = $1`, id)
	if err != nil {
		return nil, err
	} else if len(runs) == 0 {
		return nil, fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return &runs[0], nil
}

// RequireOpen fails a change with ErrCancelled if a run has ended.
func RequireOpen(tx *store.Tx, id string) {
	tx.Require(ErrCancelled, `SELECT ended_at IS NULL FROM runs WHERE id = $1`, id)
}

// Filter picks runs. What is zero matches all.
type Filter struct {
	Employee, Workflow string
	Kind               Kind
	Context            string
	Unconfined         bool
	State              State
	Before             string // a run's id, to page from
	Limit              int
}

// List returns runs, the newest first.
func List(ctx context.Context, from store.Reader, f Filter) ([]Run, error) {
	var where store.Where
	store.Add(&where, "employee = ?", f.Employee)
	store.Add(&where, "workflow = ? AND workflow <> ''", f.Workflow) // the condition of its index
	store.Add(&where, "kind = ?", f.Kind)
	store.Add(&where, "context = ?", f.Context)
	store.Add(&where, "confined <> ?", f.Unconfined)
	store.Add(&where, "state = ?", f.State)
	store.Add(&where, "seq < (SELECT seq FROM runs WHERE id = ?)", f.Before)
	query := fmt.Sprintf(`SELECT %s FROM runs%s ORDER BY seq DESC LIMIT $%d`, runColumns, &where, len(where.Args)+1)
	return store.All(ctx, from, (*Run).columns, query, append(where.Args, f.Limit)...)
}

// CountOpen counts the runs that haven't ended.
func CountOpen(ctx context.Context, from store.Reader) (map[State]int, error) {
	var queued, running, waiting int
	err := from.QueryRowContext(ctx, `SELECT count(*) FILTER (WHERE state = 'queued'), count(*) FILTER (WHERE state = 'running'),
		count(*) FILTER (WHERE state = 'waiting') FROM runs INDEXED BY runs_open WHERE ended_at IS NULL`).Scan(&queued, &running, &waiting)
	return map[State]int{Queued: queued, Running: running, Waiting: waiting}, err
}

// HasOpen reports whether a workflow has a run that hasn't ended.
func HasOpen(ctx context.Context, from store.Reader, employee, workflow string) (open bool, err error) {
	err = from.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM runs INDEXED BY runs_open
		WHERE ended_at IS NULL AND employee = $1 AND workflow = $2)`, employee, workflow).Scan(&open)
	return open, err
}

// CountNotBegun counts the runs in a workflow's line, with those that a pause holds there.
func CountNotBegun(ctx context.Context, from store.Reader, employee, workflow string) (count int, err error) {
	err = from.QueryRowContext(ctx, `SELECT count(*) FROM runs INDEXED BY runs_not_begun
		WHERE commit_hash = '' AND ended_at IS NULL AND employee = $1 AND workflow = $2`, employee, workflow).Scan(&count)
	return count, err
}

// CountWaitingCalls counts the runs of KindCall that wait in one of an employee's contexts.
func CountWaitingCalls(ctx context.Context, from store.Reader, employee, context string) (count int, err error) {
	err = from.QueryRowContext(ctx, `SELECT count(*) FROM runs WHERE ended_at IS NULL AND employee = $1 AND workflow = '' AND state = 'waiting'
		AND kind = $2 AND context = $3`, employee, KindCall, context).Scan(&count)
	return count, err
}
