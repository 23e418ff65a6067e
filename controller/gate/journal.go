package gate

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/controller/store"
)

// Event is what one entry of the journal records. A person's answer is an
// entry too, under the answer's own name.
type Event string

const (
	EventAllowed   Event = "allowed" // the intent: the call is made next
	EventAsked     Event = "asked"
	EventDenied    Event = "denied"
	EventSucceeded Event = "succeeded"
	EventFailed    Event = "failed"
	EventUnknown   Event = "unknown"
	EventPaused    Event = "paused"
	EventResumed   Event = "resumed"
)

// Entry is one row of the journal, which is only ever appended to.
type Entry struct {
	Seq          int64           `json:"seq"`
	Time         store.Time      `json:"time"`
	Event        Event           `json:"event"`
	Run          string          `json:"run"`
	Step         string          `json:"step"`
	Employee     string          `json:"employee"`
	Operation    string          `json:"operation"`
	Args         json.RawMessage `json:"args"`
	Counterparty string          `json:"counterparty"`
	Detail       string          `json:"detail"` // the reason for a verdict, or the start of a result
	Commit       string          `json:"commit"`
	At           string          `json:"at"`
	Person       string          `json:"person"`
	Hash         string          `json:"hash"`
}

const entryColumns = `seq, at, event, run_id, step_key, employee, operation, args, counterparty, detail, commit_hash, place, person, hash`

func (e *Entry) columns() []any {
	return []any{
		&e.Seq, &e.Time, &e.Event, &e.Run, &e.Step, &e.Employee, &e.Operation, (*[]byte)(&e.Args),
		&e.Counterparty, &e.Detail, &e.Commit, &e.At, &e.Person, &e.Hash,
	}
}

// seal chains an entry to the one before it, so that changing or removing one shows.
func (e *Entry) seal(previous string) string {
	hash := sha256.New()
	for _, field := range []string{
		previous, fmt.Sprint(e.Seq), fmt.Sprint(e.Time.UnixMilli()), string(e.Event), e.Run, e.Step, e.Employee,
		e.Operation, string(e.Args), e.Counterparty, e.Detail, e.Commit, e.At, e.Person,
	} {
		fmt.Fprintf(hash, "%d:%s", len(field), field)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func appendEntry(tx *store.Tx, e Entry) error {
	last, err := store.All(context.Background(), tx, func(e *Entry) []any { return []any{&e.Seq, &e.Hash} }, `SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1`)
	if err != nil {
		return err
	}
	previous := append(last, Entry{})[0]
	if e.Seq, e.Time = previous.Seq+1, store.Now(); e.Args == nil {
		e.Args = json.RawMessage("null")
	}
	e.Hash = e.seal(previous.Hash)
	_, err = tx.Exec(`INSERT INTO journal (`+entryColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`, e.columns()...)
	return err
}

func (p *passage) journal(tx *store.Tx, event Event, detail, approver string) error {
	e := Entry{
		Event: event, Run: p.Run.ID, Step: p.Step.Key, Employee: p.Run.Employee, Operation: p.call.Operation,
		Counterparty: p.Secrets.MaskText(p.args.Counterparty), Detail: detail, Person: approver,
		Commit: cmp.Or(p.decidedBy, p.state.Live.Commit), At: p.decision.At.String(),
	}
	if event != EventSucceeded && event != EventFailed {
		e.Args = p.call.Args
	}
	return appendEntry(tx, e)
}

// Answer gives a person's answer to an item of the inbox, and puts it on record.
func (g *Gate) Answer(tx *store.Tx, item *inbox.Item, answer inbox.Answer, person, note string) error {
	note = g.Secrets.MaskText(note)
	if err := inbox.Reply(tx, g.Runs, item, answer, person, note); err != nil || item.Kind == inbox.KindNotice {
		return err
	}
	return appendEntry(tx, Entry{
		Event: Event(answer), Run: item.Run, Step: item.Step, Employee: item.Employee, Operation: item.Operation,
		Detail: note, Commit: g.Current().Live.Commit, Person: person,
	})
}

// Entries returns the journal of one run, in order.
func Entries(ctx context.Context, from store.Reader, runID string) ([]Entry, error) {
	return store.All(ctx, from, (*Entry).columns, `SELECT `+entryColumns+` FROM journal WHERE run_id = $1 ORDER BY seq`, runID)
}

// maxExcerpt is how much of a result the journal keeps. The run has it whole.
const maxExcerpt = 1024

func excerpt(output []byte) string {
	text := strings.ToValidUTF8(string(output[:min(len(output), maxExcerpt)]), "\uFFFD")
	if len(output) > maxExcerpt {
		text += fmt.Sprintf("… (%d bytes, sha256 %x)", len(output), sha256.Sum256(output))
	}
	return text
}
