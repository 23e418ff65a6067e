package workflow

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/expr"
)

// scope is all the data that a step can see.
func (t *turn) scope(ctx context.Context, v *visit) expr.Scope {
	return expr.Scope{
		Inputs: t.inputs, Item: v.frame.item,
		Node: func(id string) (expr.Value, error) {
			if r := v.frame.result(id); r != nil && r.hasOutput() {
				return t.value(ctx, r.output)
			}
			return expr.Value{}, nil
		},
		Upstream: func() (values []expr.Value, err error) {
			values = make([]expr.Value, len(v.upstream))
			for i := 0; i < len(values) && err == nil; i++ {
				values[i], err = t.value(ctx, v.upstream[i].carried)
			}
			return values, err
		},
	}
}

// itemScope is the scope in which a step's templates are filled. The items of a
// list share the inputs and the earlier outputs, which often hold that very list.
// Searching them once for each item would be quadratic, so a step that repeats
// sees only the excerpts that it reads.
func (t *turn) itemScope(ctx context.Context, v *visit) expr.Scope {
	whole := t.scope(ctx, v)
	if v.frame.parent == nil && (v.step.Operation == nil || v.step.Operation.Rows == nil) {
		return whole
	}
	scope := whole
	if part, ok := t.inputExcerpts.of(v.step, whole, expr.RootInputs); ok {
		scope.Inputs = part
	}
	scope.Node = func(id string) (expr.Value, error) {
		if r := v.frame.result(id); r != nil {
			if part, ok := r.excerpts.of(v.step, whole, expr.RootNodes+"."+id); ok {
				return part, nil
			}
		}
		return whole.Node(id)
	}
	return scope
}

// excerpts holds, by step, the parts of one value that the step reads. It is nil
// for a step that needs the value whole.
type excerpts map[*schema.Step][]byte

func (e *excerpts) of(step *schema.Step, whole expr.Scope, root string) (expr.Value, bool) {
	document, known := (*e)[step]
	if !known {
		if document = excerpt(pathsOf(step), whole, root); *e == nil {
			*e = excerpts{}
		}
		(*e)[step] = document
	}
	return expr.JSONValue(document), document != nil
}

// excerpt returns a document in which each path under root leads where it does
// in the scope. A list becomes an object by position, which a path can't tell apart.
func excerpt(paths []expr.Path, whole expr.Scope, root string) []byte {
	var top part
	for _, path := range paths {
		keys, under := strings.CutPrefix(path.String(), root+".")
		if path.String() == root {
			return nil
		} else if !under {
			continue
		}
		value, err := path.Resolve(whole)
		if err != nil {
			return nil // the whole value says best what is missing
		}
		top.at(keys).value = value.JSON()
	}
	return top.appendTo(nil)
}

// part is a value that a path picked, or else an object on the way to some.
type part struct {
	value  []byte
	fields map[string]*part
}

func (p *part) at(keys string) *part {
	for key := range strings.SplitSeq(keys, ".") {
		if p.fields == nil {
			p.fields = map[string]*part{}
		}
		p.fields[key] = cmp.Or(p.fields[key], &part{})
		p = p.fields[key]
	}
	return p
}

// appendTo keeps each value as it was written, which encoding/json would not.
func (p *part) appendTo(out []byte) []byte {
	if p.value != nil {
		return append(out, p.value...)
	}
	out = append(out, '{')
	for key, field := range p.fields {
		out = append(field.appendTo(append(out, `"`+key+`":`...)), ',') // a path's keys need no escapes
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}

// pathsOf returns what a step reads each time that it repeats.
func pathsOf(step *schema.Step) (paths []expr.Path) {
	switch {
	case step.Condition != nil:
		return step.Condition.Paths()
	case step.Loop != nil:
		return []expr.Path{step.Loop.Source}
	case step.Operation != nil && step.Operation.Input != nil:
		return step.Operation.Input.Paths()
	case step.Command != nil:
		if paths = step.Command.Script.Paths(); step.Command.Stdin != nil {
			paths = append(slices.Clip(paths), *step.Command.Stdin)
		}
	case step.HTTP != nil:
		paths = slices.Clone(step.HTTP.URL.Paths())
		for _, header := range step.HTTP.Headers {
			paths = append(paths, header.Paths()...)
		}
		if body := step.HTTP.JSONBody; body != nil {
			paths = append(paths, body.Paths()...)
		} else if body := step.HTTP.TextBody; body != nil {
			paths = append(paths, body.Paths()...)
		}
	}
	return paths
}
