package mcpserver

import (
	"context"
	"io"
	"net/http"
	"reflect"
	"strings"
	"time"
)

// watch starts to follow the token's tools. What it returns must be called: it tells
// of each change, until ctx or the token ends, or the controller stops.
func (v *visit) watch() (follow func(ctx context.Context, tell func())) {
	changed, stop := v.Service.WatchSeats()
	known := v.tools()
	return func(ctx context.Context, tell func()) {
		defer stop()
		expiry := time.After(time.Until(v.who.Expires))
		for {
			select {
			case <-changed:
			case <-expiry:
				return
			case <-v.Service.Runs.Draining():
				return
			case <-ctx.Done():
				return
			}
			if _, err := v.Service.Auth.CheckSeat(ctx, v.token); err != nil {
				return
			} else if tools := v.tools(); !reflect.DeepEqual(tools, known) {
				known = tools
				tell()
			}
		}
	}
}

// announce serves subscriptions/listen, which lasts as long as the context that it returns.
func (v *visit) announce(ctx context.Context) (context.Context, func()) {
	ctx, stop := context.WithCancel(ctx)
	follow := v.watch()
	go func() {
		defer stop()
		// Adding a tool is the SDK's only way to send the notification.
		follow(ctx, func() { v.protocol.AddTool(resultTool(), nil) })
	}()
	return ctx, stop
}

// stream is the GET on which a client hears of changes in the revisions before
// 2026-07-28. Those allow it without a session, which the SDK doesn't.
func (v *visit) stream(w http.ResponseWriter, r *http.Request) {
	if !strings.Contains(r.Header.Get("Accept"), "text/event-stream") {
		http.Error(w, "a GET must accept text/event-stream", http.StatusNotAcceptable)
		return
	}
	leave, err := v.enter(v.token)
	if err != nil {
		http.Error(w, err.Error(), http.StatusTooManyRequests)
		return
	}
	defer leave()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	send := func(text string) {
		// If either fails the client has gone, which ends the request's context.
		_, _ = io.WriteString(w, text+"\n\n")
		_ = http.NewResponseController(w).Flush()
	}
	follow := v.watch()
	send(": listening")
	follow(r.Context(), func() { send(`data: {"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`) })
}
