package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"
)

// validator checks one file against its shape. It rewrites what people spell
// freely (Approval, yes) to the one form that decoding knows, and removes what
// it rejects, so that later checks can go on and report in the same pass.
type validator struct {
	*Diagnostics
	lenient bool // a Nebo format, where an unknown key is only a warning
}

// check reports whether n can be kept. The name is what messages call it.
func (v validator) check(n *node, s *shape, name string) bool {
	before := len(*v.Diagnostics)
	kept := v.conform(n, s, name)
	n.pruned = n.pruned || (*v.Diagnostics)[before:].HasErrors()
	return kept
}

func (v validator) conform(n *node, s *shape, name string) bool {
	if s.kinds == cue.TopKind {
		v.dropRepeatedKeys(n)
		for _, child := range n.children {
			v.check(child, s, name)
		}
		return true
	}
	n.settleType(s.kinds)
	if !n.is(s.kinds) {
		return v.reject(n, s, name)
	}
	switch {
	case s.alternatives != nil:
		chosen := v.choose(n, s, name)
		if chosen != nil && len(chosen.words) == 1 && fold(n.value) != chosen.words[0] {
			return v.reject(n, s, name) // `for: bookkeeper` is a list without its brackets
		}
		return chosen != nil && v.check(n, chosen, name)
	case s.words != nil:
		word, ok := s.word(n.value)
		if ok {
			n.value = word
		}
		return ok || v.reject(n, s, name)
	case s.constraint != nil:
		return s.constraint.allows(n) || v.reject(n, s, name)
	case s.fields != nil:
		return v.checkFields(n, s, name)
	case s.each != nil:
		v.dropRepeatedKeys(n)
		n.children = slices.DeleteFunc(n.children, func(child *node) bool {
			if n.kind == cue.ListKind {
				return !v.check(child, s.each, "an item of "+name)
			}
			return !v.check(child, s.each, child.key)
		})
	}
	return true
}

// settleType reads an unquoted YAML scalar as the type that its place wants,
// where only one reading is possible: `version: 1.0` is text, `enabled: no` is false.
func (n *node) settleType(wanted cue.Kind) {
	if !n.bare || n.is(wanted|cue.NullKind) {
		return
	}
	if wanted&cue.StringKind != 0 {
		n.kind = cue.StringKind
	} else if wanted == cue.BoolKind {
		switch strings.ToLower(n.value) {
		case "yes", "on":
			n.kind, n.value = cue.BoolKind, "true"
		case "no", "off":
			n.kind, n.value = cue.BoolKind, "false"
		}
	}
}

func (s *shape) word(written string) (string, bool) {
	if slices.Contains(s.words, written) {
		return written, true
	}
	return nearest(written, slices.Values(s.words), 0)
}

// choose picks one arm of a disjunction: by kind, then by `type`, then by
// which arm's required keys are there.
func (v validator) choose(n *node, s *shape, name string) *shape {
	arms := slices.DeleteFunc(slices.Clone(s.alternatives), func(arm *shape) bool { return !n.is(arm.kinds) })
	if len(arms) == 1 || !n.is(cue.StructKind) {
		return arms[0]
	}
	tag, types := n.getNear("type"), &shape{kinds: cue.StringKind}
	if arms[0].fields["type"] != nil && tag != nil && (!v.lenient || !tag.is(cue.NullKind)) {
		for _, arm := range arms {
			if _, ok := arm.fields["type"].word(tag.value); ok {
				return arm
			}
			types.words = append(types.words, arm.fields["type"].words...)
		}
		v.reject(tag, types, "type")
		return nil
	}
	var telling []string
	for _, arm := range arms {
		own := slices.DeleteFunc(slices.Clone(arm.required), func(key string) bool {
			return key != "type" && !slices.ContainsFunc(arms, func(other *shape) bool { return other.fields[key] == nil })
		})
		if !slices.ContainsFunc(own, func(key string) bool { return n.getNear(key) == nil }) {
			return arm
		}
		if slices.Contains(own, "type") {
			own = []string{"type"}
		}
		telling = append(telling, own...)
	}
	v.Errorf(n.place(), "%s needs %s", name, ListOf(quoted(slices.Compact(telling)), "or"))
	return nil
}

// getNear also finds a misspelled key, so that it is reported as that.
func (n *node) getNear(key string) *node {
	if exact := n.get(key); exact != nil {
		return exact
	}
	for _, child := range n.children {
		if _, near := nearMiss(child.key, slices.Values([]string{key})); near {
			return child
		}
	}
	return nil
}

