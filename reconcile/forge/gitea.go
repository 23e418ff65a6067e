package forge

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"net/url"
)

type gitea struct{ githubStyle }

func newGitea(a *api, site *url.URL, repository string) gitea {
	root := site.String() + "/api/v1"
	return gitea{githubStyle{a, root, root + "/repos/" + repository, fmt.Sprint("page=1&limit=", pageSize)}}
}

// limits are our own choice: Gitea states none.
func (gitea) limits() (summary, comment int) { return 255, 65_535 }

func (g gitea) openPulls(ctx context.Context, _ string) iter.Seq2[pull, error] {
	return list(ctx, g.api, g.repo+"/pulls?state=open&"+g.paging, githubPull.pull)
}

func (g gitea) pullsWith(ctx context.Context, commit string) ([]pull, error) {
	var merged githubPull
	err := g.api.call(ctx, http.MethodGet, g.repo+"/commits/"+commit+"/pull", nil, &merged)
	if refusedWith(err) == http.StatusNotFound {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return []pull{merged.pull()}, nil
}
