package client

import (
	"context"
	"net/url"
	"strconv"
	"time"

	"github.com/charter-controller/charter/reconcile/plan"
)

// HistoryPage is how many revisions one request returns.
const HistoryPage = 50

// Revision is one time that a commit went live.
type Revision struct {
	Seq     int64     `json:"seq"`
	Commit  string    `json:"commit"`
	Subject string    `json:"subject"`
	Author  string    `json:"author"` // as the commit has it; git doesn't verify that
	Cause   string    `json:"cause"`
	LiveAt  time.Time `json:"live_at"`
}

// PlannedRevision is a revision, with its plan against the one before.
type PlannedRevision struct {
	Revision
	Plan plan.Account `json:"plan"`
}

// Pending is a change that is in the repository, and isn't live.
type Pending struct {
	Ref     string `json:"ref"`  // git's full name for it
	Kind    string `json:"kind"` // held, pull or branch
	Title   string `json:"title"`
	Author  string `json:"author"`
	Commit  string `json:"commit"`
	URL     string `json:"url,omitempty"`
	Problem string `json:"problem,omitempty"` // why it can't be signed or committed
}

// Review is all that a person judges a change by. With a Problem it has no
// Digest, and may have no Plan.
type Review struct {
	Pending
	Plan   *plan.Plan `json:"plan"`
	Diff   string     `json:"diff"`
	Digest string     `json:"digest"`
}

// SignRequest names a Review.
type SignRequest struct {
	Ref    string `json:"ref"`
	Digest string `json:"digest"`
}

// ControlRequest gives one operation of an employee a setting. With always,
// the limits that it has stay, and MaxCents replaces only that one.
type ControlRequest struct {
	Employee  string `json:"employee"`
	Operation string `json:"operation"`
	Setting   string `json:"setting"`
	MaxCents  *int64 `json:"max_cents,omitempty"`
	Digest    string `json:"digest,omitempty"` // of its Review, to commit it
}

// InstallRequest names something in a marketplace.
type InstallRequest struct {
	Code string `json:"code"`
}

// History returns a page of what has been live, the newest first. A before of 0 starts at the live revision.
func (c *Client) History(ctx context.Context, before int64) ([]Revision, error) {
	return get[[]Revision](ctx, c, "/revisions", url.Values{"before": {strconv.FormatInt(before, 10)}})
}

// RevisionPlan says what a revision changed.
func (c *Client) RevisionPlan(ctx context.Context, seq int64) (PlannedRevision, error) {
	return get[PlannedRevision](ctx, c, "/revisions/"+strconv.FormatInt(seq, 10), nil)
}

// Pending lists the held tip, and the open pull requests or unmerged branches.
func (c *Client) Pending(ctx context.Context) ([]Pending, error) {
	return get[[]Pending](ctx, c, "/changes", nil)
}

// Review plans one of them.
func (c *Client) Review(ctx context.Context, ref string) (Review, error) {
	return get[Review](ctx, c, "/changes/review", url.Values{"ref": {ref}})
}

// Sign signs what Review showed.
func (c *Client) Sign(ctx context.Context, ref, digest string) (Proposal, error) {
	return post[Proposal](ctx, c, "/changes/sign", SignRequest{ref, digest})
}

// PlanControl shows what SetControl would commit.
func (c *Client) PlanControl(ctx context.Context, request ControlRequest) (Review, error) {
	return post[Review](ctx, c, "/controls/plan", request)
}

// SetControl commits what PlanControl showed.
func (c *Client) SetControl(ctx context.Context, request ControlRequest) (Proposal, error) {
	return post[Proposal](ctx, c, "/controls", request)
}

// Install proposes what an install code names.
func (c *Client) Install(ctx context.Context, code string) (Item, error) {
	return post[Item](ctx, c, "/installs", InstallRequest{code})
}

// Proposal is what came of a change that the controller made for an owner.
type Proposal struct {
	Commit      string `json:"commit,omitempty"`
	Live        bool   `json:"live"`
	Branch      string `json:"branch,omitempty"` // if it couldn't go straight to the live one
	PullRequest string `json:"pull_request,omitempty"`
	Problem     string `json:"problem,omitempty"`
}
