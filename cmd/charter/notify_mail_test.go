//go:build servers

package main

import (
	"fmt"
	"io"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"strings"
	"testing"

	"github.com/charter-controller/charter/cmd/internal/plugintest"
	"github.com/charter-controller/charter/controller/client"
)

func TestAPersonIsToldByMailOnceThePasswordIsRight(t *testing.T) {
	t.Parallel()
	const wrongPassword = "not-the-one-4Kd9"
	dana, mailpit := found(t), plugintest.StartMailpit(t, false)
	host, port, err := net.SplitHostPort(mailpit.Address)
	if err != nil {
		t.Fatal(err)
	}
	dana.replace("charter.yaml", "    role: owner\n", "    role: owner\n    email: dana@alder.example\n")
	dana.replace("charter.yaml", "people:\n", "people:\n  max: {role: member, email: max@alder.example}\n")
	dana.write("charter.yaml", dana.read("charter.yaml")+
		fmt.Sprintf("smtp: {host: %s, port: %s, from: charter@alder.example, user: %s, password: \"env:SMTP_PASSWORD\"}\n", host, port, plugintest.User))
	dana.employPayer("payer", "", "")
	dana.commit("Tell people by mail")
	dana.env = append(dana.env, "SMTP_PASSWORD="+wrongPassword)
	s := dana.host()

	dana.must("charter", "run", "payer", "pay", "--input", "vendor=Müller\r\nBcc: eve@evil.example", "--wait")
	item := dana.onlyAsk()
	eventually(t, "status says that dana can't be told", func() bool {
		return strings.Contains(ask[client.Status](dana, "status").NotifyProblem, "dana by mail")
	})
	if all := dana.must("charter", "status") + s.output(); strings.Contains(all, wrongPassword) {
		t.Fatalf("the password is shown:\n%s", all)
	}

	s.kill()
	dana.env = append(dana.env, "SMTP_PASSWORD="+plugintest.Password)
	s.start()
	eventually(t, "the mail has arrived", func() bool { return len(mailpit.Messages(t)) > 0 })
	letter, err := mail.ReadMessage(strings.NewReader(mailpit.Messages(t)[0]))
	if err != nil {
		t.Fatal(err)
	}
	body, err := io.ReadAll(quotedprintable.NewReader(letter.Body))
	if header := letter.Header; err != nil || header.Get("To") != "<dana@alder.example>" || header.Get("Bcc") != "" || header.Get("Auto-Submitted") != "auto-generated" {
		t.Fatalf("%v: %v", err, header)
	}
	contains(t, string(body), "payer asks to pay a bill for 1.00", "| Müller", "| Bcc: eve@evil.example", "charter approve "+item.ID)
	if strings.Contains(string(body), "http") {
		t.Fatalf("a scanner could follow a link in:\n%s", body)
	}

	// Any repeat of the first mail, or one to the member, would have come by the second.
	second := ask[client.Run](dana, "run", "payer", "owe", "--wait")
	eventually(t, "the second mail has arrived", func() bool { return strings.Contains(mailpit.Messages(t)[0], second.ID) })
	if sent := mailpit.Messages(t); len(sent) != 2 || strings.Contains(sent[0], item.ID) {
		t.Fatalf("Mailpit holds %q", sent)
	}
}
