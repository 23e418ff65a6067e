package schema_test

import (
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

var update = flag.Bool("update", false, "rewrite what the stories want")

func diagnose(t *testing.T, files schematest.Files) schema.Diagnostics {
	t.Helper()
	_, found, err := schema.Load(files.Tree(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func wholeCompany(t testing.TB) schematest.Files {
	_, files := schematest.Story(t, "testdata/whole-company.txtar")
	return files
}

func TestStories(t *testing.T) { schematest.RunStories(t, *update, diagnose) }

func TestWhatIsLoaded(t *testing.T) {
	c := schematest.Load(t, wholeCompany(t))
	e, greeter, team := c.Employee("bookkeeper"), c.Employee("greeter"), c.Teams[0]
	var steps []string
	for _, step := range e.Workflow("record").Steps {
		steps = append(steps, strings.TrimPrefix(step.Within+"/"+step.ID, "/"))
	}
	currency, _ := e.Input("currency")
	for _, tc := range []struct {
		what      string
		got, want any
	}{
		{"department, from the manifest", e.Department, "accounting"},
		{"its own mode", e.Mode, schema.ModeAutomatic},
		{"the default mode", greeter.Mode, schema.ModeAsk},
		{"default abilities", schema.Names(greeter.Abilities), []string{"chat", "file"}},
		{"budget", e.Budget, schema.Budget{TokensPerRun: 5000, TokensPerDay: 2_000_000}},
		{"zones", e.Timezone.String() + " " + greeter.Timezone.String(), "Europe/London Europe/Berlin"},
		{"an input from a standard", currency, "EUR"},
		{"short names", schema.Names(slices.Concat(e.Plugins, e.WantedSkills)), []string{"ledger", "reconcile", "vat"}},
		{"the configured cron's place", e.Workflow("digest").Trigger.At.String(), "employees/bookkeeper/controls.yaml:6"},
		{"a standalone's input", string(e.Workflow("digest").Inputs["days"]), "7"},
		{"a workflow switched off", e.Workflow("pulse").Enabled, false},
		{"a folder", *e.Workflow("scan").Trigger.Folder, schema.Folder{Path: "bills", Extensions: []string{".pdf"}, Recursive: true, Debounce: 2e9}},
		{"steps", steps, []string{"list", "any", "each", "each/book", "rest", "tell", "sort", "ask"}},
		{"listeners", len(c.Listeners("bookkeeper", "bill.found")), 1},
		{"recipients", e.Controls[2].Limits.Recipients, []string{"@alder.example"}},
		{"a law", schema.Names(c.Laws[0].Ceiling), []string{"billing.payout.create", "ledger.refund.*"}},
		{"the later layer's bound", c.Bounds[schema.BoundSpendPerDay], int64(100000)},
		{"a stricter mark", c.Catalog.Lookup("ledger.note.add").Mark, schema.MarkGated},
		{"a team", []string{team.Lead.Name, team.Mission}, []string{"bookkeeper", "Keep the lights on."}},
		{"a provider", c.Providers("bookkeeper", "ledger.bill.create", "production")[0].Name(), "books"},
		{"no provider in another stage", len(c.Providers("bookkeeper", "ledger.bill.create", "staging")), 0},
	} {
		if !reflect.DeepEqual(tc.got, tc.want) {
			t.Errorf("%s: got %v, want %v", tc.what, tc.got, tc.want)
		}
	}
}

// meaning is all that is exported of a company, less places and hashes.
func meaning(t *testing.T, files schematest.Files) any {
	t.Helper()
	c, found, err := schema.Load(files.Exactly(), nil)
	if err != nil || len(found) > 0 {
		t.Fatalf("%v\n%s", err, schematest.Lines(found))
	}
	c.Secrets = nil
	encoded, err := json.Marshal(c)
	var decoded any
	if err := errors.Join(err, json.Unmarshal(encoded, &decoded)); err != nil {
		t.Fatal(err)
	}
	var strip func(any)
	strip = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				strip(item)
			}
		case map[string]any:
			maps.DeleteFunc(value, func(key string, item any) bool {
				_, isList := item.([]any)
				return strings.HasSuffix(key, "At") || key == "ControlLines" || key == "Hash" || key == "Folder" && isList || key == "Skills" || key == "OwnSkills"
			})
			for _, item := range value {
				strip(item)
			}
		}
	}
	strip(decoded)
	return decoded
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) func(path, text string) (string, string) {
		return func(path, text string) (string, string) {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return path, encoded
		}
	}
	inText := func(pairs ...string) func(path, text string) (string, string) {
		return func(path, text string) (string, string) { return path, strings.NewReplacer(pairs...).Replace(text) }
	}
	want := meaning(t, wholeCompany(t))
	for name, save := range map[string]func(path, text string) (string, string){
		"BOM":        func(path, text string) (string, string) { return path, "\ufeff" + text },
		"UTF-16 LE":  utf16(unicode.LittleEndian),
		"UTF-16 BE":  utf16(unicode.BigEndian),
		"CRLF":       inText("\n", "\r\n"),
		"CR":         inText("\n", "\r"),
		"capitals":   inText(": approval", ": Approval", `"approval"`, `"APPROVAL"`, "mode: automatic", "mode: Automatic", "role: owner", "role: Owner"),
		"yes and no": inText("enabled: true", "enabled: yes", "enabled: false", "enabled: No"),
		"fences":     inText("---\n", "---  \n"),
		".yml":       func(path, text string) (string, string) { return strings.Replace(path, ".yaml", ".yml", 1), text },
		"a blank line first": func(path, text string) (string, string) {
			if strings.HasSuffix(path, ".md") {
				text = "\n" + text
			}
			return path, text
		},
	} {
		t.Run(name, func(t *testing.T) {
			saved := schematest.Files{}
			for path, text := range wholeCompany(t) {
				path, text = save(path, text)
				saved[path] = text
				if folder := strings.LastIndexByte(path, '/'); folder > 0 {
					saved[path[:folder]+"/.DS_Store"] = "\x00\x01"
				}
			}
			if got := meaning(t, saved); !reflect.DeepEqual(got, want) {
				t.Errorf("it loads as a different company:\n%v\nwant:\n%v", got, want)
			}
		})
	}
}

func TestOtherEncodingsAreNamed(t *testing.T) {
	got := schematest.Lines(diagnose(t, schematest.Files{"employees/a/AGENT.md": "Hello.\nCaf\xe9"}))
	if want := "employees/a/AGENT.md:2:4: this isn't UTF-8 text; save the file as UTF-8\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestNoCharterFile(t *testing.T) {
	for file, want := range map[string]string{"README.md": "there is no charter.yaml here", "Charter.yaml": `did you mean "charter.yaml"?`} {
		_, found, err := schema.Load(schematest.Files{file: schematest.Charter}.Exactly(), nil)
		if err != nil || len(found) != 1 || !strings.Contains(found[0].Message, want) {
			t.Errorf("%s: got %v, %v", file, found, err)
		}
	}
}

func TestUnreadableTreeIsNoEmptyCompany(t *testing.T) {
	tree := schematest.Files{}.Tree()
	entries, _ := tree.List(tree.Top)
	tree.Top = tree.Folder(append(entries, schema.Entry{Name: "employees", Kind: schema.EntryFolder})...)
	if company, _, err := schema.Load(tree, nil); company != nil || err == nil {
		t.Errorf("got %v, %v", company, err)
	}
}
