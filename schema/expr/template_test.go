package expr

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func awkwardText() *rapid.Generator[string] {
	return rapid.OneOf(rapid.StringN(1, 20, -1), rapid.StringMatching(`[-./?#&=%+ "\\{}\r\na]{1,8}`))
}

func TestText(t *testing.T) {
	text := must(ParseText("{{inputs.name}}: {{ nodes.count }}{{.Go}} {{range .}} {{name}} {{items}} {{time.now}} {{"))
	if got, want := must(text.Render(sampleScope())), "Ann \"A\": 10\n{{.Go}} {{range .}} {{name}} {{items}} {{time.now}} {{"; got != want {
		t.Errorf("got %q", got)
	}
	if got := fmt.Sprint(text.Paths()); got != "[inputs.name nodes.count]" {
		t.Errorf("its paths are %s", got)
	}
	if got := must(must(ParseText("{{inputs.v}}")).Render(scopeWith("{{inputs.v}}!"))); got != "{{inputs.v}}!" {
		t.Errorf("a value was filled in turn: %q", got)
	}
	for _, source := range []string{"{{input.a}}", "{{node.a}}", "{{items.a}}", "{{inptus.a}}", "{{inputs.a | upper}}", "{{inputs.}}"} {
		_, err := ParseText(source)
		wantError(t, source, err, "not a data path")
	}
}

func TestFillInputs(t *testing.T) {
	filled, unset := FillInputs("{{ dir }}/{{a}}/{{a}}/{{.Name}}", func(key string) (string, bool) { return "{{b}}", key == "dir" })
	if filled != "{{b}}/{{a}}/{{a}}/{{.Name}}" || !slices.Equal(unset, []string{"a"}) {
		t.Errorf("got %q and %q", filled, unset)
	}
}

func TestHeader(t *testing.T) {
	header := must(ParseHeader("Bearer {{inputs.v}}"))
	for value, want := range map[string]string{"abc\n": "abc", "a\r\nX-Admin: 1": "a%0D%0AX-Admin: 1", "\x00é\t\"": "%00é\t\""} {
		if got := must(header.Render(scopeWith(value))); got != "Bearer "+want {
			t.Errorf("%q gave %q", value, got)
		}
	}
	_, err := ParseHeader("a\nb")
	wantError(t, "two lines", err, "one line")
}

func renderURL(source, value string) (string, error) {
	u, err := ParseURL(source)
	if err != nil {
		return "", err
	}
	return u.Render(scopeWith(value))
}

func TestURL(t *testing.T) {
	for _, c := range []struct{ source, value, want string }{
		{"https://h.test/a/{{inputs.v}}/b", "../x?y#z", "https://h.test/a/..%2Fx%3Fy%23z/b"},
		{"https://h.test/a/{{inputs.v}}/b", "..", "https://h.test/a/%2E%2E/b"},
		{"https://h.test?q={{inputs.v}}#{{inputs.v}}", "a b&c=+", "https://h.test?q=a%20b%26c%3D%2B#a%20b%26c%3D%2B"},
		{"https://h.test/?q={{inputs.v}}", "", "https://h.test/?q="},
		{"{{inputs.v}}", "http://h.test/a?b=c\n", "http://h.test/a?b=c"},
		{"{{inputs.v}}/x", "http://h.test:81/v1/", "http://h.test:81/v1/x"},
		{"https://{{inputs.v}}.h.test/", "shop-1", "https://shop-1.h.test/"},
		{"http://{{inputs.v}}/x", "h.test:81", "http://h.test:81/x"},
		{"http://h.test:{{inputs.v}}/x", "81", "http://h.test:81/x"},
	} {
		if got, err := renderURL(c.source, c.value); err != nil || got != c.want {
			t.Errorf("%s with %q = %q, %v", c.source, c.value, got, err)
		}
	}
	for _, c := range []struct{ source, value, part string }{
		{"", "", "http://"},
		{"ftp://h.test/", "", "http://"},
		{"http{{inputs.v}}://h.test", "s", "http://"},
		{"{{inputs.v}}", "file:///tmp/x", "http://"},
		{"{{inputs.v}}/x", "http://h.test/y?", "swallow"},
		{"https://h.test{{inputs.v}}", "/x", "change the host"},
		{"https://{{inputs.v}}.h.test/", "other.test/", "host's name"},
		{"https://h.test:{{inputs.v}}/", "1@other.test", "host's name"},
		{"https://h.test/orders/{{inputs.v}}", "", "empty"},
		{"https://h.test/{{inputs.w}}", "", `no "w"`},
	} {
		_, err := renderURL(c.source, c.value)
		wantError(t, c.source, err, c.part)
	}
}

func TestAURLGivesItsValuesBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := awkwardText().Draw(t, "value")
		got := must(url.Parse(must(renderURL("https://h.test/a/{{inputs.v}}?q={{inputs.v}}#{{inputs.v}}", value))))
		if got.Host != "h.test" || got.Path != "/a/"+value || strings.Count(got.EscapedPath(), "/") != 2 ||
			len(got.Query()) != 1 || got.Query().Get("q") != value || got.Fragment != value {
			t.Fatalf("got %s", got)
		}
	})
}

func TestJSON(t *testing.T) {
	document := must(ParseJSON(json.RawMessage(`{"z": "{{inputs.n}}", "a": ["{{inputs.list}}", "hi {{inputs.name}}", 1.0],
		"id": "{{nodes.fetch.rows.0.id}}", "say": "{{nodes.say}}", "keep": "{{.Go}}"}`)))
	want := `{"z":1.50,"a":[[1,"b"],"hi Ann \"A\"",1.0],"id":9007199254740993,"say":"INV-12 is overdue\n","keep":"{{.Go}}"}`
	if got := must(document.Render(sampleScope())); string(got) != want || len(document.Paths()) != 5 {
		t.Errorf("got %s from %v", got, document.Paths())
	}

	written := must(ParseJSONText(`{"a": {{inputs.name}}, "b": "{{inputs.n}}", "c": {"d":{{inputs.on}}}}`))
	if got := must(written.Render(sampleScope())); string(got) != `{"a": "Ann \"A\"", "b": "1.50", "c": {"d":true}}` {
		t.Errorf("got %s", got)
	}
	for source, part := range map[string]string{
		`{"{{inputs.a}}": 1}`:  "choose the field",
		`{"a": 1{{inputs.a}}}`: "not JSON",
		`a={{inputs.a}}`:       "not JSON",
		`["{{input.a}}"]`:      "did you mean",
	} {
		_, err := ParseJSONText(source)
		wantError(t, source, err, part)
	}
}

func TestAJSONBodyGivesItsValuesBack(t *testing.T) {
	body := must(ParseJSONText(`{"a": {{inputs.v}}, "b": "hi {{inputs.v}}"}`))
	rapid.Check(t, func(t *rapid.T) {
		value := awkwardText().Draw(t, "value")
		var got map[string]string
		err := json.Unmarshal(must(body.Render(scopeWith(value))), &got)
		if err != nil || !maps.Equal(got, map[string]string{"a": value, "b": "hi " + value}) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}
