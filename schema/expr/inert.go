package expr

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Quoting keeps a value from the shell's parser, but a script can still hand it
// to something that runs it. An inertCheck finds the usual ways to do that by
// mistake. It is no defence against a script's author: the sandbox is.
type inertCheck struct {
	paths []Path
	held  map[string]Path // variables that were assigned a value
}

const useAsArgument = "pass it as an argument after the program, or as the step's stdin"

func checkInert(file *syntax.File, paths []Path) error {
	c := &inertCheck{paths: paths, held: map[string]Path{}}
	return walk(file, func(node syntax.Node, _ []syntax.Node) error { return c.visit(node) })
}

func (c *inertCheck) visit(node syntax.Node) error {
	switch node := node.(type) {
	case *syntax.Assign:
		if node.Naked || node.Index != nil || node.Array != nil {
			return c.refuse("as a variable's name or in an array", node)
		}
		c.hold(node.Name, node)
	case *syntax.WordIter:
		c.hold(node.Name, node)
	case *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop:
		return refusal(c.find(node, true), "in arithmetic, where bash would run it; use expr or test")
	case *syntax.TestClause:
		return c.refuse("in [[ ]], where bash can run it; use [ ]", node)
	case *syntax.DeclClause:
		if slices.ContainsFunc(node.Args, func(arg *syntax.Assign) bool { return arg.Name == nil }) {
			return c.refuse("in this form of "+node.Variant.Value+"; write NAME=value", node)
		}
	case *syntax.ParamExp:
		return refusal(c.findMarker(node), "inside ${…}; assign it to a variable first")
	case *syntax.SglQuoted:
		if node.Dollar {
			return c.refuse("inside $'…', which dash doesn't have", node)
		}
	case *syntax.Redirect:
		if node.Op == syntax.DplIn || node.Op == syntax.DplOut {
			return c.refuse("right after "+node.Op.String(), node.Word)
		}
	case *syntax.BinaryCmd:
		if node.Op == syntax.Pipe && codeIn(node.Y).stdin {
			return c.refuse("in text that is piped to an interpreter; "+useAsArgument, node.X)
		}
	case *syntax.Stmt:
		return c.visitStatement(node)
	}
	return nil
}

func (c *inertCheck) visitStatement(statement *syntax.Stmt) error {
	use := codeIn(statement)
	for _, word := range use.words {
		if err := c.refuse(use.place, word); err != nil {
			return err
		}
	}
	for _, redirect := range statement.Redirs {
		isInput := redirect.Hdoc != nil || redirect.Op == syntax.RdrIn || redirect.Op == syntax.WordHdoc
		if use.stdin && isInput {
			if err := c.refuse(use.place, redirect); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *inertCheck) hold(variable *syntax.Lit, source syntax.Node) {
	if p := c.find(source, false); p != (Path{}) {
		c.held[variable.Value] = p
	}
}

// find returns the path of a value that node holds, itself or through a
// variable. In arithmetic, a variable needs no "$".
func (c *inertCheck) find(node syntax.Node, arithmetic bool) Path {
	found := c.findMarker(node)
	for inner := range syntax.Preorder(node) {
		if found != (Path{}) {
			break
		}
		if param, ok := inner.(*syntax.ParamExp); ok && param.Param != nil && !param.Length {
			found = c.held[param.Param.Value]
		} else if word, ok := inner.(*syntax.Word); ok && arithmetic {
			found = c.held[word.Lit()]
		}
	}
	return found
}

func (c *inertCheck) findMarker(node syntax.Node) Path {
	for inner := range syntax.Preorder(node) {
		var text string
		switch inner := inner.(type) {
		case *syntax.Lit:
			text = inner.Value
		case *syntax.SglQuoted:
			text = inner.Value
		}
		if _, rest, ok := strings.Cut(text, valueMark); ok {
			number, _, _ := strings.Cut(rest, markEnd)
			return c.paths[markerNumber(number)]
		}
	}
	return Path{}
}

func (c *inertCheck) refuse(place string, node syntax.Node) error {
	return refusal(c.find(node, false), place)
}

func refusal(found Path, place string) error {
	if found == (Path{}) {
		return nil
	}
	return fmt.Errorf("{{%s}} can't be kept as data %s", found, place)
}
