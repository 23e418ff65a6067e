package console

import (
	"bytes"
	"cmp"
	"errors"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/api"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/gate"
	"github.com/charter-controller/charter/schema"
)

const (
	maxForm      = 24 << 20 // a message with its files
	usualRefresh = 2 * time.Second
	noteCookie   = "charter_note"
	// liveHeader marks the script's requests, which leave a note for the page that a person opens.
	liveHeader = "X-Charter-Live"
)

func setHeaders(w http.ResponseWriter) {
	h := w.Header()
	h.Set("Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "+
		"form-action 'self'; frame-ancestors 'none'; base-uri 'none'")
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "same-origin")
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}

// frame is what every page has around its own data.
type frame struct {
	Title, Section, Note string
	Here                 string // its own address, for a form to come back to
	CSRF                 string
	RefreshMS            int64
	Who                  auth.Identity
	Head                 client.Head
	Waiting              string
	Paused               *client.Pause // the whole company's
	Data                 any
}

// With pairs a value with its frame, for a part of a page that has a form.
func (f *frame) With(value any) *frame {
	part := *f
	part.Data = value
	return &part
}

func (f *frame) IsOwner() bool    { return f.Who.Role >= schema.RoleOwner }
func (f *frame) IsApprover() bool { return f.Who.Role >= schema.RoleApprover }

func (c *Console) parsePages() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(c.words()).ParseFS(files, "pages/frame.html", "pages/parts.html"))
	paths, _ := fs.Glob(files, "pages/*.html") // the pattern is sound
	pages := map[string]*template.Template{}
	for _, file := range paths {
		pages[strings.TrimSuffix(path.Base(file), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, file))
	}
	return pages
}

func (c *Console) serve(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		setHeaders(w)
		v := &visit{Request: r, ctx: r.Context(), w: w, live: c.service.Reconciler.Current().Live}
		answer, err := handle(v)
		if err != nil {
			answer = c.problem(v, err)
		}
		switch {
		case answer.redirect != "":
			if answer.note != "" {
				c.setCookie(v, noteCookie, url.QueryEscape(answer.note[:min(len(answer.note), 1000)]), time.Now().Add(time.Minute))
			}
			http.Redirect(w, r, answer.redirect, http.StatusSeeOther)
		case answer.page != "":
			c.render(v, answer)
		}
	})
}

type problemPage struct{ Message, Back string }

func (c *Console) problem(v *visit, err error) reply {
	status, message := api.StatusOf(err), c.service.Gate.Secrets.MaskText(err.Error())
	if errors.Is(err, errNoSuchPage) {
		status = http.StatusNotFound
	}
	if status == http.StatusUnauthorized {
		return c.signInReply(status, "")
	} else if status == http.StatusInternalServerError && v.ctx.Err() == nil {
		c.log.Error("a page failed", "route", v.Pattern, "error", message)
	}
	return reply{page: "problem", title: http.StatusText(status), status: status, data: problemPage{message, localPath(v.PostForm.Get("back"))}}
}

var errNoSuchPage = errors.New("there is no such page")

func (c *Console) render(v *visit, answer reply) {
	section, _, _ := strings.Cut(strings.TrimPrefix(v.URL.Path, "/"), "/")
	f := &frame{Title: answer.title, Section: cmp.Or(section, "inbox"), Here: v.URL.RequestURI(), Who: v.who, Data: answer.data}
	if v.Method == http.MethodGet && answer.status == 0 {
		f.RefreshMS = cmp.Or(answer.refresh, usualRefresh).Milliseconds()
	} else {
		f.Here = localPath(v.PostForm.Get("back"))
	}
	if note, err := v.Cookie(noteCookie); err == nil && v.Header.Get(liveHeader) == "" {
		f.Note, _ = url.QueryUnescape(note.Value) // one that can't be read says nothing
		c.setCookie(v, noteCookie, "", time.Unix(0, 0))
	}
	if v.who.Person != "" {
		f.CSRF, f.Head = csrfOf(v.token), c.service.Head()
		if count, _ := c.service.CountWaitingUpTo(v.ctx, 100); count == 100 { // the page itself says if the store is down
			f.Waiting = "99+"
		} else if count > 0 {
			f.Waiting = strconv.Itoa(count)
		}
		f.Paused = c.service.PauseOf(gate.Everyone)
	}
	var page bytes.Buffer
	if err := c.pages()[answer.page].ExecuteTemplate(&page, "frame", f); err != nil {
		c.log.Error("a page failed", "route", v.Pattern, "error", err)
		http.Error(v.w, "a fault in Charter, which the controller's log describes", http.StatusInternalServerError)
		return
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(cmp.Or(answer.status, http.StatusOK))
	_, _ = page.WriteTo(v.w) // the caller has gone
}

// localPath keeps a redirect on this site.
func localPath(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Host != "" || u.Scheme != "" || !strings.HasPrefix(u.Path, "/") || strings.HasPrefix(u.Path, "//") || strings.Contains(u.Path, `\`) {
		return "/"
	}
	return u.String()
}
