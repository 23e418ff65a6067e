package console

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/charter-controller/charter/controller/api"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/service"
	"github.com/charter-controller/charter/schema"
)

// nextCookie has the page that someone wanted before they signed in, such as the one that a forge's comment links to.
const nextCookie = "charter_next"

// sessionCookie differs by address, since a browser shares cookies among the ports of a host.
func sessionCookie(v *visit) string {
	return "charter_session_" + schema.DigestOf(v.Host).String()[:8]
}

func (c *Console) setCookie(v *visit, name, value string, expires time.Time) {
	http.SetCookie(v.w, &http.Cookie{
		Name: name, Value: value, Path: "/", Expires: expires, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.TLS != nil || strings.HasPrefix(c.service.URL, "https://"+v.Host),
	})
}

// csrfOf is known only to who has the session, and tells nothing of it.
func csrfOf(token string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("form"))
	return hex.EncodeToString(mac.Sum(nil))
}

// signedIn takes a session's cookie, or a person's token as a Bearer. No browser
// sends the second by itself, so only the first needs a form's token beside it.
func (c *Console) signedIn(handle handler) handler {
	return func(v *visit) (_ reply, err error) {
		kind := auth.KindPerson
		if v.token = api.Bearer(v.Request); v.token == "" {
			kind = auth.KindSession
			if cookie, err := v.Cookie(sessionCookie(v)); err == nil {
				v.token = cookie.Value
			}
		}
		who, err := c.service.Auth.Check(v.ctx, v.token, kind)
		if err != nil {
			if v.Method == http.MethodGet && v.Header.Get(liveHeader) == "" {
				c.setCookie(v, nextCookie, url.QueryEscape(v.URL.RequestURI()), time.Now().Add(15*time.Minute))
			}
			return reply{}, err
		}
		if v.who = who; v.Method == http.MethodPost {
			if err := v.readForm(maxForm); err != nil {
				return reply{}, err
			} else if kind == auth.KindSession && !hmac.Equal([]byte(v.PostFormValue("csrf")), []byte(csrfOf(v.token))) {
				return reply{}, fmt.Errorf("%w: the form is not from this session; load its page again", service.ErrForbidden)
			}
		}
		return handle(v)
	}
}

func (v *visit) readForm(limit int64) error {
	v.Body = http.MaxBytesReader(v.w, v.Body, limit)
	_ = http.NewResponseController(v.w).SetReadDeadline(time.Now().Add(time.Minute)) // only a guard
	err := v.ParseForm()
	if err == nil {
		err = v.ParseMultipartForm(limit)
	}
	_ = http.NewResponseController(v.w).SetReadDeadline(time.Time{})
	if err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return fmt.Errorf("%w: the form can't be read: %w", service.ErrInvalid, err)
	}
	return nil
}

const maxSignInForm = 4 << 10

type signInPage struct {
	Person, Code, Problem string
	CanMail               bool
}

func (c *Console) signInReply(status int, problem string) reply {
	return reply{page: "signin", title: "Sign in", status: status, data: signInPage{Problem: problem, CanMail: c.service.CanMailLinks()}}
}

const spentLink = "That link has been used, or has expired. Ask for a new one."

// signInPage spends nothing, since mail scanners follow links.
func (c *Console) signInPage(v *visit) (reply, error) {
	code := v.FormValue("code")
	if code == "" {
		return c.signInReply(http.StatusOK, ""), nil
	}
	person, err := c.service.PeekLink(v.ctx, code)
	if errors.Is(err, auth.ErrUnauthenticated) {
		return c.signInReply(http.StatusUnauthorized, spentLink), nil
	}
	return reply{page: "signin", title: "Sign in", status: http.StatusOK, data: signInPage{Person: person, Code: code}}, err
}

func (c *Console) signIn(v *visit) (reply, error) {
	if err := v.readForm(maxSignInForm); err != nil {
		return reply{}, err
	}
	token, expires, err := c.service.SignIn(v.ctx, v.PostFormValue("code"))
	if errors.Is(err, auth.ErrUnauthenticated) {
		return c.signInReply(http.StatusUnauthorized, spentLink), nil
	} else if err != nil {
		return reply{}, err
	}
	c.setCookie(v, sessionCookie(v), token, expires)
	var next string
	if cookie, err := v.Cookie(nextCookie); err == nil {
		next, _ = url.QueryUnescape(cookie.Value) // one that can't be read leads to the inbox
		c.setCookie(v, nextCookie, "", time.Unix(0, 0))
	}
	return reply{redirect: localPath(next)}, nil
}

func (c *Console) mailLink(v *visit) (reply, error) {
	err := v.readForm(maxSignInForm)
	if err == nil {
		err = c.service.MailLink(v.ctx, v.PostFormValue("email"))
	}
	return reply{redirect: "/signin", note: "If that address belongs to someone in this company, a link is on its way to it."}, err
}

func (c *Console) signOut(v *visit) (reply, error) {
	c.setCookie(v, sessionCookie(v), "", time.Unix(0, 0))
	return reply{redirect: "/signin", note: "You are signed out."}, c.service.Auth.Revoke(v.ctx, v.who)
}
