package schema

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
	cuejson "cuelang.org/go/encoding/json"
	"cuelang.org/go/encoding/jsonschema"

	"github.com/charter-controller/charter/schema/op"
)

// inventor makes documents that mostly follow a shape. They are clean-typed:
// without the nulls and spellings that the loader forgives and CUE doesn't.
type inventor struct{ *rand.Rand }

var scalars = []any{
	"text", "", "2027-03-31", "env:KEY", "https://alder.example", "a@alder.example", "alder.example", "alder/company", "7f3c9a1e52b04d68",
	0, 1, 20, 65, -1, 1e16, 2.5, true,
}

func pick[T any](in inventor, from []T) T { return from[in.IntN(len(from))] }

func (in inventor) value(s *shape) any {
	switch {
	case in.IntN(40) == 0 || s.kinds == cue.TopKind:
		return pick(in, append([]any{[]any{}, map[string]any{}, []any{1}}, scalars...))
	case s.alternatives != nil:
		return in.value(pick(in, s.alternatives))
	case s.words != nil:
		return pick(in, s.words)
	case s.fields != nil:
		fields := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(s.fields)) {
			if required := slices.Contains(s.required, key); required && in.IntN(30) > 0 || !required && in.IntN(3) == 0 {
				fields[key] = in.value(s.fields[key])
			}
		}
		if in.IntN(30) == 0 {
			fields[pick(in, []string{"mascot", "plugin", "cron", "url"})] = "text"
		}
		return fields
	case s.kinds == cue.ListKind:
		return []any{in.value(s.each)}
	case s.kinds == cue.StructKind:
		return map[string]any{"key": in.value(s.each)}
	}
	for _, rare := range []string{"AGNT-7K2M-9XQ4", "sha256:0424be3a744f92f79ea6055840ae4cea891ea49ff2aafea69ec4a6a4db309aea"} {
		if s.constraint != nil && s.constraint.allows(&node{kind: cue.StringKind, value: rare}) && in.IntN(10) > 0 {
			return rare
		}
	}
	for {
		scalar := pick(in, scalars)
		text, _ := json.Marshal(scalar)
		if n, _ := parseJSON("", string(text)); n.is(s.kinds) && (s.constraint == nil || s.constraint.allows(n) || in.IntN(20) == 0) {
			return scalar
		}
	}
}

func meets(definition cue.Value, document []byte) bool {
	syntax, err := cuejson.Extract("document", document)
	return err == nil && definition.Unify(cuecontext.New().BuildExpr(syntax)).Validate(cue.Concrete(true)) == nil
}

// editorSchema reads the exported JSON Schema back, with CUE's validator of those.
func editorSchema(t *testing.T, f *Format) cue.Value {
	exported, err := f.JSONSchema()
	if err != nil {
		t.Fatal(err)
	}
	context := cuecontext.New()
	syntax, err := jsonschema.Extract(context.CompileBytes(exported), &jsonschema.Config{StrictKeywords: true})
	if err != nil {
		t.Fatal(err)
	}
	return context.BuildFile(syntax)
}

func TestLoaderCUEAndJSONSchemaAgree(t *testing.T) {
	for _, f := range Formats() {
		t.Run(f.Name, func(t *testing.T) {
			in, editor, verdicts := inventor{rand.New(rand.NewPCG(3, 4))}, editorSchema(t, f), map[bool]int{}
			definition := definitions().LookupPath(cue.MakePath(cue.Def(f.Definition)))
			for range 200 {
				document, _ := json.Marshal(in.value(f.shape()))
				var found Diagnostics
				root, _ := parseJSON("document", string(document))
				validator{&found, false}.check(root, f.shape(), "it")
				accepted := len(found) == 0
				verdicts[accepted]++
				if meets(definition, document) != accepted {
					t.Fatalf("CUE disagrees on %s, where the loader found %v", document, found)
				}
				if meets(editor, document) != accepted {
					t.Fatalf("the JSON Schema disagrees on %s, where the loader found %v", document, found)
				}
			}
			if verdicts[true] < 5 || verdicts[false] < 5 {
				t.Errorf("too few documents of one kind: %v", verdicts)
			}
		})
	}
}

// Without a default, CUE can't tell such a step from a typed one that lacks its type.
func TestToCUEAStepWithNoTypeIsAModels(t *testing.T) {
	for _, step := range []string{`{"id": "a"}`, `{"id": "a", "params": {"duration": "1s"}}`} {
		if !meets(definitions().LookupPath(cue.ParsePath("#Activity")), []byte(step)) {
			t.Errorf("CUE rejects %s", step)
		}
	}
}

func TestShippedCatalog(t *testing.T) {
	catalog := evaluate(parseSource("company.cue"), parseSource("catalog.cue")).LookupPath(cue.ParsePath("catalog"))
	if err := catalog.Validate(cue.Concrete(true)); err != nil {
		t.Fatal(err)
	}
	count := 0
	for capabilities, _ := catalog.Fields(); capabilities.Next(); {
		for listed, _ := capabilities.Value().LookupPath(cue.ParsePath("operations")).Fields(); listed.Next(); count++ {
			var want struct {
				Mark, Does string
				Money      bool
			}
			name := capabilities.Selector().Unquoted() + "." + listed.Selector().Unquoted()
			o := shippedCatalog().Operations[name]
			if err := listed.Value().Decode(&want); err != nil || o.Mark.String() != want.Mark || o.Does != want.Does || o.Money != want.Money {
				t.Errorf("%s is loaded as %+v, but CUE says %+v (%v)", name, o, want, err)
			}
			if !op.Valid(name) || o.Does == "" || o.Money && o.Mark != MarkCritical {
				t.Errorf("%+v needs a valid name, a `does`, and if it moves money, the mark critical", o)
			}
		}
	}
	if count != len(shippedCatalog().Operations) {
		t.Errorf("CUE lists %d operations, and %d are loaded", count, len(shippedCatalog().Operations))
	}
	for _, name := range []string{OperationCommand, OperationHTTPGet, OperationHTTPSend, OperationMessage} {
		if !shippedCatalog().Lookup(name).Listed {
			t.Errorf("%s isn't in the catalog", name)
		}
	}
	for name, capability := range shippedCatalog().Capabilities {
		if capability.Ability != slices.Contains(Choices("#Ability"), name) {
			t.Errorf("the catalog and #Ability disagree on %s", name)
		}
	}
}

func BenchmarkStartUp(b *testing.B) {
	b.Run("definitions", func(b *testing.B) {
		for b.Loop() {
			evaluate(formatSources()...)
		}
	})
	b.Run("catalog", func(b *testing.B) {
		for b.Loop() {
			readCatalog()
		}
	})
}
