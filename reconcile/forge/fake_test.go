package forge

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

const (
	fakeToken  = "s3cret-t0ken"
	botID      = 41
	strangerID = 99
)

type object = map[string]any

// fake holds the repository alder/company for the servers that follow GitHub's
// and GitLab's API documents.
type fake struct {
	mu     sync.Mutex
	routes *http.ServeMux
	serial int64
	pulls  []*fakePull
	posted map[string][]status // by commit, oldest first
}

type fakePull struct {
	number             int
	branch, base, head string
	fork               bool
	style              string   // how it was merged
	landed             []string // the commits that the merge put on base
	notes              []*comment
}

func newFake() *fake { return &fake{routes: http.NewServeMux(), posted: map[string][]status{}} }

func (f *fake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if r.Header.Get("Authorization") != "Bearer "+fakeToken {
		answer(w, http.StatusUnauthorized, object{"message": "Bad credentials"})
		return
	}
	f.routes.ServeHTTP(w, r)
}

func (f *fake) nextID() int64 { f.serial++; return f.serial }

func (f *fake) newCommit() string { return fmt.Sprintf("%040x", f.nextID()) }

func (f *fake) addPull(branch, base string, fork bool) *fakePull {
	p := &fakePull{number: len(f.pulls) + 1, branch: branch, base: base, head: f.newCommit(), fork: fork}
	f.pulls = append(f.pulls, p)
	return p
}

func (f *fake) newBranch(string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.newCommit()
}

func (f *fake) open(branch, base string, fork bool) (int, string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.addPull(branch, base, fork)
	return p.number, p.head
}

func (f *fake) push(number int) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pulls[number-1].head = f.newCommit()
	return f.pulls[number-1].head
}

func (f *fake) merge(number int, style string) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.pulls[number-1]
	p.style = style
	p.landed = map[string][]string{"merge": {p.head, f.newCommit()}, "squash": {f.newCommit()}, "rebase": {f.newCommit(), f.newCommit()}}[style]
	return p.landed
}

func (f *fake) strangerSays(number int, body string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := f.pulls[number-1]
	p.notes = append(p.notes, &comment{f.nextID(), strangerID, body})
}

func (f *fake) botComments(number int) (bodies []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.pulls[number-1].notes {
		if c.author == botID {
			bodies = append(bodies, c.body)
		}
	}
	return bodies
}

func (f *fake) lastStatus(commit string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.last(commit)
	return statusLine(s.name, strings.Replace(string(s.state), "failed", "failure", 1), s.summary)
}

func (f *fake) last(commit string) status {
	if all := f.posted[commit]; len(all) > 0 {
		return all[len(all)-1]
	}
	return status{}
}

func (f *fake) pullOf(r *http.Request) *fakePull {
	number, _ := strconv.Atoi(r.PathValue("number"))
	return f.pulls[number-1]
}

func (f *fake) pullsWhere(show func(*fakePull) object, keep func(*fakePull) bool) []object {
	var shown []object
	for _, p := range slices.Backward(f.pulls) {
		if keep(p) {
			shown = append(shown, show(p))
		}
	}
	return shown
}

// servePulls adds the three routes that differ between the forges only in their words.
func (f *fake) servePulls(all, ofCommit, open, headKey, baseKey string, conflict int, show func(*fakePull) object) {
	f.routes.HandleFunc("GET "+all, func(w http.ResponseWriter, r *http.Request) {
		answerPage(w, r, f.pullsWhere(show, func(p *fakePull) bool {
			return r.FormValue("state") == open && p.style == "" && p.base == r.FormValue(baseKey)
		}))
	})
	f.routes.HandleFunc("GET "+ofCommit, func(w http.ResponseWriter, r *http.Request) {
		answerPage(w, r, f.pullsWhere(show, func(p *fakePull) bool {
			return p.head == r.PathValue("sha") || slices.Contains(p.landed, r.PathValue("sha"))
		}))
	})
	f.routes.HandleFunc("POST "+all, func(w http.ResponseWriter, r *http.Request) {
		in := fieldsOf(r)
		if slices.ContainsFunc(f.pulls, func(p *fakePull) bool {
			return !p.fork && p.style == "" && p.branch == in[headKey] && p.base == in[baseKey]
		}) {
			answer(w, conflict, object{"message": "already exists"})
			return
		}
		answer(w, http.StatusCreated, show(f.addPull(in[headKey], in[baseKey], false)))
	})
}

// serveComments adds the routes that write comments. Like GitLab, it trims them.
func (f *fake) serveComments(add, edit string, refuse func(body string) bool) {
	save := func(w http.ResponseWriter, r *http.Request, c *comment) bool {
		body := fieldsOf(r)["body"]
		if c.author != botID || refuse(body) {
			answer(w, http.StatusUnprocessableEntity, object{"message": "Validation Failed"})
			return false
		}
		c.body = strings.TrimSpace(body)
		answer(w, http.StatusOK, object{"id": c.id})
		return true
	}
	f.routes.HandleFunc(add, func(w http.ResponseWriter, r *http.Request) {
		if p, c := f.pullOf(r), (&comment{id: f.nextID(), author: botID}); save(w, r, c) {
			p.notes = append(p.notes, c)
		}
	})
	f.routes.HandleFunc(edit, func(w http.ResponseWriter, r *http.Request) {
		for _, p := range f.pulls {
			for _, c := range p.notes {
				if fmt.Sprint(c.id) == r.PathValue("id") {
					save(w, r, c)
				}
			}
		}
	})
}

func (p *fakePull) sourceID() int {
	if p.fork {
		return 8
	}
	return 7
}

func fieldsOf(r *http.Request) (fields map[string]string) {
	if r.Header.Get("Content-Type") == "application/json" {
		_ = json.NewDecoder(r.Body).Decode(&fields) // missing fields are refused by each route
	}
	return fields
}

func answer(w http.ResponseWriter, code int, value any) {
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(value)
}

// answerPage pages with Link headers. Its ETag, like GitHub's, covers only the page's body.
func answerPage(w http.ResponseWriter, r *http.Request, items []object) {
	size, _ := strconv.Atoi(cmp.Or(r.FormValue("per_page"), "20"))
	page, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
	size = min(size, 100)
	shown := append([]object{}, items[min((page-1)*size, len(items)):min(page*size, len(items))]...)
	etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(fmt.Append(nil, shown)))
	w.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") == etag {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	link := func(page int, rel string) string {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(page))
		return fmt.Sprintf(`<http://%s%s?%s>; rel="%s"`, r.Host, r.URL.EscapedPath(), query.Encode(), rel)
	}
	if page*size < len(items) {
		w.Header().Set("Link", link(1, "first")+", "+link(page+1, "next"))
	}
	answer(w, http.StatusOK, shown)
}

func (f *fake) scene(t *testing.T, kind string) *scene {
	return newScene(t, f, f, kind, "alder/company", fakeToken, 100)
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}
