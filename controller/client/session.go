package client

import (
	"context"
	"net/url"
	"time"
)

// Link signs in to the console, once.
type Link struct {
	URL string `json:"url"`
}

// MailRequest asks for a Link by mail.
type MailRequest struct {
	Address string `json:"address"`
}

// TokenInfo is a token as it is listed. Its ID is no secret.
type TokenInfo struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"`              // person, session, link, hook or employee
	Person    string    `json:"person"`            // who made it
	Subject   string    `json:"subject,omitempty"` // the hook's workflow, or the employee
	CreatedAt time.Time `json:"created_at"`
	Expires   time.Time `json:"expires"`
	Current   bool      `json:"current"` // it is the one that asked
}

// NewLink makes a link that signs the caller in.
func (c *Client) NewLink(ctx context.Context) (Link, error) {
	return post[Link](ctx, c, "/links", nothing{})
}

// MailLink has a link mailed to whoever has the address, if anyone does. It needs no token.
func (c *Client) MailLink(ctx context.Context, address string) error {
	_, err := post[nothing](ctx, c, "/links/mail", MailRequest{address})
	return err
}

// Tokens lists the caller's own, or for an owner, all.
func (c *Client) Tokens(ctx context.Context) ([]TokenInfo, error) {
	return get[[]TokenInfo](ctx, c, "/tokens", nil)
}

// RevokeToken ends one of them.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	_, err := post[nothing](ctx, c, "/tokens/"+url.PathEscape(id)+"/revoke", nothing{})
	return err
}
