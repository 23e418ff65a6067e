package connection

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/connection/mcpclient"
	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/tool"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

func (c *Connections) bindServer(r request, call *tool.Call) error {
	described, err := describe(r.in.Company, r.desk.Employee, r.Provider, r.operation)
	if err != nil {
		return err
	}
	call.Run = func(ctx context.Context) ([]byte, error) {
		output, err := c.callServer(ctx, r, described.own)
		return output, c.failure("the server "+r.Name(), err)
	}
	return nil
}

// readsShare is how long one listing serves the reads from a server that announces its changes.
const readsShare = time.Second

// callServer gives a call that may change anything a listing of its own.
func (c *Connections) callServer(ctx context.Context, r request, name string) ([]byte, error) {
	if r.in.Company.Catalog.Lookup(r.operation).Mark == schema.MarkRead {
		if output, err := c.callPinned(ctx, r, name, readsShare); !errors.Is(err, mcpclient.ErrForgotten) {
			return output, err
		}
	}
	return c.callPinned(ctx, r, name, 0)
}

// callPinned first compares the tool with its pin, in a listing no older than age.
func (c *Connections) callPinned(ctx context.Context, r request, name string, age time.Duration) ([]byte, error) {
	s, offered, err := c.list(ctx, r.in, r.Connection, age)
	if err != nil {
		return nil, err
	}
	defer s.release()
	if w, withheld := compare(name, r.in.Company.Pins[r.Name()].Tools[name].Definition, offered[name]); withheld {
		return nil, w
	}
	return s.Call(ctx, name, r.ownArgs(), r.Connection.Timeout)
}

// Offered returns the definitions of the tools that a server has now, for pinning.
func (c *Connections) Offered(ctx context.Context, in *revision.Revision, connection *schema.Connection) (map[string]json.RawMessage, error) {
	s, offered, err := c.list(ctx, in, connection, 0)
	if err == nil {
		s.release()
	}
	return offered, err
}

// list returns a server's session, which the caller must release, and what it offered no longer ago than age.
func (c *Connections) list(ctx context.Context, in *revision.Revision, connection *schema.Connection, age time.Duration) (s session, offered map[string]json.RawMessage, err error) {
	// A server that has restarted has forgotten the session. Listing shows that, and is safe to repeat on a new one.
	for range 2 {
		l := c.links.get(connection.Name)
		if s, err = (session{}), errOutOfStep; l != nil {
			s, err = l.server.hold(ctx, connection.Digest)
		}
		if errors.Is(err, errOutOfStep) {
			// A push is landing. The call goes to the server that it was decided for, started for it alone.
			l = nil
			if s.Session, err = c.connect(ctx, in, connection, func() {}); err == nil {
				s.release = s.Close
			}
		}
		if err != nil {
			break
		} else if offered = s.Recent(age); age > 0 && offered != nil {
			return s, offered, nil
		} else if offered, err = c.toolsOf(ctx, s, l); err == nil {
			return s, offered, nil
		}
		if s.release(); ctx.Err() != nil {
			break
		}
	}
	return session{}, nil, err
}

// toolsOf lists a server's tools, and tells its link, if it has one.
func (c *Connections) toolsOf(ctx context.Context, s session, l *link) (map[string]json.RawMessage, error) {
	offered, err := s.Tools(ctx, func(name string, definition []byte) error {
		if c.Secrets.In(definition) {
			return fmt.Errorf("the definition of its tool %.100q holds a secret's value", name)
		}
		return nil
	})
	if l != nil && err == nil {
		l.report(nil, offered)
	}
	return offered, err
}

func (c *Connections) connect(ctx context.Context, in *revision.Revision, connection *schema.Connection, changed func()) (*mcpclient.Session, error) {
	provider := schema.Provider{Connection: connection}
	if connection.URL != "" {
		headers, err := c.settings(in, provider)
		if err != nil {
			return nil, err
		}
		return mcpclient.Dial(ctx, connection.URL, headers.httpClient(), changed)
	}
	spec, err := c.serverSpec(connection)
	if err == nil {
		err = c.giveAccount(&spec, in, provider)
	}
	if err != nil {
		return nil, err
	}
	return mcpclient.Start(ctx, c.Sandbox, spec, changed)
}

// serverSpec gives a server no workspace: one process serves all who may use the connection.
func (c *Connections) serverSpec(connection *schema.Connection) (sandbox.Spec, error) {
	spec := sandbox.Spec{Network: connection.Network, Hidden: []string{c.Layout.State}}
	program, err := installed(connection.Command[0])
	if err != nil {
		return spec, fmt.Errorf("install %s, the program of the connection %s: it isn't beside charter or on PATH", connection.Command[0], connection.Name)
	}
	spec.Args = append([]string{program}, connection.Command[1:]...)
	// A program from npm is the packages that it was installed with.
	if target, err := filepath.EvalSymlinks(program); err == nil {
		if above, _, ok := strings.Cut(target, "/node_modules/"); ok {
			spec.Readable = []string{above + "/node_modules"}
		}
	}
	spec.Readable, spec.Writable = append(spec.Readable, connection.Read...), append(spec.Writable, connection.Write...)
	for _, folders := range [][]string{spec.Readable, spec.Writable} {
		for _, folder := range folders {
			if _, err := c.Layout.Outside(folder); err != nil {
				return spec, fmt.Errorf("connection %s: %w", connection.Name, err)
			}
		}
	}
	return spec, nil
}

// session is a server's session, which isn't replaced until it is released.
type session struct {
	*mcpclient.Session
	release func()
}

var errOutOfStep = errors.New("the connection has changed")

// server keeps one link's session in step with its connection and its secrets.
type server struct {
	link *link
	turn chan struct{} // taken to use the fields below; unlike a mutex, waiting for it can be given up

	session  *mcpclient.Session
	launched schema.Digest // of the connection and its secrets' values
	holders  sync.WaitGroup
	retired  bool
}

// hold returns the session, after starting it anew if it has ended or is out of
// date. The digest is that of the connection which the caller means.
func (s *server) hold(ctx context.Context, meant schema.Digest) (session, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return session{}, context.Cause(ctx)
	}
	c, want := s.link.all, s.link.want.Load()
	if s.retired || want.Connection.Digest != meant {
		return session{}, errOutOfStep
	}
	values, err := c.settings(want.in, want.Provider)
	launch := schema.DigestOf(append(values.pairs(), meant.String())...)
	if err != nil || launch != s.launched || s.session != nil && s.session.Err() != nil {
		s.close()
	}
	if err == nil && s.session == nil {
		s.session, err = c.connect(ctx, want.in, want.Connection, s.link.wake)
		s.launched = launch
	}
	if err != nil {
		return session{}, err
	}
	s.holders.Add(1)
	return session{s.session, s.holders.Done}, nil
}

// close lets the calls in flight finish, each within its own time limit.
func (s *server) close() {
	if s.holders.Wait(); s.session != nil {
		s.session.Close()
		s.session = nil
	}
}

// retire closes the session for good.
func (s *server) retire() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.retired = true
	s.close()
}
