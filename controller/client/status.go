package client

import (
	"context"
	"time"
)

// Head is how the live revision stands to its source.
type Head struct {
	Company   string    `json:"company"`
	CompanyID string    `json:"company_id"`
	Source    Source    `json:"source"`
	Branch    string    `json:"branch,omitempty"`
	Stage     string    `json:"stage"`
	Live      string    `json:"live"`
	LiveAt    time.Time `json:"live_at"`
	Tip       string    `json:"tip"`
	State     string    `json:"state"`
	Reason    string    `json:"reason,omitempty"`
	FetchedAt time.Time `json:"fetched_at,omitzero"`

	// Problem says why no call is being made, whatever is live.
	Problem       string `json:"problem,omitempty"`
	ForgeProblem  string `json:"forge_problem,omitempty"`
	NotifyProblem string `json:"notify_problem,omitempty"`
	ControllerKey string `json:"controller_key"`
}

// Source is where a controller takes its revisions from.
type Source string

const (
	SourceHosted   Source = "hosted"
	SourceFollowed Source = "followed"
	SourceWorkTree Source = "work tree"
)

// Status is the whole controller at a glance.
type Status struct {
	Head
	Paused      []Pause      `json:"paused"`
	Workflows   []Workflow   `json:"workflows"`
	Connections []Connection `json:"connections"`
	Nodes       []Node       `json:"nodes,omitempty"`
}

// Node is one process of a cluster.
type Node struct {
	ID       string `json:"id"`
	Host     string `json:"host"`
	Leads    bool   `json:"leads,omitempty"`
	Answered bool   `json:"answered,omitempty"` // it is the one that was asked
}

// Pause is on one employee, or with "*" on all.
type Pause struct {
	Employee string    `json:"employee"`
	By       string    `json:"by,omitempty"`
	Since    time.Time `json:"since,omitzero"`
}

// Workflow is one workflow's state, and its trigger's health.
type Workflow struct {
	Employee string    `json:"employee"`
	Name     string    `json:"name"`
	State    string    `json:"state"`
	Reason   string    `json:"reason"`
	Trigger  string    `json:"trigger"`
	Healthy  bool      `json:"healthy"`
	Problem  string    `json:"problem,omitempty"`
	Next     time.Time `json:"next,omitzero"`
	Last     time.Time `json:"last,omitzero"`
}

// SyncRequest asks for a fetch. With Accept, an owner also accepts that held tip.
type SyncRequest struct {
	Accept string `json:"accept,omitempty"`
}

// Head is Status without the workflows.
func (c *Client) Head(ctx context.Context) (Head, error) { return get[Head](ctx, c, "/head", nil) }

// Status reports on every workflow.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return get[Status](ctx, c, "/status", nil)
}

// Sync returns once the branch has been fetched and judged.
func (c *Client) Sync(ctx context.Context, request SyncRequest) (Head, error) {
	return post[Head](ctx, c, "/sync", request)
}

// Pause returns the pauses then in force.
func (c *Client) Pause(ctx context.Context, employee string) ([]Pause, error) {
	return post[[]Pause](ctx, c, "/pause", Pause{Employee: employee})
}

// Resume returns the pauses still in force.
func (c *Client) Resume(ctx context.Context, employee string) ([]Pause, error) {
	return post[[]Pause](ctx, c, "/resume", Pause{Employee: employee})
}
