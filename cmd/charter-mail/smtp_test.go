package main

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/charter-controller/charter/cmd/internal/plugintest"
)

func TestMain(m *testing.M) {
	if os.Getenv("RUN_AS_PLUGIN") != "" {
		main()
	}
	os.Exit(m.Run())
}

// script serves one SMTP session. It answers a verb, or "." for the end of a message, as replies says, and hangs up on "".
func script(t *testing.T, replies map[string]string) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	usual := map[string]string{"": "220 hello", "EHLO": "250-hello\r\n250 AUTH PLAIN XOAUTH2", "AUTH": "235 ok", "MAIL": "250 ok", "RCPT": "250 ok", "DATA": "354 go on", ".": "250 ok"}
	go func() {
		conn, err := listener.Accept()
		if listener.Close(); err != nil {
			return
		}
		defer conn.Close()
		session := textproto.NewConn(conn)
		for line := ""; err == nil; {
			verb, _, _ := strings.Cut(line, " ")
			reply, scripted := replies[line]
			if !scripted {
				if reply, scripted = replies[verb]; !scripted {
					reply = usual[verb]
				}
			}
			if reply == "" || session.PrintfLine("%s", reply) != nil {
				return
			}
			if strings.HasPrefix(reply, "354") {
				_, err = session.ReadDotBytes()
				line = "."
			} else {
				line, err = session.ReadLine()
			}
		}
	}()
	return listener.Addr().String()
}

func TestTheExitCodeSaysWhetherMailMayHaveGone(t *testing.T) {
	const xoauth2 = "AUTH XOAUTH2 dXNlcj11QGEuZXhhbXBsZQFhdXRoPUJlYXJlciBwbGFudGVkLTdReDItaHVudGVyAQE="
	for _, c := range []struct {
		secret  string
		replies map[string]string
		code    int
		says    string
	}{
		{"MAIL_PASSWORD", nil, 0, "no copy was filed"}, // there is no IMAP server
		{"MAIL_TOKEN", map[string]string{"AUTH": "535 no", xoauth2: "235 ok"}, 0, `"delivered":true`},
		{"MAIL_PASSWORD", map[string]string{"AUTH": "535 not " + plugintest.Password}, 1, "not [MAIL_PASSWORD]"},
		{"MAIL_PASSWORD", map[string]string{"RCPT": "550 who"}, 1, "nothing was sent"},
		{"MAIL_PASSWORD", map[string]string{"DATA": ""}, 1, "nothing was sent"},
		{"MAIL_PASSWORD", map[string]string{".": "451 later"}, 1, "nothing was sent"},
		{"MAIL_PASSWORD", map[string]string{".": ""}, 128, "may have been delivered"},
	} {
		address := script(t, c.replies)
		cmd := exec.Command(os.Args[0], strings.Fields("message send --to a@b.example --subject s --body b")...)
		cmd.Env = []string{"RUN_AS_PLUGIN=1", "GORACE=atexit_sleep_ms=0", "MAIL_DIR=" + t.TempDir(), "MAIL_USER=u@a.example", c.secret + "=" + plugintest.Password,
			"MAIL_SMTP=smtp://" + address, "MAIL_IMAP=imap://" + script(t, map[string]string{"": ""})}
		out, err := cmd.CombinedOutput()
		if err != nil && !errors.As(err, new(*exec.ExitError)) {
			t.Fatal(err)
		}
		if code := cmd.ProcessState.ExitCode(); code != c.code || !strings.Contains(string(out), c.says) || strings.Contains(string(out), plugintest.Password) {
			t.Errorf("%v: exit %d with %s, want %d with %q", c.replies, code, out, c.code, c.says)
		}
	}
}

func TestOnlyLoopbackGoesWithoutTLS(t *testing.T) {
	for url, want := range map[string]string{
		"imaps://mail.example":     "mail.example:993 true false",
		"imap://mail.example":      "mail.example:143 false true",
		"imap://127.0.0.1.example": "127.0.0.1.example:143 false true",
		"imap://[::1]:1143":        "[::1]:1143 false false",
		"imap://u:p@mail.example":  " false false",
		"mail.example":             " false false",
	} {
		e, _ := endpointOf(url, map[string]string{"imaps": "993", "imap": "143"}, &tls.Config{})
		if got := fmt.Sprintf("%s %t %t", e.address, e.implicitTLS, e.startTLS); got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}
