package schema

import (
	"encoding/json"
	"fmt"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/encoding/jsonschema"
)

type syntax uint8

const (
	syntaxYAML syntax = iota
	syntaxJSON
	syntaxMarkdown // with YAML front matter
)

// Format is one kind of file that Charter reads.
type Format struct {
	Name       string // as `charter schema` knows it
	Definition string // in the CUE files
	Files      string // where such files stand, as a glob
	syntax     syntax
	lenient    bool
	shape      func() *shape
}

func ours(name, definition, files string) *Format {
	return &Format{name, definition, files, syntaxYAML, false, shapeNamed(definition)}
}

func nebos(name, definition, files string, syntax syntax) *Format {
	return &Format{name, definition, files, syntax, true, shapeNamed(definition)}
}

var (
	charterFormat    = ours("charter", "#Charter", "charter.yaml")
	controlsFormat   = ours("controls", "#Controls", "employees/*/controls.yaml")
	connectionFormat = ours("connection", "#Connection", "connections/*.yaml")
	catalogFormat    = ours("catalog", "#Catalog", "catalog.yaml")
	testsFormat      = ours("tests", "#Tests", "tests/*.yaml")
	lockFormat       = ours("lock", "#Lock", "charter.lock")
	pinsFormat       = &Format{"pins", "#Pins", "pins/*.json", syntaxJSON, false, shapeNamed("#Pins")}
	agentFormat      = nebos("agent", "#Agent", "employees/*/agent.json", syntaxJSON)
	manifestFormat   = nebos("manifest", "#Manifest", "employees/*/manifest.json", syntaxJSON)
	pluginFormat     = nebos("plugin", "#Plugin", "plugins/*/plugin.json", syntaxJSON)
	workflowFormat   = nebos("workflow", "#Workflow", "workflows/*/workflow.json", syntaxJSON)
	personaFormat    = nebos("persona", "#Persona", "employees/*/AGENT.md", syntaxMarkdown)
	skillFormat      = nebos("skill", "#Skill", "skills/*/SKILL.md", syntaxMarkdown)
	teamFormat       = nebos("team", "#Team", "teams/*/TEAM.md", syntaxMarkdown)
	lawFormat        = nebos("law", "#Law", "company/laws/*.md", syntaxMarkdown)
	standardFormat   = nebos("standard", "#Standard", "company/standards/*.md", syntaxMarkdown)
	proseFormat      = nebos("prose", "#Prose", "company/rules/*.md", syntaxMarkdown)
)

// Formats lists every kind of file that has a schema.
func Formats() []*Format {
	return []*Format{
		charterFormat, controlsFormat, connectionFormat, catalogFormat, testsFormat, lockFormat, pinsFormat,
		agentFormat, manifestFormat, pluginFormat, workflowFormat,
		personaFormat, skillFormat, teamFormat, lawFormat, standardFormat, proseFormat,
		indexFormat, collectionFormat, connectorFormat,
	}
}

// JSONSchema exports the format's CUE definition, for editors.
func (f *Format) JSONSchema() ([]byte, error) {
	files := formatSources()
	for _, file := range files {
		inlineEmbeddings(file)
	}
	definition := evaluate(files...).LookupPath(cue.MakePath(cue.Def(f.Definition)))
	exported, err := jsonschema.Generate(definition, nil)
	if err != nil {
		return nil, fmt.Errorf("export %s: %w", f.Definition, err)
	}
	document, err := json.MarshalIndent(cuecontext.New().BuildExpr(exported), "", "  ")
	if err != nil {
		return nil, fmt.Errorf("export %s: %w", f.Definition, err)
	}
	return append(document, '\n'), nil
}

// inlineEmbeddings writes an embedded definition's fields out in its place. CUE
// would export the two as closed objects, each refusing the other's keys.
func inlineEmbeddings(file *ast.File) {
	defined := fieldsIn(&ast.StructLit{Elts: file.Decls})
	for _, value := range defined {
		if fields, ok := value.(*ast.StructLit); ok && len(fields.Elts) > 0 {
			if embedded, ok := fields.Elts[0].(*ast.EmbedDecl); ok {
				shared := defined[embedded.Expr.(*ast.Ident).Name].(*ast.StructLit)
				fields.Elts = slices.Concat(shared.Elts, fields.Elts[1:])
			}
		}
	}
}

// parse returns the validated values in text, or nil if there are none to use,
// and the prose of a Markdown file.
func (f *Format) parse(file, text string, found *Diagnostics) (root *node, body string) {
	var err *syntaxError
	switch f.syntax {
	case syntaxJSON:
		root, err = parseJSON(file, text)
	case syntaxYAML:
		root, err = parseYAML(file, text)
	case syntaxMarkdown:
		if text, body, err = splitFrontMatter(file, text); err == nil {
			root, err = parseYAML(file, text)
		}
	}
	if err != nil {
		found.Errorf(err.at, "%s", err.message)
		return nil, body
	}
	if root.is(cue.NullKind) {
		root.kind = f.shape().kinds
	}
	name := "this file"
	if f.syntax == syntaxMarkdown {
		name = "the front matter (between two lines of ---)"
	}
	if !(validator{found, f.lenient}).check(root, f.shape(), name) {
		return nil, body
	}
	return root, body
}

// parseLoose parses a file that is in no company. A nil content is an absent file.
func (f *Format) parseLoose(file string, content []byte, found *Diagnostics) *node {
	if content == nil {
		return nil
	}
	text, err := "", ErrTooLarge
	if len(content) <= MaxFileSize {
		text, err = PlainText(content)
	}
	if !found.isText(file, text, err) {
		return nil
	}
	values, _ := f.parse(file, text, found)
	return values
}
