package conversation

import (
	"context"
	"slices"

	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/store"
)

// Entry is one message of a conversation.
type Entry struct {
	Seq int64 // from 1
	Run string
	// Author is set on the message that gives a run its task: a person, a coworker or a workflow.
	Author string
	// Problem says why a reply can't stand as an answer, such as that it was cut short.
	Problem string
	model.Message
	At store.Time
}

const entryColumns = `seq, run_id, author, problem, content, at`

func (e *Entry) columns() []any {
	return []any{&e.Seq, &e.Run, &e.Author, &e.Problem, store.JSON(&e.Message), &e.At}
}

// Append stores a message. Its Seq must be the next, so a turn that is stale can't add to the transcript.
func Append(tx *store.Tx, conversation string, e *Entry) error {
	e.At = store.Now()
	_, err := tx.Exec(`INSERT INTO messages (`+entryColumns+`, conversation) VALUES ($1, $2, $3, $4, $5, $6, $7)`, append(e.columns(), conversation)...)
	return err
}

// Window returns the messages that the summary doesn't stand for.
func (c *Conversation) Window(ctx context.Context, from store.Reader) ([]Entry, error) {
	return store.All(ctx, from, (*Entry).columns, `SELECT `+entryColumns+` FROM messages WHERE conversation = $1 AND seq >= $2 ORDER BY seq`, c.ID, c.Start)
}

// Latest returns the last messages that come after a Seq, the oldest first.
func Latest(ctx context.Context, from store.Reader, conversation string, after int64, limit int) ([]Entry, error) {
	entries, err := store.All(ctx, from, (*Entry).columns, `SELECT `+entryColumns+` FROM messages WHERE conversation = $1 AND seq > $2 ORDER BY seq DESC LIMIT $3`, conversation, after, limit)
	slices.Reverse(entries)
	return entries, err
}
