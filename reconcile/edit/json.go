package edit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// SetMember returns a JSON file, which may be empty, with the member at a path
// given a value. A nil value removes it. Every other byte stays as it was.
func SetMember(file []byte, value json.RawMessage, path ...string) ([]byte, error) {
	text := cmp.Or(string(file), "{}\n")
	object := strings.TrimSpace(strings.TrimPrefix(text, bom))
	if !isObject(object) {
		return nil, errors.New("the file isn't a JSON object in UTF-8, so it must be edited by hand")
	} else if value != nil && !json.Valid(value) {
		return nil, errors.New("the value isn't JSON")
	}
	style := layout{newLine: lineEnd(text), unit: "  "}
	if members := membersOf(object); len(members) > 0 {
		style.unit = cmp.Or(strings.TrimLeft(members[0].lead, "\r\n"), style.unit)
	}
	return []byte(strings.Replace(text, object, style.put(object, path, value), 1)), nil
}

func isObject(text string) bool { return strings.HasPrefix(text, "{") && json.Valid([]byte(text)) }

// member is one name and value of an object, and where they stand in its text.
type member struct {
	name, value         string
	lead                string // the space before its name, from the last line end on
	start, valueAt, end int
}

func membersOf(object string) (members []member) {
	for name, value := range gjson.Parse(object).ForEach {
		before := object[:name.Index]
		lead := before[len(strings.TrimRight(before, " \t\r\n")):]
		if last := strings.LastIndex(lead, lineEnd(lead)); last > 0 {
			lead = lead[last:]
		}
		members = append(members, member{name.Str, value.Raw, lead, name.Index, value.Index, value.Index + len(value.Raw)})
	}
	return members
}

// layout is how an object is indented. newLine starts a line at the depth of its braces.
type layout struct{ newLine, unit string }

func (l layout) inside(m member) layout {
	if strings.Contains(m.lead, "\n") {
		l.newLine = m.lead
	}
	return l
}

func (l layout) put(object string, path []string, value json.RawMessage) string {
	members := membersOf(object)
	i := slices.IndexFunc(members, func(m member) bool { return m.name == path[0] })
	switch {
	case i >= 0 && len(path) > 1 && isObject(members[i].value):
		m := members[i]
		return object[:m.valueAt] + l.inside(m).put(m.value, path[1:], value) + object[m.end:]
	case value == nil && (i < 0 || len(path) > 1):
		return object
	case value == nil && len(members) == 1:
		return "{}"
	case value == nil && i == 0:
		return object[:members[0].start] + object[members[1].start:]
	case value == nil:
		return object[:members[i-1].end] + object[members[i].end:]
	case i >= 0:
		m := members[i]
		return object[:m.valueAt] + l.inside(m).indent(nest(path[1:], value)) + object[m.end:]
	case len(members) == 0:
		return l.indent(nest(path, value))
	}
	last := members[len(members)-1]
	return object[:last.end] + "," + cmp.Or(last.lead, " ") + quote(path[0]) + ": " + l.inside(last).indent(nest(path[1:], value)) + object[last.end:]
}

func (l layout) indent(value []byte) string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, bytes.TrimSpace(value), "", l.unit) // it was checked
	return strings.ReplaceAll(indented.String(), "\n", l.newLine)
}

func nest(path []string, value []byte) []byte {
	for _, name := range slices.Backward(path) {
		value = slices.Concat([]byte("{"+quote(name)+":"), value, []byte("}"))
	}
	return value
}

// quote writes a string as both JSON and YAML read it.
func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSpace(quoted.String())
}

// MergeSection makes in ours the changes that lead from base to theirs, if they
// are all to members of one section that ours has left alone. Git can't merge
// two members that were added at the same line.
func MergeSection(base, ours, theirs []byte, section string) (merged []byte, ok bool) {
	sections := func(file []byte) (rest string, members map[string]string) {
		members = map[string]string{}
		for name, value := range gjson.GetBytes(file, section).ForEach {
			members[name.Str] = value.Get("@ugly").Raw
		}
		without, err := SetMember(file, nil, section)
		ok = ok && err == nil
		return gjson.GetBytes(without, "@ugly").Raw, members
	}
	ok = theirs != nil && (ours != nil || base == nil)
	baseRest, was := sections(base)
	theirRest, wanted := sections(theirs)
	_, is := sections(ours)
	if !ok || baseRest != theirRest {
		return nil, false
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(wanted))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if wanted[name] == was[name] || wanted[name] == is[name] {
			continue
		} else if is[name] != was[name] {
			return nil, false
		}
		var value json.RawMessage
		if wanted[name] != "" {
			value = []byte(wanted[name])
		}
		ours, _ = SetMember(ours, value, section, name) // both have been read
	}
	return ours, true
}
