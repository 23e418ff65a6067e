package plan_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema/schematest"
)

var update = flag.Bool("update", false, "rewrite what the stories in testdata want")

// A story has files under base/, those that change under head/, and under want/
// the plan in any of its forms. An empty file under head/ is a deletion.
func TestStories(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txtar")
	if len(paths) == 0 {
		t.Fatal("there are no stories")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			story, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			p := compare(t, filesUnder(story, "base/"), filesUnder(story, "head/"))
			encoded, _ := json.MarshalIndent(p, "", " ")
			forms := map[string]string{"want/text": p.Summary() + "\n" + p.Text(), "want/markdown": p.Markdown(65000), "want/json": string(encoded) + "\n"}
			for i, file := range story.Files {
				if got, wanted := forms[file.Name]; wanted && got != string(file.Data) {
					if !*update {
						t.Errorf("got:\n%s\n%s:\n%s\nRun with -update if that is right.", got, file.Name, file.Data)
					}
					story.Files[i].Data = []byte(got)
				}
			}
			if *update {
				if err := os.WriteFile(path, txtar.Format(story), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func filesUnder(story *txtar.Archive, folder string) schematest.Files {
	files := schematest.Files{}
	for _, file := range story.Files {
		if path, ok := strings.CutPrefix(file.Name, folder); ok {
			files[path] = strings.ReplaceAll(string(file.Data), "$CHARTER\n", schematest.Charter)
		}
	}
	return files
}

func edit(files, edits schematest.Files) schematest.Files {
	files = files.With(edits)
	maps.DeleteFunc(files, func(_, text string) bool { return text == "" })
	return files
}

func compare(t *testing.T, files, edits schematest.Files) *plan.Plan {
	t.Helper()
	base := build(t, files, nil)
	return new(plan.Planner).Compare(base, build(t, edit(files, edits), base))
}

func TestALawOn500EmployeesIsOneLine(t *testing.T) {
	t.Parallel()
	files := crowd(500)
	free := build(t, files, nil)
	bound := build(t, files.With(noPayments), free)
	const who = `It changes what 500 employees may do: clerk-00000, clerk-00001, clerk-00002 and 497 more.`
	for want, p := range map[string]*plan.Plan{
		`narrows  By the law "No payments", no one may pay a bill. ` + who:                 new(plan.Planner).Compare(free, bound),
		`widens   The law "No payments" no longer says that no one may pay a bill. ` + who: new(plan.Planner).Compare(bound, free),
	} {
		if text := p.Text(); !strings.Contains(text, want) || strings.Count(text, "\n") != 2 || len(p.Changes) != 501 {
			t.Errorf("want %q, its place and no more, for 501 changes; got %d:\n%s", want, len(p.Changes), text)
		}
	}
}

func TestACutCommentNeverHidesAWideningSilently(t *testing.T) {
	t.Parallel()
	files, edits := schematest.Files{}, schematest.Files{}
	for i := range 30 {
		path := fmt.Sprintf("employees/e%02d/controls.yaml", i)
		files[path] = "interfaces: [ledger]"
		edits[path] = fmt.Sprintf("interfaces: [ledger]\nbudget: {tokens_per_run: %d}\noperations: {ledger.billpayment.create: {setting: always, max_cents: %d}}", 1000+i, 100+i)
	}
	p, stages := compare(t, files, edits), map[string]bool{}
	for limit := 600; limit < 14000; limit += 97 {
		comment := p.Markdown(limit)
		shown, stage := strings.Count(comment, "- **widens"), "whole"
		switch {
		case len(comment) > limit:
			t.Fatalf("%d bytes for a limit of %d", len(comment), limit)
		case shown < 30:
			stage = "widenings cut"
			if !strings.Contains(comment, fmt.Sprintf("not the whole plan: %d more", 30-shown)) || strings.Contains(comment, "**narrows") {
				t.Fatalf("limit %d:\n%s", limit, comment)
			}
		case strings.Count(comment, "- **narrows") < 30:
			stage = "narrowings cut"
			if !strings.Contains(comment, "no sign-off. `charter plan` shows everything") {
				t.Fatalf("limit %d:\n%s", limit, comment)
			}
		}
		stages[stage] = true
	}
	if len(stages) != 3 {
		t.Errorf("the limits reached only %v", stages)
	}
}

// An owner signs a change together with what holds it back. Each of these then drops that part.
func TestASignedChangeCannotShedItsRestraint(t *testing.T) {
	const controls, limit = "employees/ann/controls.yaml", "company/standards/limit.md"
	type files = schematest.Files
	const pays = "interfaces: [ledger]\noperations: {ledger.billpayment.create: always}\n"
	server := files{"connections/notes.yaml": "mcp: {url: \"https://notes.example\"}\nfor: [ann]"}
	for name, c := range map[string]struct{ signed, then files }{
		"a bound": {
			files{controls: pays, limit: "---\nid: " + bound + "\nvalue: 100\n---\n"}, files{limit: ""},
		},
		"a blocked tool": {
			server.With(files{controls: "operations: {mcp.notes.wipe: blocked}"}), files{controls: "{}"},
		},
		"a critical mark": {
			server.With(files{"catalog.yaml": "operations: {mcp.notes.wipe: critical}"}), files{"catalog.yaml": ""},
		},
		"a read that was marked as gated": {
			files{controls: "abilities: [web]\noperations: {web.page.fetch: always}", "catalog.yaml": "operations: {web.page.fetch: gated}"}, files{"catalog.yaml": ""},
		},
		"a skill": {
			files{controls: pays, "employees/ann/skills/care/SKILL.md": "---\nname: care\ndescription: Take care.\n---\nCheck twice."},
			files{"employees/ann/skills/care/SKILL.md": ""},
		},
		"a list of senders": {files{controls: pays + "accepts_from: []"}, files{controls: pays}},
		"a team's mission": {
			files{controls: pays, "teams/desk/TEAM.md": "---\nmembers: [ann]\n---\nPay little."}, files{"teams/desk/TEAM.md": "---\nmembers: [ann]\n---\nPay all."},
		},
	} {
		t.Run(name, func(t *testing.T) {
			base := files{controls: "interfaces: []"}
			signed := compare(t, base, c.signed)
			covered := func(actual *plan.Plan) bool {
				return !slices.ContainsFunc(actual.Changes, func(ch plan.Change) bool {
					claim := find(signed, ch.Employee, ch.Subject)
					return ch.Pinned && (claim != nil && !claim.Result.Covers(ch.Result) || !plan.PinsHold(signed.Pins["ann"], actual.Pins["ann"]))
				})
			}
			if !covered(signed) || covered(compare(t, base, c.signed.With(c.then))) {
				t.Errorf("the grants must be covered as they were signed, and only so:\n%s", signed.Text())
			}
		})
	}
}
