package expr

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const quotedForm = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

var (
	quotedText  = regexp.MustCompile(`(?s)^(?:` + quotedForm + `)`)
	quoteEscape = regexp.MustCompile(`\\(["'])`)
	// The last choice matches a stray character, so that it can be reported.
	expressionToken = regexp.MustCompile(`(?s)` + quotedForm + `|\{\{[^{}]*\}\}|\|\||&&|[=!<>]=|[^\s"'{}|&=!<>()]+|\S`)
	// The bounds keep exact arithmetic cheap. They make it slow to compile, so that waits for its first use.
	numberForm = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[+-]?(\d{1,200}(\.\d{0,200})?|\.\d{1,200})([eE][+-]?\d{1,3})?$`)
	})
)

// unquote drops the quotes. Only a quote can be escaped, so that a pattern keeps
// its backslashes.
func unquote(token string) string {
	return quoteEscape.ReplaceAllString(token[1:len(token)-1], "$1")
}

// A parser reads this grammar:
//
//	any   = all {"||" all}
//	all   = unary {"&&" unary}
//	unary = "!" unary | "(" any ")" | operand [comparator operand]
type parser struct {
	tokens []string
	paths  []Path
	depth  int
}

type operand func(Scope) (Value, error)

func parseExpression(expression string) (*Condition, error) {
	p := &parser{tokens: expressionToken.FindAllString(expression, -1)}
	whole, err := p.any()
	if err != nil {
		return nil, err
	}
	if len(p.tokens) > 0 {
		return nil, p.expected(`an operator such as "==" or "&&"`)
	}
	return &Condition{test: whole, paths: p.paths}, nil
}

// take consumes the next token if it is one of those wanted.
func (p *parser) take(wanted ...string) (string, bool) {
	if len(p.tokens) == 0 || !slices.Contains(wanted, p.tokens[0]) {
		return "", false
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token, true
}

func (p *parser) expected(what string) error {
	if len(p.tokens) == 0 {
		return fmt.Errorf("the condition ends where it needs %s", what)
	}
	return fmt.Errorf("the condition has %q where it needs %s", p.tokens[0], what)
}

func (p *parser) any() (test, error) { return p.chain("||", true, p.all) }
func (p *parser) all() (test, error) { return p.chain("&&", false, p.unary) }

// chain reads terms joined by an operator. The first whose result is decisive
// ends the evaluation.
func (p *parser) chain(operator string, decisive bool, term func() (test, error)) (test, error) {
	var terms []test
	for more := true; more; _, more = p.take(operator) {
		next, err := term()
		if err != nil {
			return nil, err
		}
		terms = append(terms, next)
	}
	return func(scope Scope) (bool, error) {
		for _, term := range terms {
			result, err := term(scope)
			if err != nil {
				return false, err
			}
			if result == decisive {
				return decisive, nil
			}
		}
		return !decisive, nil
	}, nil
}

func (p *parser) unary() (test, error) {
	opener, nests := p.take("!", "(")
	if !nests {
		return p.comparison()
	}
	if p.depth++; p.depth > maxDepth {
		return nil, fmt.Errorf("the condition is nested more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()

	if opener == "(" {
		inner, err := p.any()
		if _, closed := p.take(")"); err == nil && !closed {
			return nil, p.expected(`")"`)
		}
		return inner, err
	}
	inner, err := p.unary()
	if err != nil {
		return nil, err
	}
	return func(scope Scope) (bool, error) {
		result, err := inner(scope)
		return !result && err == nil, err
	}, nil
}

func (p *parser) comparison() (test, error) {
	left, err := p.operand(false)
	if err != nil {
		return nil, err
	}
	comparator, compares := p.take("==", "!=", "<", "<=", ">", ">=")
	if !compares {
		return func(scope Scope) (bool, error) {
			value, err := left(scope)
			return value.Truthy(), err
		}, nil
	}
	right, err := p.operand(true)
	if err != nil {
		return nil, err
	}
	return func(scope Scope) (bool, error) {
		a, errLeft := left(scope)
		b, errRight := right(scope)
		if err := errors.Join(errLeft, errRight); err != nil {
			return false, err
		}
		return compare(comparedText(a), comparator, comparedText(b))
	}, nil
}

// operand reads a path or a constant. To the right of a comparator, a word that
// doesn't look like a path is text, as in "nodes.triage.kind == invoice".
func (p *parser) operand(wordIsText bool) (operand, error) {
	if len(p.tokens) == 0 || !isOperand(p.tokens[0]) {
		return nil, p.expected("a value")
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]

	if quotedText.MatchString(token) {
		text, err := ParseText(unquote(token))
		if err != nil {
			return nil, err
		}
		p.paths = append(p.paths, text.paths...)
		return func(scope Scope) (Value, error) {
			filled, err := text.Render(scope)
			return JSONValue(appendQuoted(nil, filled)), err
		}, nil
	}
	root, _, dotted := strings.Cut(token, ".")
	looksLikePath := token[0] == '{' || token == RootItem || dotted && nearestRoot(root) != ""
	isConstant := numberForm().MatchString(token) || token == "true" || token == "false" || token == "null"
	if isConstant || wordIsText && !looksLikePath {
		return func(Scope) (Value, error) { return TextValue([]byte(token)), nil }, nil
	}
	path, err := ParsePath(token)
	p.paths = append(p.paths, path)
	return path.Resolve, err
}

func isOperand(token string) bool {
	return quotedText.MatchString(token) || strings.HasPrefix(token, "{{") || !strings.ContainsAny(token[:1], `"'{}|&=!<>()`)
}

// comparedText leaves off the space around a step's output, which is usually
// the line break of a command.
func comparedText(value Value) string {
	if value.form == formText {
		value = TextValue([]byte(strings.TrimSpace(string(value.data)))).parsed()
	}
	return string(value.Bytes())
}

// compare compares two numbers exactly, and two texts by their bytes, which
// puts ISO dates in order.
func compare(a, comparator, b string) (bool, error) {
	order := strings.Compare(a, b)
	switch x, y := asNumber(a), asNumber(b); {
	case x != nil && y != nil:
		order = x.Cmp(y)
	case (x != nil || y != nil) && comparator != "==" && comparator != "!=":
		return false, fmt.Errorf("can't tell whether %.40q %s %.40q: only one of them is a number", a, comparator, b)
	}
	switch comparator {
	case "==":
		return order == 0, nil
	case "!=":
		return order != 0, nil
	case "<":
		return order < 0, nil
	case "<=":
		return order <= 0, nil
	case ">":
		return order > 0, nil
	}
	return order >= 0, nil
}

func asNumber(text string) *big.Rat {
	if text = strings.TrimSpace(text); !numberForm().MatchString(text) {
		return nil
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}
