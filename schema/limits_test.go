package schema_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

const (
	wiring   = "employees/a/agent.json"
	controls = "employees/a/controls.yaml"
	manual   = `"trigger": {"type": "manual"}`
)

// many joins copies of an item, with each copy's number in place of §.
func many(count int, item, separator string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "§", strconv.Itoa(i))
	}
	return strings.Join(items, separator)
}

func workflow(fields string) string { return `{"workflows": {"w": {` + fields + `}}}` }

// extremes are files at or past a limit, or made to cost quadratic time. The
// test holds their messages, and the benchmark shows their time.
func extremes() map[string]extreme {
	laughs := "inputs:\n  a0: &a0 [x, x]\n"
	for i := range 25 {
		laughs += fmt.Sprintf("  a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	one := func(path, text, want string) extreme { return extreme{schematest.Files{path: text}, want} }
	long := strings.Repeat("a", 400_000)
	return map[string]extreme{
		"file size":     one(controls, strings.Repeat("#", schema.MaxFileSize+1), "larger than 1 MiB"),
		"folder depth":  one(strings.Repeat("d/", 40)+"x", "", "nested more than 32 deep"),
		"JSON depth":    one(wiring, strings.Repeat("[", 40)+strings.Repeat("]", 40), "nested more than 32 deep"),
		"JSON abyss":    one(wiring, strings.Repeat("[", 1<<20), "exceeded max depth"),
		"YAML abyss":    one(controls, strings.Repeat("[", 1<<20), "exceeded max depth"),
		"alias cycle":   one(controls, "inputs: &a {x: *a}", "nested more than 32 deep"),
		"alias count":   one(controls, laughs, "more than 200000 values"),
		"alias size":    one(controls, "inputs: {a: &a "+long+", b: ["+many(50_000, "*a", ",")+"]}", "aliases expand the file"),
		"long number":   one(controls, "budget: {tokens_per_run: 1"+strings.Repeat("0", 300)+"}", "must be a whole number"),
		"workflows":     one(wiring, `{"workflows": {`+many(10_000, `"w§": {`+manual+`, "description": "x"}`, ",")+`}}`, "the limit is 200"),
		"inputs":        one(wiring, `{"inputs": [`+many(40_000, `{"key": "k§"}`, ",")+`]}`, "the limit is 500"),
		"steps":         one(wiring, workflow(manual+`, "activities": [`+many(40_000, `{"id": "s§"}`, ",")+`]`), "the limit is 1000"),
		"controls":      one(controls, "operations:\n"+many(30_000, "  kiln.k§.go: blocked", "\n"), "the limit is 2000"),
		"law":           one("company/laws/a.md", "---\nlaw: A\nceiling: "+many(60_000, "kiln.k§", ",")+"\n---\n", "the limit is 2000"),
		"event name":    one(wiring, workflow(manual+`, "description": "x", "emit": "`+strings.Repeat("a.", 400_000)+`"`), "longer than 200 bytes"),
		"unknown keys":  one(controls, many(60_000, "key§: 1", "\n"), "more problems here"),
		"repeated keys": one(controls, many(60_000, "mode: ask", "\n"), "more problems here"),
		"long names":    one(wiring, workflow(manual+`, "activities": [{"id": "a"}], "connections": [{"from": "`+long+`", "to": "a"}]`), "there is no step"),
		"unknown steps": one(wiring, workflow(manual+`, "activities": [`+many(1000, `{"id": "a-long-name-for-step-§"}`, ",")+`], "connections": [`+many(15_000, `{"from": "a-long-name-for-stop-§", "to": "x"}`, ",")+`]`), "more problems here"),
		"unknown tests": one("tests/a.yaml", many(15_000, "- {employee: e§, operation: kiln.k§.go, expect: ask}", "\n"), "more problems here"),
		"recipients":    one(controls, "operations: {mail.message.send: {setting: always, recipients: ["+many(20_000, "p§@alder.example", ",")+"]}}", ""),
		"people":        one("charter.yaml", "name: A\npeople:\n"+many(8000, `  p§: {role: member, keys: ["`+schematest.Key+`"]}`, "\n"), "this key is also p0's"),
		"skills":        one(wiring, `{"skills": [`+many(2000, `"s§"`, ",")+`], "workflows": {"w": {`+manual+`, "activities": [`+many(1000, `{"id": "s§", "skills": ["t§"]}`, ",")+`]}}}`, "2961 more"),
		"silent events": one(wiring, workflow(`"description": "x", "emit": [`+many(2000, `"event.number-§"`, ",")+`], "trigger": {"type": "event", "sources": [`+many(40_000, `"evint.number-§"`, ",")+`]}`), "nothing emits"),
		"stray text":    one("docs/notes.txt", strings.Repeat("law.mode.blocked ", 60_000), ""),
	}
}

type extreme struct {
	files schematest.Files
	want  string
}

func TestLimits(t *testing.T) {
	for name, tc := range extremes() {
		t.Run(name, func(t *testing.T) {
			got := schematest.Lines(diagnose(t, tc.files))
			if !strings.Contains(got, tc.want) || tc.want == "" && got != "" {
				t.Errorf("want %q, got %.500s", tc.want, got)
			}
		})
	}
}

func BenchmarkLimits(b *testing.B) {
	for name, tc := range extremes() {
		tree := tc.files.Tree()
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, _, err := schema.Load(tree, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestManyWarningsAreNoError(t *testing.T) {
	files := schematest.Files{}
	for i := range 300 {
		files[fmt.Sprintf("company/reference/%d.png", i)] = ""
	}
	if found := diagnose(t, files); found.HasErrors() || len(found) != 201 {
		t.Errorf("got %d diagnostics, with the errors %v", len(found), found.Errors())
	}
}

// A few git objects can stand for a trillion files, by naming one folder many times.
func TestTreeBomb(t *testing.T) {
	for _, tc := range []struct{ top, leaf, text, want string }{
		{"docs", "x.md", "", "more than 200000 files"},
		{"skills", "x.md", "", "more than 200000 files"},
		{"employees", "x.md", "", "more than 200000 files"},
		{"docs", "x.md", strings.Repeat("x", schema.MaxFileSize), "more than 256 MiB"},
	} {
		tree := schematest.Files{"leaf/" + tc.leaf: tc.text}.Tree()
		top, _ := tree.List(tree.Top)
		folder := top[1].Hash
		for range 12 {
			var copies []schema.Entry
			for i := range 10 {
				copies = append(copies, schema.Entry{Name: strconv.Itoa(i), Kind: schema.EntryFolder, Hash: folder})
			}
			folder = tree.Folder(copies...)
		}
		tree.Top = tree.Folder(top[0], schema.Entry{Name: tc.top, Kind: schema.EntryFolder, Hash: folder})
		company, found, err := schema.Load(tree, nil)
		if company != nil || err != nil || len(found) != 1 || !strings.Contains(found[0].Message, tc.want) {
			t.Errorf("under %s: got %.300s, %v", tc.top, schematest.Lines(found), err)
		}
	}
}

// TestNoInputPanics swaps the words and values of good files for others.
func TestNoInputPanics(t *testing.T) {
	good := wholeCompany(t)
	paths := slices.Sorted(maps.Keys(good))
	piece := regexp.MustCompile(`"[^"\n]*"|\{[^{}]*\}|\[[^\[\]]*\]|[\w.*-]+`)
	odd := []string{`""`, `null`, `[]`, `{}`, `0`, `-1`, `1e999`, `true`, `"*"`, `"{{"`, `"."`, `[null]`, `[[]]`, `"__emit__"`, `"__trigger__"`, ``, "\n---\n", "\xff"}
	random := rand.New(rand.NewPCG(1, 2))
	previous := schematest.Load(t, good)
	for range 1500 {
		path := paths[random.IntN(len(paths))]
		if random.IntN(2) == 0 {
			path = "employees/bookkeeper/agent.json"
		}
		text := good[path]
		for range 1 + random.IntN(3) {
			pieces := piece.FindAllStringIndex(text, -1)
			if len(pieces) == 0 {
				break
			}
			at, from := pieces[random.IntN(len(pieces))], pieces[random.IntN(len(pieces))]
			text = text[:at[0]] + []string{odd[random.IntN(len(odd))], text[from[0]:from[1]]}[random.IntN(2)] + text[at[1]:]
		}
		_, found, err := schema.Load(good.With(schematest.Files{path: text}).Exactly(), previous)
		if err != nil || slices.ContainsFunc(found, func(d schema.Diagnostic) bool { return d.File == "" || strings.Contains(d.Message, "%!") }) {
			t.Fatalf("%s:\n%s\ngave %v, %v", path, text, found, err)
		}
	}
}
