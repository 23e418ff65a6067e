// Package mcpclient holds one session with an MCP server, on stdio in the
// sandbox or over streamable HTTP. It offers the server nothing to call back,
// never repeats a call, and knows nothing of pins or grants.
package mcpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/tool"
)

const (
	// answerWithin is how long a server may take to start, or to list its tools.
	answerWithin = 30 * time.Second
	// grace is how long a server has to end by itself, and to let go of a call that was given up.
	grace = 2 * time.Second
	// linger lets a stream end after its answer has been taken, so that its connection serves the next request.
	linger = 100 * time.Millisecond
)

// ErrClosed is why a session ended if it was closed on purpose.
var ErrClosed = errors.New("the session was closed")

// ErrForgotten is for a request that a server refused because it no longer knows the session.
var ErrForgotten = mcp.ErrSessionMissing

// Session is safe for concurrent use.
type Session struct {
	peer    *mcp.ClientSession
	life    context.Context // its cause says why the session ended
	end     context.CancelCauseFunc
	process sync.WaitGroup
	closing atomic.Bool
	calls   atomic.Int32

	announced atomic.Int64 // how often the server has said that its tools changed
	listed    atomic.Pointer[listing]
}

func newSession() *Session {
	s := &Session{}
	s.life, s.end = context.WithCancelCause(context.Background())
	return s
}

// Start runs a server in the sandbox. changed is called when the server says that its tools have changed.
func Start(ctx context.Context, box *sandbox.Sandbox, spec sandbox.Spec, changed func()) (*Session, error) {
	s := newSession()
	stdin, toServer := io.Pipe()
	fromServer, stdout := io.Pipe()
	context.AfterFunc(s.life, func() { stdin.Close(); stdout.Close() })
	spec.Stdin = stdin
	s.process.Go(func() {
		err := box.Stream(s.life, spec, stdout)
		s.finish(fmt.Errorf("the server ended: %w", cmp.Or[error](err, &sandbox.ExitError{})))
	})
	return s.connect(ctx, &mcp.IOTransport{Reader: io.NopCloser(fromServer), Writer: toServer, MaxLineLength: tool.MaxOutput}, changed)
}

// Dial reaches a server over HTTP.
func Dial(ctx context.Context, url string, web *http.Client, changed func()) (*Session, error) {
	s, bounded := newSession(), *web
	bounded.Transport = boundedTransport{web.Transport, s.life}
	return s.connect(ctx, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: &bounded, MaxEventSize: tool.MaxOutput}, changed)
}

func (s *Session) connect(ctx context.Context, transport mcp.Transport, changed func()) (_ *Session, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerWithin, fmt.Errorf("the server didn't answer within %s of its start", answerWithin))
	defer cancel()
	defer context.AfterFunc(ctx, func() { s.end(context.Cause(ctx)) })()
	client := mcp.NewClient(&mcp.Implementation{Name: "charter", Version: "1"}, &mcp.ClientOptions{
		Capabilities:           &mcp.ClientCapabilities{},
		MultiRoundTrip:         &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { s.announced.Add(1); changed() },
	})
	if s.peer, err = client.Connect(ctx, transport, nil); err != nil {
		s.end(err)
		s.process.Wait()
		return nil, s.Err()
	}
	go func() {
		if err := s.peer.Wait(); !s.closing.Load() {
			s.end(fmt.Errorf("the session broke: %w", cmp.Or(err, io.EOF)))
		}
	}()
	return s, nil
}

func (s *Session) finish(cause error) {
	if s.closing.Load() {
		cause = ErrClosed
	}
	s.end(cause)
}

// Ended is closed when the session can no longer be used.
func (s *Session) Ended() <-chan struct{} { return s.life.Done() }

// Err says why the session ended, or is nil.
func (s *Session) Err() error { return context.Cause(s.life) }

// Close returns once the server is gone. It cuts off any call in flight.
func (s *Session) Close() {
	s.closing.Store(true)
	defer time.AfterFunc(grace, func() { s.end(ErrClosed) }).Stop()
	_ = s.peer.Close() // it is being given up either way
	s.process.Wait()
	s.end(ErrClosed)
}

// exchange bounds one request. A write to a server that has stopped reading
// heeds no context, so a request that outstays its own ends the session.
func (s *Session) exchange(ctx context.Context, limit time.Duration, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the server took too long: its limit is %s", limit))
	defer cancel()
	returned := make(chan struct{})
	defer close(returned)
	defer context.AfterFunc(ctx, func() {
		select {
		case <-returned:
		case <-time.After(grace):
			s.end(errors.New("the server stopped reading"))
		}
	})()
	if err := request(ctx); err != nil {
		return cmp.Or(context.Cause(ctx), s.Err(), err)
	}
	return nil
}

// boundedTransport ends each request with the session, and limits each reply but a stream, whose events have a limit.
type boundedTransport struct {
	next http.RoundTripper
	life context.Context
}

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Context().Err() != nil {
		return t.next.RoundTrip(request) // which sends nothing
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(request.Context()))
	leaveSession := context.AfterFunc(t.life, cancel)
	var wait atomic.Int64 // none, until there is a response
	leaveCaller := context.AfterFunc(request.Context(), func() { time.AfterFunc(time.Duration(wait.Load()), cancel) })
	release := func() { leaveSession(); leaveCaller(); cancel() }
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		release()
		return nil, err
	}
	if wait.Store(int64(linger)); !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		response.Body = http.MaxBytesReader(nil, response.Body, tool.MaxOutput)
	}
	response.Body = releasingBody{response.Body, release}
	return response, nil
}

type releasingBody struct {
	io.ReadCloser
	release func()
}

func (b releasingBody) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
