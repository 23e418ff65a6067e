package main

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/service"
)

// hostHere hosts in this process, for a test that calls the service as the console does.
func (p *person) hostHere() *controller.Controller {
	c := succeeded(controller.Start(p.t.Context(), controller.Options{
		Host: p.dir, State: p.t.TempDir(), Listen: "127.0.0.1:0", Branch: "main", Stage: "production", Poll: time.Hour, Retention: time.Hour, Log: slog.New(slog.DiscardHandler),
	}))(p.t)
	p.t.Cleanup(func() {
		if err := c.Stop(context.Background()); err != nil {
			p.t.Error(err)
		}
	})
	p.must("charter", "login", c.URL())
	return c
}

// codeIn finds the link to a controller in a text.
func codeIn(t testing.TB, url, text string) string {
	t.Helper()
	contains(t, text, url+"/signin?code=")
	_, rest, _ := strings.Cut(text, "/signin?code=")
	return strings.Fields(rest)[0]
}

func (p *person) signIn(c *controller.Controller) (session string) {
	p.t.Helper()
	session, _, err := c.SignIn(p.t.Context(), codeIn(p.t, c.URL(), p.must("charter", "open")))
	if err != nil {
		p.t.Fatal(err)
	}
	return session
}

func TestALinkIsGoodOnceAndASessionOnlyForTheConsole(t *testing.T) {
	t.Parallel()
	dana, ctx := found(t), t.Context()
	c := dana.hostHere()
	code := codeIn(t, c.URL(), dana.must("charter", "open", "--print"))
	for range 2 {
		if person := succeeded(c.PeekLink(ctx, code))(t); person != "dana" {
			t.Fatalf("the link is %s's", person)
		}
	}
	var sessions atomic.Int64
	var racing sync.WaitGroup
	for range 8 {
		racing.Go(func() {
			if _, _, err := c.SignIn(ctx, code); err == nil {
				sessions.Add(1)
			}
		})
	}
	racing.Wait()
	if _, err := c.PeekLink(ctx, code); sessions.Load() != 1 || !errors.Is(err, auth.ErrUnauthenticated) {
		t.Fatalf("one link gave %d sessions, and then: %v", sessions.Load(), err)
	}

	session, unspent := dana.signIn(c), codeIn(t, c.URL(), dana.must("charter", "open"))
	for _, token := range []string{session, unspent} {
		_, err := (&client.Client{URL: c.URL(), Token: token}).Head(ctx)
		refused(t, err, http.StatusUnauthorized)
	}
	for _, token := range []string{dana.api().Token, unspent} {
		if _, err := c.Auth.Check(ctx, token, auth.KindSession); err == nil {
			t.Fatal("another kind of token passes for a session")
		}
	}
	who := succeeded(c.Auth.Check(ctx, session, auth.KindSession))(t)
	for _, request := range []client.TokenRequest{{}, {Employee: "bookkeeper"}, {Hook: "a/b"}} {
		if _, err := c.NewToken(ctx, who, request); !errors.Is(err, service.ErrForbidden) {
			t.Fatalf("a session asks for %+v: %v", request, err)
		}
	}
	who.Expires = time.Now().Add(time.Hour)
	if _, expires, err := c.SignIn(ctx, codeIn(t, c.URL(), succeeded(c.NewLink(ctx, who))(t).URL)); err != nil || expires.After(who.Expires) {
		t.Fatalf("a session that ends at %s made one that ends at %s: %v", who.Expires, expires, err)
	}
	who.Expires = time.Now()
	if _, _, err := c.SignIn(ctx, codeIn(t, c.URL(), succeeded(c.NewLink(ctx, who))(t).URL)); !errors.Is(err, auth.ErrUnauthenticated) {
		t.Fatalf("a link that has expired: %v", err)
	}
}

func TestTokensEndForGoodWhenRevokedOrWhenTheirKeyLeaves(t *testing.T) {
	t.Parallel()
	dana, ctx := found(t), t.Context()
	mia := dana.invite("mia", "member")
	dana.commit("Invite mia")
	c := dana.hostHere()
	mia.must("charter", "login", c.URL())
	works := func(session string) bool {
		_, err := c.Auth.Check(ctx, session, auth.KindSession)
		return err == nil
	}

	session := mia.signIn(c)
	own, all := ask[[]client.TokenInfo](mia, "tokens"), ask[[]client.TokenInfo](dana, "tokens")
	if len(own) != 2 || own[0].Kind != "session" || own[0].Current || !own[1].Current || len(all) != 3 || all[2].Person != "dana" {
		t.Fatalf("mia sees %+v\nand dana %+v", own, all)
	}
	contains(t, mia.must("charter", "tokens"), own[0].ID, "this one")
	contains(t, mia.exits(1, "charter", "tokens", "revoke", all[2].ID), "no token")
	mia.exits(2, "charter", "tokens", "revoke")
	if dana.must("charter", "tokens", "revoke", own[0].ID); works(session) {
		t.Fatal("a revoked session works")
	}

	session, danas, code := mia.signIn(c), dana.signIn(c), codeIn(t, c.URL(), mia.must("charter", "open"))
	dana.replace("charter.yaml", "  mia:", "  # mia:")
	dana.deploy("Remove mia")
	dana.replace("charter.yaml", "  # mia:", "  mia:")
	dana.deploy("Bring mia back")
	if _, err := c.PeekLink(ctx, code); err == nil || works(session) || !works(danas) {
		t.Fatalf("mia's link: %v; her session works: %t; dana's: %t", err, works(session), works(danas))
	}
	contains(t, mia.exits(1, "charter", "status"), "charter login")
	refused(t, mia.api().MailLink(ctx, "mia@alder.example"), http.StatusBadRequest, "no smtp")
}

func TestOpenHandsTheLinkToABrowserOrPrintsIt(t *testing.T) {
	t.Parallel()
	dana := found(t)
	s := dana.serve("charter", "dev")
	eventually(t, "dev has logged its folder in", func() bool { return strings.Contains(s.output(), "Live at") })
	browser := filepath.Join(dana.home, "browser")
	if err := os.WriteFile(browser, []byte("#!/bin/sh\necho \"$1\" > \"$HOME/opened\"\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	dana.env = append(dana.env, "BROWSER="+browser)
	if said := dana.must("charter", "open"); strings.Contains(said, "code=") {
		t.Fatalf("the link is printed too: %s", said)
	}
	eventually(t, "the browser has the link", func() bool {
		opened, _ := os.ReadFile(filepath.Join(dana.home, "opened")) // it may not be there yet
		return strings.HasPrefix(string(opened), s.url+"/signin?code=")
	})
	codeIn(t, s.url, dana.must("charter", "open", "--print"))
	dana.env = append(dana.env, "BROWSER="+browser+"-missing")
	codeIn(t, s.url, dana.must("charter", "open"))
}
