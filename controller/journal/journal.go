// Package journal is the record of what employees did and who let them. It is
// only ever appended to, and each entry's hash covers the one before it.
//
// It decides nothing, and takes text that has had its secrets masked.
package journal

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strconv"

	"github.com/charter-controller/charter/controller/store"
)

// Event is what one entry records. An answer to an item of the inbox is an
// entry too, under the answer's own name.
type Event string

const (
	Allowed   Event = "allowed" // the intent: the call is made next
	Asked     Event = "asked"
	Denied    Event = "denied"
	Succeeded Event = "succeeded"
	Failed    Event = "failed"
	Unknown   Event = "unknown"
	Paused    Event = "paused"
	Resumed   Event = "resumed"
)

// Entry is one row of the journal.
type Entry struct {
	Seq                 int64
	Time                store.Time
	Event               Event
	Run, Step           string
	Employee, Operation string
	Args                json.RawMessage
	Counterparty        string
	Detail              string // the reason for a verdict, or the start of a result
	Commit, At          string // the revision and the line that decided
	Person              string // who answered, or on whose answer the call was made
	GrantedBy           string // for a standing grant: the commit that gave it, and who signed
	Hash                string
}

const entryColumns = `seq, at, event, run_id, step_key, employee, operation, args, counterparty, detail, commit_hash, place, person, granted_by, hash`

func (e *Entry) columns() []any {
	return []any{
		&e.Seq, &e.Time, &e.Event, &e.Run, &e.Step, &e.Employee, &e.Operation, (*[]byte)(&e.Args),
		&e.Counterparty, &e.Detail, &e.Commit, &e.At, &e.Person, &e.GrantedBy, &e.Hash,
	}
}

func (e *Entry) seal(previous string) string {
	text := make([]byte, 0, 1024)
	for _, field := range []string{
		previous, strconv.FormatInt(e.Seq, 10), strconv.FormatInt(e.Time.UnixMilli(), 10), string(e.Event), e.Run, e.Step, e.Employee,
		e.Operation, string(e.Args), e.Counterparty, e.Detail, e.Commit, e.At, e.Person, e.GrantedBy,
	} {
		text = append(append(strconv.AppendInt(text, int64(len(field)), 10), ':'), field...)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// head is the end of the chain.
type head struct {
	seq  int64
	hash string
}

// Append adds an entry, in the transaction of whatever it records.
func Append(tx *store.Tx, e Entry) error {
	last := store.Memo[head](tx)
	if last.seq == 0 {
		err := tx.QueryRow(`SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1`).Scan(&last.seq, &last.hash)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
	if e.Seq, e.Time = last.seq+1, store.Now(); e.Args == nil {
		e.Args = json.RawMessage("null")
	}
	for _, text := range []*string{&e.Step, &e.Employee, &e.Operation, &e.Counterparty, &e.Detail, &e.At} {
		*text = store.Text(*text) // the hash is of what is stored
	}
	e.Hash = e.seal(last.hash)
	*last = head{e.Seq, e.Hash}
	tx.Write(`INSERT INTO journal (`+entryColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)`, e.columns()...)
	return nil
}

// OfRun returns one run's entries, in order.
func OfRun(ctx context.Context, from store.Reader, runID string) ([]Entry, error) {
	return store.All(ctx, from, (*Entry).columns, `SELECT `+entryColumns+` FROM journal WHERE run_id = $1 ORDER BY seq`, runID)
}

// LastIntent returns the entry that last allowed a step's call, or nil if none did.
func LastIntent(ctx context.Context, from store.Reader, runID, step string) (*Entry, error) {
	intents, err := store.All(ctx, from, (*Entry).columns, `SELECT `+entryColumns+` FROM journal
		WHERE run_id = $1 AND step_key = $2 AND event = $3 ORDER BY seq DESC LIMIT 1`, runID, step, Allowed)
	if err != nil || len(intents) == 0 {
		return nil, err
	}
	return &intents[0], nil
}