func (v validator) checkFields(n *node, s *shape, name string) bool {
	v.dropRepeatedKeys(n)
	var reported []string
	n.children = slices.DeleteFunc(n.children, func(child *node) bool {
		field := s.fields[child.key]
		switch {
		case field == nil:
			reported = append(reported, v.unknownKey(child, s))
			return true
		case child.is(cue.NullKind) && (v.lenient || field.kinds == cue.StructKind):
			return true
		case v.check(child, field, child.key):
			return false
		}
		reported = append(reported, child.key)
		return true
	})
	whole := true
	for _, key := range s.required {
		if n.get(key) == nil {
			whole = false
			if !slices.Contains(reported, key) {
				v.Errorf(n.place(), "%s needs %q", name, key)
			}
		}
	}
	return whole
}

// unknownKey reports a key, and returns the one that it was meant to be, if any.
func (v validator) unknownKey(n *node, s *shape) string {
	if !v.lenient && v.hopeless() { // no one will see a guess
		v.Errorf(n.keyAt, "unknown key %.100q", n.key)
		return ""
	}
	meant, near := nearMiss(n.key, maps.Keys(s.fields))
	_, restricts := nearMiss(n.key, slices.Values([]string{"law", "ceiling", "reserved_to"}))
	switch {
	case near:
		v.Errorf(n.keyAt, "unknown key %.100q; did you mean %q?", n.key, meant)
	case restricts:
		v.Errorf(n.keyAt, "%q would restrict nothing here; a law belongs in company/laws/, and an employee's ceiling at the top of its agent.json", n.key)
	case !v.lenient:
		hint := DidYouMean(n.key, maps.Keys(s.fields))
		if hint == "" {
			hint = "; the keys here are " + ListOf(slices.Sorted(maps.Keys(s.fields)), "and")
		}
		v.Errorf(n.keyAt, "unknown key %.100q%s", n.key, hint)
	case !strings.HasPrefix(n.key, "_"): // how JSON files carry comments
		v.Warnf(n.keyAt, "unknown key %.100q is ignored", n.key)
	}
	return meant
}

func (v validator) dropRepeatedKeys(n *node) {
	if n.kind != cue.StructKind || len(n.children) < 2 {
		return
	}
	lines := make(map[string]int32, len(n.children))
	n.children = slices.DeleteFunc(n.children, func(child *node) bool {
		line, repeated := lines[child.key]
		if repeated {
			v.givenTwice(child.keyRef(), line)
		} else {
			lines[child.key] = child.keyAt.Line
		}
		return repeated
	})
}

// reject always returns false. It doesn't repeat a value that may be a secret.
func (v validator) reject(n *node, s *shape, name string) bool {
	found, hint := ", not "+n.describe(), ""
	switch {
	case s.constraint != nil && strings.Contains(s.constraint.want, "secret"), strings.Contains(n.value, "://"):
		found = ""
	case s.words != nil && n.is(cue.StringKind):
		hint = DidYouMean(n.value, slices.Values(s.words))
	case s.kinds&cue.ListKind != 0 && n.is(cue.StringKind) && len(n.value) < 40 && n.key != "":
		hint = fmt.Sprintf("; write [%s]", n.describe())
		if n.bare {
			hint = fmt.Sprintf("; write [%s]", n.value)
		}
	}
	v.Errorf(n.at, "%s must be %s%s%s", name, s.describe(), found, hint)
	return false
}

// place is where a message about a whole value points: at its key, if it has one.
func (n *node) place() Pos {
	if n.keyAt.Line > 0 {
		return n.keyAt
	}
	return n.at
}

func (n *node) describe() string {
	switch n.kind {
	case cue.NullKind:
		return "empty"
	case cue.StringKind:
		return fmt.Sprintf("%.60q", n.value)
	case cue.ListKind, cue.StructKind:
		return (&shape{kinds: n.kind}).describe()
	}
	return fmt.Sprintf("%.60s", n.value)
}

func (n *node) literal() ast.Expr {
	switch n.kind {
	case cue.StringKind:
		return ast.NewString(n.value)
	case cue.IntKind:
		return ast.NewLit(token.INT, n.value)
	}
	return ast.NewLit(token.FLOAT, n.value)
}

func (s *shape) describe() string {
	switch {
	case s.constraint != nil:
		return s.constraint.want
	case s.words != nil:
		return ListOf(s.words, "or")
	case s.alternatives != nil:
		var arms []string
		for _, arm := range s.alternatives {
			arms = append(arms, arm.describe())
		}
		return strings.Join(slices.Compact(arms), ", or ")
	}
	switch s.kinds {
	case cue.StringKind:
		return "text"
	case cue.BoolKind:
		return "true or false"
	case cue.IntKind:
		return "a whole number"
	case cue.ListKind:
		return "a list"
	case cue.StructKind:
		return "keys with values"
	}
	return "a number"
}
