// Package model asks a language model for one turn, through its maker's own SDK.
// It is the only importer of those SDKs.
//
// It makes one attempt and keeps nothing. Retries, budgets and the transcript are the caller's.
package model

import (
	"encoding/json"
	"errors"
	"time"
)

// Role says who wrote a message. Tools' results are the user's.
type Role string

const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn, in no provider's format. Its JSON form is what Charter stores.
type Message struct {
	Role Role `json:"role"`
	// Results answer the calls of the message before, in their order.
	Results []Result `json:"results,omitempty"`
	Text    string   `json:"text,omitempty"`
	Files   []File   `json:"files,omitempty"`
	Calls   []Call   `json:"calls,omitempty"`
	// Reasoning is what a provider wants back unchanged with this turn. Only this package reads it.
	Reasoning json.RawMessage `json:"reasoning,omitempty"`
}

// File is a picture or a PDF.
type File struct {
	Name      string `json:"name,omitempty"`
	MediaType string `json:"media_type"`
	Content   []byte `json:"content"`
}

// Call is a model's wish to use a tool. Args is as the model wrote it, so it may not be JSON.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Args string `json:"args"`
}

// Result is what came of a Call.
type Result struct {
	ID     string `json:"id"`
	Text   string `json:"text,omitempty"`
	Files  []File `json:"files,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// Tool is a tool as a model is offered it.
type Tool struct {
	Name, Description string
	InputSchema       json.RawMessage
}

// Request is all that a model is given for one turn.
type Request struct {
	System    string
	Messages  []Message // the same role may come twice in a row
	Tools     []Tool
	MustCall  string // a tool that the reply has to call
	MaxTokens int64
	OnText    func(piece string) // told of the reply as it streams; may be nil
}

// Stop says why a reply ended.
type Stop string

const (
	Finished Stop = "finished" // with or without calls
	TooLong  Stop = "too long" // it reached MaxTokens, so its last call may be cut short
	Refused  Stop = "refused"
)

// Reply is a model's turn.
type Reply struct {
	Message
	Stop  Stop
	Usage Usage
}

// Usage is what the provider counted, or where it didn't, an estimate. Input leaves out what was read from its cache.
type Usage struct{ Input, Cached, Output int64 }

// ErrContextFull means that the request is more than the model can take in.
var ErrContextFull = errors.New("the conversation is too long for the model")

// Transient is a failure that another attempt may get past: a rate limit, an overload or a cut stream.
type Transient struct {
	Err   error
	After time.Duration // how long the provider asks to be left alone, if it says
}

func (t *Transient) Error() string { return t.Err.Error() }
func (t *Transient) Unwrap() error { return t.Err }
