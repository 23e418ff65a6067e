package forge

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// A plan comment is the marker, a line that is empty until the change is live,
// and the plan. The plan comes last, so nothing in it can hide or fake the rest.
const (
	marker     = "<!-- charter:plan -->\n"
	livePrefix = marker + "**This change is live**"
	// headroom holds all that comes before the plan, with the longest commit id.
	headroom = 256
)

type comment struct {
	id, author int64
	body       string
}

// CommentLimit is the number of bytes that a Report's Comment may have.
func (c *Client) CommentLimit() int {
	_, limit := c.dialect.limits()
	return limit - headroom
}

func (r *Reporter) showPlan(ctx context.Context, number int, plan string) error {
	if limit := r.client.CommentLimit(); len(plan) > limit {
		return fmt.Errorf("the plan has %d bytes, and a comment may have %d", len(plan), limit)
	}
	return r.rewriteComment(ctx, number, func(string) string { return marker + "\n" + r.client.dialect.inert(plan) })
}

func (r *Reporter) showLive(ctx context.Context, number int, commit string) error {
	return r.rewriteComment(ctx, number, func(old string) string {
		// Whoever maintains the repository may have edited the old text.
		return livePrefix + " in commit " + commit + ".\n" + r.client.dialect.inert(strings.TrimPrefix(old, marker))
	})
}

// rewriteComment makes or edits the plan comment, if that would change it.
// Once it says that the change is live, it is a record, and stays as it is.
func (r *Reporter) rewriteComment(ctx context.Context, number int, rewrite func(old string) string) error {
	old, err := r.findComment(ctx, number)
	if err != nil {
		return fmt.Errorf("find the plan comment: %w", err)
	}
	switch body := asStored(rewrite(old.body)); {
	case body == old.body || strings.HasPrefix(old.body, livePrefix):
	case old.id == 0:
		err = r.client.dialect.addComment(ctx, number, body)
	default:
		err = r.client.dialect.editComment(ctx, number, old.id, body)
	}
	if err != nil {
		return fmt.Errorf("write the plan comment: %w", err)
	}
	return nil
}

// findComment returns the zero comment if there is none. Anyone can paste the
// marker, so it counts only in a comment by the token's own user.
func (r *Reporter) findComment(ctx context.Context, number int) (comment, error) {
	if r.self == 0 {
		id, err := r.client.dialect.tokenUser(ctx)
		if err != nil {
			return comment{}, err
		}
		if id == 0 {
			return comment{}, errors.New("the forge won't say whose the token is")
		}
		r.self = id
	}
	for c, err := range r.client.dialect.comments(ctx, number) {
		if err != nil {
			return comment{}, err
		}
		if c.body = asStored(c.body); c.author == r.self && strings.HasPrefix(c.body+"\n", marker) {
			return c, nil
		}
	}
	return comment{}, nil
}

// asStored leaves out what a forge may change when it saves a comment.
func asStored(body string) string {
	return strings.TrimSpace(strings.ToValidUTF8(strings.ReplaceAll(body, "\r", ""), "\uFFFD"))
}
