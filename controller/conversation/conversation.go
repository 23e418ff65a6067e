// Package conversation stores what is said to a model and by it: a chat, a
// helper's task, a coworker's message or a workflow's step. A run goes on from
// these rows after a crash or a wait, without asking the model again.
//
// It calls no model and decides nothing.
package conversation

import (
	"context"
	"errors"
	"fmt"

	"github.com/charter-controller/charter/controller/budget"
	"github.com/charter-controller/charter/controller/model"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
)

// Conversation is one transcript, with what holds for all of it.
type Conversation struct {
	ID, Employee string
	Person       string // whose chat it is, if it is one
	Context      string
	Setup
	Progress
	Run       string // its latest
	UpdatedAt store.Time
}

// Setup is fixed when a conversation starts.
type Setup struct {
	Title string `json:"title,omitempty"`
	Model string `json:"model,omitempty"`
	// Scope and Only narrow its tools, and those of its helpers.
	Scope string   `json:"scope,omitempty"`
	Only  []string `json:"only,omitempty"`
	// Limits are those of a workflow and its step, which their helpers share.
	Limits []budget.Limit `json:"limits,omitempty"`

	// A helper has a type, a level from 1, and the conversation at the head of it and its fellows.
	HelperType string `json:"helper_type,omitempty"`
	Level      int    `json:"level,omitempty"`
	Top        string `json:"top,omitempty"`
}

// Progress is what a conversation has gathered.
type Progress struct {
	Loaded []string `json:"loaded,omitempty"` // tools that are offered with their schemas
	// Summary stands for the messages before Start.
	Summary string `json:"summary,omitempty"`
	Start   int64  `json:"start,omitempty"`
	// Required has, for each tool that a step requires, its success, or else its denial or its last failure.
	Required map[string]Use `json:"required,omitempty"`
}

// Use is how a call ended.
type Use struct {
	State run.StepState `json:"state"`
	Error string        `json:"error,omitempty"`
}

// Opening is the input of a run that answers a message.
type Opening struct {
	From  string       `json:"from,omitempty"`
	Team  string       `json:"team,omitempty"`
	Text  string       `json:"text,omitempty"`
	Files []model.File `json:"files,omitempty"`
}

// MaxText bounds one message from a person or a coworker.
const MaxText = 256 << 10

// ErrNotFound is for an id that names no conversation, or one past its retention.
var ErrNotFound = errors.New("there is no such conversation")

const conversationColumns = `id, employee, person, context, setup, progress, run_id, updated_at`

func (c *Conversation) columns() []any {
	return []any{&c.ID, &c.Employee, &c.Person, &c.Context, store.JSON(&c.Setup), store.JSON(&c.Progress), &c.Run, &c.UpdatedAt}
}

// Create stores a conversation. Its run must be stored already.
func Create(tx *store.Tx, c *Conversation) error {
	c.UpdatedAt = store.Now()
	_, err := tx.Exec(`INSERT INTO conversations (`+conversationColumns+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, c.columns()...)
	return err
}

// Keep makes a conversation last as long as a newer run of it does.
func Keep(tx *store.Tx, id, runID string) error {
	_, err := tx.Exec(`UPDATE conversations SET run_id = $2, updated_at = $3 WHERE id = $1`, id, runID, store.Now())
	return err
}

// SaveProgress stores what has been gathered.
func (c *Conversation) SaveProgress(tx *store.Tx) error {
	_, err := tx.Exec(`UPDATE conversations SET progress = $2 WHERE id = $1`, c.ID, store.JSON(&c.Progress))
	return err
}

// Get returns one conversation.
func Get(ctx context.Context, from store.Reader, id string) (*Conversation, error) {
	found, err := store.All(ctx, from, (*Conversation).columns, `SELECT `+conversationColumns+` FROM conversations WHERE id = $1`, id)
	if err != nil {
		return nil, err
	} else if len(found) == 0 {
		return nil, fmt.Errorf("%w: %q", ErrNotFound, id)
	}
	return &found[0], nil
}

// ChatsOf returns a person's chats with one employee or all, the latest first.
func ChatsOf(ctx context.Context, from store.Reader, person, employee string, limit int) ([]Conversation, error) {
	condition := `employee = $2`
	if employee == "" {
		condition = `$2 = ''`
	}
	return store.All(ctx, from, (*Conversation).columns, `SELECT `+conversationColumns+` FROM conversations
		WHERE person = $1 AND person <> '' AND `+condition+` ORDER BY updated_at DESC LIMIT $3`, person, employee, limit)
}
