package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"
)

// The roots that a Path can have.
const (
	RootInputs = "inputs"
	RootItem   = "item"
	RootNodes  = "nodes"
)

// maxDepth bounds the keys of a path and the nesting of a condition.
const maxDepth = 64

// ErrMissing is wrapped by the error for a path that leads to nothing.
var ErrMissing = errors.New("has no value")

// A Scope is the data that a step can see.
type Scope struct {
	Inputs Value
	Item   Value // the zero Value outside a loop

	// Node returns a step's output, or the zero Value if the step didn't run. It
	// is a function so that a large output is loaded only when it is used.
	Node func(id string) (Value, error)

	// Upstream returns the outputs of the steps that lead to this one, for a
	// condition that searches without naming a path.
	Upstream func() ([]Value, error)
}

// A Path names a value in a Scope, like inputs.a, item.a or nodes.id.a.0.
type Path struct {
	text string
}

var pathForm = regexp.MustCompile(`^\w+(\.[\pL\pN_$@:/-]+)*$`)

// ParsePath reads a data path, with or without its braces.
func ParsePath(text string) (Path, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "{{") && strings.HasSuffix(text, "}}") {
		text = strings.TrimSpace(text[2 : len(text)-2])
	}
	p := Path{text: text}
	switch root := nearestRoot(p.Root()); {
	case root == "":
		return Path{}, fmt.Errorf("%q is not a data path: one begins with inputs, item or nodes", text)
	case root != p.Root():
		return Path{}, fmt.Errorf("%q is not a data path; did you mean %q?", text, root+strings.TrimPrefix(text, p.Root()))
	case !pathForm.MatchString(text):
		return Path{}, fmt.Errorf("%q is not a data path: write only names and positions joined by dots, like nodes.fetch.rows.0", text)
	case text == RootNodes:
		return Path{}, errors.New(`"nodes" must be followed by a step's id, like nodes.fetch`)
	case strings.Count(text, ".") > maxDepth:
		return Path{}, fmt.Errorf("a data path may have at most %d keys", maxDepth)
	}
	return p, nil
}

// nearestRoot returns the root that word is or nearly is, if any.
func nearestRoot(word string) string {
	for _, root := range []string{RootInputs, RootItem, RootNodes} {
		if levenshtein.ComputeDistance(strings.ToLower(word), root) <= len(root)/3 {
			return root
		}
	}
	return ""
}

// Root returns "inputs", "item" or "nodes".
func (p Path) Root() string {
	root, _, _ := strings.Cut(p.text, ".")
	return root
}

// Head returns the first key after the root, if there is one.
func (p Path) Head() string {
	_, keys, _ := strings.Cut(p.text, ".")
	head, _, _ := strings.Cut(keys, ".")
	return head
}

// Node returns the id of the step that the path reads, if it reads one.
func (p Path) Node() string {
	if p.Root() != RootNodes {
		return ""
	}
	return p.Head()
}

// String returns the path without braces.
func (p Path) String() string { return p.text }

// Resolve returns the value that the path names. If there is none, the error
// names the missing part and wraps ErrMissing.
func (p Path) Resolve(scope Scope) (Value, error) {
	value, err := p.start(scope)
	if err != nil {
		return Value{}, err
	}
	parts := strings.Split(p.text, ".")
	first := 1
	if p.Root() == RootNodes {
		first = 2
	}
	for i := first; i < len(parts); i++ {
		if value, err = value.child(parts[i]); err != nil {
			return Value{}, fmt.Errorf("%s %w: %s %w", p, ErrMissing, strings.Join(parts[:i], "."), err)
		}
	}
	return value, nil
}

// start returns the inputs, item or output that the path's keys reach into.
func (p Path) start(scope Scope) (Value, error) {
	value, why := scope.Inputs, "this run has no inputs"
	switch p.Root() {
	case RootItem:
		value, why = scope.Item, "there is an item only inside a loop"
	case RootNodes:
		value, why = Value{}, fmt.Sprintf("the step %q has not run", p.Node())
		if scope.Node != nil {
			var err error
			if value, err = scope.Node(p.Node()); err != nil {
				return Value{}, fmt.Errorf("%s: %w", p, err)
			}
		}
	}
	if value.form == formNone {
		return Value{}, fmt.Errorf("%s %w: %s", p, ErrMissing, why)
	}
	return value, nil
}
