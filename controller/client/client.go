// Package client calls a controller's API, and defines what passes over it.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller/auth"
)

// Client is one controller, and a token for it.
type Client struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

// requestTimeout is above the longest that the controller holds a request: a fetch.
const requestTimeout = 3 * time.Minute

func (c *Client) send(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	response, err := c.open(ctx, method, path, body, requestTimeout)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// open returns a response that is a success, with its body unread.
func (c *Client) open(ctx context.Context, method, path string, body []byte, timeout time.Duration) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+"/api/v1"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: timeout}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("the controller at %s can't be reached: %w", c.URL, errors.Unwrap(err))
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	defer response.Body.Close()
	problem := &Problem{Status: response.StatusCode}
	if json.NewDecoder(response.Body).Decode(problem) != nil || problem.Message == "" {
		problem.Message = fmt.Sprintf("%s answered %s; is that a Charter controller?", c.URL, response.Status)
	}
	return nil, problem
}

func get[Reply any](ctx context.Context, c *Client, path string, query url.Values) (Reply, error) {
	return decode[Reply](c.send(ctx, http.MethodGet, path+"?"+query.Encode(), nil))
}

func post[Reply, Request any](ctx context.Context, c *Client, path string, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	return decode[Reply](c.send(ctx, http.MethodPost, path, body))
}

func decode[Reply any](body []byte, err error) (reply Reply, _ error) {
	if err == nil {
		err = json.Unmarshal(body, &reply)
	}
	return reply, err
}

type nothing struct{}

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

// Head is Status without the workflows.
func (c *Client) Head(ctx context.Context) (Head, error) { return get[Head](ctx, c, "/head", nil) }

// Status reports on every workflow.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return get[Status](ctx, c, "/status", nil)
}

// Sync returns once the branch has been fetched and judged.
func (c *Client) Sync(ctx context.Context, request SyncRequest) (Head, error) {
	return post[Head](ctx, c, "/sync", request)
}

// Pause returns the pauses then in force.
func (c *Client) Pause(ctx context.Context, employee string) ([]Pause, error) {
	return post[[]Pause](ctx, c, "/pause", Pause{Employee: employee})
}

// Resume returns the pauses still in force.
func (c *Client) Resume(ctx context.Context, employee string) ([]Pause, error) {
	return post[[]Pause](ctx, c, "/resume", Pause{Employee: employee})
}

// Start returns once the run is stored.
func (c *Client) Start(ctx context.Context, request RunRequest) (Run, error) {
	return post[Run](ctx, c, "/runs", request)
}

// Runs lists runs, the newest first.
func (c *Client) Runs(ctx context.Context, f RunFilter) ([]Run, error) {
	return get[[]Run](ctx, c, "/runs", url.Values{
		"employee": {f.Employee}, "workflow": {f.Workflow}, "state": {f.State}, "before": {f.Before}, "limit": {strconv.Itoa(f.Limit)},
	})
}

// Run returns a run with its steps. Given a version, it waits a while for a newer one.
func (c *Client) Run(ctx context.Context, id, after string) (Run, error) {
	return get[Run](ctx, c, "/runs/"+url.PathEscape(id), url.Values{"after": {after}})
}

// Wait returns a run once it has ended or waits.
func (c *Client) Wait(ctx context.Context, id string) (r Run, err error) {
	for err == nil && (r.ID == "" || !r.Settled()) {
		r, err = get[Run](ctx, c, "/runs/"+url.PathEscape(id), url.Values{"settled": {"true"}})
	}
	return r, err
}

// Output returns the output of a run, or of one of its steps, byte for byte.
func (c *Client) Output(ctx context.Context, id, step string) ([]byte, error) {
	return c.send(ctx, http.MethodGet, "/runs/"+url.PathEscape(id)+"/output?"+url.Values{"step": {step}}.Encode(), nil)
}

// Cancel ends a run.
func (c *Client) Cancel(ctx context.Context, id string) (Run, error) {
	return post[Run](ctx, c, "/runs/"+url.PathEscape(id)+"/cancel", nothing{})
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
