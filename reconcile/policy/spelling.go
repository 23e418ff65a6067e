package policy

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/op"
)

// CUE adds a field that it doesn't find, and a comparison with a misspelled
// word is merely false. Either would pass in silence, and only for as long as
// no employee took that branch. So names are checked in the syntax.

// The parts of a view. Any other part is named by the field that holds it.
const (
	partEmployee  = "employee"
	partOperation = "operation"
	partWorkflow  = "workflow"
	partUnknown   = ""
)

var fieldsOf = map[string][]string{
	partEmployee: {
		"slug", "name", "department", "enabled", "mode", "abilities", "interfaces", "plugins",
		"connections", "accepts_from", "budget", "workflows", "operations",
	},
	partOperation: {
		"verdict", "owner_only", "otherwise", "mark", "money",
		"max_cents", "max_cents_per_day", "max_per_day", "until", "recipients", "counterparties", "hosts",
	},
	partWorkflow: {"enabled", "trigger", "scheme"},
	"budget":     {"tokens_per_run", "tokens_per_day"},
}

// entriesOf names what each of the view's maps holds.
var entriesOf = map[string]string{"operations": partOperation, "workflows": partWorkflow}

// mention is a word that the policy expects in a field, or as a key of it.
// Only the company can say whether it exists.
type mention struct {
	Field, Word string
	Regexp      bool
	At          schema.Pos
}

type speller struct {
	faults   []finding
	mentions []mention
	declared map[string][]ast.Expr // every field and let, by name
	imported map[string]bool
	followed map[[2]string]bool
}

func checkSpelling(files []*ast.File) ([]finding, []mention) {
	s := speller{declared: map[string][]ast.Expr{}, imported: map[string]bool{}, followed: map[[2]string]bool{}}
	for _, file := range files {
		ast.Walk(file, nil, s.index)
	}
	s.constraint(ast.NewIdent(rootName), partEmployee)
	for _, file := range files {
		ast.Walk(file, nil, s.use)
	}
	return s.faults, s.mentions
}

func (s *speller) index(n ast.Node) {
	switch n := n.(type) {
	case *ast.Field:
		name, _, _ := ast.LabelName(n.Label)
		s.declared[name] = append(s.declared[name], n.Value)
	case *ast.LetClause:
		s.declared[n.Ident.Name] = append(s.declared[n.Ident.Name], n.Expr)
	case *ast.ImportSpec:
		path, _ := strconv.Unquote(n.Path.Value)
		s.imported[path[strings.LastIndexByte(path, '/')+1:]] = true
		if n.Name != nil {
			s.imported[n.Name.Name] = true
		}
	}
}

// constraint follows an expression that is unified with a part of the view.
func (s *speller) constraint(n ast.Node, part string) {
	switch n := n.(type) {
	case *ast.Field:
		s.field(n, part)
	case *ast.BasicLit:
		s.mention(part, n)
	case *ast.Ident:
		if key := [2]string{n.Name, part}; !s.followed[key] && !isViewField(n.Name) {
			s.followed[key] = true
			for _, value := range s.declared[n.Name] {
				s.constraint(value, part)
			}
		}
	default:
		for _, operand := range operands(n) {
			s.constraint(operand, part)
		}
	}
}

// operands returns the pieces of an expression that constrain what it does.
func operands(n ast.Node) (pieces []ast.Node) {
	switch n := n.(type) {
	case *ast.StructLit:
		for _, decl := range n.Elts {
			pieces = append(pieces, decl)
		}
	case *ast.ListLit:
		for _, item := range n.Elts {
			pieces = append(pieces, item)
		}
	case *ast.CallExpr:
		if name, ok := n.Fun.(*ast.Ident); ok && slices.Contains([]string{"and", "or", "close", "matchN", "matchIf"}, name.Name) {
			for _, argument := range n.Args {
				pieces = append(pieces, argument)
			}
		}
	case *ast.BinaryExpr:
		if n.Op == token.AND || n.Op == token.OR {
			return []ast.Node{n.X, n.Y}
		}
	case *ast.UnaryExpr:
		if n.Op == token.NEQ || n.Op == token.EQL || n.Op == token.MUL {
			return []ast.Node{n.X}
		}
	case *ast.SelectorExpr:
		return []ast.Node{n.Sel}
	case *ast.Comprehension:
		return []ast.Node{n.Value}
	case *ast.EmbedDecl:
		return []ast.Node{n.Expr}
	case *ast.Alias:
		return []ast.Node{n.Expr}
	case *ast.ParenExpr:
		return []ast.Node{n.X}
	case *ast.Ellipsis:
		return []ast.Node{n.Type}
	}
	return pieces
}

