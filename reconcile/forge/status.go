package forge

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// State is the colour of a commit status.
type State string

const (
	StatePending State = "pending"
	StateSuccess State = "success"
	StateFailure State = "failure"
)

const (
	planStatus = "charter/plan"
	liveStatus = "charter/live"
)

type status struct {
	id      int64 // the forge's; a later status has a higher one
	name    string
	state   State
	summary string
}

// target is where a status goes. Only GitLab needs the ref, to choose a pipeline.
type target struct{ commit, ref string }

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func checkCommit(commit string) error {
	if !commitID.MatchString(commit) {
		return fmt.Errorf("%.80q is not a commit's full id", commit)
	}
	return nil
}

// showStatus posts the report's status, unless the commit shows it already.
func (c *Client) showStatus(ctx context.Context, on target, name string, report Report) error {
	if report.State != StatePending && report.State != StateSuccess && report.State != StateFailure {
		return fmt.Errorf("%q is not the state of a status", report.State)
	}
	var shown status
	for s, err := range c.dialect.statuses(ctx, on) {
		if err != nil {
			return fmt.Errorf("read the statuses: %w", err)
		}
		if s.name == name && s.id >= shown.id {
			shown = s
		}
	}
	limit, _ := c.dialect.limits()
	next := status{name: name, state: report.State, summary: oneLine(report.Summary, limit)}
	if shown.state == next.state && shown.summary == next.summary {
		return nil
	}
	if err := c.dialect.setStatus(ctx, on, shown.state, next); err != nil {
		return fmt.Errorf("post the status: %w", err)
	}
	return nil
}

// oneLine fits text on a line of at most limit characters. It replaces those
// of four bytes, such as most emoji, which GitHub refuses in a status.
func oneLine(text string, limit int) string {
	plain := strings.Map(func(r rune) rune {
		switch {
		case unicode.IsControl(r):
			return ' '
		case r > 0xFFFF:
			return unicode.ReplacementChar
		}
		return r
	}, text)
	line := []rune(strings.Join(strings.Fields(plain), " "))
	if len(line) > limit {
		line = append(line[:limit-1], '…')
	}
	return string(line)
}
