package forge

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// gitlabFailed is the only state that GitLab names differently.
const gitlabFailed = "failed"

type gitlab struct {
	api           *api
	root, project string
}

func newGitLab(a *api, site *url.URL, repository string) gitlab {
	root := site.String() + "/api/v4"
	return gitlab{a, root, root + "/projects/" + url.PathEscape(repository)}
}

// limits leaves half of GitLab's million characters for what inert may add.
func (gitlab) limits() (summary, comment int) { return 255, 500_000 }

var quickAction = regexp.MustCompile(`(?m)^/`)

// inert escapes a slash that starts a line: GitLab would run "/merge" or
// "/approve" as the token's user. It drops carriage returns before it looks.
func (gitlab) inert(markdown string) string {
	return quickAction.ReplaceAllLiteralString(strings.ReplaceAll(markdown, "\r", ""), `\/`)
}

func (g gitlab) tokenUser(ctx context.Context) (int64, error) {
	return currentUser(ctx, g.api, g.root)
}

type mergeRequest struct {
	IID           int
	State, SHA    string
	Title         string
	Author        struct{ Username string }
	WebURL        string `json:"web_url"`
	SourceBranch  string `json:"source_branch"`
	TargetBranch  string `json:"target_branch"`
	SourceProject int64  `json:"source_project_id"`
	TargetProject int64  `json:"target_project_id"`
	MergeSHA      string `json:"merge_commit_sha"`
	SquashSHA     string `json:"squash_commit_sha"`
}

func (w mergeRequest) pull() pull {
	p := pull{base: w.TargetBranch, PullRequest: PullRequest{
		Number: w.IID, Head: w.SHA, Ref: fmt.Sprintf("refs/merge-requests/%d/head", w.IID), Title: w.Title, Author: w.Author.Username, URL: w.WebURL,
	}}
	if w.SourceProject == w.TargetProject {
		p.Branch = w.SourceBranch
	}
	// A fast-forward makes no merge commit.
	if w.State == "merged" {
		p.mergedAs = cmp.Or(w.MergeSHA, w.SquashSHA, w.SHA)
	}
	return p
}

func (g gitlab) openPulls(ctx context.Context, base string) iter.Seq2[pull, error] {
	address := fmt.Sprintf("%s/merge_requests?state=opened&target_branch=%s&per_page=%d", g.project, url.QueryEscape(base), pageSize)
	return list(ctx, g.api, address, mergeRequest.pull)
}

func (g gitlab) pullsWith(ctx context.Context, commit string) ([]pull, error) {
	address := fmt.Sprintf("%s/repository/commits/%s/merge_requests?per_page=%d", g.project, commit, pageSize)
	return collect(list(ctx, g.api, address, mergeRequest.pull))
}

func (g gitlab) createPull(ctx context.Context, head, base, title, body string) (pull, error) {
	var created mergeRequest
	fields := map[string]string{"source_branch": head, "target_branch": base, "title": title, "description": body}
	err := g.api.call(ctx, http.MethodPost, g.project+"/merge_requests", fields, &created)
	return created.pull(), err
}

type note struct {
	ID     int64
	Body   string
	Author user
}

func (g gitlab) notes(number int) string {
	return fmt.Sprintf("%s/merge_requests/%d/notes", g.project, number)
}

func (g gitlab) comments(ctx context.Context, number int) iter.Seq2[comment, error] {
	address := fmt.Sprintf("%s?order_by=created_at&sort=asc&per_page=%d", g.notes(number), pageSize)
	return list(ctx, g.api, address, func(w note) comment { return comment{id: w.ID, author: w.Author.ID, body: w.Body} })
}

func (g gitlab) addComment(ctx context.Context, number int, body string) error {
	return g.api.call(ctx, http.MethodPost, g.notes(number), map[string]string{"body": body}, nil)
}

func (g gitlab) editComment(ctx context.Context, number int, id int64, body string) error {
	return g.api.call(ctx, http.MethodPut, fmt.Sprint(g.notes(number), "/", id), map[string]string{"body": body}, nil)
}

type gitlabStatus struct {
	ID                int64
	Name, Description string
	Status            State
}

func (g gitlab) statuses(ctx context.Context, on target) iter.Seq2[status, error] {
	address := fmt.Sprintf("%s/repository/commits/%s/statuses?ref=%s&per_page=%d", g.project, on.commit, url.QueryEscape(on.ref), pageSize)
	return list(ctx, g.api, address, func(w gitlabStatus) status {
		if w.Status == gitlabFailed {
			w.Status = StateFailure
		}
		return status{id: w.ID, name: w.Name, state: w.Status, summary: w.Description}
	})
}

func (g gitlab) setStatus(ctx context.Context, on target, previous State, next status) error {
	post := func(state string) error {
		fields := map[string]string{"name": next.name, "state": state, "description": next.summary, "ref": on.ref}
		return g.api.call(ctx, http.MethodPost, g.project+"/statuses/"+on.commit, fields, nil)
	}
	switch {
	case next.state == StateFailure:
		return post(gitlabFailed)
	case next.state == StatePending && previous == StatePending:
		// GitLab refuses to go from pending to pending, so the old one must end first.
		if err := post("canceled"); err != nil {
			return err
		}
	}
	return post(string(next.state))
}
