package client

import (
	"encoding/json"
	"strings"
	"time"

	"github.com/charter-controller/charter/schema"
)

// Challenge is text to sign with an SSH key, and then that text with its signature.
type Challenge struct {
	Challenge string `json:"challenge"`
	Signature string `json:"signature,omitempty"`
}

// TokenRequest asks for a token: the caller's own, one for a hook, or an employee's.
type TokenRequest struct {
	Hook string `json:"hook,omitempty"` // employee/workflow

	Employee string `json:"employee,omitempty"`
	Context  string `json:"context,omitempty"`
	Scope    string `json:"scope,omitempty"`
	Days     int    `json:"days,omitempty"`
}

// Token is shown once, when it is made.
type Token struct {
	Token   string    `json:"token"`
	Person  string    `json:"person"`
	Role    string    `json:"role"`
	Expires time.Time `json:"expires"`

	Employee string `json:"employee,omitempty"`
	Context  string `json:"context,omitempty"`
	Scope    string `json:"scope,omitempty"`
}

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

// Item is something that waits for a person.
type Item struct {
	ID        string          `json:"id"`
	Kind      string          `json:"kind"`
	Employee  string          `json:"employee"`
	Operation string          `json:"operation"`
	Args      json.RawMessage `json:"args"`
	Summary   string          `json:"summary"`
	Reason    string          `json:"reason"`
	At        string          `json:"at,omitempty"`
	OwnerOnly bool            `json:"owner_only"`
	Run       string          `json:"run,omitempty"`
	CreatedAt time.Time       `json:"created_at"`
	Answer    string          `json:"answer,omitempty"`
	// AlwaysOffered is true of an ask that an owner can turn into a standing grant.
	AlwaysOffered bool      `json:"always_offered"`
	Grant         *Proposal `json:"grant,omitempty"` // what came of doing so
}

// Answer is a person's reply to an item: approved, rejected, done or retry. With
// done, the note becomes the step's output.
type Answer struct {
	Answer string `json:"answer"`
	Note   string `json:"note,omitempty"`
	// Always makes an approval a standing grant too, up to MaxCents if that is set.
	Always   bool   `json:"always,omitempty"`
	MaxCents *int64 `json:"max_cents,omitempty"`
}

// Problem is the body of every failed request.
type Problem struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

func (p *Problem) Error() string { return p.Message }
