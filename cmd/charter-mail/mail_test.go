package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/cmd/internal/plugintest"
)

// fixture is an account, with what a test needs to act on it from outside.
type fixture struct {
	*testing.T
	dir, workspace string
	env            []string
	deliver        func(raw string, arrived time.Time)
	renumber       func()
	sentFolder     string
}

func local(t *testing.T) *fixture {
	f := &fixture{T: t, dir: t.TempDir(), workspace: t.TempDir()}
	f.env = []string{"MAIL_DIR=" + f.dir, "CHARTER_WORKSPACE=" + f.workspace, "MAIL_FROM=Billing <billing@alder.example>"}
	f.sentFolder = filepath.Join(f.dir, "sent")
	f.renumber = func() { f.check(os.Remove(filepath.Join(f.dir, indexName))) }
	f.deliver = func(raw string, arrived time.Time) {
		f.check(run([]string{"deliver"}, f.env, strings.NewReader(raw), io.Discard))
		files, _ := filepath.Glob(filepath.Join(f.dir, "inbox/new/[0-9]*"))
		f.check(os.Chtimes(slices.Max(files), arrived, arrived))
	}
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) holds(text string, wanted ...string) {
	f.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			f.Fatalf("want %q in:\n%.3000s", want, text)
		}
	}
}

// try calls an operation through its binding.
func (f *fixture) try(operation, args string) (string, error) {
	words, err := plugintest.Binding(f, "mail", operation).Fill([]byte(args))
	var out bytes.Buffer
	if err == nil {
		err = run(words, f.env, nil, &out)
	}
	return out.String(), err
}

func call[Reply any](f *fixture, operation, args string) (reply Reply) {
	f.Helper()
	out, err := f.try(operation, args)
	f.check(err)
	f.check(json.Unmarshal([]byte(out), &reply))
	return reply
}

func (f *fixture) status(settings ...string) error {
	return run([]string{"status"}, slices.Concat(f.env, settings), nil, io.Discard)
}

func (f *fixture) read(path ...string) string {
	content, err := os.ReadFile(filepath.Join(path...))
	f.check(err)
	return string(content)
}

func (f *fixture) sent() (all []string) {
	files, _ := filepath.Glob(filepath.Join(f.sentFolder, "cur", "*"))
	for _, file := range files {
		all = append(all, f.read(file))
	}
	return all
}

func note(subject string) string {
	return fmt.Sprintf("From: ann@acme.example\r\nSubject: %s\r\n\r\nHello\r\n", subject)
}

// watching is a running watch.
type watching struct {
	*fixture
	lines *json.Decoder
	stdin io.Closer
	ended chan error
}

func (f *fixture) watch(position string) *watching {
	stdin, toStdin := io.Pipe()
	fromStdout, stdout, err := os.Pipe()
	f.check(err)
	f.check(fromStdout.SetReadDeadline(time.Now().Add(time.Minute)))
	w := &watching{f, json.NewDecoder(fromStdout), toStdin, make(chan error, 1)}
	env := append(slices.Clone(f.env), "CHARTER_WATCH_POSITION="+position)
	go func() {
		defer stdout.Close()
		w.ended <- run([]string{"watch"}, env, stdin, stdout)
	}()
	f.Cleanup(func() { toStdin.Close(); fromStdout.Close() })
	return w
}

func (w *watching) next(subject string) (m message) {
	w.Helper()
	if err := w.lines.Decode(&m); err != nil {
		w.stdin.Close()
		w.Fatalf("waiting for %q: %v; the watch ended with %v", subject, err, <-w.ended)
	} else if m.Subject != subject {
		w.Fatalf("got %.500v, want the subject %q", m, subject)
	}
	return m
}

func (w *watching) stop() {
	w.Helper()
	w.stdin.Close()
	if w.check(<-w.ended); w.lines.More() {
		w.Fatal("the watch printed another line")
	}
}

// behaviours hold for the Maildir and for a server alike.
func behaviours(t *testing.T, open func(*testing.T) *fixture) {
	for name, behaviour := range map[string]func(*fixture){
		"read and search": readAndSearch, "reply": reply, "watch": watchResumes, "bad mail": badMailBlocksNothing,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			behaviour(open(t))
		})
	}
}

func TestMaildir(t *testing.T) { behaviours(t, local) }

