package schema_test

import (
	"io/fs"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/fuzztest"
	"github.com/charter-controller/charter/schema/schematest"
)

func repositoryOf(story string) schematest.Files {
	files := schematest.Files{}
	for _, file := range txtar.Parse([]byte(strings.ReplaceAll(story, "$KEY", schematest.Key))).Files {
		if fs.ValidPath(file.Name) {
			files[file.Name] = string(file.Data)
		}
	}
	return files
}

// Whatever the files hold, the answer is diagnostics, and the same ones when an earlier company's parts are reused.
func FuzzLoad(f *testing.F) {
	var seeds []string
	for _, name := range []string{"whole-company", "graphs", "triggers", "controls", "layers", "packages", "syntax"} {
		story, _, _ := strings.Cut(fuzztest.File(f, "testdata/"+name+".txtar"), "-- want --")
		seeds = append(seeds, story)
	}
	previous := schematest.Load(f, repositoryOf(seeds[0]))
	fuzztest.Run(f, 140, seeds, func(t *testing.T, story string) {
		tree := repositoryOf(story).Tree()
		company, found, err := schema.Load(tree, nil)
		if err != nil || company == nil && !found.HasErrors() {
			t.Fatalf("there is neither a company nor a reason: %v", err)
		}
		if _, again, err := schema.Load(tree, previous); err != nil || schematest.Lines(again) != schematest.Lines(found) {
			t.Errorf("afresh:\n%s\nafter another company (%v):\n%s", schematest.Lines(found), err, schematest.Lines(again))
		}
	})
}
