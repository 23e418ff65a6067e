package expr

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/schema/fuzztest"
)

// holding is a scope in which inputs.a, item.a and any step's output are one string.
func holding(value string) Scope {
	text, _ := json.Marshal(value)
	object := JSONValue(json.RawMessage(`{"a": ` + string(text) + `}`))
	return Scope{
		Inputs: object, Item: object,
		Node:     func(string) (Value, error) { return JSONValue(text), nil },
		Upstream: func() ([]Value, error) { return []Value{JSONValue(text)}, nil },
	}
}

const hostile = `"}, "b": 1 '; $(id) @evil.example/../?x=1&y#z` + "\r\nHost: evil"

func withHostile(sources ...string) (seeds []string) {
	for _, source := range sources {
		seeds = append(seeds, fuzztest.Pair(source, hostile))
	}
	return seeds
}

func FuzzAPathReadsBackAsItself(f *testing.F) {
	fuzztest.Run(f, 300, []string{"inputs.a", "{{ nodes.read.rows.0.total }}", "item"}, func(t *testing.T, text string) {
		path, err := ParsePath(text)
		if err != nil {
			return
		}
		if again, err := ParsePath(path.String()); err != nil || again.String() != path.String() || again.Node() != path.Node() {
			t.Errorf("%s became %s (%v)", path, again, err)
		}
		if value, err := path.Resolve(holding(`{"rows": [{"total": 5}]}`)); err == nil && !json.Valid(value.JSON()) {
			t.Errorf("it leads to %s", value.JSON())
		}
	})
}

// The loader checks a workflow's order by Paths, so a condition must read no other step.
func FuzzAConditionReadsOnlyWhatItDeclares(f *testing.F) {
	seeds := []string{`inputs.a > 500 && !nodes.check`, `(nodes.x == "7" || item.a != 'b') && nodes.y <= 2.5`, `nodes.read contains 7`, `nodes.read matches ^\d+`, `{{nodes.po}}`}
	fuzztest.Run(f, 500, seeds, func(t *testing.T, expression string) {
		for _, mode := range []string{"expression", "exists", "contains", "regex"} {
			condition, err := ParseCondition(expression, mode)
			if err != nil {
				continue
			}
			scope := holding("7")
			node := scope.Node
			scope.Node = func(id string) (Value, error) {
				if !slices.ContainsFunc(condition.Paths(), func(p Path) bool { return p.Node() == id }) {
					t.Errorf("in the mode %s it reads %q, and declares %v", mode, id, condition.Paths())
				}
				return node(id)
			}
			if holds, err := condition.Eval(scope); holds && err != nil {
				t.Errorf("in the mode %s it holds, and fails: %v", mode, err)
			}
		}
	})
}

func FuzzAValueNeverEntersAScript(f *testing.F) {
	seeds := withHostile(`printf %s {{inputs.a}} "and {{nodes.x}}" 'or {{item.a}}'`, "cat <<END | ${plugin.MAIL_BIN} send\n{{inputs.a}}\nEND", `for x in a {{item.a}}; do echo "$(basename {{inputs.a}})"; done`)
	fuzztest.Run(f, 500, seeds, func(t *testing.T, input string) {
		source, value := fuzztest.Unpair(input)
		command, err := ParseCommand(source)
		if err != nil {
			return
		}
		want, _, wantErr := command.Render(holding("x"))
		script, env, err := command.Render(holding("x" + value))
		if wantErr != nil || err != nil {
			return
		}
		if script != want || len(env) != len(command.Paths()) {
			t.Errorf("the script %q became %q, with %q", want, script, env)
		}
		for _, entry := range env {
			if name, _, _ := strings.Cut(entry, "="); strings.Contains(entry, "\x00") || strings.Count(script, name) == 0 {
				t.Errorf("the script %q can't read %q", script, entry)
			}
		}
	})
}

func FuzzAValueKeepsToItsPartOfAURL(f *testing.F) {
	seeds := withHostile("https://api.example/v1/{{inputs.a}}/x?q={{nodes.x}}&n=1#{{item.a}}", "http://api.example:8080/städte/{{inputs.a}}.json")
	fuzztest.Run(f, 500, seeds, func(t *testing.T, input string) {
		source, value := fuzztest.Unpair(input)
		address, err := ParseURL(source)
		if err != nil || strings.HasPrefix(strings.TrimSpace(source), "{{") { // then the value is the address
			return
		}
		plain, plainErr := address.Render(holding("x"))
		filled, err := address.Render(holding("x" + value))
		if plainErr != nil || err != nil {
			return
		}
		want, wantErr := url.Parse(plain)
		got, err := url.Parse(filled)
		if wantErr != nil || err != nil || got.Scheme != want.Scheme || (got.User == nil) != (want.User == nil) ||
			strings.Count(got.EscapedPath(), "/") != strings.Count(want.EscapedPath(), "/") || strings.Count(got.RawQuery, "&") != strings.Count(want.RawQuery, "&") {
			t.Errorf("%s has another shape than %s (%v, %v)", filled, plain, err, wantErr)
		}
	})
}

func FuzzAHeaderIsOneLine(f *testing.F) {
	fuzztest.Run(f, 200, withHostile("Bearer {{inputs.a}}", "{{nodes.x}}; v=1"), func(t *testing.T, input string) {
		source, value := fuzztest.Unpair(input)
		if header, err := ParseHeader(source); err == nil {
			if line, _ := header.Render(holding(value)); strings.ContainsAny(line, "\r\n\x00") {
				t.Errorf("got %q", line)
			}
		}
	})
}

func FuzzAValueAddsNothingToJSON(f *testing.F) {
	tokens := func(document []byte) (count int) {
		decoder := json.NewDecoder(bytes.NewReader(document))
		decoder.UseNumber()
		for _, err := decoder.Token(); err == nil; _, err = decoder.Token() {
			count++
		}
		return count
	}
	seeds := withHostile(`{"a": {{inputs.a}}, "b": ["hi {{nodes.x}}", 1.5, null]}`, `{"to": "{{item.a}}", "n": {"deep": "\u007b\"{{inputs.a}}"}}`)
	fuzztest.Run(f, 500, seeds, func(t *testing.T, input string) {
		source, value := fuzztest.Unpair(input)
		asText, _ := ParseJSONText(source)
		asDocument, _ := ParseJSON(json.RawMessage(source))
		for _, document := range []*JSON{asText, asDocument} {
			if document == nil || source == "" {
				continue
			}
			want, wantErr := document.Render(holding("x"))
			got, err := document.Render(holding("x" + value))
			if wantErr == nil && err == nil && (!json.Valid(got) || tokens(got) != tokens(want)) {
				t.Errorf("%s has another shape than %s", got, want)
			}
		}
	})
}
