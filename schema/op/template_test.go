package op

import (
	"encoding/json"
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func wantError(t *testing.T, subject string, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%s: got error %v, want one with %q", subject, err, part)
	}
}

func fill(source, args string) ([]string, error) {
	template, err := ParseTemplate(source)
	if err != nil {
		return nil, err
	}
	return template.Fill(json.RawMessage(args))
}

func TestSplitWords(t *testing.T) {
	for command, want := range map[string][]string{
		" \t":                         nil,
		"a  b\nc":                     {"a", "b", "c"},
		`a "b c"'d e' "" f\ g`:        {"a", "b cd e", "", "f g"},
		`"say \"hi\" \d" 'a\b'`:       {`say "hi" \d`, `a\b`},
		"a \\\n b":                    {"a", "b"},
		`$HOME *.go ; $(id) # ~`:      {"$HOME", "*.go", ";", "$(id)", "#", "~"},
		`--in={{ key }} {f?:--flag}é`: {"--in={{ key }}", "{f?:--flag}é"},
	} {
		if got, err := SplitWords(command); err != nil || !slices.Equal(got, want) {
			t.Errorf("SplitWords(%q) = %q, %v", command, got, err)
		}
	}
	for command, part := range map[string]string{`a "b`: "never closed", `it's`: "never closed", `a\`: "backslash", "a\x00": "NUL"} {
		_, err := SplitWords(command)
		wantError(t, command, err, part)
	}
}

func TestFill(t *testing.T) {
	for _, c := range []struct{ source, args, want string }{
		{"list", ``, "list"},
		{"get {id} v{n}/{id}", `{"id": "a b", "n": 2}`, "get|a b|v2/a b"},
		{"x {a?:--a} {b?:--b} {c?:--c}", `{"a": "1", "b": null}`, "x|--a|1"},
		{"x {to[]:--to} {cc[]:--cc} {bcc[]:--bcc}", `{"to": ["a", "-b"], "cc": "c", "bcc": []}`, "x|--to|a|--to=-b|--cc|c"},
		{"{a:cents->dollars} {b:cents->dollars} {c:cents->dollars}", `{"a": 4205, "b": 5, "c": "100"}`, "42.05|0.05|1.00"},
		{"--amount {a:cents->dollars}", `{"a": -123456789012345678901}`, "--amount=-1234567890123456789.01"},
		{"x", `{"z": 1.10, "id": 9007199254740993, "big": 1e999}`, "x|--big|1e999|--id|9007199254740993|--z|1.10"},
		{"x", `{"rows": [ {"a": 1} ], "on": true, "off": false, "no": null}`, `x|--off=false|--on|true|--rows|[{"a":1}]`},
		{"x", `{"provider": "p", "account": "a", "display": "d", "clientKey": "k"}`, "x"},
		{"x {clientKey?:--idempotency-key}", `{"clientKey": "k", "id": 1}`, "x|--idempotency-key|k|--id|1"},
		{"x --q {q} --r={q}", `{"q": "--all", "s": "-1"}`, "x|--q=--all|--r=--all|--s=-1"},
		{"x -- {q}", `{"q": "-rf", "n": 1}`, "x|--n|1|--|-rf"},
		{"x {a} {b}", `{"a": "{b}", "b": "$(id) '\"\n"}`, "x|{b}|$(id) '\"\n"},
		{`x '{"to":"{to}","n":{n}}'`, `{"to": "a\",\"bcc\":\"b", "n": "1,\"m\":2"}`, `x|{"to":"a\",\"bcc\":\"b","n":"1,\"m\":2"}`},
		{`x '{"user":"me"}' {{json}}`, `{}`, `x|{"user":"me"}|{{json}}`},
	} {
		if got, err := fill(c.source, c.args); err != nil || strings.Join(got, "|") != c.want {
			t.Errorf("%s with %s = %q, %v", c.source, c.args, got, err)
		}
	}
}

func TestFillRefuses(t *testing.T) {
	const pay = "pay --dry-run --amount {amountCents:cents->dollars}"
	for _, c := range []struct{ source, args, part string }{
		{"", `{}`, "empty"},
		{"x {a:euros}", `{}`, "not a placeholder"},
		{"x y{a?:--a}", `{}`, "word of its own"},
		{"x --{a}", `{}`, "choose the flag"},
		{"x -- {a?:--a}", `{}`, "must come before"},
		{pay, `{}`, `"amountCents" is required`},
		{pay, `{"amountCents": 1.5}`, "whole number"},
		{pay, `{"amountCents": 1e3}`, "whole number"},
		{pay, `{"amountCents": 1, "amount": 900}`, "already sets"},
		{pay, `{"amountCents": 1, "A-mount": 900}`, "already sets"},
		{pay, `{"amountCents": 1, "amoun": 900}`, "already sets"},
		{pay, `{"amountCents": 1, "dryRun": false}`, "already sets"},
		{pay, `{"amountCents": 1, "amount_cents": 900}`, "given twice"},
		{pay, `{"amountCents": 1, "amount\u0043ents": 900}`, "given twice"},
		{"x", `{"rows": [{"a": 1, "a": 2}]}`, "given twice"},
		{"x {to?:--recipient}", `{"recipient": "a"}`, "already sets"},
		{"x {to?:--recipient}", `{"TO": "a"}`, `spelled "to"`},
		{"x", `{"Account": "other"}`, `spelled "account"`},
		{"x", `{"to=a": 1}`, "not a field name"},
		{"x", `{"": 1}`, "not a field name"},
		{"x", `[1]`, "one JSON object"},
		{"x", `{} {}`, "one JSON object"},
		{"x", `{"a": "\u0000"}`, "NUL"},
		{"x {a[]:--a}", `{"a": [null]}`, "null"},
		{"x {q}", `{"q": "--all"}`, "read it as a flag"},
		{"x {p}{q}", `{"p": "", "q": "-f"}`, "read it as a flag"},
		{"x --a=b {q}", `{"q": "-f"}`, "read it as a flag"},
		{"x -n {q}", `{"q": "-5"}`, "read it as a flag"},
	} {
		_, err := fill(c.source, c.args)
		wantError(t, c.source+" with "+c.args, err, c.part)
	}
}

func TestTakes(t *testing.T) {
	const source = "x {a} {b?:--c}"
	template, err := ParseTemplate(source)
	if err != nil || !template.Takes("a") || !template.Takes("b") || template.Takes("c") || template.String() != source {
		t.Errorf("got %+v, %v", template, err)
	}
}

func TestAFlagParserReadsBackTheJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-{0,2}[^\x00]{0,8}`)
		want := map[string]string{"a": text.Draw(t, "a"), "b": text.Draw(t, "b"), "c": text.Draw(t, "c"), "d": text.Draw(t, "d")}
		args, _ := json.Marshal(want)
		words, err := fill("--a {a} {b?:--b} -- {d}", string(args))
		if err != nil {
			t.Fatal(err)
		}
		flags := flag.NewFlagSet("plugin", flag.ContinueOnError)
		a, b, c := flags.String("a", "", ""), flags.String("b", "", ""), flags.String("c", "", "")
		err = flags.Parse(words)
		if got := append([]string{*a, *b, *c}, flags.Args()...); err != nil || !slices.Equal(got, []string{want["a"], want["b"], want["c"], want["d"]}) {
			t.Fatalf("%q was read as %q, %v", words, got, err)
		}
	})
}
