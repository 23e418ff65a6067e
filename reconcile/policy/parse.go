package policy

import (
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/parser"

	"github.com/charter-controller/charter/schema"
)

// A definition is closed in CUE, so a policy would have to list every field of
// the view. Its definitions are therefore renamed to plain fields, which are open.
const (
	rootName         = "$Employee"
	definitionPrefix = "_def_"
)

// parse returns the files as one package, whichever each of them names.
func parse(files []schema.File) (parsed []*ast.File, faults errors.Error) {
	for _, file := range files {
		syntax, err := parser.ParseFile(file.Path, file.Text)
		if err != nil {
			faults = errors.Append(faults, errors.Promote(err, ""))
			continue
		}
		for spec := range syntax.ImportSpecs() {
			path, _ := strconv.Unquote(spec.Path.Value)
			if host, _, _ := strings.Cut(path, "/"); strings.Contains(host, ".") || host == "" {
				faults = errors.Append(faults, errors.Newf(spec.Pos(), "a policy may import only CUE's standard library, not %q", path))
			}
		}
		decls := []ast.Decl{&ast.Package{Name: ast.NewIdent("policy")}}
		for _, decl := range syntax.Decls {
			if _, isPackage := decl.(*ast.Package); !isPackage {
				decls = append(decls, decl)
			}
		}
		syntax.Decls = decls
		ast.Walk(syntax, nil, openDefinition)
		parsed = append(parsed, syntax)
	}
	return parsed, faults
}

func openDefinition(n ast.Node) {
	switch name, ok := n.(*ast.Ident); {
	case !ok:
	case name.Name == "#Employee":
		name.Name = rootName
	case strings.HasPrefix(name.Name, "#"):
		name.Name = definitionPrefix + name.Name[1:]
	}
}

// asWritten undoes the renaming in a message.
func asWritten(message string) string {
	return strings.NewReplacer(rootName, "#Employee", definitionPrefix, "#").Replace(message)
}
