package api

import (
	"net/http"

	"github.com/charter-controller/charter/controller/client"
)

// maxChatBody has room for a message's files, in base64.
const maxChatBody = 24 << 20

func (a *API) mountChat(mux *http.ServeMux) {
	s := a.Service
	mux.Handle("POST /api/v1/chat", a.authenticated(func(w http.ResponseWriter, c call) error {
		return exchange(w, c.Request, maxChatBody, func(request client.ChatRequest) (client.Sent, error) { return s.Chat(c.ctx, c.who, request) })
	}))
	mux.Handle("GET /api/v1/runs/{id}/progress", query(a, func(c call) (client.Progress, error) {
		seq, err := c.number("seq", 0)
		if err != nil {
			return client.Progress{}, err
		}
		return s.Progress(c.ctx, c.PathValue("id"), int64(seq), c.FormValue("after"))
	}))
	mux.Handle("GET /api/v1/conversations", query(a, func(c call) ([]client.Conversation, error) {
		return s.Conversations(c.ctx, c.who, c.FormValue("employee"))
	}))
	mux.Handle("GET /api/v1/conversations/{id}", query(a, func(c call) (client.Conversation, error) { return s.Conversation(c.ctx, c.who, c.PathValue("id")) }))
	mux.Handle("GET /api/v1/teams/{team}/posts", query(a, func(c call) ([]client.Message, error) { return s.TeamPosts(c.ctx, c.PathValue("team")) }))
}
