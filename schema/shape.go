package schema

import (
	"embed"
	"fmt"
	"slices"
	"sync"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	cueparser "cuelang.org/go/cue/parser"
)

// Sources holds the CUE files that define every format and the shipped catalog.
//
//go:embed *.cue
var Sources embed.FS

// definitions is the embedded CUE, evaluated once. The files are part of the
// binary, so a fault in them is a bug and panics.
var definitions = sync.OnceValue(func() cue.Value { return evaluate(formatSources()...) })

func formatSources() []*ast.File {
	return []*ast.File{parseSource("company.cue"), parseSource("package.cue"), parseSource("workflow.cue"), parseSource("market.cue")}
}

func evaluate(files ...*ast.File) cue.Value {
	instance := build.NewContext().NewInstance("", nil)
	for _, file := range files {
		if err := instance.AddSyntax(file); err != nil {
			panic(fmt.Sprintf("schema: %v", err))
		}
	}
	value := cuecontext.New().BuildInstance(instance)
	if err := value.Err(); err != nil {
		panic(fmt.Sprintf("schema: %v", err))
	}
	return value
}

func parseSource(name string) *ast.File {
	source, err := Sources.ReadFile(name)
	if err != nil {
		panic(fmt.Sprintf("schema: %v", err))
	}
	file, err := cueparser.ParseFile(name, source, cueparser.ParseComments)
	if err != nil {
		panic(fmt.Sprintf("schema: %v", err))
	}
	return file
}

// shape is the structure of one CUE definition, read out of it once. Walking a
// file along its shape costs a fraction of unifying the two, and gives one
// plain error where CUE would give one for each arm of a disjunction. CUE
// still evaluates every constraint on a value.
type shape struct {
	kinds        cue.Kind
	alternatives []*shape          // of a disjunction, other than a list of words
	fields       map[string]*shape // of a closed struct
	required     []string
	each         *shape   // the items of a list, or the values of a map
	words        []string // the only strings allowed
	constraint   *constraint
}

// constraint is a bound or a pattern on a scalar.
type constraint struct {
	value cue.Value
	want  string
	seen  map[[2]string]bool // verdicts on the first values, which companies repeat
}

// evaluation serialises the use of definitions: CUE values are evaluated
// lazily, and aren't documented as safe for concurrent use.
var evaluation sync.Mutex

func shapeNamed(definition string) func() *shape {
	return sync.OnceValue(func() *shape {
		evaluation.Lock()
		defer evaluation.Unlock()
		return shapeOf(definitions().LookupPath(cue.MakePath(cue.Def(definition))))
	})
}

// Choices returns the words that a definition such as "#Department" allows.
func Choices(definition string) []string { return shapeNamed(definition)().words }

func shapeOf(v cue.Value) *shape {
	v = cue.Dereference(v)
	s := &shape{kinds: v.IncompleteKind()}
	if attribute := v.Attribute("want"); attribute.Err() == nil {
		want, _ := attribute.String(0)
		s.constraint = &constraint{v, want, map[[2]string]bool{}}
		return s
	}
	if operator, arms := v.Expr(); operator == cue.OrOp {
		for _, arm := range arms {
			s.alternatives = append(s.alternatives, shapeOf(arm))
		}
		if s.kinds == cue.StringKind {
			for _, alternative := range s.alternatives {
				s.words = append(s.words, alternative.words...)
			}
			s.alternatives = nil
		}
		return s
	}
	switch s.kinds {
	case cue.StringKind:
		if word, err := v.String(); err == nil {
			s.words = []string{word}
		}
	case cue.ListKind:
		s.each = shapeOf(v.LookupPath(cue.MakePath(cue.AnyIndex)))
	case cue.StructKind:
		s.readFields(v)
	}
	return s
}

func (s *shape) readFields(v cue.Value) {
	if each := v.LookupPath(cue.MakePath(cue.AnyString)); each.Exists() {
		s.each = shapeOf(each)
		return
	}
	fields, err := v.Fields(cue.Optional(true))
	if err != nil {
		panic(fmt.Sprintf("schema: %v", err))
	}
	s.fields = map[string]*shape{}
	for fields.Next() {
		name := fields.Selector().Unquoted()
		s.fields[name] = shapeOf(fields.Value())
		if fields.Selector().ConstraintType() == cue.RequiredConstraint {
			s.required = append(s.required, name)
		}
	}
	slices.Sort(s.required)
}

// allows asks CUE whether a scalar meets the constraint.
func (c *constraint) allows(n *node) bool {
	if n.is(cue.NumberKind) && len(n.value) > maxNameLength { // past every bound, and slow to convert
		return false
	}
	evaluation.Lock()
	defer evaluation.Unlock()
	key := [2]string{n.kind.String(), n.value}
	allowed, seen := c.seen[key]
	if !seen {
		allowed = c.value.FillPath(cue.Path{}, n.literal()).Validate(cue.Concrete(true)) == nil
		if len(c.seen) < 1000 && len(n.value) <= maxNameLength {
			c.seen[key] = allowed
		}
	}
	return allowed
}
