package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxScriptDepth bounds a script's syntax tree. A chain of && nests too, so it
// is generous.
const maxScriptDepth = 500

func parseScript(script string, language syntax.LangVariant) (*syntax.File, error) {
	file, err := syntax.NewParser(syntax.Variant(language)).Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, errors.New(marker.ReplaceAllString(err.Error(), "{{…}}"))
	}
	return file, walk(file, func(_ syntax.Node, parents []syntax.Node) error {
		if len(parents) > maxScriptDepth {
			return errors.New("it is nested too deeply")
		}
		return nil
	})
}

// walk visits each node with its ancestors, outermost first, until one fails.
func walk(root syntax.Node, visit func(node syntax.Node, parents []syntax.Node) error) (err error) {
	var parents []syntax.Node
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			parents = parents[:len(parents)-1]
			return true
		}
		if err == nil {
			err = visit(node, parents)
		}
		if err == nil {
			parents = append(parents, node)
		}
		return err == nil
	})
	return err
}

// A quoting is how the shell reads the text around a marker.
type quoting int

const (
	unquoted     quoting = iota
	doubleQuoted         // or in a here-document, which splits no words either
	singleQuoted
)

// shellEscape matches "\" with what it escapes, or "$$". What it leaves over at
// the end of a text would join with whatever came next.
var shellEscape = regexp.MustCompile(`(?s)\\.|\$\$`)

// refer returns the text before a marker, and then the variable as one word.
func (q quoting) refer(before, variable string) string {
	reference := "${" + variable + "}"
	if q == singleQuoted {
		return before + `'"` + reference + `"'`
	}
	// A last "$" or "\" is meant as itself, as in "costs ${{inputs.price}}".
	if rest := shellEscape.ReplaceAllString(before, "_"); strings.HasSuffix(rest, "$") || strings.HasSuffix(rest, `\`) {
		last := len(before) - 1
		before, reference = before[:last], `\`+before[last:]+reference
	}
	if q == unquoted {
		return before + `"` + reference + `"`
	}
	return before + reference
}

// findQuotings returns the quoting of each marker. It also opens the quoted
// here-documents that hold one.
func findQuotings(file *syntax.File) (map[string]quoting, error) {
	quotings := map[string]quoting{}
	return quotings, walk(file, func(node syntax.Node, parents []syntax.Node) error {
		text, q := "", unquoted
		switch node := node.(type) {
		case *syntax.Redirect:
			return openHereDocument(node)
		case *syntax.SglQuoted:
			text, q = node.Value, singleQuoted
		case *syntax.Lit:
			text, q = node.Value, quotingWithin(parents)
		}
		for _, found := range marker.FindAllString(text, -1) {
			quotings[found] = q
		}
		return nil
	})
}

func quotingWithin(parents []syntax.Node) quoting {
	parent, grandparent := parents[len(parents)-1], parents[len(parents)-2]
	if _, ok := parent.(*syntax.DblQuoted); ok {
		return doubleQuoted
	}
	if redirect, ok := grandparent.(*syntax.Redirect); ok && parent == redirect.Hdoc {
		return doubleQuoted
	}
	return unquoted
}

var (
	plainDelimiter        = regexp.MustCompile(`^\w[\w.-]*$`)
	specialInHereDocument = regexp.MustCompile("[\\\\$`]")
)

// openHereDocument turns <<'END', in which no variable is read, into <<END with
// its own text escaped.
func openHereDocument(redirect *syntax.Redirect) error {
	if redirect.Hdoc == nil {
		return nil
	}
	body, written := redirect.Hdoc.Lit(), redirect.Word.Lit()
	isQuoted := written == "" || strings.Contains(written, `\`)
	if !isQuoted || !marker.MatchString(body) {
		return nil
	}
	delimiter := fixedText(redirect.Word)
	if !plainDelimiter.MatchString(delimiter) {
		return fmt.Errorf("a here-document with placeholders must end with a plain word like EOF, not %q", delimiter)
	}
	redirect.Word.Parts = []syntax.WordPart{&syntax.Lit{ValuePos: redirect.Word.Pos(), ValueEnd: redirect.Word.End(), Value: delimiter}}
	for _, part := range redirect.Hdoc.Parts {
		if text, ok := part.(*syntax.Lit); ok {
			text.Value = specialInHereDocument.ReplaceAllString(text.Value, `\$0`)
		}
	}
	return nil
}

// fixedText returns a word without its quotes, and with "$" for each expansion.
func fixedText(word *syntax.Word) string {
	var text strings.Builder
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.Word, *syntax.DblQuoted:
			return true
		case *syntax.Lit:
			text.WriteString(strings.ReplaceAll(node.Value, `\`, ""))
		case *syntax.SglQuoted:
			text.WriteString(node.Value)
		default:
			text.WriteString("$")
		}
		return false
	})
	return text.String()
}
