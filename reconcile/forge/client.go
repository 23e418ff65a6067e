// Package forge reports to GitHub, GitLab and Gitea: commit statuses, one plan
// comment on each pull request, and new pull requests. It also checks their
// webhook deliveries.
//
// It knows nothing of plans or git objects, never merges or approves, and never
// sleeps: a call that can't be made now fails, and the caller's next round
// makes it again.
package forge

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// Client speaks for one token on one repository. It is safe for concurrent use.
type Client struct {
	api     *api
	dialect dialect
}

// PullRequest is an open pull request; GitLab calls it a merge request.
type PullRequest struct {
	Number int
	// Head is the commit that it proposes.
	Head string
	// Ref names Head in the base repository, even if it comes from a fork.
	Ref string
	// Branch is the branch that it comes from, and is empty if that is a fork's.
	Branch string
	// Title is its author's own text.
	Title, Author string
	URL           string // of its web page
}

// dialect is what differs from one forge to the next.
type dialect interface {
	// limits gives the characters of a status line and the bytes of a comment.
	limits() (summary, comment int)
	// inert returns Markdown in which the forge will find no command to run.
	inert(markdown string) string
	tokenUser(ctx context.Context) (int64, error)

	// openPulls may also yield pull requests into other branches.
	openPulls(ctx context.Context, base string) iter.Seq2[pull, error]
	pullsWith(ctx context.Context, commit string) ([]pull, error)
	createPull(ctx context.Context, head, base, title, body string) (pull, error)

	// comments yields the oldest first.
	comments(ctx context.Context, number int) iter.Seq2[comment, error]
	addComment(ctx context.Context, number int, body string) error
	editComment(ctx context.Context, number int, id int64, body string) error

	statuses(ctx context.Context, on target) iter.Seq2[status, error]
	setStatus(ctx context.Context, on target, previous State, next status) error
}

type pull struct {
	PullRequest
	base     string
	mergedAs string // the commit that the merge left on base; empty until then
}

type user struct {
	ID int64 `json:"id"`
}

// currentUser asks what all three forges answer in the same way.
func currentUser(ctx context.Context, a *api, root string) (int64, error) {
	var self user
	err := a.call(ctx, http.MethodGet, root+"/user", nil, &self)
	return self.ID, err
}

// New checks the settings, and sends nothing.
func New(settings schema.Forge, token string) (*Client, error) {
	site, err := parseSite(settings.URL)
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, errors.New("the forge's token is empty")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the forge's token has a space, a line break or another character that no token has")
	}
	names := strings.Split(settings.Repository, "/")
	if len(names) < 2 || len(names) > 2 && settings.Type != "gitlab" || slices.ContainsFunc(names, isNoName) {
		return nil, fmt.Errorf("%q is not a repository's path on %s; write it like alder/company", settings.Repository, settings.Type)
	}

	c := &Client{api: newAPI(settings.Repository, token)}
	switch settings.Type {
	case "github":
		c.dialect = newGitHub(c.api, site, settings.Repository)
	case "gitlab":
		c.dialect = newGitLab(c.api, site, settings.Repository)
	case "gitea":
		c.dialect = newGitea(c.api, site, settings.Repository)
	default:
		return nil, unknownKind(settings.Type)
	}
	return c, nil
}

func unknownKind(kind string) error {
	return fmt.Errorf("unknown forge %q; write github, gitlab or gitea", kind)
}

// isNoName reports whether name would not stay one part of a URL's path.
func isNoName(name string) bool {
	return strings.Trim(name, ".") == "" || url.PathEscape(name) != name
}

// parseSite never quotes the address, which may hold a password.
func parseSite(address string) (*url.URL, error) {
	site, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || site.Hostname() == "" || site.User != nil || strings.ContainsAny(address, "?#") {
		return nil, errors.New("the forge's url must be a plain address, such as https://git.alder.example, with no password or query")
	}
	site.Host = strings.ToLower(site.Host)
	loopback := schema.IsLoopback(site.Hostname())
	if site.Scheme == "https" || site.Scheme == "http" && loopback {
		return site, nil
	}
	return nil, errors.New("the forge's url must start with https://, so that the token is not sent in the clear; http:// is only for this machine")
}

// OpenPullRequest asks to merge the branch head into base, and returns the
// request's web page. If one is open already, it returns that one, unchanged.
func (c *Client) OpenPullRequest(ctx context.Context, head, base, title, body string) (string, error) {
	if head == "" || base == "" {
		return "", errors.New("a pull request needs the names of two branches")
	}
	if page, err := c.findPull(ctx, head, base); page != "" || err != nil {
		return page, err
	}
	created, err := c.dialect.createPull(ctx, head, base, title, c.dialect.inert(body))
	if err == nil {
		return created.URL, nil
	}
	// Someone else may have been quicker, or only the reply was lost.
	if page, _ := c.findPull(ctx, head, base); page != "" {
		return page, nil
	}
	return "", fmt.Errorf("open a pull request from %s into %s: %w", head, base, err)
}

func (c *Client) findPull(ctx context.Context, head, base string) (string, error) {
	pulls, err := c.openPulls(ctx, base)
	for _, p := range pulls {
		if p.Branch == head {
			return p.URL, nil
		}
	}
	return "", err
}

func (c *Client) openPulls(ctx context.Context, base string) ([]pull, error) {
	pulls, err := collect(c.dialect.openPulls(ctx, base))
	if err != nil {
		return nil, fmt.Errorf("list the pull requests: %w", err)
	}
	return slices.DeleteFunc(pulls, func(p pull) bool { return p.base != base }), nil
}
