package forge

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strings"
)

// githubStyle is the part of GitHub's API that Gitea has too.
type githubStyle struct {
	api        *api
	root, repo string
	paging     string
}

type github struct {
	githubStyle
	graphql string
}

func newGitHub(a *api, site *url.URL, repository string) github {
	root, graphql := site.String()+"/api/v3", site.String()+"/api/graphql"
	if site.Host == "github.com" || strings.HasSuffix(site.Host, ".ghe.com") {
		root = "https://api." + site.Host
		graphql = root + "/graphql"
	}
	return github{githubStyle{a, root, root + "/repos/" + repository, fmt.Sprint("per_page=", pageSize)}, graphql}
}

func (github) limits() (summary, comment int) { return 140, 65_536 }

// tokenUser turns to GraphQL for the tokens of apps and of Actions, which may not ask for /user.
func (g github) tokenUser(ctx context.Context) (int64, error) {
	id, err := g.githubStyle.tokenUser(ctx)
	if refusedWith(err) != http.StatusForbidden {
		return id, err
	}
	var answer struct {
		Data struct{ Viewer struct{ DatabaseID int64 } }
	}
	err = g.api.call(ctx, http.MethodPost, g.graphql, map[string]string{"query": "{ viewer { databaseId } }"}, &answer)
	return answer.Data.Viewer.DatabaseID, err
}

func (g github) openPulls(ctx context.Context, base string) iter.Seq2[pull, error] {
	return list(ctx, g.api, g.repo+"/pulls?state=open&base="+url.QueryEscape(base)+"&"+g.paging, githubPull.pull)
}

func (g github) pullsWith(ctx context.Context, commit string) ([]pull, error) {
	return collect(list(ctx, g.api, g.repo+"/commits/"+commit+"/pulls?"+g.paging, githubPull.pull))
}

func (githubStyle) inert(markdown string) string { return markdown }

func (g githubStyle) tokenUser(ctx context.Context) (int64, error) {
	return currentUser(ctx, g.api, g.root)
}

type githubPull struct {
	Number     int
	Title      string
	User       struct{ Login string }
	HTMLURL    string `json:"html_url"`
	MergedAt   string `json:"merged_at"`
	MergeSHA   string `json:"merge_commit_sha"`
	Head, Base struct {
		Ref, SHA string
		Repo     struct{ ID int64 }
	}
}

func (w githubPull) pull() pull {
	p := pull{base: w.Base.Ref, PullRequest: PullRequest{
		Number: w.Number, Head: w.Head.SHA, Ref: fmt.Sprintf("refs/pull/%d/head", w.Number), Title: w.Title, Author: w.User.Login, URL: w.HTMLURL,
	}}
	if w.Head.Repo.ID == w.Base.Repo.ID {
		p.Branch = w.Head.Ref
	}
	// Before the merge, merge_commit_sha is only a trial.
	if w.MergedAt != "" {
		p.mergedAs = w.MergeSHA
	}
	return p
}

func (g githubStyle) createPull(ctx context.Context, head, base, title, body string) (pull, error) {
	var created githubPull
	err := g.api.call(ctx, http.MethodPost, g.repo+"/pulls", map[string]string{"head": head, "base": base, "title": title, "body": body}, &created)
	return created.pull(), err
}

type githubComment struct {
	ID   int64
	Body string
	User user
}

func (g githubStyle) comments(ctx context.Context, number int) iter.Seq2[comment, error] {
	return list(ctx, g.api, fmt.Sprintf("%s/issues/%d/comments?%s", g.repo, number, g.paging), func(w githubComment) comment {
		return comment{id: w.ID, author: w.User.ID, body: w.Body}
	})
}

func (g githubStyle) addComment(ctx context.Context, number int, body string) error {
	return g.api.call(ctx, http.MethodPost, fmt.Sprintf("%s/issues/%d/comments", g.repo, number), map[string]string{"body": body}, nil)
}

func (g githubStyle) editComment(ctx context.Context, _ int, id int64, body string) error {
	return g.api.call(ctx, http.MethodPatch, fmt.Sprintf("%s/issues/comments/%d", g.repo, id), map[string]string{"body": body}, nil)
}

type githubStatus struct {
	ID                   int64
	Context, Description string
	State, Status        State // GitHub's name for it, and Gitea's
}

func (g githubStyle) statuses(ctx context.Context, on target) iter.Seq2[status, error] {
	return list(ctx, g.api, g.repo+"/commits/"+on.commit+"/statuses?"+g.paging, func(w githubStatus) status {
		return status{id: w.ID, name: w.Context, state: cmp.Or(w.State, w.Status), summary: w.Description}
	})
}

func (g githubStyle) setStatus(ctx context.Context, on target, _ State, next status) error {
	fields := map[string]string{"context": next.name, "state": string(next.state), "description": next.summary}
	return g.api.call(ctx, http.MethodPost, g.repo+"/statuses/"+on.commit, fields, nil)
}
