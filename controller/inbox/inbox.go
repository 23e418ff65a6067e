// Package inbox keeps what waits for a person. An item is a row, so it
// outlives a restart, and it takes one answer only.
//
// It doesn't judge who may answer; the service does that.
package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
)

// Kind says what is wanted of a person.
type Kind string

const (
	KindAsk     Kind = "ask"     // approve or reject a call
	KindUnknown Kind = "unknown" // a call was cut off: find out whether it had its effect
	KindNotice  Kind = "notice"  // only to be read
	// KindProposal is a change to the company, for an owner to approve or reject. No run waits for it.
	KindProposal Kind = "proposal"
	// These two stand while their cause does, and take no answer.
	KindConnect Kind = "connect" // an employee lacks something
	KindHeld    Kind = "held"    // the branch's tip isn't live
)

// Answer is empty while an item waits.
type Answer string

const (
	Approved  Answer = "approved"
	Rejected  Answer = "rejected"
	Done      Answer = "done"      // an unknown outcome did happen, or a notice was read
	Retry     Answer = "retry"     // an unknown outcome didn't
	Withdrawn Answer = "withdrawn" // its run ended first, or its cause has passed
	Expired   Answer = "expired"
)

// Item is one thing that waits, or waited, for a person.
type Item struct {
	Seq       int64
	ID        string
	Kind      Kind
	Employee  string
	Operation string
	Args      json.RawMessage
	Via       string // the connection that would perform it
	Summary   string
	Reason    string
	At        string // the line that made it ask
	OwnerOnly bool
	Run       string
	Step      string
	CreatedAt store.Time

	Answer     Answer
	AnsweredBy string
	AnsweredAt store.Time
	Note       string
}

const itemColumns = `id, kind, employee, operation, args, via, summary, reason, place, owner_only, run_id, step_key, created_at, answer, answered_by, note, answered_at`

func (i *Item) columns() []any {
	return []any{
		&i.ID, &i.Kind, &i.Employee, &i.Operation, (*[]byte)(&i.Args), &i.Via, &i.Summary, &i.Reason, &i.At,
		&i.OwnerOnly, &i.Run, &i.Step, &i.CreatedAt, &i.Answer, &i.AnsweredBy, &i.Note, &i.AnsweredAt,
	}
}

var (
	ErrNotFound = errors.New("there is no such item in the inbox")
	ErrAnswered = errors.New("it no longer waits")
)

// Add stores an item, and gives it its id.
func Add(tx *store.Tx, item *Item) error {
	item.ID, item.CreatedAt = store.NewID(string(item.Kind)), store.Now()
	if item.Args == nil {
		item.Args = json.RawMessage("{}")
	}
	_, err := tx.Exec(`INSERT INTO inbox (`+itemColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)`, item.columns()...)
	return err
}

func find(ctx context.Context, from store.Reader, clauses string, args ...any) ([]Item, error) {
	return store.All(ctx, from, func(i *Item) []any { return append(i.columns(), &i.Seq) }, `SELECT `+itemColumns+`, seq FROM inbox WHERE `+clauses, args...)
}

func one(ctx context.Context, from store.Reader, condition string, args ...any) (*Item, error) {
	items, err := find(ctx, from, condition+` ORDER BY seq DESC LIMIT 1`, args...)
	if err != nil {
		return nil, err
	} else if len(items) == 0 {
		return nil, ErrNotFound
	}
	return &items[0], nil
}

// Get returns an item, answered or not.
func Get(ctx context.Context, from store.Reader, id string) (*Item, error) {
	return one(ctx, from, `id = $1`, id)
}

// Latest returns the last item that a step of a run has raised.
func Latest(ctx context.Context, from store.Reader, runID, step string) (*Item, error) {
	return one(ctx, from, `run_id = $1 AND step_key = $2`, runID, step)
}

// Waiting returns the oldest items that have no answer, after the one with the given id, if any.
func Waiting(ctx context.Context, from store.Reader, after string, limit int) ([]Item, error) {
	return find(ctx, from, `answer = '' AND seq > coalesce((SELECT seq FROM inbox WHERE id = $1), 0) ORDER BY seq LIMIT $2`, after, limit)
}

// AskedBefore returns asks that were raised before a time, and still wait.
func AskedBefore(ctx context.Context, from store.Reader, cutoff time.Time, limit int) ([]Item, error) {
	return find(ctx, from, `answer = '' AND kind = 'ask' AND created_at < $1 ORDER BY created_at LIMIT $2`, store.Time{Time: cutoff}, limit)
}

// Reply records the one answer to an item, and wakes the run that waits for it.
func Reply(tx *store.Tx, runs *run.Engine, item *Item, answer Answer, person, note string) error {
	if item.Answer != "" {
		return fmt.Errorf("%w: %s was %s", ErrAnswered, item.ID, item.outcome())
	}
	item.Answer, item.AnsweredBy, item.Note = answer, person, note
	if _, err := tx.Exec(`UPDATE inbox SET answer = $2, answered_by = $3, note = $4, answered_at = $5 WHERE id = $1`, item.ID, answer, person, note, store.Now()); err != nil {
		return err
	}
	return runs.Signal(tx, item.Run)
}

func (i *Item) outcome() string {
	switch i.Answer {
	case Withdrawn:
		return "withdrawn"
	case Expired:
		return "left until it expired"
	}
	return fmt.Sprintf("answered by %s (%s)", i.AnsweredBy, i.Answer)
}

// Withdraw closes the asks of a run that has ended. An unknown outcome stays,
// since someone must still find out what happened.
func Withdraw(tx *store.Tx, r *run.Run) {
	tx.Write(`UPDATE inbox SET answer = $2, answered_at = $3 WHERE run_id = $1 AND kind = 'ask' AND answer = ''`, r.ID, Withdrawn, store.Now())
}

// DropAnsweredBefore forgets old answers, unless their run is still kept. The journal has them.
func DropAnsweredBefore(tx *store.Tx, cutoff time.Time) error {
	_, err := tx.Exec(`DELETE FROM inbox WHERE answered_at < $1 AND NOT EXISTS (SELECT 1 FROM runs WHERE runs.id = inbox.run_id)`, store.Time{Time: cutoff})
	return err
}

// OfRun returns the items that hold up a run.
func OfRun(ctx context.Context, from store.Reader, runID string) ([]Item, error) {
	return find(ctx, from, `run_id = $1 AND answer = '' AND kind IN ('ask', 'unknown') ORDER BY seq`, runID)
}

// Public is the item as people are shown it.
func (i *Item) Public() client.Item {
	return client.Item{
		ID: i.ID, Kind: string(i.Kind), Employee: i.Employee, Operation: i.Operation, Args: i.Args, Summary: i.Summary,
		Reason: i.Reason, At: i.At, OwnerOnly: i.OwnerOnly, Run: i.Run, CreatedAt: i.CreatedAt.Time, Answer: string(i.Answer),
	}
}