func readAndSearch(f *fixture) {
	if found := call[results](f, "inbox.read", `{}`); found.Total != 0 {
		f.Fatalf("an empty inbox: %+v", found)
	}
	f.deliver(f.read("testdata/invoice.eml"), time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC))
	f.deliver(note("Lunch"), time.Date(2026, 3, 12, 12, 0, 0, 0, time.UTC))
	const invoice = "Rechnung für März"
	for args, want := range map[string]string{
		`{}`: "Lunch," + invoice, `{"limit":1}`: "Lunch", `{"query":"grüße"}`: invoice, `{"subject":"märz"}`: invoice,
		`{"from":"ann@"}`: "Lunch", `{"since":"2026-03-12"}`: "Lunch", `{"until":"2026-03-10"}`: invoice, `{"query":"\" OR ALL"}`: "",
	} {
		var subjects []string
		for _, m := range call[results](f, "inbox.search", args).Results {
			subjects = append(subjects, m.Subject)
		}
		if got := strings.Join(subjects, ","); got != want {
			f.Errorf("%s: got %q, want %q", args, got, want)
		}
	}

	id := call[results](f, "inbox.read", `{}`).Results[1].ID
	out, err := f.try("inbox.read", `{"id":"`+id+`"}`)
	f.check(err)
	f.holds(out, `"messageId":"two@acme.example","from":"jm@acme.example","fromName":"Jürgen Müller"`,
		`"to":["billing@alder.example","dana@alder.example"],"cc":["boss@acme.example"],"replyTo":["accounts@acme.example"]`,
		`"date":"2027-01-01T09:30:00+01:00"`, `"text":"Grüße & 42 €"`, `/1/__bill__7.pdf"`, `"problem":""`)
	f.holds(f.read(f.workspace, call[message](f, "inbox.read", `{"id":"`+id+`"}`).Attachments[0].Path), "%PDF-1.4")
	if unread := call[results](f, "inbox.read", `{"unread":true}`); unread.Total != 2 {
		f.Errorf("reading marked mail as read: %+v", unread)
	}
	_, err = f.try("inbox.read", `{"id":"`+id+`9"}`)
	f.holds(fmt.Sprint(err), "no longer in the inbox")
}

func reply(f *fixture) {
	f.deliver(f.read("testdata/invoice.eml"), time.Now())
	file := filepath.Join(f.TempDir(), "Beleg ü.txt")
	f.check(os.WriteFile(file, []byte("paid"), 0o600))
	for _, parent := range []string{call[results](f, "inbox.read", `{}`).Results[0].ID, "<two@acme.example>"} {
		r := call[receipt](f, "message.send", fmt.Sprintf(`{"to":"Jürgen <jm@acme.example>","cc":["a@b.example"],"bcc":["dana@alder.example"],
			"body":"-- Danke schön\n.\nBye","html":"<p>Danke</p>","inReplyTo":%q,"attachments":[%q]}`, parent, file))
		if !r.Filed || strings.Join(r.Recipients, " ") != "jm@acme.example a@b.example dana@alder.example" {
			f.Fatalf("the receipt: %+v", r)
		}
	}
	if len(f.sent()) != 2 {
		f.Fatalf("the Sent folder holds %q", f.sent())
	}
	for _, raw := range f.sent() {
		f.holds(raw, "In-Reply-To: <two@acme.example>", "References: <one@alder.example> <two@acme.example>", "Bcc: <dana@alder.example>")
		m := parse(stored{raw: []byte(raw)}, maxText)
		if m.Subject != "Re: Rechnung für März" || m.Text != "-- Danke schön\n.\nBye" || m.Problem != "" ||
			m.Attachments[0].Name != "Beleg_ü.txt" || string(m.Attachments[0].content) != "paid" {
			f.Errorf("the reply reads as %+v", m)
		}
	}
}

func watchResumes(f *fixture) {
	f.deliver(note("long ago"), time.Now().Add(-time.Hour))
	f.watch("").stop()
	f.deliver(note("before any line was stored"), time.Now())
	w := f.watch("")
	first := w.next("before any line was stored")
	f.deliver(note("live"), time.Now())
	live := w.next("live")
	w.stop()

	f.deliver(note("while down"), time.Now())
	w = f.watch(first.ID)
	if again := w.next("live"); again.ID != live.ID || !again.Unread {
		f.Fatalf("%+v became %+v", live, again)
	}
	w.next("while down")
	w.stop()

	// The last line was printed and never stored.
	f.renumber()
	f.deliver(note("renumbered"), time.Now())
	w = f.watch(live.ID)
	if m := w.next("while down"); !m.Renumbered {
		f.Fatalf("nothing says that the inbox was renumbered: %+v", m)
	}
	w.next("renumbered")
	f.deliver(note("moved in"), time.Now().Add(-time.Hour))
	w.next("moved in")
	w.stop()
}

func badMailBlocksNothing(f *fixture) {
	outside := f.TempDir()
	f.check(os.Symlink(outside, filepath.Join(f.workspace, "mail")))
	f.watch("").stop()
	invoice := f.read("testdata/invoice.eml")
	for _, raw := range []string{"not a header\r\n\r\n\x00\xff", invoice, invoice[:len(invoice)-16], note("fine")} {
		f.deliver(raw, time.Now())
	}
	w := f.watch("")
	f.holds(w.next("").Problem, "malformed")
	f.holds(w.next("Rechnung für März").Problem, "is not saved")
	f.holds(w.next("Rechnung für März").Problem, "is damaged")
	w.next("fine")
	w.stop()
	if escaped, _ := os.ReadDir(outside); len(escaped) > 0 {
		f.Fatalf("a link led %v out of the workspace", escaped)
	}
}

