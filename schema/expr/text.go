package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Text is text with placeholders, which are filled without escaping.
type Text struct {
	literals []string // before each path, and one after the last
	paths    []Path
}

var (
	// placeholder captures the first word in the braces, and any dot after it.
	placeholder      = regexp.MustCompile(`\{\{\s*(\w+)(\.?)[^{}]*\}\}`)
	inputPlaceholder = regexp.MustCompile(`\{\{\s*([\w.-]+)\s*\}\}`)
)

// ParseText reads text with {{placeholders}}. Braces that hold something other
// than a data path, such as another program's template, stay as written.
func ParseText(source string) (*Text, error) {
	t := &Text{}
	done := 0
	for _, at := range placeholder.FindAllStringSubmatchIndex(source, -1) {
		word, dotted := source[at[2]:at[3]], at[5] > at[4]
		if root := nearestRoot(word); root == "" || root != word && !dotted {
			continue
		}
		path, err := ParsePath(source[at[0]:at[1]])
		if err != nil {
			return nil, err
		}
		t.literals = append(t.literals, source[done:at[0]])
		t.paths = append(t.paths, path)
		done = at[1]
	}
	t.literals = append(t.literals, source[done:])
	return t, nil
}

// Paths returns the path of each placeholder, in order.
func (t *Text) Paths() []Path { return t.paths }

// Render fills the placeholders.
func (t *Text) Render(scope Scope) (string, error) {
	values, err := resolveAll(t.paths, scope)
	if err != nil {
		return "", err
	}
	return t.join(values), nil
}

func (t *Text) join(values []string) string {
	var text strings.Builder
	for i, value := range values {
		text.WriteString(t.literals[i])
		text.WriteString(value)
	}
	text.WriteString(t.literals[len(values)])
	return text.String()
}

// isOnePlaceholder reports whether the text is a placeholder and nothing else.
func (t *Text) isOnePlaceholder() bool { return slices.Equal(t.literals, []string{"", ""}) }

func resolveAll(paths []Path, scope Scope) ([]string, error) {
	texts := make([]string, len(paths))
	for i, path := range paths {
		value, err := path.Resolve(scope)
		if err != nil {
			return nil, err
		}
		texts[i] = string(value.Bytes())
	}
	return texts, nil
}

// A Header is the value of an HTTP header, with placeholders.
type Header struct {
	text *Text
}

var controlCharacter = regexp.MustCompile(`[\x00-\x08\x0a-\x1f\x7f]`)

// ParseHeader reads a header's value.
func ParseHeader(source string) (*Header, error) {
	if controlCharacter.MatchString(source) {
		return nil, errors.New("a header must be one line, without control characters")
	}
	text, err := ParseText(source)
	if err != nil {
		return nil, err
	}
	return &Header{text: text}, nil
}

// Paths returns the path of each placeholder, in order.
func (h *Header) Paths() []Path { return h.text.paths }

// Render fills the placeholders. The line break that ends a command's output is
// dropped, and any other control character is percent-encoded.
func (h *Header) Render(scope Scope) (string, error) {
	values, err := resolveAll(h.text.paths, scope)
	if err != nil {
		return "", err
	}
	for i, value := range values {
		values[i] = controlCharacter.ReplaceAllStringFunc(strings.TrimRight(value, "\r\n"), func(c string) string {
			return fmt.Sprintf("%%%02X", c)
		})
	}
	return h.text.join(values), nil
}

// FillInputs fills each {{key}} of a folder's path, or of one word of a watch
// command. A key without a value stays as written, and is listed once in unset.
func FillInputs(text string, value func(key string) (string, bool)) (filled string, unset []string) {
	filled = inputPlaceholder.ReplaceAllStringFunc(text, func(written string) string {
		key := strings.TrimSpace(written[2 : len(written)-2])
		if strings.HasPrefix(key, ".") {
			return written // a Go template, for the command itself
		}
		if text, ok := value(key); ok {
			return text
		}
		if !slices.Contains(unset, key) {
			unset = append(unset, key)
		}
		return written
	})
	return filled, unset
}
