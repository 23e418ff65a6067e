//go:build servers

package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/cmd/internal/plugintest"
	"github.com/charter-controller/charter/controller/client"
)

const answeringAgent = `{
  "requires": {"interfaces": ["mail"]},
  "workflows": {"answer": {
    "trigger": {"type": "watch", "plugin": "mail", "event": "received"},
    "activities": [{"id": "reply", "type": "operation", "params": {"operation": "mail.message.send", "input": {
      "to": "{{inputs._watch_payload.from}}",
      "inReplyTo": "{{inputs._watch_payload.id}}",
      "body": "We have your order.",
      "attachments": ["{{inputs._watch_payload.attachments.0.path}}"]
    }}}]
  }}
}`

func order(name string) string {
	return strings.ReplaceAll(fmt.Sprintf(`From: %[1]s@acme.example
Subject: Order from %[1]s
Message-ID: <%[1]s@order.example>
References: <offer@alder.example>
Content-Type: text/csv; name=%[1]s.csv

paper,40
`, name), "\n", "\r\n")
}

func TestAMailIsAnsweredOnceAcrossACrash(t *testing.T) {
	t.Parallel()
	dovecot, mailpit := plugintest.StartDovecot(t, ""), plugintest.StartMailpit(t, false)
	dovecot.Deliver(t, order("past"), time.Now().Add(-time.Hour))
	dana := found(t)
	dana.env = append(dana.env, "ORDERS_PASSWORD="+plugintest.Password)
	dana.employ("orders", answeringAgent, "")
	dana.write("connections/orders.yaml", fmt.Sprintf(`plugin: mail
account: %[1]s
for: [orders]
env: {MAIL_USER: %[1]s, MAIL_IMAP: "imap://%[2]s", MAIL_SMTP: "smtp://%[3]s"}
secrets: {MAIL_PASSWORD: "env:ORDERS_PASSWORD"}
`, plugintest.User, dovecot.Address, mailpit.Address))
	dana.commit("Answer orders")
	s := dana.host()
	arguments := watchArguments(t, s.state)
	eventually(t, "the watch has begun", func() bool {
		marks, _ := filepath.Glob(filepath.Join(s.state, "accounts", "orders", "watch-*"))
		return len(marks) > 0
	})

	dovecot.Deliver(t, order("ann"), time.Now())
	dana.awaitRuns("answer", 1)
	asks := ask[[]client.Item](dana, "inbox")
	if len(asks) != 1 || asks[0].Operation != "mail.message.send" || len(mailpit.Messages(t)) > 0 {
		t.Fatalf("before approval the inbox holds %+v, and Mailpit %q", asks, mailpit.Messages(t))
	}
	contains(t, string(asks[0].Args), "ann@acme.example", "ann.csv")

	s.kill()
	dovecot.Deliver(t, order("bob"), time.Now())
	s.start()
	dana.must("charter", "approve", asks[0].ID)
	eventually(t, "the reply is sent", func() bool { return len(mailpit.Messages(t)) > 0 })
	dana.awaitRuns("answer", 2)

	// Mail is announced in order, so once a later one has arrived, any repeat would have too.
	s.kill()
	s.start()
	dovecot.Deliver(t, order("cat"), time.Now())
	eventually(t, "the last mail asks", func() bool { return strings.Contains(dana.must("charter", "inbox", "--format", "json"), "cat@acme") })
	runs, sent := dana.awaitRuns("answer", 3), mailpit.Messages(t)
	if len(runs) != 3 || runs[2].State != "succeeded" || runs[1].State != "waiting" || len(sent) != 1 {
		t.Fatalf("the runs are %+v, and Mailpit holds %q", runs, sent)
	}
	contains(t, sent[0], "To: <ann@acme.example>", "Subject: Re: Order from ann", "In-Reply-To: <ann@order.example>",
		"References: <offer@alder.example> <ann@order.example>", `filename="ann.csv"`)

	_, metrics := s.request("GET", "/metrics", "", "")
	seen := map[string]string{"the metrics": metrics, "process arguments": arguments()}
	for _, command := range []string{"status", "inbox", "audit", "runs " + runs[0].ID, "runs " + runs[2].ID} {
		seen[command] = dana.must(strings.Fields("charter " + command + " --format json")...)
	}
	contains(t, seen["inbox"], "bob@acme.example")
	contains(t, seen["process arguments"], "charter-mail\x00watch")
	s.kill() // which leaves the database's own log unmerged
	seen["the log"] = s.output()
	err := filepath.WalkDir(s.state, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			var content []byte
			content, err = os.ReadFile(path)
			seen[path] = string(content)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for where, text := range seen {
		if strings.Contains(text, plugintest.Password) {
			t.Errorf("the password is in %s", where)
		}
	}
}

// watchArguments gathers the command lines of this test's controller and plugins, until its result is called.
func watchArguments(t *testing.T, state string) func() string {
	ctx, stop := context.WithCancel(t.Context())
	gathered := make(chan string, 1)
	go func() {
		var all []byte
		for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
			paths, _ := filepath.Glob("/proc/[0-9]*/cmdline")
			for _, path := range paths {
				line, _ := os.ReadFile(path) // the process may have ended
				if (bytes.Contains(line, []byte(state)) || bytes.Contains(line, []byte(binDir))) && !bytes.Contains(all, line) {
					all = append(all, line...)
				}
			}
		}
		gathered <- string(all)
	}()
	return func() string {
		stop()
		return <-gathered
	}
}
