package edit

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var errListByHand = errors.New("the list is written in a way that must be edited by hand")

// RemoveNames takes names out of the list under a key at the top of a YAML
// file. A list that loses its last stays as [], since an absent one may mean everyone.
func RemoveNames(file []byte, key string, drop func(name string) bool) ([]byte, error) {
	return removeItems(file, key, func(item *yaml.Node) bool { return drop(item.Value) })
}

// RemoveMembers is RemoveNames for the members in the front matter of a TEAM.md.
func RemoveMembers(file []byte, drop func(name string) bool) ([]byte, error) {
	at := frontMatter.FindSubmatchIndex(file)
	if at == nil {
		return nil, errListByHand
	}
	front, err := RemoveNames(file[at[2]:at[3]], "members", drop)
	return slices.Concat(file[:at[2]], front, file[at[3]:]), err
}

// RemoveTests takes the tests of one employee out of a file in tests/.
func RemoveTests(file []byte, employee string) ([]byte, error) {
	return removeItems(file, "", func(test *yaml.Node) bool {
		_, named := lookup(test, "employee")
		return named != nil && named.Value == employee
	})
}

// removeItems edits the list under a key, or with no key, the list that the
// file is. It then checks that the text says what was meant.
func removeItems(file []byte, key string, drop func(*yaml.Node) bool) ([]byte, error) {
	return editYAML(file, func(s *source, root *yaml.Node) error {
		name, list := lookup(root, key)
		if key == "" {
			list = root
		}
		if list == nil || list.Kind != yaml.SequenceNode {
			return errListByHand
		}
		// From the end, so that what is still to be cut stays where it was parsed.
		for i, item := range slices.Backward(slices.Clone(list.Content)) {
			if !drop(item) {
				continue
			} else if list.Content = slices.Delete(list.Content, i, i+1); list.Style&yaml.FlowStyle != 0 {
				s.cutFromFlow(item)
			} else {
				s.cutFromBlock(name, list, item)
			}
		}
		var meant, said any
		if errors.Join(root.Decode(&meant), yaml.Unmarshal([]byte(strings.Join(s.lines, "")), &said)) != nil || !reflect.DeepEqual(meant, said) {
			return errListByHand
		}
		return nil
	})
}

// cutFromFlow removes a name, and the comma on one side of it.
func (s *source) cutFromFlow(item *yaml.Node) {
	line, start := s.at(item)
	end := start + len(item.Value)
	if item.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 {
		end += 2
	}
	before, after := line[:start], line[min(end, len(line)):]
	if rest, comma := strings.CutPrefix(strings.TrimLeft(after, " "), ","); comma {
		after = strings.TrimLeft(rest, " ")
	} else {
		before = strings.TrimSuffix(strings.TrimRight(before, " "), ",")
	}
	if s.lines[item.Line-1] = before + after; strings.TrimSpace(before+after) == "" {
		s.lines[item.Line-1] = ""
	}
}

// cutFromBlock removes an item's line and those indented under it. Comments on lines of their own stay.
func (s *source) cutFromBlock(key, list, item *yaml.Node) {
	s.dropUnder(item.Line, list.Column)
	switch s.lines[item.Line-1] = ""; {
	case len(list.Content) > 0:
	case key == nil:
		s.lines[item.Line-1] = "[]" + s.end
	default:
		line, start := s.at(key)
		colon := start + strings.IndexByte(line[start:], ':') + 1
		s.lines[key.Line-1] = line[:colon] + " []" + line[colon:]
	}
}

// dropUnder removes the lines after one that are indented past a column, but for comments.
func (s *source) dropUnder(line, column int) {
	for i, text := range s.lines[line:] {
		if content := strings.TrimSpace(text); content == "" || content[0] == '#' {
			continue
		} else if strings.Index(text, content) < column {
			return
		}
		s.lines[line+i] = ""
	}
}
