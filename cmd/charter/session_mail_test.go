//go:build servers

package main

import (
	"fmt"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/mail"
	"strings"
	"testing"

	"github.com/charter-controller/charter/cmd/internal/plugintest"
	"github.com/charter-controller/charter/controller/auth"
	"github.com/charter-controller/charter/controller/client"
)

func TestAPersonWithNoKeySignsInByMail(t *testing.T) {
	t.Setenv("SMTP_PASSWORD", plugintest.Password)
	dana, mailpit, ctx := found(t), plugintest.StartMailpit(t, false), t.Context()
	host, port, _ := net.SplitHostPort(mailpit.Address) // a wrong one sends no mail
	dana.replace("charter.yaml", "people:\n", "people:\n  mia: {role: member, email: Mia <mia@alder.example>}\n  ash: {role: member, email: ash@alder.example}\n")
	dana.write("charter.yaml", dana.read("charter.yaml")+
		fmt.Sprintf("\nsmtp: {host: %s, port: %s, from: charter@alder.example, user: %s, password: \"env:SMTP_PASSWORD\"}\n", host, port, plugintest.User))
	dana.commit("Invite two by mail")
	c := dana.hostHere()
	stranger := &client.Client{URL: c.URL()}
	// request returns the newest mail, once there are so many.
	request := func(total int, addresses ...string) (to, body string) {
		for _, address := range addresses {
			if err := stranger.MailLink(ctx, address); err != nil {
				t.Fatalf("%s: %v", address, err)
			}
		}
		eventually(t, "the mail has arrived", func() bool { return len(mailpit.Messages(t)) >= total })
		letter := succeeded(mail.ReadMessage(strings.NewReader(mailpit.Messages(t)[0])))(t)
		return letter.Header.Get("To"), string(succeeded(io.ReadAll(quotedprintable.NewReader(letter.Body)))(t))
	}

	refused(t, stranger.MailLink(ctx, "mia@alder.example\r\nBcc: eve@odd.example"), http.StatusBadRequest, "not a mail address")
	to, body := request(1, "eve@odd.example", "MIA@alder.example")
	contains(t, to+body, "<mia@alder.example>", "as mia")
	session, _, err := c.SignIn(ctx, codeIn(t, c.URL(), body))
	if err != nil || succeeded(c.Auth.Check(ctx, session, auth.KindSession))(t).Person != "mia" {
		t.Fatal("the link doesn't sign mia in:", err)
	}

	// Asking again and again sends her two more, and costs no one else theirs.
	request(3, strings.Fields(strings.Repeat("mia@alder.example ", 20))...)
	if to, _ = request(4, "ash@alder.example"); to != "<ash@alder.example>" || len(mailpit.Messages(t)) != 4 {
		t.Fatalf("%d were sent, the last to %s", len(mailpit.Messages(t)), to)
	}

	dana.replace("charter.yaml", "mia@alder", "mia.new@alder")
	dana.deploy("Change her address")
	dana.replace("charter.yaml", "mia.new@alder", "mia@alder")
	dana.deploy("Change it back")
	if _, err := c.Auth.Check(ctx, session, auth.KindSession); err == nil {
		t.Fatal("her session has outlived the address that proved it")
	}
}