func TestAHugeMessageIsAnnouncedInPart(t *testing.T) {
	t.Parallel()
	f := local(t)
	f.watch("").stop()
	huge := filepath.Join(f.dir, "inbox/cur/1.huge:2,S")
	f.check(os.WriteFile(huge, []byte("Subject: huge\r\nContent-Type: application/zip\r\n\r\n"), 0o600))
	f.check(os.Truncate(huge, 50*maxMessage))
	f.check(os.Chtimes(huge, time.Now(), time.Now()))
	w := f.watch("")
	if m := w.next("huge"); !m.Truncated || m.Unread || len(m.Attachments) > 0 || !strings.Contains(m.Problem, "larger than 40 MiB") {
		t.Fatalf("%+v", m)
	}
	f.deliver(note("behind it"), time.Now())
	w.next("behind it")
	w.stop()
}

func TestWhatIsRefusedSendsNothing(t *testing.T) {
	f := local(t)
	for fields, want := range map[string]string{
		`"subject":"s"`:   "--to is required",
		`"to":"a@b.test"`: "--subject is required",
		`"to":"a@b.test","subject":"s\r\nBcc: x@y.test"`:            "must be one line",
		`"to":"=?utf-8?q?A=0D=0ABcc=3A_x?= <a@b.test>"`:             "must be one line",
		`"to":"a@b.test\nBcc: x@y.test"`:                            "must be an address",
		`"to":"nobody:;"`:                                           "must be an address",
		`"to":"\"x@y.test> \"@b.test"`:                              "quoted part",
		`"to":"a@b.test","subject":"s","sendTo":"x@y.test"`:         "not defined: -sendTo",
		`"to":"a@b.test","inReplyTo":"a b"`:                         "must be a message's id",
		`"to":"a@b.test","inReplyTo":"1-1"`:                         "not an id in this inbox",
		`"to":"a@b.test","subject":"s","attachments":["uids.json"]`: "must be absolute",
		`"to":"a@b.test","subject":"s","attachments":["/"]`:         "not a file",
	} {
		if out, err := f.try("message.send", `{"body":"b",`+fields+`}`); err == nil || !strings.Contains(err.Error(), want) || out != "" {
			t.Errorf("%s: got %s%v, want %q", fields, out, err, want)
		}
	}
	f.holds(fmt.Sprint(run(strings.Fields("message send --to a@b.test --subject s --body 1 --body 2"), f.env, nil, nil)), "given twice")
	if len(f.sent()) > 0 || plugintest.Binding(t, "mail", "message.send").Takes("clientKey") {
		t.Fatalf("%q was sent, or the controller would send twice", f.sent())
	}
}

func TestAPartlySetServerIsNoMaildir(t *testing.T) {
	f := local(t)
	f.check(f.status())
	for settings, want := range map[string]string{
		"MAIL_USER=u":                     "set MAIL_HOST",
		"MAIL_PASSWORD=p":                 "set MAIL_HOST",
		"MAIL_IMAP=imap://127.0.0.1":      "both MAIL_IMAP and MAIL_SMTP",
		"MAIL_HOST=127.0.0.1":             "MAIL_USER is missing",
		"MAIL_HOST=127.0.0.1 MAIL_USER=u": "either MAIL_PASSWORD or MAIL_TOKEN",
		"MAIL_SERVER=127.0.0.1":           "MAIL_SERVER is not a setting",
		"MAIL_DIR=":                       "must name the account's folder",
	} {
		f.holds(fmt.Sprint(f.status(strings.Fields(settings)...)), want)
	}
}

func TestALaterWorkflowDoesNotReplayWhatAnEarlierOneWatched(t *testing.T) {
	t.Parallel()
	f := local(t)
	f.watch("").stop()
	marks, err := filepath.Glob(filepath.Join(f.dir, "watch-*.began"))
	f.check(err)
	f.check(os.WriteFile(marks[0], []byte(time.Now().Add(-time.Hour).UTC().Format(time.RFC3339)), 0o600))
	f.deliver(note("answered long ago"), time.Now().Add(-time.Minute))

	f.env = append(f.env, "CHARTER_WATCH=receptionist/second")
	f.watch("").stop()
	f.deliver(note("new"), time.Now())
	w := f.watch("")
	w.next("new")
	w.stop()
}

func TestTheManifestDeclaresEverySetting(t *testing.T) {
	plugintest.DeclaresItsSettings(t, "mail", func(environ []string) error {
		_, err := accountOf(environ)
		return err
	})
}
