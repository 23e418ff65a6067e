package forge

import (
	"fmt"
	"net/http"
	"slices"
)

func fakeGitLab() *fake {
	const project = "/api/v4/projects/alder%2Fcompany"
	const notes = project + "/merge_requests/{number}/notes"
	f := newFake()
	f.routes.HandleFunc("GET /api/v4/user", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, object{"id": botID}) })
	f.servePulls(project+"/merge_requests", project+"/repository/commits/{sha}/merge_requests", "opened", "source_branch", "target_branch", http.StatusConflict, func(p *fakePull) object {
		shown := object{
			"id": 1000 + p.number, "iid": p.number, "web_url": fmt.Sprint("https://gitlab.example/alder/company/-/merge_requests/", p.number),
			"state": "opened", "sha": p.head, "source_branch": p.branch, "target_branch": p.base,
			"source_project_id": p.sourceID(), "target_project_id": 7, "merge_commit_sha": nil, "squash_commit_sha": nil,
		}
		if key, merged := map[string]string{"merge": "merge_commit_sha", "squash": "squash_commit_sha", "rebase": "sha"}[p.style]; merged {
			shown["state"], shown[key] = "merged", p.landed[len(p.landed)-1]
		}
		return shown
	})
	f.routes.HandleFunc("GET "+notes, func(w http.ResponseWriter, r *http.Request) {
		var shown []object
		for _, c := range f.pullOf(r).notes {
			shown = append(shown, object{"id": c.id, "body": c.body, "author": object{"id": c.author}})
		}
		if r.FormValue("sort") != "asc" {
			slices.Reverse(shown)
		}
		answerPage(w, r, shown)
	})
	f.serveComments("POST "+notes, "PUT "+notes+"/{id}", func(body string) bool { return len([]rune(body)) > 1_000_000 })
	f.routes.HandleFunc("GET "+project+"/repository/commits/{sha}/statuses", func(w http.ResponseWriter, r *http.Request) {
		var shown []object
		if s := f.last(r.PathValue("sha")); s.id != 0 {
			shown = append(shown, object{"id": s.id, "name": s.name, "status": s.state, "description": s.summary})
		}
		answerPage(w, r, shown)
	})
	f.routes.HandleFunc("POST "+project+"/statuses/{sha}", func(w http.ResponseWriter, r *http.Request) {
		in, sha := fieldsOf(r), r.PathValue("sha")
		switch {
		case !slices.Contains([]string{"pending", "running", "success", "failed", "canceled"}, in["state"]), len([]rune(in["description"])) > 255:
			answer(w, http.StatusBadRequest, object{"error": "state or description does not have a valid value"})
		case in["ref"] == "":
			answer(w, http.StatusNotFound, object{"message": "404 References for commit Not Found"})
		case in["state"] == "pending" && f.last(sha).state == "pending":
			answer(w, http.StatusBadRequest, object{"message": "Cannot transition status via :enqueue from :pending"})
		default:
			f.posted[sha] = append(f.posted[sha], status{f.nextID(), in["name"], State(in["state"]), in["description"]})
			answer(w, http.StatusCreated, object{})
		}
	})
	return f
}
