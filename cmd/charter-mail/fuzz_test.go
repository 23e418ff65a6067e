package main

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charter-controller/charter/schema/fuzztest"
)

const htmlHeader = "From: ann@acme.example\r\nContent-Type: text/html\r\n\r\n"

func FuzzAnyMailIsPlainAndBounded(f *testing.F) {
	const limit = 300
	seeds := []string{
		fuzztest.File(f, "testdata/invoice.eml"),
		"To: =?utf-8?q?B=0Ab?= <b@alder.example>, c@alder.example\r\nSubject: =?latin1?b?5AoK?=\r\nReferences: <a@b>\r\n" + htmlHeader + `<ul><li><a href="https://a.example/?x=1&amp;y">a &gt; b</a></ul><!-- c -->`,
	}
	fuzztest.Run(f, 400, seeds, func(t *testing.T, raw string) {
		m := parse(stored{raw: []byte(raw)}, limit)
		if !utf8.ValidString(m.Text) || utf8.RuneCountInString(m.Text) > limit || strings.ContainsFunc(m.Text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Errorf("the text is %q", m.Text)
		}
		// These go into the headers of a reply.
		for _, line := range slices.Concat(m.To, m.Cc, m.ReplyTo, m.references, []string{m.From, m.FromName, m.Subject, m.MessageID}) {
			if !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
				t.Errorf("a header holds %q", line)
			}
		}
		for _, a := range m.Attachments {
			if !filepath.IsLocal(a.Name) || strings.ContainsAny(a.Name, "/\x00") || a.Name == "." {
				t.Errorf("an attachment is named %q", a.Name)
			}
		}
	})
}

func TestAStrayAngleBracketInHTMLIsText(t *testing.T) {
	for html, want := range map[string]string{
		"<p>1 > 0, 0 < 1</p>":                     "1 > 0, 0 < 1",
		"a<br>>>> b":                              "a\n>>> b",
		`<i a"b c=">>>">x</i>"<br>y`:              `x"` + "\ny",
		"<script>a<b; c>>d</script>x":             "x",
		"<noscript><b>x</b></noscript> &amp;gt;":  "x &gt;",
		`<a href="https://a.example/?b&c">it</a>`: "it <https://a.example/?b&c>",
		strings.Repeat(">", maxHTML):              strings.Repeat(">", maxText),
	} {
		if got := parse(stored{raw: []byte(htmlHeader + html)}, maxText).Text; got != want {
			t.Errorf("%.60q reads as %.60q, want %.60q", html, got, want)
		}
	}
}

func BenchmarkAngleBrackets(b *testing.B) {
	raw := []byte(htmlHeader + strings.Repeat(">", 64<<10))
	for b.Loop() {
		parse(stored{raw: raw}, maxText)
	}
}
