// Package console is the owner's web pages: a transport over the service, rendered
// on the server and embedded in the binary. Every page works without its script,
// which only keeps it up to date.
//
// It authenticates, and leaves every other rule to the service. No GET changes anything.
package console

import (
	"context"
	"embed"
	"html/template"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/reconcile"
)

//go:embed pages static
var files embed.FS

// Console serves one service.
type Console struct {
	service *service.Service
	log     *slog.Logger
	pages   func() map[string]*template.Template

	mu    sync.Mutex
	index *index

	stock stock
}

// New returns a console. Its templates are parsed when the first is wanted.
func New(s *service.Service, log *slog.Logger) *Console {
	c := &Console{service: s, log: log}
	c.pages = sync.OnceValue(c.parsePages)
	return c
}

// visit is one request, from someone who is signed in unless the route is open.
type visit struct {
	*http.Request
	ctx   context.Context
	w     http.ResponseWriter
	who   auth.Identity
	token string
	live  reconcile.Version
}

// A handler answers with a page, or after a change, with where to go next.
type handler func(*visit) (reply, error)

type reply struct {
	page, title string
	data        any           // the page's own type
	refresh     time.Duration // how often the script looks for news, if not at the usual pace
	status      int

	redirect, note string
}

func show(page, title string, data any) (reply, error) {
	return reply{page: page, title: title, data: data}, nil
}

// done goes back to the page that the form was on.
func (v *visit) done(note string, err error) (reply, error) {
	return reply{redirect: localPath(v.PostFormValue("back")), note: note}, err
}

func (c *Console) routes() map[string]handler {
	return map[string]handler{
		"GET /{$}": c.inbox, "GET /inbox": c.inbox, "POST /inbox/{id}": c.answer,

		"GET /employees": c.employees, "GET /employees/{slug}": c.employee,
		"GET /employees/{slug}/workflows": c.workflows, "POST /employees/{slug}/workflows": c.startRun,
		"GET /employees/{slug}/controls": c.controls, "POST /controls/plan": c.planControl, "POST /controls": c.setControl,
		"GET /employees/{slug}/memory": c.memory, "POST /memory": c.writeMemory,

		"GET /permissions": c.matrix, "GET /permissions/handoffs": c.handoffs, "GET /permissions/{slug}/{operation}": c.explain,

		"GET /changes": c.changes, "GET /changes/{seq}": c.revision, "GET /changes/review": c.review, "POST /changes/sign": c.sign,

		"GET /runs": c.runs, "GET /runs/{id}": c.run, "GET /runs/{id}/output": c.output, "POST /runs/{id}/cancel": c.cancel, "GET /audit": c.audit,

		"GET /chat": c.chats, "GET /chat/{to}": c.chat, "POST /chat/{to}": c.say,
		"GET /market": c.market, "POST /market": c.install,

		"POST /pause": c.pause, "POST /resume": c.resume,
		"GET /account": c.account, "POST /tokens/{id}/revoke": c.revoke, "POST /signout": c.signOut,
	}
}

// Mux is an http.ServeMux, or whatever else wants to know every route.
type Mux interface {
	Handle(pattern string, handler http.Handler)
}

// Mount adds the console to a mux.
func (c *Console) Mount(mux Mux) {
	sameOrigin := http.NewCrossOriginProtection()
	for pattern, handle := range c.routes() {
		mux.Handle(pattern, sameOrigin.Handler(c.serve(c.signedIn(handle))))
	}
	for pattern, handle := range map[string]handler{"GET /signin": c.signInPage, "POST /signin": c.signIn, "POST /signin/mail": c.mailLink} {
		mux.Handle(pattern, sameOrigin.Handler(c.serve(handle)))
	}
	mux.Handle("GET /static/{file}", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		setHeaders(w)
		w.Header().Set("Cache-Control", "max-age=31536000, immutable") // its address has its digest
		http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
	}))
}
