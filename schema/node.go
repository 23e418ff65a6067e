package schema

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"cuelang.org/go/cue"
)

// node is one value of a parsed YAML or JSON file. Validation works on nodes
// and removes what it rejects, so whatever is decoded from them was validated.
// A nil node is an absent value, and every accessor accepts one.
type node struct {
	kind     cue.Kind
	at       Pos
	key      string // its name in the parent, if that is a mapping
	keyAt    Pos
	value    string // a scalar as it was written, without quotes
	bare     bool   // an unquoted YAML scalar, whose type is only a guess
	pruned   bool   // validation removed something under it, so what is left may not add up
	children []*node
}

// Ref is a name that one file gives to something defined elsewhere.
type Ref struct {
	Name string
	At   Pos
}

// get returns the value under the first of keys that is present.
func (n *node) get(keys ...string) *node {
	if n == nil || n.kind != cue.StructKind {
		return nil
	}
	for _, key := range keys {
		for _, child := range n.children {
			if child.key == key {
				return child
			}
		}
	}
	return nil
}

// all returns the items of a list or the values of a mapping.
func (n *node) all() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// whole reports whether validation left everything in.
func (n *node) whole() bool { return n == nil || !n.pruned }

func (n *node) is(kind cue.Kind) bool { return n != nil && n.kind&kind != 0 }

func (n *node) text() string {
	if n == nil {
		return ""
	}
	return n.value
}

func (n *node) flag(absent bool) bool {
	if n == nil {
		return absent
	}
	return n.value == "true"
}

func (n *node) integer(absent int64) int64 {
	number, err := strconv.ParseInt(n.text(), 10, 64)
	if err != nil {
		return absent
	}
	return number
}

// seconds treats zero as absent, so that no timeout is ever unlimited.
func (n *node) seconds(absent time.Duration) time.Duration {
	seconds, err := strconv.ParseFloat(n.text(), 64)
	if err != nil || seconds == 0 {
		return absent
	}
	return time.Duration(seconds * float64(time.Second))
}

func (n *node) ref() Ref {
	if n == nil {
		return Ref{}
	}
	return Ref{n.value, n.at}
}

func (n *node) keyRef() Ref { return Ref{n.key, n.keyAt} }

// refs reads a list of names, or one name. It is nil only for an absent value.
func (n *node) refs() []Ref {
	if n == nil {
		return nil
	}
	if n.is(cue.StringKind) {
		return []Ref{n.ref()}
	}
	refs := make([]Ref, len(n.children))
	for i, child := range n.children {
		refs[i] = child.ref()
	}
	return refs
}

func (n *node) texts() []string { return Names(n.refs()) }

// Names returns the names in refs, and nil only for nil.
func Names(refs []Ref) []string {
	if refs == nil {
		return nil
	}
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.Name
	}
	return names
}

// mapOf decodes each value of a mapping. It is nil for an empty one.
func mapOf[T any](n *node, decode func(*node) T) map[string]T {
	if len(n.all()) == 0 {
		return nil
	}
	values := make(map[string]T, len(n.children))
	for _, child := range n.children {
		values[child.key] = decode(child)
	}
	return values
}

// json gives the value with its keys sorted, so that it is the same however
// the file was laid out.
func (n *node) json() json.RawMessage {
	if n == nil {
		return nil
	}
	return n.appendJSON(nil)
}

func (n *node) appendJSON(out []byte) []byte {
	switch n.kind {
	case cue.StringKind:
		return appendQuoted(out, n.value)
	case cue.ListKind, cue.StructKind:
		brackets, children := "[]", n.children
		if n.kind == cue.StructKind {
			brackets, children = "{}", slices.Clone(children)
			slices.SortFunc(children, func(a, b *node) int { return cmp.Compare(a.key, b.key) })
		}
		out = append(out, brackets[0])
		for i, child := range children {
			if i > 0 {
				out = append(out, ',')
			}
			if n.kind == cue.StructKind {
				out = append(appendQuoted(out, child.key), ':')
			}
			out = child.appendJSON(out)
		}
		return append(out, brackets[1])
	default:
		return append(out, n.value...)
	}
}

func appendQuoted(out []byte, text string) []byte {
	quoted, _ := json.Marshal(text) // a string always encodes
	return append(out, quoted...)
}
