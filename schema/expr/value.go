// Package expr reads the data paths, templates and conditions of a workflow,
// and fills them so that a value stays a value wherever it lands.
//
// It does no I/O: data comes from a Scope, and commands are built, never run.
package expr

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A Value is text, kept byte for byte, or JSON. Text that is JSON can be
// reached into. The zero Value is no value at all.
type Value struct {
	data []byte
	form form
}

type form int

const (
	formNone form = iota
	formText
	formJSON
)

// TextValue returns text as a Value.
func TextValue(text []byte) Value { return Value{data: text, form: formText} }

// JSONValue returns a JSON document as a Value. An empty one is no value, and a
// malformed one is text.
func JSONValue(document json.RawMessage) Value {
	if len(document) == 0 {
		return Value{}
	}
	return TextValue(document).parsed()
}

// parsed returns text that is JSON as JSON, and anything else as it is.
func (v Value) parsed() Value {
	if v.form == formText && json.Valid(v.data) && utf8.Valid(v.data) {
		return Value{data: bytes.TrimSpace(v.data), form: formJSON}
	}
	return v
}

func (v Value) isJSONString() bool { return v.form == formJSON && v.data[0] == '"' }

// Bytes returns text as it is, a JSON string without its quotes, and any other
// JSON as it is written.
func (v Value) Bytes() []byte {
	if v.isJSONString() {
		return []byte(gjson.ParseBytes(v.data).Str)
	}
	return v.data
}

// JSON returns the value as a JSON document. Text that isn't one becomes a string.
func (v Value) JSON() json.RawMessage {
	switch v = v.parsed(); v.form {
	case formJSON:
		return v.data
	case formText:
		return appendQuoted(nil, string(v.data))
	}
	return json.RawMessage("null")
}

func appendQuoted(to []byte, text string) []byte {
	buffer := bytes.NewBuffer(to)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n"))
}

// structure returns the value to be looked into. An event's payload is often a
// string that holds JSON, so that is opened too.
func (v Value) structure() gjson.Result {
	if v = v.parsed(); v.isJSONString() {
		v = TextValue(v.Bytes()).parsed()
	}
	if v.form != formJSON {
		return gjson.Result{Type: gjson.String}
	}
	return gjson.ParseBytes(v.data)
}

func valueOf(part gjson.Result) Value { return Value{data: []byte(part.Raw), form: formJSON} }

// Items returns the items of a list.
func (v Value) Items() ([]Value, error) {
	list := v.structure()
	if !list.IsArray() {
		return nil, fmt.Errorf("it is %s, not a list", describe(list))
	}
	var items []Value
	for _, item := range list.ForEach {
		items = append(items, valueOf(item))
	}
	return items, nil
}

// child returns a field of an object or an item of a list. Its error is the end
// of a sentence about v.
func (v Value) child(key string) (Value, error) {
	whole := v.structure()
	if !whole.IsObject() && !whole.IsArray() {
		return Value{}, fmt.Errorf("is %s, so it has no %q", describe(whole), key)
	}
	count := 0
	for name, part := range whole.ForEach {
		if whole.IsArray() {
			name.Str = strconv.Itoa(count)
		}
		if name.Str == key {
			return valueOf(part), nil
		}
		count++
	}
	if whole.IsArray() {
		return Value{}, fmt.Errorf("is a list of %d, so it has no %q", count, key)
	}
	return Value{}, fmt.Errorf("has no %q", key)
}

func describe(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "an object"
	case value.Type == gjson.String:
		return "text"
	case value.Type == gjson.Number:
		return "a number"
	}
	return value.Raw
}

// Truthy reports whether the value counts as true. Null, false, 0, blank text
// and an empty list or object don't, nor does the "False" of a condition step.
func (v Value) Truthy() bool {
	if v = v.parsed(); v.form != formJSON {
		text := strings.TrimSpace(string(v.data))
		return text != "" && text != "False"
	}
	switch value := gjson.ParseBytes(v.data); value.Type {
	case gjson.String:
		return strings.TrimSpace(value.Str) != ""
	case gjson.JSON:
		return len(bytes.TrimSpace(v.data[1:len(v.data)-1])) > 0
	default:
		return value.Bool()
	}
}
