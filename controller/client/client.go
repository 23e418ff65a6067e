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
	"strings"
	"time"
)

// Client is one controller, and a token for it.
type Client struct {
	URL   string `json:"url"`
	Token string `json:"token"`
}

const (
	// requestTimeout is above the longest that the controller holds a request: a fetch.
	requestTimeout = 3 * time.Minute
	// noTimeout is for work that grows with all that is stored.
	noTimeout = 0
)

func (c *Client) send(ctx context.Context, method, path string, body []byte, timeout time.Duration) ([]byte, error) {
	response, err := c.open(ctx, method, path, body, timeout)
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
	return decode[Reply](c.send(ctx, http.MethodGet, path+"?"+query.Encode(), nil, requestTimeout))
}

func post[Reply, Request any](ctx context.Context, c *Client, path string, request Request) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	return decode[Reply](c.send(ctx, http.MethodPost, path, body, requestTimeout))
}

func decode[Reply any](body []byte, err error) (reply Reply, _ error) {
	if err == nil {
		err = json.Unmarshal(body, &reply)
	}
	return reply, err
}

type nothing struct{}

// Problem is the body of every failed request.
type Problem struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (p *Problem) Error() string { return p.Message }

// allPages asks for what follows the last item, until nothing does.
func allPages[T any](next func(last T) ([]T, error)) ([]T, error) {
	all := []T{}
	for last := *new(T); ; last = all[len(all)-1] {
		page, err := next(last)
		if all = append(all, page...); err != nil || len(page) == 0 {
			return all, err
		}
	}
}
