package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const bom = "\uFEFF"

func lineEnd(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// editYAML changes the lines of a file, which may be empty, by where its nodes stand.
func editYAML(file []byte, change func(s *source, root *yaml.Node) error) ([]byte, error) {
	text, marked := strings.CutPrefix(string(file), bom)
	var document yaml.Node
	if !utf8.ValidString(text) {
		return nil, errors.New("the file isn't UTF-8, so it must be edited by hand")
	} else if strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), "\r\u0085\u2028\u2029") { // YAML counts a line at each
		return nil, errors.New("the file has line ends other than LF and CRLF, so it must be edited by hand")
	} else if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	s := source{lines: strings.SplitAfter(text, "\n"), end: lineEnd(text)}
	root := &yaml.Node{}
	if len(document.Content) > 0 {
		root = document.Content[0]
	}
	if err := change(&s, root); err != nil {
		return nil, err
	}
	if text = strings.Join(s.lines, ""); marked {
		text = bom + text
	}
	return []byte(text), nil
}

// source is a file's lines, each with its line end.
type source struct {
	lines []string
	end   string
}

func lookup(mapping *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return mapping.Content[i], mapping.Content[i+1]
		}
	}
	return nil, nil
}

func isFlow(n *yaml.Node) bool { return n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle != 0 }

// set gives a value to one name in a section.
func (s *source) set(root *yaml.Node, title, name, value string) error {
	entry := flow(name) + ": " + value
	section, entries := lookup(root, title)
	switch {
	case section == nil && isFlow(root):
		s.addToFlow(root, title+": {"+entry+"}")
	case section == nil:
		indent := strings.Repeat(" ", max(root.Column-1, 0))
		if root.Kind != yaml.MappingNode {
			indent = ""
		}
		s.insertAfter(len(s.lines), indent+title+":", indent+"  "+entry)
	case entries.Anchor != "" || entries.Kind == yaml.AliasNode:
		return errShared
	case entries.Kind != yaml.MappingNode:
		s.replace(entries, len(entries.Value), "")
		s.insertAfter(section.Line, strings.Repeat(" ", section.Column+1)+entry)
	default:
		if key, old := lookup(entries, name); key != nil {
			return s.replaceValue(key, old, value)
		} else if isFlow(entries) {
			s.addToFlow(entries, entry)
		} else {
			s.insertAfter(section.Line, strings.Repeat(" ", entries.Content[0].Column-1)+entry)
		}
	}
	return nil
}

// unset removes one name from a section.
func (s *source) unset(root *yaml.Node, title, name string) error {
	section, entries := lookup(root, title)
	if section == nil {
		return nil
	}
	switch key, _ := lookup(entries, name); {
	case key == nil:
		return nil
	case isFlow(entries) || len(entries.Content) == 2:
		i := slices.Index(entries.Content, key)
		return s.replaceValue(section, entries, flowOf(&yaml.Node{Kind: yaml.MappingNode, Content: slices.Concat(entries.Content[:i], entries.Content[i+2:])}))
	default:
		s.replaceBlock(key, "")
		s.lines[key.Line-1] = ""
		return nil
	}
}

// setTop gives a value to a key at the top of a file. What it had may be in any style.
func (s *source) setTop(root *yaml.Node, name, value string) error {
	key, old := lookup(root, name)
	switch {
	case isFlow(root):
		return errors.New("the front matter is in braces, so it must be edited by hand")
	case key == nil:
		s.insertAfter(len(s.lines), strings.Repeat(" ", max(root.Column-1, 0))+name+": "+value)
		return nil
	case old.Anchor != "":
		return errShared
	}
	next := len(s.lines)
	if i := slices.Index(root.Content, key); i+2 < len(root.Content) {
		next = root.Content[i+2].Line - 1
	}
	for i := key.Line; i < next; i++ {
		if !strings.HasPrefix(s.lines[i], "#") {
			s.lines[i] = ""
		}
	}
	line, start := s.at(key)
	s.lines[key.Line-1] = line[:start] + strings.TrimSpace(name+": "+value+" "+old.LineComment) + s.end
	return nil
}

// flow writes a value as YAML on one line, in quotes only if it needs them.
func flow[T string | []string](value T) string {
	if text, one := any(value).(string); one {
		return flowOf(scalar(text))
	}
	list := &yaml.Node{Kind: yaml.SequenceNode}
	for _, text := range any(value).([]string) {
		list.Content = append(list.Content, scalar(text))
	}
	return flowOf(list)
}

func scalar(text string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		n.Style = yaml.DoubleQuotedStyle // the one style that escapes a line end
	}
	return n
}

func flowOf(n *yaml.Node) string {
	// Inside a list in brackets, nothing is written as a block.
	text, _ := yaml.Marshal(&yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle, Content: []*yaml.Node{n}}) // the node came from this library
	return string(text[1 : len(text)-len("]\n")])
}

var errShared = errors.New("the line is shared through a YAML anchor, so it must be edited by hand")

func (s *source) replaceValue(key, old *yaml.Node, value string) error {
	switch {
	case old.Anchor != "":
		return errShared
	case old.Kind == yaml.AliasNode:
		s.replace(old, len(old.Value)+1, value)
	case old.Kind == yaml.ScalarNode && old.Style == 0:
		s.replace(old, len(old.Value), value)
	case old.Kind == yaml.ScalarNode && old.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0:
		s.replace(old, len(old.Value)+2, value)
	case isFlow(old):
		// It ends at the first brace up to which it parses.
		line, start := s.at(old)
		for end := start; end < len(line); end++ {
			if line[end] == '}' && yaml.Unmarshal([]byte(line[start:end+1]), new(yaml.Node)) == nil {
				s.replace(old, end+1-start, value)
				return nil
			}
		}
		return fmt.Errorf("the setting of %s spans lines, so it must be edited by hand", key.Value)
	default:
		s.replaceBlock(key, value)
	}
	return nil
}

// replaceBlock puts the value after its key, and drops all but the comments under that.
func (s *source) replaceBlock(key *yaml.Node, value string) {
	line, start := s.at(key)
	colon := start + strings.IndexByte(line[start:], ':') + 1
	s.lines[key.Line-1] = line[:colon] + " " + value + line[colon:]
	for i := key.Line; i < len(s.lines); i++ {
		content := strings.TrimLeft(s.lines[i], " ")
		if strings.TrimSpace(content) == "" || content[0] == '#' {
			continue
		} else if len(s.lines[i])-len(content) < key.Column {
			return
		}
		s.lines[i] = ""
	}
}

// at returns a node's line, and its offset there. YAML counts columns in characters.
func (s *source) at(n *yaml.Node) (line string, offset int) {
	line = s.lines[n.Line-1]
	characters := []rune(line)
	return line, len(string(characters[:min(n.Column-1, len(characters))]))
}

func (s *source) replace(n *yaml.Node, length int, text string) {
	line, offset := s.at(n)
	s.lines[n.Line-1] = line[:offset] + text + line[min(offset+length, len(line)):]
}

func (s *source) addToFlow(mapping *yaml.Node, entry string) {
	if len(mapping.Content) > 0 {
		entry += ", "
	}
	s.replace(mapping, 1, "{"+entry)
}

func (s *source) insertAfter(line int, added ...string) {
	if last := &s.lines[line-1]; *last != "" && !strings.HasSuffix(*last, "\n") {
		*last += s.end
	}
	s.lines[line-1] += strings.Join(added, s.end) + s.end
}
