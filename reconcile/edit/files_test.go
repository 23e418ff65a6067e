package edit_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"github.com/charter-controller/charter/reconcile/edit"
)

func TestSetMemberKeepsTheRest(t *testing.T) {
	for _, c := range []struct{ name, file, value, want string }{
		{"no file", "", `{"x":1}`, "{\n  \"w\": {\n    \"a.b\": {\n      \"x\": 1\n    }\n  }\n}\n"},
		{"tabs and CRLF", "{\r\n\t\"w\": {\r\n\t\t\"z\": [1,  2]\r\n\t}\r\n}", `{"x":1}`, "{\r\n\t\"w\": {\r\n\t\t\"z\": [1,  2],\r\n\t\t\"a.b\": {\r\n\t\t\t\"x\": 1\r\n\t\t}\r\n\t}\r\n}"},
		{"in place", "\uFEFF{\"n\": 1.50, \"w\": {\"a.b\": {}, \"z\": 2}}\n", `3`, "\uFEFF{\"n\": 1.50, \"w\": {\"a.b\": 3, \"z\": 2}}\n"},
		{"remove the first", "{\"w\": {\n  \"a.b\": 1,\n  \"z\": 2\n}}", "", "{\"w\": {\n  \"z\": 2\n}}"},
		{"remove the last", "{\"w\": {\n  \"z\": 2,\n  \"a.b\": 1\n}}", "", "{\"w\": {\n  \"z\": 2\n}}"},
		{"remove what isn't there", `{"z": 2}`, "", `{"z": 2}`},
	} {
		var value json.RawMessage
		if c.value != "" {
			value = []byte(c.value)
		}
		if got, err := edit.SetMember([]byte(c.file), value, "w", "a.b"); err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
	if _, err := edit.SetMember(nil, []byte(`1}, "ceiling": {`), "w"); err == nil {
		t.Error("a value that reaches outside its place was taken")
	}
}

func TestSetMemberAgreesWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file, want := []byte(`{"w": {}}`), map[string]string{}
		for range rapid.IntRange(1, 8).Draw(t, "edits") {
			name, text := rapid.SampledFrom([]string{"a", "b", `"}`, "é.*", ""}).Draw(t, "name"), rapid.String().Draw(t, "text")
			value, _ := json.Marshal(text)
			if want[name] = text; rapid.Bool().Draw(t, "remove") {
				value = nil
				delete(want, name)
			}
			var got struct{ W map[string]string }
			var err error
			if file, err = edit.SetMember(file, value, "w", name); err != nil || json.Unmarshal(file, &got) != nil || !reflect.DeepEqual(got.W, want) {
				t.Fatalf("got %s, %v; want %q", file, err, want)
			}
		}
	})
}

func TestMergeSection(t *testing.T) {
	const base = `{"n": 1, "w": {"a": 1}}`
	for _, c := range []struct{ name, ours, theirs, want string }{
		{"both add", `{"n": 2, "w": {"a": 1, "b": 2}}`, `{"n": 1, "w": {"a": 1, "c": 3}}`, `{"n": 2, "w": {"a": 1, "b": 2, "c": 3}}`},
		{"one removes", `{"n": 1, "w": {"a": 1, "b": 2}}`, `{"n": 1, "w": {}}`, `{"n": 1, "w": {"b": 2}}`},
		{"made already", `{"n": 2, "w": {"a": 5}}`, `{"n": 1, "w": {"a": 5}}`, `{"n": 2, "w": {"a": 5}}`},
		{"both change one", `{"n": 1, "w": {"a": 2}}`, `{"n": 1, "w": {"a": 3}}`, ""},
		{"outside the section", `{"n": 1, "w": {"a": 2}}`, `{"n": 2, "w": {"a": 1}}`, ""},
	} {
		if got, ok := edit.MergeSection([]byte(base), []byte(c.ours), []byte(c.theirs), "w"); string(got) != c.want || ok != (c.want != "") {
			t.Errorf("%s: got %s, %v; want %s", c.name, got, ok, c.want)
		}
	}
}

func TestSwitches(t *testing.T) {
	for _, c := range []struct{ file, off, dropped string }{
		{"mode: ask # why\n", "mode: ask # why\nworkflows:\n  a: {enabled: false}\n", "mode: ask # why\n"},
		{"workflows:\n  a:\n    enabled: true\nmode: ask\n", "workflows:\n  a: {enabled: false}\nmode: ask\n", "workflows: {}\nmode: ask\n"},
		{"workflows:\n  a: {enabled: true}\n  b: {enabled: false} # why\n", "workflows:\n  a: {enabled: false}\n  b: {enabled: false} # why\n", "workflows:\n  b: {enabled: false} # why\n"},
		{"workflows: {b: {enabled: false}, a: {enabled: true}} # why\n", "workflows: {b: {enabled: false}, a: {enabled: false}} # why\n", "workflows: {b: {enabled: false}} # why\n"},
	} {
		if got, err := edit.SetSwitch([]byte(c.file), "a", false); err != nil || string(got) != c.off {
			t.Errorf("switching off in %q: got %q, %v", c.file, got, err)
		}
		if got, err := edit.DropSwitch([]byte(c.file), "a"); err != nil || string(got) != c.dropped {
			t.Errorf("dropping from %q: got %q, %v", c.file, got, err)
		}
	}
}

func TestSetFrontKeepsTheRest(t *testing.T) {
	for file, want := range map[string]string{
		"Prose.\n": "---\nd: new\n---\n\nProse.\n",
		"---\r\nd: old text # why\r\nn: 1\r\n---\r\nProse.\r\n": "---\r\nd: new # why\r\nn: 1\r\n---\r\nProse.\r\n",
		"---\nd: >\n  old\n  text\n# why\nn: 1\n---\n---\n":     "---\nd: new\n# why\nn: 1\n---\n---\n",
		"---\nn: 1\nd:\n- a\n- b\n---\n":                        "---\nn: 1\nd: new\n---\n",
	} {
		if got, err := edit.SetFront([]byte(file), "d", "new"); err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v; want %q", file, got, err, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"---", "\n", "id: x", " ", "#", "true", `"`, "'", "]", ",", "é", "\u2028", strings.Repeat("long ", 40)})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "text"), "")
		file, err := edit.SetFront(edit.SetProse(nil, text), "description", text)
		if err == nil {
			file, err = edit.SetFront(file, "name", "A")
		}
		var front map[string]string
		if err != nil || yaml.Unmarshal(file[:strings.Index(string(file), "\n---\n")], &front) != nil ||
			!reflect.DeepEqual(front, map[string]string{"description": text, "name": "A"}) || edit.Prose(file) != strings.TrimSpace(text) {
			t.Fatalf("got %q, %v", file, err)
		}
	})
}
