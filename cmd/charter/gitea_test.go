//go:build servers

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/reconcile/forge/giteatest"
)

// reviewed is a company on a real Gitea, and the controller that follows it.
type reviewed struct {
	*person
	t          *testing.T
	gitea      *giteatest.Server
	repository string
}

// propose opens a pull request from main with what edit changes, and stays on its branch.
func (r reviewed) propose(branch string, edit func()) (number int, head string) {
	r.must("git", "checkout", "-q", "-b", branch, "main")
	edit()
	head = r.commit("Change " + branch)
	r.must("git", "push", "-q", "-u", "origin", branch)
	return r.gitea.OpenPullRequest(r.t, r.repository, branch, "main", branch), head
}

func (r reviewed) awaitStatus(commit, name, state, description string) {
	r.t.Helper()
	r.gitea.Wait(r.t, fmt.Sprint(name, " to be ", state, ": ", description), func() bool {
		var last giteatest.Status
		for _, status := range r.gitea.Statuses(r.t, r.repository, commit) {
			if status.Context == name {
				last = status
			}
		}
		return last.State == state && strings.Contains(last.Description, description)
	})
}

// awaitComment returns a pull request's comment with the given text, of which there must be only one.
func (r reviewed) awaitComment(number int, text string) (body string) {
	r.t.Helper()
	r.gitea.Wait(r.t, "a comment with "+text, func() bool {
		comments := r.gitea.Comments(r.t, r.repository, number)
		if len(comments) > 1 {
			r.t.Fatalf("there is more than one comment: %+v", comments)
		} else if len(comments) == 1 {
			body = comments[0].Body
		}
		return strings.Contains(body, text)
	})
	return body
}

// render is Gitea's HTML for a comment in the repository.
func (r reviewed) render(markdown string) string {
	body, _ := json.Marshal(map[string]string{"Text": markdown, "Mode": "comment", "Context": "/" + r.repository})
	request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.gitea.URL+"/api/v1/markdown", bytes.NewReader(body))
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"token " + r.gitea.Token}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body) // a short page fails the caller's check
	return string(page)
}

