package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"cuelang.org/go/cue"
	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

// maxValues bounds one file's values once YAML aliases are expanded.
const maxValues = 200_000

// For text that was pasted from elsewhere.
const (
	adviceNoBreakSpace = "this is a no-break space, as in text copied from a web page; type a plain one"
	adviceFence        = "remove the lines of ``` around it"
)

// syntaxError is a file that can't be read any further.
type syntaxError struct {
	at      Pos
	message string
}

// parser holds the limits that JSON and YAML share.
type parser struct {
	file   string
	values int
	bytes  int // of YAML scalars, each time that an alias repeats them
}

func (p *parser) admit(at Pos, depth int) *syntaxError {
	p.values++
	switch {
	case depth > MaxDepth:
		return &syntaxError{at, fmt.Sprintf("values are nested more than %d deep, which is the limit", MaxDepth)}
	case p.values > maxValues:
		return &syntaxError{at, fmt.Sprintf("the file holds more than %d values, which is the limit", maxValues)}
	case p.bytes > 2*MaxFileSize:
		return &syntaxError{at, fmt.Sprintf("its aliases expand the file past %d MiB, which is the limit", 2*MaxFileSize>>20)}
	}
	return nil
}

// cursor turns offsets, given in rising order, into positions.
type cursor struct {
	text   string
	offset int
	at     Pos
}

func newCursor(file, text string) cursor { return cursor{text: text, at: Pos{file, 1, 1}} }

func (c *cursor) seek(offset int) Pos {
	passed := c.text[c.offset:offset]
	if last := strings.LastIndexByte(passed, '\n'); last >= 0 {
		c.at.Line += int32(strings.Count(passed, "\n"))
		c.at.Column, passed = 1, passed[last+1:]
	}
	c.at.Column += int32(utf8.RuneCountInString(passed))
	c.offset = offset
	return c.at
}

type jsonParser struct {
	parser
	cursor
}

func parseJSON(file, text string) (*node, *syntaxError) {
	p := jsonParser{parser{file: file}, newCursor(file, text)}
	// gjson gives each value's offset, but takes the syntax on trust.
	if invalid, is := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); is {
		offset := max(int(invalid.Offset)-1, 0)
		return nil, &syntaxError{p.seek(offset), "this isn't valid JSON: " + explainJSON(text, offset, invalid)}
	}
	return p.value(gjson.Parse(text), 0)
}

func explainJSON(text string, offset int, err error) string {
	before, rest := strings.TrimSpace(text[:offset]), text[offset:]
	switch {
	case strings.TrimSpace(text) == "":
		return "the file is empty; write {} or remove it"
	case strings.HasSuffix(before, ",") && strings.IndexAny(rest, "}]") == 0:
		return "remove the comma before this bracket"
	case strings.HasPrefix(rest, "```"):
		return adviceFence
	case strings.HasPrefix(rest, "\u00a0"):
		return adviceNoBreakSpace
	case strings.IndexAny(rest, "/#") == 0:
		return "JSON has no comments"
	case strings.IndexAny(rest, "“”‘’'") == 0:
		return `use straight double quotes (")`
	}
	return err.Error()
}

func (p *jsonParser) value(v gjson.Result, depth int) (*node, *syntaxError) {
	n := &node{kind: cue.ListKind, at: p.seek(v.Index)}
	if err := p.admit(n.at, depth); err != nil {
		return nil, err
	}
	switch v.Type {
	case gjson.String:
		n.kind, n.value = cue.StringKind, unquote(v.Raw)
	case gjson.Number:
		n.kind, n.value = numberKind(v.Raw), strings.Clone(v.Raw)
	case gjson.True, gjson.False:
		n.kind, n.value = cue.BoolKind, v.String()
	case gjson.Null:
		n.kind, n.value = cue.NullKind, "null"
	case gjson.JSON:
		return n, p.children(n, v, depth)
	}
	return n, nil
}

func (p *jsonParser) children(n *node, v gjson.Result, depth int) *syntaxError {
	if v.IsObject() {
		n.kind = cue.StructKind
	}
	for key, item := range v.ForEach {
		var name Ref
		if n.kind == cue.StructKind {
			name = Ref{unquote(key.Raw), p.seek(key.Index)}
		}
		child, err := p.value(item, depth+1)
		if err != nil {
			return err
		}
		child.key, child.keyAt = name.Name, name.At
		n.children = append(n.children, child)
	}
	return nil
}

// unquote returns a copy, so that a name doesn't keep its whole file in memory.
func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return strings.Clone(quoted[1 : len(quoted)-1])
	}
	var text string
	_ = json.Unmarshal([]byte(quoted), &text) // it is known to be valid
	return text
}

func numberKind(number string) cue.Kind {
	if strings.ContainsAny(number, ".eE") {
		return cue.FloatKind
	}
	return cue.IntKind
}

var yamlErrorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// parseYAML returns a null node for a file with nothing in it.
func parseYAML(file, text string) (*node, *syntaxError) {
	p := parser{file: file}
	root := &node{kind: cue.NullKind, at: Pos{file, 1, 1}, value: "null"}
	for documents := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, explainYAML(file, text, err)
		}
		next, err := p.fromYAML(document.Content[0], 0)
		switch {
		case err != nil:
			return nil, err
		case next.is(cue.NullKind):
		case !root.is(cue.NullKind):
			return nil, &syntaxError{next.at, "a second YAML document starts here; remove the --- above it"}
		default:
			root = next
		}
	}
}

func explainYAML(file, text string, err error) *syntaxError {
	at, message := Pos{File: file, Line: 1}, err.Error()
	if match := yamlErrorLine.FindStringSubmatch(message); match != nil {
		line, _ := strconv.Atoi(match[1])
		at, message = PosOf(file, max(line, 1), 0), message[len(match[0]):]
	}
	switch blank := strings.Index(text, ":\u00a0"); {
	case blank >= 0:
		c := newCursor(file, text)
		at, message = c.seek(blank+1), adviceNoBreakSpace
	case strings.HasPrefix(text, "```"):
		message = adviceFence
	case strings.Contains(text, "\n\t"):
		message += " (indent with spaces, not tabs)"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "alphabetic or numeric"):
		message += " (put quotes around a value that starts with @, * or `)"
	case strings.Contains(message, "mapping values are not allowed"):
		message += ` (check the indentation, and put quotes around text that holds ": ")`
	}
	return &syntaxError{at, "this isn't valid YAML: " + message}
}

func (p *parser) fromYAML(y *yaml.Node, depth int) (*node, *syntaxError) {
	n := &node{at: PosOf(p.file, y.Line, y.Column)}
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	p.bytes += len(y.Value)
	if err := p.admit(n.at, depth); err != nil {
		return nil, err
	}
	if y.Kind == yaml.ScalarNode {
		n.setScalar(y)
		return n, nil
	}
	n.kind = cue.ListKind
	stride := 1
	if y.Kind == yaml.MappingNode {
		n.kind, stride = cue.StructKind, 2
	}
	for i := 0; i < len(y.Content); i += stride {
		child, err := p.fromYAML(y.Content[i+stride-1], depth+1)
		if err != nil {
			return nil, err
		}
		if key := y.Content[i]; n.kind == cue.StructKind {
			p.bytes += len(key.Value)
			child.key, child.keyAt = key.Value, PosOf(p.file, key.Line, key.Column)
			if key.Kind != yaml.ScalarNode || key.ShortTag() == "!!merge" {
				return nil, &syntaxError{child.keyAt, "a key must be plain text: write merged keys out, and put quotes around a {{placeholder}}"}
			}
		}
		n.children = append(n.children, child)
	}
	return n, nil
}

// setScalar takes only JSON's numbers as numbers. YAML would read 050000 as
// octal, and a limit must never be other than it looks.
func (n *node) setScalar(y *yaml.Node) {
	n.kind, n.value, n.bare = cue.StringKind, y.Value, y.Style == 0
	switch y.ShortTag() {
	case "!!null":
		n.kind, n.value = cue.NullKind, "null"
	case "!!bool":
		if lower := strings.ToLower(y.Value); lower == "true" || lower == "false" {
			n.kind, n.value = cue.BoolKind, lower
		}
	case "!!int", "!!float":
		if strings.IndexAny(y.Value, "-0123456789") == 0 && json.Valid([]byte(y.Value)) {
			n.kind = numberKind(y.Value)
		}
	}
}

var frontMatterFence = regexp.MustCompile(`(?m)^---[ \t]*$`)

// splitFrontMatter keeps the lines above the front matter in it, so that its
// positions are the file's.
func splitFrontMatter(file, text string) (front, body string, err *syntaxError) {
	if !strings.HasPrefix(strings.TrimLeft(text, " \t\n"), "---") {
		return "", strings.TrimSpace(text), nil
	}
	fences := frontMatterFence.FindAllStringIndex(text, 2)
	if len(fences) == 0 || strings.TrimSpace(text[:fences[0][0]]) != "" {
		return "", strings.TrimSpace(text), nil
	}
	if len(fences) == 1 {
		return "", "", &syntaxError{Pos{file, 1, 1}, "the front matter never ends; close it with a line of ---"}
	}
	return text[:fences[1][0]], strings.TrimSpace(text[fences[1][1]:]), nil
}

// invalidText finds the first byte that isn't UTF-8 text.
func invalidText(file, text string) *syntaxError {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return nil
	}
	offset := strings.IndexFunc(text, func(r rune) bool { return r == utf8.RuneError || r == 0 })
	c := newCursor(file, text)
	return &syntaxError{c.seek(offset), "this isn't UTF-8 text; save the file as UTF-8"}
}
