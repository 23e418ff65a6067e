package expr

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

var errStore = errors.New("the store is down")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, subject string, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("%.80s: got error %v, want one with %q", subject, err, part)
	}
}

func sampleScope() Scope {
	outputs := map[string]Value{
		"fetch": TextValue([]byte(`{"rows": [{"id": 9007199254740993}, {"id": 2}]}` + "\n")),
		"say":   TextValue([]byte("INV-12 is overdue\n")),
		"count": TextValue([]byte("10\n")),
	}
	return Scope{
		Inputs: JSONValue(json.RawMessage(`{"name": "Ann \"A\"", "n": 1.50, "nine": "9", "on": true, "none": null, "blank": " ",
			"list": [1,"b"], "day": "2027-01-02", "payload": "{\"k\": 7}", "größe": 3}`)),
		Node: func(id string) (Value, error) {
			if id == "broken" {
				return Value{}, errStore
			}
			return outputs[id], nil
		},
		Upstream: func() ([]Value, error) { return []Value{outputs["count"], outputs["say"]}, nil },
	}
}

// scopeWith has text as inputs.v.
func scopeWith(text string) Scope {
	return Scope{Inputs: JSONValue(must(json.Marshal(map[string]string{"v": text})))}
}

func TestResolve(t *testing.T) {
	for text, want := range map[string]string{
		"inputs.name":           `Ann "A"`,
		"{{ inputs.n }}":        "1.50",
		"inputs.list":           `[1,"b"]`,
		"inputs.list.1":         "b",
		"inputs.none":           "null",
		"inputs.größe":          "3",
		"inputs.payload.k":      "7",
		"nodes.say":             "INV-12 is overdue\n",
		"nodes.fetch.rows.0.id": "9007199254740993",
	} {
		if got, err := must(ParsePath(text)).Resolve(sampleScope()); err != nil || string(got.Bytes()) != want {
			t.Errorf("%s = %q, %v", text, got.Bytes(), err)
		}
	}
	for text, part := range map[string]string{
		"inputs.nope":           `inputs has no "nope"`,
		"inputs.n.x":            "inputs.n is a number",
		"nodes.fetch.rows.2.id": `nodes.fetch.rows is a list of 2, so it has no "2"`,
		"nodes.say.x":           "nodes.say is text",
		"nodes.skipped":         "has not run",
		"item.a":                "inside a loop",
	} {
		_, err := must(ParsePath(text)).Resolve(sampleScope())
		wantError(t, text, err, part)
		if !errors.Is(err, ErrMissing) {
			t.Errorf("%s: the error is not ErrMissing", text)
		}
	}
}

func TestParsePath(t *testing.T) {
	for text, want := range map[string]string{"{{nodes.a.b}}": "nodes|a|a|nodes.a.b", "inputs.a.b": "inputs|a||inputs.a.b", "item": "item|||item"} {
		p := must(ParsePath(text))
		if got := strings.Join([]string{p.Root(), p.Head(), p.Node(), p.String()}, "|"); got != want {
			t.Errorf("%s has the parts %s", text, got)
		}
	}
	for text, part := range map[string]string{
		"":            "begins with",
		"total":       "begins with",
		"input.a":     `did you mean "inputs.a"`,
		"Nodes.a":     `did you mean "nodes.a"`,
		"nodes":       "step's id",
		"inputs..a":   "joined by dots",
		"inputs.a[0]": "joined by dots",

		"item" + strings.Repeat(".a", 65): "at most 64",
	} {
		_, err := ParsePath(text)
		wantError(t, text, err, part)
	}
}

func TestTextValue(t *testing.T) {
	for _, c := range []struct {
		text, json string
		truthy     bool
	}{
		{"", `""`, false}, {" \n", `" \n"`, false}, {"0.0\n", "0.0", false}, {"false", "false", false},
		{"null", "null", false}, {"[ ]", "[ ]", false}, {"{}", "{}", false}, {`" "`, `" "`, false}, {"False", `"False"`, false},
		{"007", `"007"`, true}, {"0.5", "0.5", true}, {"true", "true", true}, {"[0]", "[0]", true}, {"a<b", `"a<b"`, true},
	} {
		v := TextValue([]byte(c.text))
		if string(v.Bytes()) != c.text || string(v.JSON()) != c.json || v.Truthy() != c.truthy {
			t.Errorf("%q gave %q, %s and %v", c.text, v.Bytes(), v.JSON(), v.Truthy())
		}
	}
}

func TestItems(t *testing.T) {
	items := must(TextValue([]byte(` ["a", {"b": 1}]`)).Items())
	if len(items) != 2 || string(items[0].Bytes()) != "a" || string(items[1].JSON()) != `{"b": 1}` {
		t.Errorf("got %v", items)
	}
	for _, text := range []string{`{"a": 1}`, "[1,", "null"} {
		_, err := TextValue([]byte(text)).Items()
		wantError(t, text, err, "not a list")
	}
}
