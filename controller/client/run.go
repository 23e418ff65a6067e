package client

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/charter-controller/charter/schema"
)

// RunRequest starts a workflow by hand.
type RunRequest struct {
	Employee string                     `json:"employee"`
	Workflow string                     `json:"workflow"`
	Inputs   map[string]json.RawMessage `json:"inputs,omitempty"`
	Mode     schema.Mode                `json:"mode,omitempty"`
	Context  string                     `json:"context,omitempty"`
	// Key makes the request safe to send again: the same key gives the same run.
	Key string `json:"key,omitempty"`
}

// TypedInput reads an input as a person types it: a number, true, false, a list or an object as JSON, and anything else as text.
func TypedInput(text string) json.RawMessage {
	if json.Valid([]byte(text)) && text == strings.TrimSpace(text) && text[0] != '"' && text != "null" {
		return json.RawMessage(text)
	}
	quoted, _ := json.Marshal(text) // a string always encodes
	return quoted
}

// Run is one run. In a list, its output is cut short and it has no steps.
type Run struct {
	ID         string    `json:"id"`
	Employee   string    `json:"employee"`
	Workflow   string    `json:"workflow"`
	State      string    `json:"state"`
	Reason     string    `json:"reason,omitempty"`
	Output     string    `json:"output"`
	OutputSize int       `json:"output_size"`
	Trigger    string    `json:"trigger"`
	StartedBy  string    `json:"started_by,omitempty"`
	Mode       string    `json:"mode,omitempty"`
	Parent     string    `json:"parent,omitempty"`
	Commit     string    `json:"commit,omitempty"`
	CreatedAt  time.Time `json:"created_at"`
	EndedAt    time.Time `json:"ended_at,omitzero"`
	Steps      []Step    `json:"steps,omitempty"`
	Kind       string    `json:"kind"`
	Context    string    `json:"context"`
	// Busy is true of a run that waits while work that it has handed on goes on.
	Busy bool `json:"busy,omitempty"`
	// Version changes whenever the run or a step does.
	Version string `json:"version,omitempty"`
}

// Settled reports whether the run has ended, or waits for a person or the clock.
func (r *Run) Settled() bool { return r.State != "queued" && r.State != "running" && !r.Busy }

// Step is one step of a run, with the start of its input and its output.
type Step struct {
	Key        string     `json:"key"`
	State      string     `json:"state"`
	Input      string     `json:"input"`
	Output     string     `json:"output"`
	OutputSize int        `json:"output_size"`
	Error      string     `json:"error,omitempty"`
	StartedAt  time.Time  `json:"started_at"`
	EndedAt    time.Time  `json:"ended_at,omitzero"`
	Decisions  []Decision `json:"decisions,omitempty"`
}

// Decision is what the gate or a person said about a step.
type Decision struct {
	Event     string `json:"event"`
	Operation string `json:"operation"`
	Reason    string `json:"reason,omitempty"`
	Commit    string `json:"commit"`
	At        string `json:"at,omitempty"`
	Person    string `json:"person,omitempty"`
}

// RunFilter picks runs. What is zero matches all.
type RunFilter struct {
	Employee, Workflow, State string
	Before                    string // a run's id, to page from
	Limit                     int
}

// Start returns once the run is stored.
func (c *Client) Start(ctx context.Context, request RunRequest) (Run, error) {
	return post[Run](ctx, c, "/runs", request)
}

// Runs lists runs, the newest first.
func (c *Client) Runs(ctx context.Context, f RunFilter) ([]Run, error) {
	return get[[]Run](ctx, c, "/runs", url.Values{
		"employee": {f.Employee}, "workflow": {f.Workflow}, "state": {f.State}, "before": {f.Before}, "limit": {strconv.Itoa(f.Limit)},
	})
}

// Run returns a run with its steps. Given a version, it waits a while for a newer one.
func (c *Client) Run(ctx context.Context, id, after string) (Run, error) {
	return get[Run](ctx, c, "/runs/"+url.PathEscape(id), url.Values{"after": {after}})
}

// Wait returns a run once it has ended or waits.
func (c *Client) Wait(ctx context.Context, id string) (r Run, err error) {
	for err == nil && (r.ID == "" || !r.Settled()) {
		r, err = get[Run](ctx, c, "/runs/"+url.PathEscape(id), url.Values{"settled": {"true"}})
	}
	return r, err
}

// Output returns the output of a run, or of one of its steps, byte for byte.
func (c *Client) Output(ctx context.Context, id, step string) ([]byte, error) {
	return c.send(ctx, http.MethodGet, "/runs/"+url.PathEscape(id)+"/output?"+url.Values{"step": {step}}.Encode(), nil, requestTimeout)
}

// Cancel ends a run.
func (c *Client) Cancel(ctx context.Context, id string) (Run, error) {
	return post[Run](ctx, c, "/runs/"+url.PathEscape(id)+"/cancel", nothing{})
}
