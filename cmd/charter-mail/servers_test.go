//go:build servers

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/cmd/internal/plugin"
	"github.com/charter-controller/charter/cmd/internal/plugintest"
)

// remote is an account on Dovecot and Mailpit, with STARTTLS to both.
func remote(t *testing.T, settings string) (*fixture, *plugintest.Dovecot, *plugintest.Mailpit) {
	f, dovecot, mailpit := local(t), plugintest.StartDovecot(t, settings), plugintest.StartMailpit(t, true)
	authorities := filepath.Join(f.dir, "ca.pem")
	f.check(os.WriteFile(authorities, []byte(f.read(dovecot.CAFile)+f.read(mailpit.CAFile)), 0o600))
	f.env = append(f.env, "MAIL_IMAP=imap://"+dovecot.Address, "MAIL_SMTP=smtp://"+mailpit.Address, "MAIL_CA_FILE="+authorities,
		"MAIL_USER="+plugintest.User, "MAIL_PASSWORD="+plugintest.Password)
	f.sentFolder = filepath.Join(dovecot.Maildir, ".Gesendet")
	f.deliver = func(raw string, arrived time.Time) { dovecot.Deliver(t, raw, arrived) }
	f.renumber = func() {
		indexes, _ := filepath.Glob(filepath.Join(dovecot.Maildir, "dovecot.*"))
		for _, file := range append(indexes, filepath.Join(dovecot.Maildir, "dovecot-uidlist")) {
			f.check(os.Remove(file))
		}
	}
	return f, dovecot, mailpit
}

func TestServers(t *testing.T) {
	t.Parallel()
	behaviours(t, func(t *testing.T) *fixture {
		f, _, _ := remote(t, "")
		return f
	})
}

func TestLoginsAndTLS(t *testing.T) {
	t.Parallel()
	f, dovecot, mailpit := remote(t, "")
	f.check(f.status())
	f.check(f.status("MAIL_IMAP=imaps://" + dovecot.TLSAddress))
	f.holds(fmt.Sprint(f.status("MAIL_PASSWORD=wrong")), "logging in as billing@alder.example", "Authentication failed")
	f.holds(fmt.Sprint(f.status("MAIL_IMAP=imaps://"+dovecot.TLSAddress, "MAIL_CA_FILE=")), "IMAP at", "certificate")
	f.holds(fmt.Sprint(f.status("MAIL_CA_FILE="+mailpit.CAFile)), "IMAP at", "certificate")
	f.holds(fmt.Sprint(f.status("MAIL_CA_FILE="+dovecot.CAFile)), "SMTP at", "certificate")
	f.holds(fmt.Sprint(f.status("MAIL_SMTP=smtp://"+plugintest.StartMailpit(t, false).Address)), "STARTTLS")
}

func TestTokens(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"oauthbearer", "xoauth2"} {
		f, _, _ := remote(t, "auth_mechanisms = "+mechanism)
		f.env = append(f.env, "MAIL_PASSWORD=", "MAIL_TOKEN="+plugintest.Password)
		call[results](f, "inbox.read", `{}`)
		f.holds(fmt.Sprint(f.status()), "SMTP at", "takes no OAuth token")
		f.holds(fmt.Sprint(f.status("MAIL_TOKEN=expired")), "IMAP at", "logging in")
	}
}

func TestMailGoesToAllOrToNone(t *testing.T) {
	t.Parallel()
	f, _, mailpit := remote(t, "")
	_, err := f.try("message.send", `{"to":["a@b.example","a@refused.test"],"subject":"s","body":"b"}`)
	if f.holds(fmt.Sprint(err), "nothing was sent: to a@refused.test"); errors.Is(err, plugin.ErrUncertain) || len(mailpit.Messages(t))+len(f.sent()) > 0 {
		t.Fatal("a refused message was sent or filed")
	}
	call[receipt](f, "message.send", `{"to":"a@b.example","bcc":"blind@b.example","subject":"s","body":"one\n.\ntwo"}`)
	got := mailpit.Messages(t)
	if f.holds(got[0], "Bcc: blind@b.example", "one\r\n.\r\ntwo"); len(got) != 1 || strings.Contains(got[0], "Bcc: <") {
		t.Fatalf("Mailpit holds %q", got)
	}
}

func TestAWatchPollsWithoutIdleAndEndsWithItsConnection(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"", "imap_capability = IMAP4rev1"} {
		f, dovecot, _ := remote(t, settings)
		f.watch("").stop()
		w := f.watch("")
		for _, subject := range []string{"first", "second"} {
			f.deliver(note(subject), time.Now())
			w.next(subject)
		}
		dovecot.Stop()
		if err := <-w.ended; err == nil {
			t.Fatal("a lost connection is no error")
		}
	}
}
