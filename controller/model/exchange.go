package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
	"unicode"
)

const (
	maxSilence  = 5 * time.Minute
	maxResponse = 64 << 20 // on the wire, where a token may take a few hundred bytes
	maxProblem  = 64 << 10
)

var (
	errSilent   = errors.New("it sent nothing for 5 minutes")
	errCut      = errors.New("its reply was cut off")
	errTooLarge = lasting{errors.New("its reply is too large")}
	errNoStream = lasting{errors.New("it didn't answer with a stream of events; check its url")}
)

// exchange is one request and its response. Both SDKs send through it, so that
// redirects, size, silence and failures are dealt with in one way.
type exchange struct {
	Client
	silence   *time.Timer
	streaming bool // the provider has taken the request on, and so may charge for it
}

// attempt gives do an exchange, and explains its failure.
func (c Client) attempt(ctx context.Context, do func(context.Context, *exchange) error) error {
	c.Key = strings.TrimSpace(c.Key)
	if strings.ContainsFunc(c.Key, unicode.IsControl) {
		return fmt.Errorf("the key of the model %s must be a single line", c.Settings.Model)
	}
	watched, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	x := &exchange{Client: c, silence: time.AfterFunc(maxSilence, func() { stop(errSilent) })}
	defer x.silence.Stop()

	switch err := do(watched, x); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return c.explain(cmp.Or(context.Cause(watched), err))
	}
}

// Do sends a request for an SDK.
func (x *exchange) Do(request *http.Request) (*http.Response, error) {
	client := *cmp.Or(x.HTTP, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxProblem)) // the status alone will do
		return nil, problemOf(response.StatusCode, response.Header, body)
	}
	x.silence.Reset(maxSilence)
	x.streaming = strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	response.Body = &watchedBody{ReadCloser: response.Body, silence: x.silence}
	return response, nil
}

type watchedBody struct {
	io.ReadCloser
	silence *time.Timer
	size    int
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.silence.Reset(maxSilence)
	if b.size += n; b.size > maxResponse {
		return 0, errTooLarge
	}
	return n, err
}

// unfinished says why a response ended with no last event.
func (x *exchange) unfinished() error {
	if !x.streaming {
		return errNoStream
	}
	return errCut
}
