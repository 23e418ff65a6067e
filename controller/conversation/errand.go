package conversation

import (
	"context"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
)

// Errand is a run that a conversation has set off, and whose result it hasn't had yet.
type Errand struct {
	Run, Conversation string
	Top               string // the conversation at the head of the helpers
	CallKey           string // of the call that set it off
	Label             string
	Awaited           bool // the call waits a while for it
	StartedAt         store.Time

	// From its run.
	Sender string // the run that set it off
	State  run.State
}

const errandColumns = `run_id, conversation, top, call_key, label, awaited, started_at`

func (e *Errand) columns() []any {
	return []any{&e.Run, &e.Conversation, &e.Top, &e.CallKey, &e.Label, &e.Awaited, &e.StartedAt}
}

// Send stores an errand. Its run must be stored already.
func Send(tx *store.Tx, e Errand) error {
	e.StartedAt = store.Now()
	_, err := tx.Exec(`INSERT INTO errands (`+errandColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7)`, e.columns()...)
	return err
}

func findErrands(ctx context.Context, from store.Reader, condition, value string) ([]Errand, error) {
	return store.All(ctx, from, func(e *Errand) []any { return append(e.columns(), &e.Sender, &e.State) },
		`SELECT run_id, errands.conversation, top, call_key, label, awaited, started_at, parent, state
		FROM errands JOIN runs ON runs.id = run_id WHERE `+condition+` ORDER BY runs.seq`, value)
}

// ErrandsOf returns a conversation's errands, the oldest first.
func ErrandsOf(ctx context.Context, from store.Reader, conversation string) ([]Errand, error) {
	return findErrands(ctx, from, `errands.conversation = $1`, conversation)
}

// ErrandOf returns the errand that a run is, or nil.
func ErrandOf(ctx context.Context, from store.Reader, runID string) (*Errand, error) {
	found, err := findErrands(ctx, from, `run_id = $1`, runID)
	if len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// CountHelpers counts those that haven't ended, at every level under a conversation.
func CountHelpers(ctx context.Context, from store.Reader, top string) (count int, err error) {
	err = from.QueryRowContext(ctx, `SELECT count(*) FROM errands JOIN runs ON runs.id = run_id WHERE top = $1 AND kind = $2 AND ended_at IS NULL`, top, run.KindHelper).Scan(&count)
	return count, err
}

// Reported closes an errand, in the transaction that stores its result.
func Reported(tx *store.Tx, runID string) error {
	_, err := tx.Exec(`DELETE FROM errands WHERE run_id = $1`, runID)
	return err
}
