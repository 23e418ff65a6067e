package client

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller/auth"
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

// Challenge is text to sign with an SSH key, and then that text with its signature.
type Challenge struct {
	Challenge string `json:"challenge"`
	Signature string `json:"signature,omitempty"`
}

// TokenRequest asks for a token: the caller's own, one for a hook, or an employee's.
type TokenRequest struct {
	Hook string `json:"hook,omitempty"` // employee/workflow

	Employee string `json:"employee,omitempty"`
	Context  string `json:"context,omitempty"`
	Scope    string `json:"scope,omitempty"`
	Days     int    `json:"days,omitempty"`
}

// Token is shown once, when it is made.
type Token struct {
	Token   string    `json:"token"`
	Person  string    `json:"person"`
	Role    string    `json:"role"`
	Expires time.Time `json:"expires"`

	Employee string `json:"employee,omitempty"`
	Context  string `json:"context,omitempty"`
	Scope    string `json:"scope,omitempty"`
}

// Login proves a key, and keeps the token that it gets.
func (c *Client) Login(ctx context.Context, key ssh.Signer) (Token, error) {
	proof, err := post[Challenge](ctx, c, "/challenge", nothing{})
	if err != nil {
		return Token{}, err
	}
	signature, err := sshsig.Sign(strings.NewReader(proof.Challenge), key, sshsig.HashSHA512, auth.Namespace)
	if err != nil {
		return Token{}, err
	}
	proof.Signature = string(sshsig.Armor(signature))
	token, err := post[Token](ctx, c, "/login", proof)
	c.Token = token.Token
	return token, err
}

// Logout ends the client's token.
func (c *Client) Logout(ctx context.Context) error {
	_, err := post[nothing](ctx, c, "/logout", nothing{})
	return err
}

// NewToken makes another token.
func (c *Client) NewToken(ctx context.Context, request TokenRequest) (Token, error) {
	return post[Token](ctx, c, "/tokens", request)
}
