package forge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// A forge moves the branch before it marks the pull request as merged, so
	// a commit that seems to have merged nothing is asked about again.
	lookupsPerCommit = 3
	// lookupsPerCall spreads a long history over several calls.
	lookupsPerCall = 50
)

// Report is what to say about a commit.
type Report struct {
	State State
	// Summary is the status line. It is cut to the forge's limit.
	Summary string
	// Comment is Markdown, within the client's CommentLimit. Tip doesn't use it.
	Comment string
}

// Reporter keeps a forge up to date about one branch. What it remembers only
// saves requests: a new one reads what the forge shows, and writes what differs.
// Calls take turns.
type Reporter struct {
	client *Client
	branch string
	listed atomic.Pointer[[]pull]

	mu       sync.Mutex
	self     int64 // the token's user, once known
	reviewed map[int]reviewed
	tips     map[State]shownTip // the live commit and a held one are reported in turn
	given    map[string]bool    // the commits last given as newly live
	arrivals []arrival
}

type reviewed struct{ head, basis string }

type shownTip struct{ commit, summary string }

// arrival is a live commit whose pull request may not have been told yet.
type arrival struct {
	commit, liveIn string
	lookups        int
}

// NewReporter returns a Reporter for the branch and the pull requests into it.
func NewReporter(client *Client, branch string) *Reporter {
	return &Reporter{client: client, branch: branch, reviewed: map[int]reviewed{}, tips: map[State]shownTip{}}
}

// Review calls review for each open pull request whose head or basis differs
// from what it last reported, and shows the report as a status and as the one
// plan comment. basis stands for all else that a review depends on. A pull
// request that fails is shown as pending, doesn't stop the others, and is tried
// again on the next call. review may not call the Reporter.
func (r *Reporter) Review(ctx context.Context, basis string, review func(context.Context, PullRequest) (Report, error)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	pulls, err := r.client.openPulls(ctx, r.branch)
	if err != nil {
		return err
	}
	r.listed.Store(&pulls)
	var failures []error
	open := map[int]bool{}
	for _, p := range pulls {
		open[p.Number] = true
		current := reviewed{p.Head, basis}
		if r.reviewed[p.Number] == current {
			continue
		}
		if err := r.halted(ctx); err != nil {
			return errors.Join(append(failures, err)...)
		}
		// After half a report, not even the old one is sure to be showing.
		delete(r.reviewed, p.Number)
		if err := r.reviewOne(ctx, p, review); err != nil {
			failures = append(failures, fmt.Errorf("pull request %d: %w", p.Number, err))
			continue
		}
		r.reviewed[p.Number] = current
	}
	maps.DeleteFunc(r.reviewed, func(number int, _ reviewed) bool { return !open[number] })
	return errors.Join(failures...)
}

// Open returns the pull requests that were open when Review last asked. It never waits.
func (r *Reporter) Open() (open []PullRequest) {
	if listed := r.listed.Load(); listed != nil {
		for _, p := range *listed {
			open = append(open, p.PullRequest)
		}
	}
	return open
}

// halted says why no request can be made now.
func (r *Reporter) halted(ctx context.Context) error {
	return cmp.Or(ctx.Err(), r.client.api.throttle.check())
}

func (r *Reporter) reviewOne(ctx context.Context, p pull, review func(context.Context, PullRequest) (Report, error)) error {
	if err := checkCommit(p.Head); err != nil {
		return err
	}
	head := target{p.Head, cmp.Or(p.Branch, p.Ref)}
	report, err := review(ctx, p.PullRequest)
	if err != nil {
		// The head may be green from a review against a branch that has moved since.
		return errors.Join(err, r.client.showStatus(ctx, head, planStatus, Report{State: StatePending, Summary: "The plan couldn't be made, and will be tried again."}))
	}
	// Each is tried: a locked conversation must not leave an old green status.
	return errors.Join(
		r.client.showStatus(ctx, head, planStatus, report),
		r.showPlan(ctx, p.Number, report.Comment),
	)
}

// Tip shows the report as a status on a commit of the branch, once for each
// distinct report. On success, it also tells the pull requests that the commits
// in newlyLive merged that they are live in commit.
//
// Call it on every round: a call finishes what earlier ones could not, whether
// or not newlyLive is given again, and sends nothing if nothing is left.
func (r *Reporter) Tip(ctx context.Context, commit string, report Report, newlyLive []string) error {
	for _, id := range append([]string{commit}, newlyLive...) {
		if err := checkCommit(id); err != nil {
			return err
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if report.State == StateSuccess && len(newlyLive) > 0 {
		r.noteArrivals(commit, newlyLive)
	}
	return errors.Join(r.showTip(ctx, commit, report), r.announceArrivals(ctx))
}

func (r *Reporter) showTip(ctx context.Context, commit string, report Report) error {
	next := shownTip{commit, report.Summary}
	if r.tips[report.State] == next {
		return nil
	}
	maps.DeleteFunc(r.tips, func(_ State, shown shownTip) bool { return shown.commit == commit })
	if err := r.client.showStatus(ctx, target{commit, r.branch}, liveStatus, report); err != nil {
		return fmt.Errorf("commit %.12s: %w", commit, err)
	}
	r.tips[report.State] = next
	return nil
}

func (r *Reporter) noteArrivals(liveIn string, commits []string) {
	given := make(map[string]bool, len(commits))
	for _, commit := range commits {
		if !r.given[commit] && !given[commit] {
			r.arrivals = append(r.arrivals, arrival{commit: commit, liveIn: liveIn})
		}
		given[commit] = true
	}
	r.given = given
}

// announceArrivals works from the front of the queue, and puts what is unfinished at the back.
func (r *Reporter) announceArrivals(ctx context.Context) error {
	for range min(len(r.arrivals), lookupsPerCall) {
		next := r.arrivals[0]
		r.arrivals = r.arrivals[1:]
		merged, err := r.announce(ctx, next)
		// An outage or a rate limit passes, and uses up no lookup.
		if code := refusedWith(err); err == nil || code != 0 && code < http.StatusInternalServerError {
			next.lookups++
		}
		if !merged && next.lookups < lookupsPerCommit {
			r.arrivals = append(r.arrivals, next)
		}
		if err != nil {
			return fmt.Errorf("say that commit %.12s is live: %w", next.commit, err)
		}
	}
	return nil
}

// announce reports whether the commit came from a merged pull request. Of
// several commits that came from one, only the last makes it live.
func (r *Reporter) announce(ctx context.Context, a arrival) (merged bool, err error) {
	pulls, err := r.client.dialect.pullsWith(ctx, a.commit)
	if err != nil {
		return false, err
	}
	pulls = slices.DeleteFunc(pulls, func(p pull) bool { return p.base != r.branch || p.mergedAs == "" })
	for _, p := range pulls {
		if p.mergedAs != a.commit {
			continue
		}
		if err := r.showLive(ctx, p.Number, a.liveIn); err != nil {
			return false, fmt.Errorf("pull request %d: %w", p.Number, err)
		}
	}
	return len(pulls) > 0, nil
}
