package expr

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// A JSON is a JSON document with placeholders. A value can fill its own place,
// and never adds a key or an item beside it.
type JSON struct {
	holes []hole
	tail  string
}

// A hole is one JSON value to fill, with the JSON that comes before it.
type hole struct {
	before string
	text   *Text
	typed  bool // takes its one placeholder's value as it is, not as a string
}

// stringOrPlaceholder matches a JSON string, or braces outside one.
var stringOrPlaceholder = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\{\{[^{}"]*\}\}`)

// ParseJSON reads a document whose strings hold placeholders. A string that is
// exactly one placeholder takes the value with its type.
func ParseJSON(document json.RawMessage) (*JSON, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, document); err != nil {
		return nil, fmt.Errorf("this is not JSON: %w", err)
	}
	return parseJSON(compact.String(), true)
}

// ParseJSONText reads a document written as text, like
// {"a": {{inputs.a}}, "b": "hi {{inputs.b}}"}. A placeholder outside quotes
// takes the value with its type, and one inside quotes is always text.
func ParseJSONText(source string) (*JSON, error) {
	return parseJSON(source, false)
}

func parseJSON(source string, wholeStringsAreTyped bool) (*JSON, error) {
	j := &JSON{}
	var trial strings.Builder // the document with null in each hole
	done := 0
	for _, at := range stringOrPlaceholder.FindAllStringIndex(source, -1) {
		token := source[at[0]:at[1]]
		quoted := token[0] == '"'
		if quoted {
			if err := json.Unmarshal([]byte(token), &token); err != nil {
				return nil, fmt.Errorf("this is not JSON: %w", err)
			}
		}
		text, err := ParseText(token)
		if err != nil {
			return nil, err
		}
		if len(text.paths) == 0 {
			continue
		}
		if strings.HasPrefix(strings.TrimLeft(source[at[1]:], " \t\r\n"), ":") {
			return nil, fmt.Errorf("the key %q has a placeholder, which would let data choose the field", token)
		}
		h := hole{before: source[done:at[0]], text: text}
		h.typed = !quoted || wholeStringsAreTyped && text.isOnePlaceholder()
		j.holes = append(j.holes, h)
		trial.WriteString(h.before + "null")
		done = at[1]
	}
	j.tail = source[done:]
	if err := json.Unmarshal([]byte(trial.String()+j.tail), new(json.RawMessage)); err != nil {
		return nil, fmt.Errorf("this is not JSON, even with its placeholders filled: %w", err)
	}
	return j, nil
}

// Paths returns the path of each placeholder, in order.
func (j *JSON) Paths() []Path {
	var paths []Path
	for _, h := range j.holes {
		paths = append(paths, h.text.paths...)
	}
	return paths
}

// Render fills the placeholders, and keeps the order of keys.
func (j *JSON) Render(scope Scope) (json.RawMessage, error) {
	var document []byte
	for _, h := range j.holes {
		document = append(document, h.before...)
		if h.typed {
			value, err := h.text.paths[0].Resolve(scope)
			if err != nil {
				return nil, err
			}
			document = append(document, value.JSON()...)
			continue
		}
		text, err := h.text.Render(scope)
		if err != nil {
			return nil, err
		}
		document = appendQuoted(document, text)
	}
	return append(document, j.tail...), nil
}
