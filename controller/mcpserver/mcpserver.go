// Package mcpserver is the MCP transport over the service. With an employee's
// token, an outside agent gets that employee's persona and tools.
//
// It keeps no sessions, so each request is judged by its token and the live
// revision alone, and a restart loses nothing. It decides no call: the gate does.
package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/charter-controller/charter/controller/api"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/controller/tool"
)

const (
	maxBody = 2 * tool.MaxArgs // so that the gate, which says more, refuses what is just too large
	maxOpen = 64               // requests and streams of one token
)

// Server serves one service.
type Server struct {
	Service *service.Service
	Log     *slog.Logger

	mu   sync.Mutex
	open map[string]int // by token
}

type visitKey struct{}

// Mount adds /mcp to a mux.
func (s *Server) Mount(mux *http.ServeMux) {
	s.open = map[string]int{}
	// The SDK refuses a request that comes over loopback for any other host, which stops DNS rebinding.
	protocol := mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server { return r.Context().Value(visitKey{}).(*visit).protocol },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, MaxRequestBodyBytes: maxBody, PropagateRequestCancellation: true})
	mux.Handle("/mcp", http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		token := api.Bearer(r)
		who, err := s.Service.Auth.CheckSeat(r.Context(), token)
		switch {
		case errors.Is(err, auth.ErrUnauthenticated):
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, err.Error(), http.StatusUnauthorized)
		case err != nil:
			http.Error(w, s.fault(r.Context(), err), http.StatusInternalServerError)
		case r.Method == http.MethodGet:
			s.newVisit(token, who).stream(w, r)
		default:
			protocol.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), visitKey{}, s.newVisit(token, who))))
		}
	})))
}

// fault logs an error of the controller's own, which isn't for an outsider to read.
func (s *Server) fault(ctx context.Context, err error) string {
	if ctx.Err() == nil {
		s.Log.Error("a request failed", "route", "/mcp", "error", s.Service.Gate.Secrets.MaskText(err.Error()))
	}
	return "the controller failed at the request, and its log says why"
}

var errBusy = fmt.Errorf("this token has %d requests open, which is the limit", maxOpen)

// enter counts a request as open until it leaves.
func (s *Server) enter(token string) (leave func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open[token] == maxOpen {
		return nil, errBusy
	}
	s.open[token]++
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.open[token]--; s.open[token] == 0 {
			delete(s.open, token)
		}
	}, nil
}
