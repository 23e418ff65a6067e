//go:build servers

package forge

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/forge/giteatest"
)

func TestGitea(t *testing.T) {
	server := giteatest.Start(t)
	server.AddUser(t, "bot")
	server.AddUser(t, "stranger")
	// These are all the scopes that a token needs.
	token := server.NewToken(t, "bot", "write:repository", "write:issue", "read:user")
	start := func(t *testing.T) *scene {
		g := newRealGitea(t, server)
		return newScene(t, g, inPagesOfTwo(t, server.URL), "gitea", g.repository, token, 2)
	}
	behave(t, start)

	t.Run("a missing scope is named", func(t *testing.T) {
		s := start(t)
		s.open("raise", "main", false)
		s.token = server.NewToken(t, "bot", "write:repository", "read:issue", "read:user")
		s.restart()
		s.reviewFails("monday", "the token lacks a permission")
		s.reviewFails("monday", "write:issue")
	})

	t.Run("a protected branch waits for the status, and its webhook verifies", func(t *testing.T) {
		s := start(t)
		repository := s.settings.Repository
		type delivery struct {
			header http.Header
			body   []byte
		}
		deliveries := make(chan delivery, 100)
		server.AddWebhook(t, repository, serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			deliveries <- delivery{r.Header, body}
		})), "hush")
		server.ProtectBranch(t, repository, "main", "charter/plan")
		number, _ := s.open("raise", "main", false)
		s.review("monday", signed)
		commit := server.SquashMerge(t, repository, number)
		s.ok(s.Tip(t.Context(), commit, live, []string{commit}))
		s.wantComment(number, "is live** in commit "+commit)

		server.Wait(t, "a delivery", func() bool { return len(deliveries) > 0 })
		got := <-deliveries
		s.ok(Verify("gitea", []byte("hush"), got.header, got.body))
		wantError(t, Verify("gitea", []byte("hush"), got.header, append(got.body, ' ')), "doesn't match")
		want(t, "length of the delivery's UUID", len(DeliveryID("gitea", got.header)), 36)
	})
}

// inPagesOfTwo passes requests on to Gitea, so that a few items make several pages.
func inPagesOfTwo(t *testing.T, site string) http.Handler {
	target, err := url.Parse(site)
	want(t, "error", err, nil)
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.URL.RawQuery = strings.Replace(r.Out.URL.RawQuery, "limit=100", "limit=2", 1)
		},
		ModifyResponse: func(r *http.Response) error {
			r.Header.Set("Link", strings.ReplaceAll(r.Header.Get("Link"), site, ""))
			r.Header.Del("Date")
			return nil
		},
	}
}

type realGitea struct {
	t          *testing.T
	server     *giteatest.Server
	repository string
	branches   map[int]string
}

func newRealGitea(t *testing.T, server *giteatest.Server) *realGitea {
	g := &realGitea{t, server, server.CreateRepository(t, rand.Text()), map[int]string{}}
	g.commit(g.repository, object{"new_branch": "main"})
	g.call(http.MethodPut, "/collaborators/bot", object{"permission": "write"}, nil)
	g.call(http.MethodPut, "/collaborators/stranger", object{"permission": "read"}, nil)
	return g
}

func (g *realGitea) call(method, path string, in, out any) {
	g.server.Call(g.t, method, "/repos/"+g.repository+path, in, out)
}

func (g *realGitea) commit(repository string, where object) string {
	var made struct{ Commit struct{ SHA string } }
	where["content"] = []byte("text")
	g.server.Call(g.t, http.MethodPost, "/repos/"+repository+"/contents/"+rand.Text(), where, &made)
	return made.Commit.SHA
}

func (g *realGitea) newBranch(name string) string {
	return g.commit(g.repository, object{"branch": "main", "new_branch": name})
}

func (g *realGitea) open(branch, base string, fork bool) (int, string) {
	source, from := g.repository, branch
	if fork {
		g.call(http.MethodPost, "/forks?sudo=stranger", object{}, nil)
		source, from = strings.Replace(source, g.server.User, "stranger", 1), "stranger:"+branch
	}
	head := g.commit(source, object{"branch": base, "new_branch": branch})
	number := g.server.OpenPullRequest(g.t, g.repository, from, base, "A change")
	g.branches[number] = branch
	return number, head
}

func (g *realGitea) push(number int) string {
	head := g.commit(g.repository, object{"branch": g.branches[number]})
	g.server.Wait(g.t, "the pull request to move", func() bool {
		var pulls []githubPull
		g.call(http.MethodGet, "/pulls?state=open&sort=oldest", nil, &pulls)
		return pulls[number-1].Head.SHA == head
	})
	return head
}

func (g *realGitea) merge(number int, style string) []string {
	return []string{g.server.Merge(g.t, g.repository, number, style)}
}

func (g *realGitea) strangerSays(number int, body string) {
	g.call(http.MethodPost, fmt.Sprintf("/issues/%d/comments?sudo=stranger", number), object{"body": body}, nil)
}

func (g *realGitea) botComments(number int) (bodies []string) {
	for _, c := range g.server.Comments(g.t, g.repository, number) {
		if c.User.Login == "bot" {
			bodies = append(bodies, c.Body)
		}
	}
	return bodies
}

func (g *realGitea) lastStatus(commit string) (line string) {
	for _, s := range g.server.Statuses(g.t, g.repository, commit) {
		line = statusLine(s.Context, s.State, s.Description)
	}
	return line
}