// followGitea founds a company on a new Gitea, with main protected, and follows it.
func followGitea(t *testing.T, flags ...string) (reviewed, *server) {
	gitea := giteatest.Start(t)
	r := reviewed{found(t), t, gitea, gitea.CreateRepository(t, "company")}
	r.env = append(r.env, "FORGE_TOKEN="+gitea.Token, "CHARTER_GIT_TOKEN="+gitea.Token, "HOOK_SECRET=hook-secret")
	r.write("charter.yaml", r.read("charter.yaml")+fmt.Sprintf(
		"\nforge: {type: gitea, url: %q, repository: %s, token: \"env:FORGE_TOKEN\", webhook_secret: \"env:HOOK_SECRET\"}\n", gitea.URL, r.repository))
	r.commit("Name the forge")
	r.must("git", "config", "remote.origin.url", strings.Replace(gitea.CloneURL(r.repository), "://", "://dana:"+gitea.Token+"@", 1))
	r.must("git", "config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
	r.must("git", "push", "-q", "-u", "origin", "main")
	s := r.follow(gitea.CloneURL(r.repository), append(flags, "--poll", "2s")...)
	gitea.AddWebhook(t, r.repository, s.url+"/hooks/forge", "hook-secret")
	gitea.ProtectBranch(t, r.repository, "main", "charter/plan")
	return r, s
}

func TestPullRequestsOnARealGitea(t *testing.T) {
	t.Parallel()
	r, s := followGitea(t)
	gitea := r.gitea

	// A widening is red until it is signed, and is live once it is merged.
	rival, rivalHead := r.propose("block", func() { r.replace(bookkeeperControls, "create: approval", "create: blocked") })
	r.awaitStatus(rivalHead, "charter/plan", "success", "no sign-off is needed")
	number, head := r.propose("bills", func() { r.replace(bookkeeperControls, "create: approval", "create: always") })
	r.awaitStatus(head, "charter/plan", "failure", "1 change needs an owner's sign-off")
	r.awaitComment(number, "bookkeeper may record a bill without asking")
	r.must("charter", "sign", "--yes")
	r.must("git", "push", "-q")
	r.awaitStatus(r.head(), "charter/plan", "success", "all that need a sign-off have one")
	r.awaitComment(number, "signed by dana")
	merged := gitea.SquashMerge(t, r.repository, number)
	r.awaitTip(merged, "synced")
	r.awaitStatus(merged, "charter/live", "success", "Live.")
	r.awaitComment(number, "is live")
	if run := r.takeBill(4205); run.State != "succeeded" {
		t.Fatalf("the grant isn't in force: %+v", run)
	}

	// The other one now conflicts, and loses its green status.
	r.awaitStatus(rivalHead, "charter/plan", "failure", "merges cleanly")
	r.awaitComment(rival, bookkeeperControls)

	r.must("git", "checkout", "-q", "main")
	r.must("git", "pull", "-q")
	number, head = r.propose("typo", func() { r.replace(bookkeeperControls, "bill.create", "bill.craete") })
	r.awaitStatus(head, "charter/plan", "failure", "would have errors")
	r.awaitComment(number, `did you mean "ledger.bill.create"?`)

	// An author's text is text on the page.
	const hostile = "@dana #1 [see](https://odd.example) www.odd.example a@odd.example <img src=x> :tada: $x$ **b** `c` <!--"
	number, _ = r.propose("hostile", func() {
		r.write("company/laws/odd.md", fmt.Sprintf("---\nlaw: %q\nceiling: [file.content.write]\n---\n", hostile))
		r.replace(bookkeeperControls, "accepts_from: [receptionist]", "accepts_from: []")
	})
	page := r.render(r.awaitComment(number, "By the law"))
	contains(t, strings.ReplaceAll(html.UnescapeString(page), "\u2060", ""), hostile, "language-mermaid")
	for _, markup := range []string{"<a ", "<img", "emoji", "math", "<strong>b", "<code>c"} {
		if strings.Contains(page, markup) {
			t.Errorf("the page has %q:\n%s", markup, page)
		}
	}
	if strings.Contains(s.output(), "webhook was refused") || strings.Contains(s.output(), gitea.Token) {
		t.Error("the log has a refused webhook, or the token")
	}
}

func TestAPullRequestIsSignedThroughTheControllerOnARealGitea(t *testing.T) {
	t.Parallel()
	r, _ := followGitea(t, "--url", "https://charter.example")
	number, head := r.propose("bills", func() { r.replace(bookkeeperControls, "create: approval", "create: {setting: always, max_cents: 100}") })
	ref := fmt.Sprintf("refs/pull/%d/head", number)
	contains(t, r.render(r.awaitComment(number, "Review and sign")), `href="https://charter.example/changes/review?ref=`+ref+`"`)
	small := r.review(ref)
	want := client.Pending{Ref: ref, Kind: "pull", Title: "bills", Author: r.gitea.User, Commit: head, URL: fmt.Sprintf("%s/%s/pulls/%d", r.gitea.URL, r.repository, number)}
	if small.Pending != want {
		t.Fatalf("got %+v, want %+v", small.Pending, want)
	}

	r.replace(bookkeeperControls, "max_cents: 100}", "max_cents: 9000}")
	r.pushBranch("bills")
	_, err := r.sign(small)
	refused(t, err, http.StatusConflict, "no longer the one that was shown")
	r.awaitComment(number, "90.00")
	signed := succeeded(r.sign(r.review(ref)))(t)
	if signed.Live || signed.Branch != "bills" || signed.PullRequest != want.URL {
		t.Fatalf("%+v", signed)
	}
	r.awaitStatus(signed.Commit, "charter/plan", "success", "all that need a sign-off have one")
	if comment := r.awaitComment(number, "signed by dana"); strings.Contains(comment, "charter.example") {
		t.Fatalf("the link outlasts the signing:\n%s", comment)
	}
	r.awaitTip(r.gitea.SquashMerge(t, r.repository, number), "synced")
	if run := r.takeBill(8000); run.State != "succeeded" {
		t.Fatalf("the grant isn't in force: %+v", run)
	}

	// Where the sign-off can't go, the owner is told why.
	r.must("git", "checkout", "-q", "main")
	r.must("git", "pull", "-q")
	number, _ = r.propose("locked", func() { r.replace(bookkeeperControls, "max_cents: 9000}", "max_cents: 9500}") })
	r.gitea.Call(t, http.MethodPost, "/repos/"+r.repository+"/branch_protections", map[string]string{"rule_name": "locked"}, nil)
	r.awaitComment(number, "95.00")
	_, err = r.sign(r.review(fmt.Sprintf("refs/pull/%d/head", number)))
	refused(t, err, http.StatusConflict, "can't be pushed to locked")

	r.gitea.Call(t, http.MethodPost, "/orgs", map[string]string{"username": "others"}, nil)
	r.gitea.Call(t, http.MethodPost, "/repos/"+r.repository+"/forks", map[string]string{"organization": "others"}, nil)
	number = r.gitea.OpenPullRequest(t, r.repository, "others:locked", "main", "From a fork")
	r.awaitComment(number, "95.00")
	forked := r.review(fmt.Sprintf("refs/pull/%d/head", number))
	contains(t, forked.Plan.Text(), "95.00")
	_, err = r.sign(forked)
	refused(t, err, http.StatusConflict, "comes from a fork")
}
