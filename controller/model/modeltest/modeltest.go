// Package modeltest is a scripted model server that speaks both providers' wire formats.
// It refuses what they refuse, so that a caller's mistakes show. Only tests may import it.
package modeltest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/charter-controller/charter/controller/model"
)

// Request is what a client sent, read back from the wire. Messages of one role in a row arrive
// as one, pictures lose their names, and with no Tools the earlier calls and results are text.
type Request struct {
	Provider, Model, Key, System string
	Messages                     []model.Message
	Tools                        []string
	MustCall                     string
	MaxTokens                    int64
	Context                      context.Context // done once the client has gone

	tools []byte // their descriptions and schemas, which Anthropic's signatures cover
}

// Last returns the message that the model is to answer.
func (r Request) Last() model.Message { return r.Messages[len(r.Messages)-1] }

// Turn counts the assistant's messages so far.
func (r Request) Turn() (turns int) {
	for _, m := range r.Messages {
		if m.Role == model.Assistant {
			turns++
		}
	}
	return turns
}

// Text returns the system prompt, and the text and results of every message.
func (r Request) Text() string {
	texts := []string{r.System}
	for _, m := range r.Messages {
		for _, result := range m.Results {
			texts = append(texts, result.Text)
		}
		texts = append(texts, m.Text)
	}
	return strings.Join(texts, "\n")
}

// Reply is what the server does with a request.
type Reply struct {
	Text     string
	Thinking string       // comes before the text
	Calls    []model.Call // one with no ID is given one
	Stop     model.Stop   // the default is Finished
	Usage    *model.Usage // nil counts four bytes as a token

	// A Status makes the reply an HTTP error, with Problem as its message. A Problem alone is a 400.
	Status     int
	RetryAfter string
	Problem    string
	// After the text and calls, Cut ends the stream with no last event, and Overloaded with an error.
	Cut, Overloaded bool
}

// Say is a reply of text.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply of one call.
func Use(name, args string) Reply { return Reply{Calls: []model.Call{{Name: name, Args: args}}} }

// Server is a Handler on loopback that keeps the requests that reach its script.
type Server struct {
	address  string
	mutex    sync.Mutex
	requests []Request
}

// New starts a server for the length of a test. The script may block, and is called concurrently.
func New(t testing.TB, script func(Request) Reply) *Server {
	s := &Server{}
	server := httptest.NewServer(Handler(func(r Request) Reply {
		s.mutex.Lock()
		s.requests = append(s.requests, r)
		s.mutex.Unlock()
		return script(r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections() // frees a script that waits on its Context
		server.Close()
	})
	s.address = server.URL
	return s
}

// URL returns the value for a model's `url` in charter.yaml.
func (s *Server) URL(provider string) string {
	if provider == model.OpenAI {
		return s.address + "/v1"
	}
	return s.address
}

// Requests returns the requests so far, oldest first.
func (s *Server) Requests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.requests)
}

// Handler serves both providers' paths, under /v1. A request for a picture, speech or a transcript
// reaches the script as one user message, and the Text of its reply is the bytes to return.
func Handler(script func(Request) Reply) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", endpoint{model.Anthropic, script, readMessages, streamMessages})
	mux.Handle("POST /v1/chat/completions", endpoint{model.OpenAI, script, readChat, streamChat})
	mux.Handle("POST /v1/images/generations", endpoint{model.OpenAI, script, readWish, writeImage})
	mux.Handle("POST /v1/audio/speech", endpoint{model.OpenAI, script, readWish, writeSpeech})
	mux.Handle("POST /v1/audio/transcriptions", endpoint{model.OpenAI, script, readRecording, writeTranscript})
	return mux
}

// endpoint is one path of a provider's API.
type endpoint struct {
	provider string
	script   func(Request) Reply
	read     func(http.Header, []byte) (Request, error)
	write    func(http.ResponseWriter, Request, Reply)
}

func (e endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	request, err := e.read(r.Header, body)
	if err != nil {
		refuse(w, Reply{Problem: err.Error()})
		return
	}
	request.Provider, request.Context = e.provider, r.Context()
	request.Key = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")

	reply := e.script(request)
	if reply.Status >= http.StatusMultipleChoices || reply.Problem != "" {
		refuse(w, reply)
		return
	}
	reply.Calls = slices.Clone(reply.Calls)
	size := len(reply.Text) + len(reply.Thinking)
	for i, call := range reply.Calls {
		reply.Calls[i].ID = cmp.Or(call.ID, "call_"+rand.Text())
		size += len(call.Name) + len(call.Args)
	}
	reply.Usage = cmp.Or(reply.Usage, &model.Usage{Input: 1 + inputSize(request)/4, Output: int64(1 + size/4)})
	e.write(w, request, reply)
}

func inputSize(r Request) int64 {
	size := len(r.System)
	for _, m := range r.Messages {
		size += len(m.Text)
		for _, call := range m.Calls {
			size += len(call.Name) + len(call.Args)
		}
		for _, result := range m.Results {
			size += len(result.Text)
		}
	}
	return int64(size)
}

// object is JSON on its way out.
type object = map[string]any

// refuse writes an error, in a shape that is both providers'.
func refuse(w http.ResponseWriter, reply Reply) {
	status := cmp.Or(reply.Status, http.StatusBadRequest)
	kind := map[int]string{400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}[status]
	if reply.RetryAfter != "" {
		w.Header().Set("Retry-After", reply.RetryAfter)
	}
	writeJSON(w, status, failure(cmp.Or(kind, "api_error"), cmp.Or(reply.Problem, http.StatusText(status), "Overloaded")))
}

func failure(kind, message string) object {
	return object{"type": "error", "error": object{"type": kind, "message": message}}
}

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

// send writes one event of a stream, under its type if it has one.
func send(w http.ResponseWriter, event object) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name, ok := event["type"]; ok {
		fmt.Fprintf(w, "event: %s\n", name)
	}
	data, _ := json.Marshal(event) // plain values
	fmt.Fprintf(w, "data: %s\n\n", data)
	_ = http.NewResponseController(w).Flush()
}

// pieces cuts text small, but into few enough pieces that a long reply is still quick.
func pieces(text string) (all []string) {
	runes := []rune(text)
	for piece := range slices.Chunk(runes, max(8, len(runes)/32)) {
		all = append(all, string(piece))
	}
	return all
}
