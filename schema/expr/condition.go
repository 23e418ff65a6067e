package expr

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Condition decides which way a workflow branches.
type Condition struct {
	test  test
	paths []Path
}

type test func(Scope) (bool, error)

// ParseCondition reads a condition in one of four modes:
//
//	expression  inputs.total > 500 && !nodes.check.ok   (the default)
//	exists      inputs.po: the path leads to a value that counts as true
//	contains    nodes.read contains overdue
//	regex       nodes.read matches ^INV-\d+
//
// Without a path, the last two search the output of every step upstream.
func ParseCondition(expression, mode string) (*Condition, error) {
	expression = strings.TrimSpace(expression)
	if expression == "" {
		return nil, errors.New("the condition is empty")
	}
	switch mode {
	case "", "expression":
		return parseExpression(expression)
	case "exists":
		return parseExists(expression)
	case "contains":
		return parseContains(expression)
	case "regex":
		return parseRegex(expression)
	}
	return nil, fmt.Errorf("unknown mode %q: use expression, exists, contains or regex", mode)
}

// Paths returns the paths that the condition reads, in order.
func (c *Condition) Paths() []Path { return c.paths }

// Eval decides the condition. Except in the mode exists, a path that it needs
// and can't resolve is an error, never a quiet false.
func (c *Condition) Eval(scope Scope) (bool, error) { return c.test(scope) }

func parseExists(expression string) (*Condition, error) {
	path, err := ParsePath(expression)
	if err != nil {
		return nil, err
	}
	return &Condition{paths: []Path{path}, test: func(scope Scope) (bool, error) {
		value, err := path.Resolve(scope)
		if errors.Is(err, ErrMissing) {
			return false, nil
		}
		return value.Truthy(), err
	}}, nil
}

func parseContains(expression string) (*Condition, error) {
	subject, sought, err := cutSubject(expression, " contains ")
	if err != nil {
		return nil, err
	}
	needle, err := ParseText(sought)
	if err != nil {
		return nil, err
	}
	return &Condition{paths: slices.Concat(subject, needle.paths), test: func(scope Scope) (bool, error) {
		text, err := needle.Render(scope)
		if err != nil {
			return false, err
		}
		return search(subject, scope, func(haystack string) bool { return strings.Contains(haystack, text) })
	}}, nil
}

func parseRegex(expression string) (*Condition, error) {
	subject, sought, err := cutSubject(expression, " matches ")
	if err != nil {
		return nil, err
	}
	if text, err := ParseText(sought); err != nil || len(text.paths) > 0 {
		return nil, errors.New(`a pattern can't hold a placeholder; to choose what is searched, write "PATH matches PATTERN"`)
	}
	pattern, err := regexp.Compile(sought)
	if err != nil {
		return nil, err
	}
	return &Condition{paths: subject, test: func(scope Scope) (bool, error) {
		return search(subject, scope, pattern.MatchString)
	}}, nil
}

// cutSubject splits "PATH verb SOUGHT". Without the verb, all of it is sought.
func cutSubject(expression, verb string) (subject []Path, sought string, err error) {
	left, right, found := strings.Cut(expression, verb)
	if !found {
		return nil, expression, nil
	}
	path, err := ParsePath(left)
	if err != nil {
		return nil, "", err
	}
	sought = strings.TrimSpace(right)
	if quotedText.FindString(sought) == sought {
		sought = unquote(sought)
	}
	return []Path{path}, sought, nil
}

// search looks in the subject or, without one, in the outputs upstream. The line
// break that ends a command's output is left off, so that "$" can match.
func search(subject []Path, scope Scope, matches func(string) bool) (bool, error) {
	values := make([]Value, 1)
	var err error
	switch {
	case len(subject) > 0:
		values[0], err = subject[0].Resolve(scope)
	case scope.Upstream != nil:
		values, err = scope.Upstream()
	default:
		err = errors.New(`there is nothing to search; write "PATH contains TEXT" or "PATH matches PATTERN"`)
	}
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(values, func(value Value) bool {
		return matches(strings.TrimRight(string(value.Bytes()), "\r\n"))
	}), nil
}
