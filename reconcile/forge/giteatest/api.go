package giteatest

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
)

type fields = map[string]any

// Comment is a comment on a pull request.
type Comment struct {
	Body string
	User struct{ Login string }
}

// Status is a commit status.
type Status struct {
	ID                   int
	Context, Description string
	State                string `json:"status"`
}

// CreateRepository makes an empty private repository whose default branch is
// main. It returns the path that the other methods take, such as dana/company.
func (s *Server) CreateRepository(t testing.TB, name string) string {
	t.Helper()
	s.Call(t, http.MethodPost, "/user/repos", fields{"name": name, "private": true, "default_branch": "main"}, nil)
	return s.User + "/" + name
}

// CloneURL holds no credentials.
func (s *Server) CloneURL(repository string) string { return s.URL + "/" + repository + ".git" }

// AddUser makes an ordinary user, with access to nothing.
func (s *Server) AddUser(t testing.TB, name string) {
	t.Helper()
	s.Call(t, http.MethodPost, "/admin/users", fields{"username": name, "email": name + "@alder.example", "password": s.password, "must_change_password": false}, nil)
}

// NewToken makes a token for a user, with scopes such as write:issue.
func (s *Server) NewToken(t testing.TB, user string, scopes ...string) string {
	t.Helper()
	var token struct{ SHA1 string }
	s.Call(t, http.MethodPost, "/users/"+user+"/tokens", fields{"name": rand.Text(), "scopes": scopes}, &token)
	return token.SHA1
}

// AddWebhook has pushes and changes to pull requests delivered to a URL on loopback.
func (s *Server) AddWebhook(t testing.TB, repository, url, secret string) {
	t.Helper()
	s.Call(t, http.MethodPost, "/repos/"+repository+"/hooks", fields{
		"type": "gitea", "active": true, "events": []string{"push", "pull_request_only", "pull_request_sync"},
		"config": fields{"url": url, "secret": secret, "content_type": "json"},
	}, nil)
}

// OpenPullRequest returns its number. It waits for Gitea to notice branches that were just pushed.
func (s *Server) OpenPullRequest(t testing.TB, repository, head, base, title string) int {
	t.Helper()
	var pull struct{ Number int }
	s.callUntil(t, http.StatusNotFound, "/repos/"+repository+"/pulls", fields{"head": head, "base": base, "title": title}, &pull)
	return pull.Number
}

// Comments returns a pull request's comments, oldest first.
func (s *Server) Comments(t testing.TB, repository string, number int) []Comment {
	t.Helper()
	var comments []Comment
	s.Call(t, http.MethodGet, fmt.Sprintf("/repos/%s/issues/%d/comments", repository, number), nil, &comments)
	return comments
}

// Statuses returns the last 50 statuses posted on a commit, oldest first.
func (s *Server) Statuses(t testing.TB, repository, commit string) []Status {
	t.Helper()
	var statuses []Status
	s.Call(t, http.MethodGet, "/repos/"+repository+"/commits/"+commit+"/statuses?limit=50", nil, &statuses)
	slices.SortFunc(statuses, func(a, b Status) int { return cmp.Compare(a.ID, b.ID) })
	return statuses
}

// ProtectBranch refuses every push to the branch, and any merge before the
// required statuses are green.
func (s *Server) ProtectBranch(t testing.TB, repository, branch string, required ...string) {
	t.Helper()
	s.Call(t, http.MethodPost, "/repos/"+repository+"/branch_protections", fields{
		"rule_name": branch, "enable_push": false, "enable_status_check": len(required) > 0, "status_check_contexts": required,
	}, nil)
}

// SquashMerge is Merge in the style "squash".
func (s *Server) SquashMerge(t testing.TB, repository string, number int) string {
	t.Helper()
	return s.Merge(t, repository, number, "squash")
}

// Merge waits until a pull request may be merged, merges it in the style
// "merge", "squash" or "rebase", and returns the base branch's new commit.
func (s *Server) Merge(t testing.TB, repository string, number int, style string) string {
	t.Helper()
	path := fmt.Sprintf("/repos/%s/pulls/%d", repository, number)
	s.callUntil(t, http.StatusMethodNotAllowed, path+"/merge", fields{"Do": style}, nil)
	var pull struct {
		Commit string `json:"merge_commit_sha"`
	}
	s.Wait(t, "the merge to be recorded", func() bool {
		s.Call(t, http.MethodGet, path, nil, &pull)
		return pull.Commit != ""
	})
	return pull.Commit
}

// Call sends in as JSON to a path under /api/v1, as User, and decodes the reply
// into out. Either may be nil. A refusal fails the test.
func (s *Server) Call(t testing.TB, method, path string, in, out any) {
	t.Helper()
	code, body, err := s.send(t, method, path, in)
	must(t, err)
	decode(t, path, code, body, out)
}

// callUntil posts for as long as the reply is notYet.
func (s *Server) callUntil(t testing.TB, notYet int, path string, in, out any) {
	t.Helper()
	var lastReason string
	s.Wait(t, "Gitea to accept "+path, func() bool {
		code, body, err := s.send(t, http.MethodPost, path, in)
		must(t, err)
		if code != notYet {
			decode(t, path, code, body, out)
		} else if string(body) != lastReason {
			lastReason = string(body)
			t.Logf("%s: not yet: %s", path, body)
		}
		return code != notYet
	})
}

func decode(t testing.TB, path string, code int, body []byte, out any) {
	t.Helper()
	if code >= http.StatusMultipleChoices {
		t.Fatalf("%s: %d %s", path, code, body)
	}
	if out != nil {
		must(t, json.Unmarshal(body, out))
	}
}

// send logs in by password, because only that may make a token.
func (s *Server) send(t testing.TB, method, path string, in any) (code int, body []byte, err error) {
	t.Helper()
	payload, err := json.Marshal(in)
	must(t, err)
	request, err := http.NewRequestWithContext(t.Context(), method, s.URL+"/api/v1"+path, bytes.NewReader(payload))
	must(t, err)
	request.SetBasicAuth(s.User, s.password)
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{Timeout: patience}).Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, body, err
}
