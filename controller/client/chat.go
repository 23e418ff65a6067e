package client

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/charter-controller/charter/schema"
)

// ChatRequest is a person's message to an employee or a team.
type ChatRequest struct {
	To      string       `json:"to"`
	Message string       `json:"message"`
	Files   []Attachment `json:"files,omitempty"`
	// Conversation continues one of the person's own. Context and Scope are fixed when it starts.
	Conversation string      `json:"conversation,omitempty"`
	Context      string      `json:"context,omitempty"`
	Scope        string      `json:"scope,omitempty"`
	Mode         schema.Mode `json:"mode,omitempty"`
}

// Attachment is a picture, a PDF or a text file.
type Attachment struct {
	Name    string `json:"name"`
	Content []byte `json:"content"`
}

// Sent says what a message set off: a run for each who answers, or for an install code, a proposal.
type Sent struct {
	Conversation string   `json:"conversation,omitempty"`
	Runs         []string `json:"runs"`
	Proposal     *Item    `json:"proposal,omitempty"`
}

// Message is one turn of a conversation, or one post of a team.
type Message struct {
	Seq   int64     `json:"seq,omitempty"`
	From  string    `json:"from"`
	Reply bool      `json:"reply"` // it is an employee's
	Text  string    `json:"text"`
	Files []string  `json:"files,omitempty"`
	Calls []string  `json:"calls,omitempty"`    // the tools that it called
	Fails []string  `json:"failures,omitempty"` // of the calls of the turn before
	At    time.Time `json:"at"`
}

// Progress is how far the answer to a message has come, with all that it has set off.
type Progress struct {
	Run      Run       `json:"run"`      // the latest that answers it
	Messages []Message `json:"messages"` // after the one asked for
	Draft    string    `json:"draft,omitempty"`
	Asks     []Item    `json:"asks"`
	// Working is false once all of it has ended, or waits for a person or the clock.
	Working bool   `json:"working"`
	Version string `json:"version"`
}

// Conversation is one of a person's chats.
type Conversation struct {
	ID        string    `json:"id"`
	Employee  string    `json:"employee"`
	Title     string    `json:"title"`
	Context   string    `json:"context"`
	Run       string    `json:"run"` // its latest, whose progress can be followed
	UpdatedAt time.Time `json:"updated_at"`
	Messages  []Message `json:"messages,omitempty"`
}

// Chat returns once the message is stored.
func (c *Client) Chat(ctx context.Context, request ChatRequest) (Sent, error) {
	return post[Sent](ctx, c, "/chat", request)
}

// Progress waits a while for a version other than the one given.
func (c *Client) Progress(ctx context.Context, runID string, afterSeq int64, version string) (Progress, error) {
	return get[Progress](ctx, c, "/runs/"+url.PathEscape(runID)+"/progress", url.Values{"seq": {strconv.FormatInt(afterSeq, 10)}, "after": {version}})
}

// Conversations lists the person's chats with one employee or all, the latest first.
func (c *Client) Conversations(ctx context.Context, employee string) ([]Conversation, error) {
	return get[[]Conversation](ctx, c, "/conversations", url.Values{"employee": {employee}})
}

// Conversation returns one chat with its last messages.
func (c *Client) Conversation(ctx context.Context, id string) (Conversation, error) {
	return get[Conversation](ctx, c, "/conversations/"+url.PathEscape(id), nil)
}

// TeamPosts returns a team's last posts.
func (c *Client) TeamPosts(ctx context.Context, team string) ([]Message, error) {
	return get[[]Message](ctx, c, "/teams/"+url.PathEscape(team)+"/posts", nil)
}
