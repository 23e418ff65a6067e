package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/schema"
)

func TestNewRefuses(t *testing.T) {
	for _, c := range []struct{ kind, url, repository, token, cause string }{
		{"gitea", "http://git.alder.example", "a/b", "t", "must start with https://"},
		{"gitea", "http://127.0.0.1.alder.example", "a/b", "t", "must start with https://"},
		{"gitea", "https://dana:hunter2@git.alder.example", "a/b", "t", "no password"},
		{"gitea", "", "a/b", "t", "plain address"},
		{"gitea", "https://git.alder.example", "a/b", "", "token is empty"},
		{"gitea", "https://git.alder.example", "a/b", "hunter2\n", "line break"},
		{"gitea", "https://git.alder.example", "../b", "t", "not a repository's path"},
		{"github", "https://git.alder.example", "a/b/c", "t", "not a repository's path"},
		{"gitlab", "https://git.alder.example", "a/b?c", "t", "not a repository's path"},
		{"svn", "https://git.alder.example", "a/b", "t", "unknown forge"},
	} {
		_, err := New(schema.Forge{Type: c.kind, URL: c.url, Repository: c.repository}, c.token)
		wantError(t, err, c.cause)
		want(t, "secret in "+err.Error(), strings.Contains(err.Error(), "hunter2"), false)
	}
}

func TestGitHubAddresses(t *testing.T) {
	for site, addresses := range map[string]string{
		"https://GitHub.com/":       "https://api.github.com/repos/a/b https://api.github.com/graphql",
		"https://alder.ghe.com":     "https://api.alder.ghe.com/repos/a/b https://api.alder.ghe.com/graphql",
		"https://git.alder.example": "https://git.alder.example/api/v3/repos/a/b https://git.alder.example/api/graphql",
	} {
		client, err := New(schema.Forge{Type: "github", URL: site, Repository: "a/b"}, "t")
		want(t, "error", err, nil)
		hub := client.dialect.(github)
		want(t, site, hub.repo+" "+hub.graphql, addresses)
	}
}

func TestRateLimits(t *testing.T) {
	start := time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	in := func(d time.Duration) string { return fmt.Sprint(start.Add(d).Unix()) }
	for name, c := range map[string]struct {
		code    int
		message string
		headers []string
		waits   []time.Duration
	}{
		"GitHub's quota":         {403, "", []string{"X-RateLimit-Remaining", "0", "X-RateLimit-Reset", in(time.Hour)}, []time.Duration{time.Hour}},
		"GitLab's quota":         {429, "", []string{"RateLimit-Remaining", "0", "RateLimit-Reset", in(time.Second)}, []time.Duration{time.Second}},
		"secondary, with an end": {403, "", []string{"Retry-After", "7", "X-RateLimit-Remaining", "9", "X-RateLimit-Reset", in(time.Hour)}, []time.Duration{7 * time.Second}},
		"secondary, with none":   {403, "You have exceeded a secondary rate limit", nil, []time.Duration{time.Minute, 2 * time.Minute, 4 * time.Minute}},
		"maintenance":            {503, "", []string{"Retry-After", start.Add(time.Hour).Format(http.TimeFormat)}, []time.Duration{time.Hour}},
		"an absurd wait":         {429, "", []string{"Retry-After", "4000000000"}, []time.Duration{maxWait}},
		"another clock":          {403, "", []string{"Date", start.Add(-time.Hour).Format(http.TimeFormat), "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", in(0)}, []time.Duration{time.Hour}},
	} {
		t.Run(name, func(t *testing.T) {
			s := fakeGitHub(false).scene(t, "github")
			s.fail("", c.code, c.message, c.headers...)
			for _, wait := range c.waits {
				s.reviewFails("monday", "the forge")
				s.pass(wait - time.Millisecond)
				s.reviewFails("monday", "rate limit")
				want(t, "requests", s.sent().requests, 1)
				s.pass(time.Millisecond)
			}
			s.mend()
			s.review("monday", unsigned)
		})
	}
}

func TestLastRequestOfAQuotaStartsTheWait(t *testing.T) {
	s := fakeGitHub(false).scene(t, "github")
	reset := fmt.Sprint(s.now().Add(time.Hour).Unix())
	s.intercept("", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-RateLimit-Remaining", "0")
		w.Header().Set("X-RateLimit-Reset", reset)
		s.forge.ServeHTTP(w, r)
	})
	s.review("monday", unsigned)
	s.reviewFails("monday", "rate limit")
	want(t, "requests", s.sent().requests, 1)
}

func TestQuietRoundCostsNoQuota(t *testing.T) {
	s := fakeGitHub(false).scene(t, "github")
	for i := range s.pageSize + 1 {
		s.open(fmt.Sprint("change-", i), "main", false)
	}
	s.review("monday", unsigned)
	s.sent()
	s.review("monday", unsigned)
	want(t, "traffic", s.sent(), traffic{requests: 2, notModified: 2})
	s.push(1)
	want(t, "reviews after a push on the second page", len(s.review("monday", unsigned)), 1)
}

func TestBadReplies(t *testing.T) {
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request went to another host") }))
	redirect := func(code int, to string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, to, code) }
	}
	page := func(next, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Link", "<"+next+`>; rel="next"`)
			fmt.Fprint(w, body)
		}
	}
	for cause, c := range map[string]struct {
		match   string
		handler http.HandlerFunc
	}{
		"redirects to another host":  {"", redirect(http.StatusTemporaryRedirect, elsewhere+"/"+fakeToken)},
		"redirects too many times":   {"", redirect(http.StatusFound, "/again")},
		"the repository has moved":   {"POST", redirect(http.StatusMovedPermanently, "/moved")},
		"on another host":            {"", page(elsewhere, "[]")},
		"over the limit of 50 pages": {"", page("?page=2", "[]")},
		"over the limit of 32 MiB":   {"", page("", strings.Repeat(" ", maxReplyBytes+1))},
		"check the forge's type":     {"", page("", "<html>Log in</html>")},
		"won't say whose":            {"/user", page("", "{}")},
		"not a commit's full id": {"/pulls", func(w http.ResponseWriter, r *http.Request) {
			answerPage(w, r, []object{{"number": 1, "head": object{"sha": "--help"}, "base": object{"ref": "main"}}})
		}},
		"400 bad Bearer [token]": {"", func(w http.ResponseWriter, r *http.Request) {
			answer(w, http.StatusBadRequest, object{"message": "bad\n" + r.Header.Get("Authorization")})
		}},
	} {
		t.Run(cause, func(t *testing.T) {
			s := fakeGitHub(false).scene(t, "github")
			s.open("raise", "main", false)
			s.intercept(c.match, c.handler)
			_, err := s.tryReview("monday", unsigned)
			wantError(t, err, cause)
			want(t, "token in "+err.Error(), strings.Contains(err.Error(), fakeToken), false)
		})
	}
}

func TestSilentForgeIsGivenUp(t *testing.T) {
	site := serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	client, err := New(schema.Forge{Type: "gitea", URL: site, Repository: "a/b"}, fakeToken)
	want(t, "error", err, nil)
	want(t, "deadline", client.api.http.Timeout, requestTimeout)
	client.api.http.Timeout = time.Millisecond
	_, err = client.OpenPullRequest(t.Context(), "grant", "main", "Always allow", "")
	wantError(t, err, "can't reach the forge")
	want(t, "timed out", errors.Is(err, context.DeadlineExceeded), true)
}