func (s *speller) field(f *ast.Field, part string) {
	name, isIdent, err := ast.LabelName(f.Label)
	switch {
	case isIdent && strings.HasPrefix(name, "_"):
	case entriesOf[part] != "":
		s.key(part, f.Label)
		s.constraint(f.Value, entriesOf[part])
	case err != nil: // a pattern, or a name that is worked out
	case slices.Contains(fieldsOf[part], name):
		s.constraint(f.Value, name)
	default:
		s.unknown(f.Label, name, fieldsOf[part])
	}
}

// key notes what a label says of the keys of operations or workflows.
func (s *speller) key(part string, label ast.Node) {
	switch label := label.(type) {
	case *ast.Ident:
		s.mentions = append(s.mentions, mention{Field: part, Word: label.Name, At: position(label.Pos())})
	case *ast.BasicLit:
		s.mention(part, label)
	default:
		ast.Walk(label, nil, func(n ast.Node) {
			switch n := n.(type) {
			case *ast.UnaryExpr:
				if s.mention(part, n.X) && (n.Op == token.MAT || n.Op == token.NMAT) {
					s.mentions[len(s.mentions)-1].Regexp = true
				}
			case *ast.ListLit, *ast.BinaryExpr:
				for _, operand := range operands(n) {
					s.mention(part, operand)
				}
			}
		})
	}
}

// use checks what an expression reads, wherever it stands.
func (s *speller) use(n ast.Node) {
	switch n := n.(type) {
	case *ast.SelectorExpr:
		name, _, _ := ast.LabelName(n.Sel)
		if from := lastName(n.X); entriesOf[from] != "" {
			s.key(from, n.Sel)
		} else if !s.imported[from] && s.declared[name] == nil && !isViewField(name) {
			s.unknown(n.Sel, name, slices.Concat(slices.Collect(maps.Values(fieldsOf))...))
		}
	case *ast.BasicLit:
		if word, _, _ := ast.LabelName(n); op.Valid(word) {
			s.mentions = append(s.mentions, mention{Field: partUnknown, Word: word, At: position(n.Pos())})
		}
	case *ast.IndexExpr:
		if from := lastName(n.X); entriesOf[from] != "" {
			s.mention(from, n.Index)
		}
	case *ast.BinaryExpr:
		if n.Op == token.EQL || n.Op == token.NEQ {
			s.mention(lastName(n.X), n.Y)
			s.mention(lastName(n.Y), n.X)
		}
	case *ast.CallExpr:
		if call, ok := n.Fun.(*ast.SelectorExpr); ok && lastName(call.X) == "list" && lastName(call) == "Contains" && len(n.Args) == 2 {
			s.mention(lastName(n.Args[0]), n.Args[1])
			s.constraint(n.Args[0], lastName(n.Args[1]))
		}
	}
}

// mention notes n if it is a string, and reports whether it did.
func (s *speller) mention(field string, n ast.Node) bool {
	text, ok := n.(*ast.BasicLit)
	if !ok || text.Kind != token.STRING || !isViewField(field) {
		return false
	}
	word, _, _ := ast.LabelName(text)
	s.mentions = append(s.mentions, mention{Field: field, Word: word, At: position(n.Pos())})
	return true
}

func (s *speller) unknown(at ast.Node, name string, known []string) {
	hint := schema.DidYouMean(name, slices.Values(known))
	if hint == "" {
		hint = "; a helper's name must start with _ or #"
	}
	s.faults = append(s.faults, finding{At: position(at.Pos()), Message: fmt.Sprintf("an employee's view has no field %q here%s", name, hint)})
}

// lastName gives c for c and for a.b.c.
func lastName(n ast.Node) string {
	switch n := n.(type) {
	case *ast.Ident:
		return n.Name
	case *ast.SelectorExpr:
		name, _, _ := ast.LabelName(n.Sel)
		return name
	}
	return partUnknown
}

func isViewField(name string) bool {
	for _, fields := range fieldsOf {
		if slices.Contains(fields, name) {
			return true
		}
	}
	return false
}
