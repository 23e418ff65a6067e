package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/emersion/go-sasl"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// How long a server may take before its connection counts as dead.
const (
	replyTimeout    = 30 * time.Second
	transferTimeout = 3 * time.Minute
)

// server is where an account's mail is, and how to log in there.
type server struct {
	imap, smtp            endpoint
	user, password, token string
	sentFolder            string
}

// An endpoint uses TLS from the first byte, or STARTTLS, or on loopback neither.
type endpoint struct {
	address               string
	tls                   *tls.Config
	implicitTLS, startTLS bool
}

func serverOf(s serverSettings) (*server, error) {
	switch {
	case s.host == "" && (s.imap == "" || s.smtp == ""):
		return nil, errors.New("the server is only partly set: set MAIL_HOST, or both MAIL_IMAP and MAIL_SMTP")
	case s.user == "":
		return nil, errors.New("the server is only partly set: MAIL_USER is missing")
	case (s.password == "") == (s.token == ""):
		return nil, errors.New("set either MAIL_PASSWORD or MAIL_TOKEN")
	}
	config, err := plugin.TLS(s.caFile)
	if err != nil {
		return nil, err
	}
	imap, ok := endpointOf(cmp.Or(s.imap, "imaps://"+s.host), map[string]string{"imaps": "993", "imap": "143"}, config)
	if !ok {
		return nil, errors.New("MAIL_IMAP must be imaps://HOST[:PORT] or imap://HOST[:PORT], or MAIL_HOST a host's name")
	}
	smtp, ok := endpointOf(cmp.Or(s.smtp, "smtps://"+s.host), map[string]string{"smtps": "465", "smtp": "587"}, config)
	if !ok {
		return nil, errors.New("MAIL_SMTP must be smtps://HOST[:PORT] or smtp://HOST[:PORT], or MAIL_HOST a host's name")
	}
	return &server{imap, smtp, s.user, s.password, s.token, s.sentFolder}, nil
}

func endpointOf(text string, ports map[string]string, config *tls.Config) (endpoint, bool) {
	u, err := url.Parse(text)
	if err != nil || ports[u.Scheme] == "" || u.Hostname() == "" || u.User != nil || len(u.Path) > 1 || u.RawQuery != "" {
		return endpoint{}, false
	}
	e := endpoint{address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), ports[u.Scheme])), tls: config.Clone()}
	e.tls.ServerName = u.Hostname()
	e.implicitTLS = u.Scheme == "imaps" || u.Scheme == "smtps"
	// What the server offers plays no part, so no one in between can talk TLS away.
	e.startTLS = !e.implicitTLS && (config.RootCAs != nil || !plugin.Loopback(u.Hostname()))
	return e, true
}

func (e endpoint) dial() (net.Conn, error) {
	dialer := &net.Dialer{Timeout: replyTimeout}
	if e.implicitTLS {
		return tls.DialWithDialer(dialer, "tcp", e.address, e.tls)
	}
	return dialer.Dial("tcp", e.address)
}

// cutAfter closes conn unless the timer is stopped in time. A deadline won't do: the clients set their own.
func cutAfter(limit time.Duration, conn net.Conn) *time.Timer {
	return time.AfterFunc(limit, func() { conn.Close() })
}

// mechanism picks a way to log in from those that a server offers.
func (s *server) mechanism(offers func(name string) bool) (sasl.Client, error) {
	switch {
	case s.token != "" && offers(sasl.OAuthBearer):
		return sasl.NewOAuthBearerClient(&sasl.OAuthBearerOptions{Username: s.user, Token: s.token}), nil
	case s.token != "" && offers("XOAUTH2"):
		return xoauth2{s.user, s.token}, nil
	case s.token != "":
		return nil, errors.New("the server takes no OAuth token: it offers neither OAUTHBEARER nor XOAUTH2")
	case offers(sasl.Plain):
		return sasl.NewPlainClient("", s.user, s.password), nil
	case offers(sasl.Login):
		return sasl.NewLoginClient(s.user, s.password), nil
	}
	return nil, errors.New("the server takes no password: it offers neither PLAIN nor LOGIN")
}

// xoauth2 is the forerunner of OAUTHBEARER, and the only one of the two that some providers take.
type xoauth2 struct{ user, token string }

func (x xoauth2) Start() (string, []byte, error) {
	return "XOAUTH2", fmt.Appendf(nil, "user=%s\x01auth=Bearer %s\x01\x01", x.user, x.token), nil
}

// Next is reached only after a refusal. An empty reply gets the server's reason.
func (xoauth2) Next([]byte) ([]byte, error) { return []byte{}, nil }

// redact is for a server's words that go into a result.
func (s *server) redact(text string) string {
	return strings.ReplaceAll(text, cmp.Or(s.password, s.token), "[secret]")
}
