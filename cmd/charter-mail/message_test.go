package main

import (
	"encoding/json"
	"fmt"
	"net/mail"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

func TestText(t *testing.T) {
	multipart := func(kind string, parts ...string) string {
		return "Content-Type: multipart/" + kind + "; boundary=b\n\n--b\n" + strings.Join(parts, "\n--b\n") + "\n--b--\n"
	}
	var nested string
	for depth := range 1000 {
		nested += fmt.Sprintf("Content-Type: multipart/mixed; boundary=b%d.\n\n--b%d.\n", depth, depth)
	}
	for _, c := range []struct{ raw, text, problem string }{
		{"Content-Type: text/plain; charset=iso-2022-jp\n\n\x1b$BF|K\\\x1b(B", "日本", ""},
		{"Content-Type: text/plain; charset=martian\n\nhello", "hello", "charset"},
		{"Content-Type: TEXT/PLAIN; charset\n\nhello", "hello", ""},
		{"Content-Transfer-Encoding: base64\n\naGVs\nbG8=\n", "hello", ""},
		{"From: not an address\n\nhello", "hello", "From header"},
		{"Subject: s\n\nGr\xfc\xdfe", "Gr\ufffd\ufffde", "not UTF-8"},
		{"From ann@acme.example Fri Jan  1 09:30:00 2027\nFrom: ann@acme.example\n\nhello", "hello", ""},
		{"Subject: s\r\rhello", "", "no From"},
		{multipart("alternative", "\nplain", "Content-Type: text/html\n\nrich"), "plain", ""},
		{multipart("alternative", "\n ", "Content-Type: text/html\n\n<a href=\"https://a.example\">pay</a>"), "pay <https://a.example>", ""},
		{multipart("mixed", "\none", "Content-Type: image/png\n\nx", "\ntwo"), "one\n\ntwo", ""},
		{nested, "", "nested 20 deep"},
	} {
		if !strings.HasPrefix(c.raw, "From") && c.problem != "no From" {
			c.raw = "From: ann@acme.example\n" + c.raw
		}
		m := parse(stored{raw: []byte(c.raw)}, maxText)
		if m.Text != c.text || !strings.Contains(m.Problem, c.problem) || (m.Problem == "") != (c.problem == "") {
			t.Errorf("%.100q: got %q and the problem %q, want %q and %q", c.raw, m.Text, m.Problem, c.text, c.problem)
		}
	}
}

func TestTheLongestLineFitsTheController(t *testing.T) {
	many := strings.Repeat(`"`+strings.Repeat(`\\`, 300)+`"@a.example,`, 150) + "a@a.example"
	part := "--b\nContent-Disposition: attachment; filename=" + strings.Repeat("a", 500) + "\n\nx\n"
	m := parse(stored{raw: []byte("To: " + many + "\nCc: " + many + "\nFrom: " + many + "\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\n" +
		strings.Repeat("\xff", 2*maxText) + strings.Repeat("\u2028.", maxText) + "\n" + strings.Repeat(part, 2*maxParts))}, maxText)
	if line, err := json.Marshal(m); err != nil || len(line) > 1<<19 || !m.Truncated || len(m.To) != maxAddresses {
		t.Fatalf("%d bytes, %d addresses: %v", len(line), len(m.To), err)
	}
}

func TestADamagedMessageStillGivesALine(t *testing.T) {
	sample, err := os.ReadFile("testdata/invoice.eml")
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		at := rapid.IntRange(0, len(sample)).Draw(t, "at")
		raw := string(sample[:at]) + string(rapid.SliceOf(rapid.Byte()).Draw(t, "junk")) + string(sample[rapid.IntRange(at, len(sample)).Draw(t, "resume"):])
		if m := parse(stored{raw: []byte(raw)}, maxText); !utf8.ValidString(m.Text) || strings.ContainsAny(m.Subject+m.MessageID+m.From, "\r\n\x00") {
			t.Fatalf("%+v", m)
		}
	})
}

func TestNamesAreSafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := safeName(rapid.StringOfN(rapid.RuneFrom([]rune("./\\-aü語 $\x00\u202e")), 0, 200, -1).Draw(t, "name"))
		if !filepath.IsLocal(name) || len(name) > maxFileName || strings.ContainsAny(name, "/\\ $\x00\u202e") || strings.ContainsAny(name[:1], ".-") {
			t.Fatalf("%q", name)
		}
	})
}

func TestNoNameOrSubjectAddsARecipient(t *testing.T) {
	words := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"Bcc: x@y.example", `"`, `\`, "ü", ",", " ", "<", ">", "(", "=?", "aaaaaaaaaaaaaaaaaaaa"}), 1, 20),
		func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		d := draft{subject: words.Draw(t, "subject"), body: "b", bcc: []*mail.Address{{Address: "blind@b.example"}}}
		f := plugin.NewFlags()
		f.Addresses(&d.to, "to", 1)
		if err := f.Parse([]string{"--to", strconv.Quote(words.Draw(t, "name")) + " <a@b.example>"}); err != nil {
			t.Skip(err)
		}
		raw, err := d.compose(&mail.Address{Address: "me@b.example"}, "1@b.example")
		if m := parse(stored{raw: raw}, maxText); err != nil || fmt.Sprint(m.To, m.Cc) != "[a@b.example] []" ||
			strings.Contains(string(raw), "\nBcc") || strings.Contains(string(raw), "blind") {
			t.Fatalf("%v in\n%s", err, raw)
		}
	})
}
