package forge

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charter-controller/charter/schema"
)

// people is what others do and see on a forge.
type people interface {
	newBranch(name string) (commit string)
	open(branch, base string, fork bool) (number int, head string)
	push(number int) (head string)
	// merge returns the commits that it put on the base, oldest first.
	merge(number int, style string) []string
	strangerSays(number int, body string)
	botComments(number int) []string
	lastStatus(commit string) string
}

func statusLine(name, state, summary string) string {
	return strings.TrimSpace(name + " " + state + " " + summary)
}

// scene is a Reporter and a forge, with a server between them that keeps
// count, can fail in the forge's place, and has a clock that tests move.
type scene struct {
	people
	*Reporter
	t        *testing.T
	forge    http.Handler
	settings schema.Forge
	token    string
	pageSize int

	mu      sync.Mutex
	clock   time.Time
	fault   func(http.ResponseWriter, *http.Request) (handled bool)
	traffic traffic
}

type traffic struct{ requests, writes, notModified int }

func newScene(t *testing.T, p people, forge http.Handler, kind, repository, token string, pageSize int) *scene {
	s := &scene{people: p, t: t, forge: forge, token: token, pageSize: pageSize, clock: time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)}
	s.settings = schema.Forge{Type: kind, Repository: repository, URL: serve(t, s)}
	s.restart()
	return s
}

func (s *scene) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply := httptest.NewRecorder()
	if s.fault == nil || !s.fault(reply, r) {
		s.forge.ServeHTTP(reply, r)
	}
	s.traffic.requests++
	if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "/graphql") {
		s.traffic.writes++
	}
	if reply.Code == http.StatusNotModified {
		s.traffic.notModified++
	}
	w.Header().Set("Date", s.clock.Format(http.TimeFormat))
	for name, values := range reply.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w)
}

func (s *scene) restart() {
	client, err := New(s.settings, s.token)
	s.ok(err)
	client.api.throttle.now = s.now
	s.Reporter = NewReporter(client, "main")
}

func (s *scene) now() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clock
}

func (s *scene) pass(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clock = s.clock.Add(d)
}

// intercept answers the requests whose method and path contain match.
func (s *scene) intercept(match string, handler http.HandlerFunc) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = func(w http.ResponseWriter, r *http.Request) bool {
		matches := strings.Contains(r.Method+" "+r.URL.Path, match)
		if matches {
			handler(w, r)
		}
		return matches
	}
}

// fail answers with a code, a message, and headers as pairs of name and value.
func (s *scene) fail(match string, code int, message string, headers ...string) {
	s.intercept(match, func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		answer(w, code, object{"message": message})
	})
}

func (s *scene) mend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = nil
}

// sent returns the traffic since it was last called.
func (s *scene) sent() (since traffic) {
	s.mu.Lock()
	defer s.mu.Unlock()
	since, s.traffic = s.traffic, traffic{}
	return since
}

// tryReview gives every pull request the same report, and returns those that it was asked about.
func (s *scene) tryReview(basis string, report Report) (asked []PullRequest, err error) {
	err = s.Review(s.t.Context(), basis, func(_ context.Context, p PullRequest) (Report, error) {
		asked = append(asked, p)
		return report, nil
	})
	return asked, err
}

func (s *scene) review(basis string, report Report) []PullRequest {
	s.t.Helper()
	asked, err := s.tryReview(basis, report)
	s.ok(err)
	return asked
}

func (s *scene) reviewFails(basis, cause string) {
	s.t.Helper()
	_, err := s.tryReview(basis, unsigned)
	wantError(s.t, err, cause)
}

func (s *scene) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// wantComment checks that the token's user has one comment, with these parts.
func (s *scene) wantComment(number int, parts ...string) {
	s.t.Helper()
	comments := s.botComments(number)
	if len(comments) != 1 || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(comments[0], part) }) {
		s.t.Fatalf("pull request %d has the comments %.300q; want one with %.300q", number, comments, parts)
	}
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Fatalf("got the error %v; want one with %q", err, cause)
	}
}
