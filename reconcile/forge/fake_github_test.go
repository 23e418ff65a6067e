package forge

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// fakeGitHub takes the token for an app's, which may not ask for /user, if app is set.
func fakeGitHub(app bool) *fake {
	const repo = "/api/v3/repos/alder/company"
	f := newFake()
	f.routes.HandleFunc("GET /api/v3/user", func(w http.ResponseWriter, _ *http.Request) {
		if app {
			answer(w, http.StatusForbidden, object{"message": "Resource not accessible by integration"})
			return
		}
		answer(w, http.StatusOK, object{"id": botID})
	})
	f.routes.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, _ *http.Request) {
		answer(w, http.StatusOK, object{"data": object{"viewer": object{"databaseId": botID}}})
	})
	f.servePulls(repo+"/pulls", repo+"/commits/{sha}/pulls", "open", "head", "base", http.StatusUnprocessableEntity, func(p *fakePull) object {
		shown := object{
			"number": p.number, "html_url": fmt.Sprint("https://github.example/alder/company/pull/", p.number),
			"head":      object{"ref": p.branch, "sha": p.head, "repo": object{"id": p.sourceID()}},
			"base":      object{"ref": p.base, "repo": object{"id": 7}},
			"merged_at": nil, "merge_commit_sha": p.head,
		}
		if p.style != "" {
			shown["merged_at"], shown["merge_commit_sha"] = "2027-01-02T10:00:00Z", p.landed[len(p.landed)-1]
		}
		return shown
	})
	f.routes.HandleFunc("GET "+repo+"/issues/{number}/comments", func(w http.ResponseWriter, r *http.Request) {
		var shown []object
		for _, c := range f.pullOf(r).notes {
			shown = append(shown, object{"id": c.id, "body": c.body, "user": object{"id": c.author}})
		}
		answerPage(w, r, shown)
	})
	f.serveComments("POST "+repo+"/issues/{number}/comments", "PATCH "+repo+"/issues/comments/{id}", func(body string) bool { return len([]rune(body)) > 65_536 })
	f.routes.HandleFunc("GET "+repo+"/commits/{sha}/statuses", func(w http.ResponseWriter, r *http.Request) {
		var shown []object
		for _, s := range slices.Backward(f.posted[r.PathValue("sha")]) {
			shown = append(shown, object{"id": s.id, "context": s.name, "state": s.state, "description": s.summary})
		}
		answerPage(w, r, shown)
	})
	f.routes.HandleFunc("POST "+repo+"/statuses/{sha}", func(w http.ResponseWriter, r *http.Request) {
		in, sha := fieldsOf(r), r.PathValue("sha")
		if !slices.Contains([]string{"error", "failure", "pending", "success"}, in["state"]) ||
			len([]rune(in["description"])) > 140 || strings.ContainsFunc(in["description"], func(r rune) bool { return r > 0xFFFF }) {
			answer(w, http.StatusUnprocessableEntity, object{"message": "Validation Failed"})
			return
		}
		f.posted[sha] = append(f.posted[sha], status{f.nextID(), in["context"], State(in["state"]), in["description"]})
		answer(w, http.StatusCreated, object{})
	})
	return f
}
