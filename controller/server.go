package controller

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/charter-controller/charter/controller/api"
	"github.com/charter-controller/charter/controller/console"
	"github.com/charter-controller/charter/controller/mcpserver"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

// server answers probes from the moment that it listens, and the rest once a revision is live.
type server struct {
	url         string
	tls         *tls.Config // nil for plain HTTP
	ready       atomic.Bool
	inFlight    atomic.Int64
	main, hooks *http.ServeMux
}

func (c *Controller) listen(context.Context) (err error) {
	s := &server{main: http.NewServeMux(), hooks: http.NewServeMux()}
	c.server = s
	if s.tls, err = c.tlsConfig(); err != nil {
		return err
	}
	front, hooks := http.NewServeMux(), s.onceReady((&meter{most: maxHookBytes}).guard(c.caughtUp(s.hooks)))
	if c.HooksListen == "" {
		front.Handle("/hooks/", hooks)
	}
	front.Handle("/", s.onceReady(c.caughtUp(s.main)))
	front.Handle("GET /metrics", c.metrics.Handler())
	front.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	front.Handle("GET /readyz", s.onceReady(http.HandlerFunc(c.readiness)))
	if s.url, err = c.listenOn(c.Listen, front); err != nil {
		return err
	}
	if c.Service.URL = cmp.Or(c.PublicURL, s.url); c.HooksListen == "" {
		return nil
	}
	hooksURL, err := c.listenOn(c.HooksListen, hooks)
	if err == nil {
		c.Log.Info("listening for hooks", "url", hooksURL)
	}
	return err
}

func (c *Controller) listenOn(address string, handler http.Handler) (string, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("the address to listen on must be HOST:PORT, such as 127.0.0.1:7420: %w", err)
	} else if host == "" {
		host = "127.0.0.1" // every interface must be asked for by name
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if err != nil {
		return "", err
	}
	web := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(c.Log.Handler(), slog.LevelWarn),
	}
	c.stops = append(c.stops, func(context.Context) error { return web.Close() })
	reached := *listener.Addr().(*net.TCPAddr)
	if reached.IP.IsUnspecified() { // "every interface" is no address to go to
		reached.IP = net.IPv4(127, 0, 0, 1)
	}
	if c.server.tls == nil {
		go web.Serve(listener) //nolint:errcheck // it returns when it is shut down
		return "http://" + reached.String(), nil
	}
	web.TLSConfig = c.server.tls.Clone()
	go web.ServeTLS(listener, "", "") //nolint:errcheck // likewise
	return "https://" + reached.String(), nil
}

// addressForOthers is the controller's address, unless that is only known to be good on this machine.
func (c *Controller) addressForOthers() string {
	if own, err := url.Parse(c.server.url); c.PublicURL == "" && (err != nil || schema.IsLoopback(own.Hostname())) {
		return ""
	}
	return c.Service.URL
}

func (s *server) onceReady(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.inFlight.Add(1)
		defer s.inFlight.Add(-1)
		if !s.ready.Load() {
			unavailable(w, "the controller is starting or stopping")
			return
		}
		next.ServeHTTP(w, r)
	})
}

func unavailable(w http.ResponseWriter, why string) {
	w.Header().Set("Retry-After", "1")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusServiceUnavailable)
	fmt.Fprintf(w, "{\"error\":%q}\n", why)
}

// drain gives the requests in flight a moment to be answered, before what they use is closed.
func (s *server) drain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for s.inFlight.Load() > 0 && ctx.Err() == nil {
		time.Sleep(5 * time.Millisecond)
	}
	return nil
}

func (c *Controller) readiness(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 3*time.Second)
	defer cancel()
	problem := c.DB.Problem()
	if _, err := (record{c.DB}).WasLive(ctx, ""); err != nil && problem == nil {
		problem = store.Away(err)
	}
	if problem != nil {
		http.Error(w, problem.Why, http.StatusServiceUnavailable)
		return
	}
	fmt.Fprintln(w, "ok")
}

func (c *Controller) serve(context.Context) error {
	s, transport := c.server, &api.API{Service: &c.Service, Log: c.Log}
	transport.Mount(s.main)
	(&mcpserver.Server{Service: &c.Service, Log: c.Log}).Mount(s.main)
	console.New(&c.Service, c.Log).Mount(s.main)
	s.hooks.Handle("/hooks/", c.Triggers.Hooks())
	if c.Follow != nil {
		transport.MountForgeHook(s.hooks)
	} else if c.Host != "" {
		transport.MountGit(s.main)
	}
	c.addGauges()
	s.ready.Store(true)
	c.Log.Info("serving", "url", s.url, "stage", c.Stage, "state", c.layout.State)
	return nil
}
