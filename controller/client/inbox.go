package client

import (
	"context"
	"encoding/json"
	"net/url"
	"time"
)

// Item is something that waits for a person.
type Item struct {
	ID        string          `json:"id"`
	Kind      string          `json:"kind"`
	Employee  string          `json:"employee"`
	Operation string          `json:"operation"`
	Args      json.RawMessage `json:"args"`
	Summary   string          `json:"summary"`
	Reason    string          `json:"reason"`
	At        string          `json:"at,omitempty"`
	OwnerOnly bool            `json:"owner_only"`
	Run       string          `json:"run,omitempty"`
	CreatedAt time.Time       `json:"created_at"`
	Answer    string          `json:"answer,omitempty"`
	// AlwaysOffered is true of an ask that an owner can turn into a standing grant.
	AlwaysOffered bool      `json:"always_offered"`
	Grant         *Proposal `json:"grant,omitempty"` // what came of doing so
}

// Answer is a person's reply to an item: approved, rejected, done or retry. With
// done, the note becomes the step's output.
type Answer struct {
	Answer string `json:"answer"`
	Note   string `json:"note,omitempty"`
	// Always makes an approval a standing grant too, up to MaxCents if that is set.
	Always   bool   `json:"always,omitempty"`
	MaxCents *int64 `json:"max_cents,omitempty"`
}

// InboxPage is how many items one request returns.
const InboxPage = 500

// Inbox returns all that waits, the oldest first.
func (c *Client) Inbox(ctx context.Context) ([]Item, error) {
	all := []Item{}
	for after := ""; ; after = all[len(all)-1].ID {
		page, err := get[[]Item](ctx, c, "/inbox", url.Values{"after": {after}})
		if all = append(all, page...); err != nil || len(page) < InboxPage {
			return all, err
		}
	}
}

// Answer replies to one item.
func (c *Client) Answer(ctx context.Context, id string, answer Answer) (Item, error) {
	return post[Item](ctx, c, "/inbox/"+url.PathEscape(id), answer)
}
