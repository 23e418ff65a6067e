package revision_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

var update = flag.Bool("update", false, "rewrite what the stories want")

// build returns no revision for an invalid tree.
func build(t testing.TB, tree schema.Tree, previous *revision.Revision) (*revision.Revision, schema.Diagnostics) {
	t.Helper()
	r, err := revision.Build(t.Context(), tree, previous)
	if invalid, ok := errors.AsType[*revision.Invalid](err); ok {
		return nil, invalid.Diagnostics
	} else if err != nil {
		t.Fatal(err)
	}
	return r, r.Warnings
}

func TestStories(t *testing.T) {
	schematest.RunStories(t, *update, func(t *testing.T, files schematest.Files) schema.Diagnostics {
		_, found := build(t, files.Tree(), nil)
		return found
	})
}

func TestFailuresOfOneTestAreCounted(t *testing.T) {
	_, found := build(t, company(25).With(schematest.Files{"tests/all.yaml": `[{employee: "*", operation: mail.inbox.read, expect: deny}]`}).Tree(), nil)
	if got := schematest.Lines(found); len(found) != 11 || !strings.Contains(got, "it also fails for 15 more employees") {
		t.Errorf("got:\n%s", got)
	}
}

func listens(name, event, emit string) string {
	return fmt.Sprintf(`{"requires": {"interfaces": ["ledger"]}, "inputs": [{"key": "cap", "id": "cap"}], "workflows": {%q:
		{"trigger": {"type": "event", "sources": [%q]}, "description": "x", "skills": [], "emit": %q}}}`, name, event, emit)
}

func wakes(trigger string) string {
	return `{"workflows": {"w": {"trigger": {"type": ` + trigger + `}, "description": "x"}}}`
}

// edits gives each path's possible texts. An empty one removes the file.
var edits = []struct {
	path  string
	texts []string
}{
	{"charter.yaml", []string{schematest.Charter, schematest.Charter + "defaults: {mode: ask}", schematest.Charter + "timezone: Asia/Tokyo", "nme: A"}},
	{"catalog.yaml", []string{"", "operations: {ledger.note.add: critical}", "operations: {kiln.firing.start: gated}", "["}},
	{"employees/a/controls.yaml", []string{"", "mode: plan", "interfaces: [mail]\noperations: {mail.message.send: always}", "operations: {kiln.firing.start: blocked}", schematest.Link + "mode: plan"}},
	{"employees/a/agent.json", []string{"", listens("x", "b.done", "a.done"), `{"requires": {"plugins": ["p"]}}`, `{"workflows": {"x": {"trigger": {"type": "manual"}, "ref": "w"}}}`}},
	{"employees/b/controls.yaml", []string{"", "mode: full_access", "accepts_from: [a]", "enabled: false"}},
	{"employees/b/agent.json", []string{"", "", listens("digest", "a.done", "b.done"), "{"}},
	{"employees/a-b/agent.json", []string{"", listens("x", "a.done", "b.done"), listens("x", "p.came", "a.done"), "\n" + listens("x", "a.done", "b.done")}},
	{"employees/d/agent.json", []string{"", listens("y", "a.*", "done"), wakes(`"watch", "plugin": "p", "event": "all"`), wakes(`"webhook", "secret": "age:hook"`)}},
	{"secrets/hook.age", []string{"", "age-encryption.org/v1\n"}},
	{"employees/c/AGENT.md", []string{"", "---\nname: Cy\n---\n", "C."}},
	{"teams/t/TEAM.md", []string{"", "---\nmembers: [a]\n---\n", "---\nmembers: [Cy]\n---\n"}},
	{"company/laws/l.md", []string{"", "---\nlaw: L\nceiling: mail.*\n---\n", "---\nlaw: L\nceiling: ledger.*\nreserved_to: owner\n---\n"}},
	{"company/standards/s.md", []string{"", "---\nid: cap\nvalue: 5\n---\n", "---\nid: company.unattended.irreversible_per_day\nvalue: 0\n---\n"}},
	{"plugins/p/plugin.json", []string{"", `{"slug": "p", "interfaceBindings": {"kiln.firing.start": "x"}}`, `{"slug": "p", "auth": {"type": "env"}}`,
		`{"slug": "p", "events": [{"name": "all", "command": "x", "multiplexed": true}]}`}},
	{"workflows/w/workflow.json", []string{"", `{"description": "x", "emit": "a.done"}`}},
	{"connections/c.yaml", []string{"", "plugin: p\nfor: [a]\nsecrets: {A: 'age:s'}", "mcp: {command: [x]}\nfor: everyone"}},
	{"charter.lock", []string{"", "{}", schematest.Link + "{}"}},
	{"secrets/s.age", []string{"age-encryption.org/v1\n", "x"}},
	{"docs/note.md", []string{"", "A note.", "A note.", "---\nlaw: L\n---\n"}},
	{"tests/t.yaml", []string{"", `[{employee: "*", operation: mail.*, expect: [ask, deny]}]`, `[{employee: b, operation: file.content.write, expect: allow}]`}},
	{"policy/p.cue", []string{"", "", "", `#Employee: mode: !="full_access"`, `#Employee: workflows: digest: trigger: "event"`}},
}

// describe is all that a revision shows.
func describe(t *testing.T, r *revision.Revision, found schema.Diagnostics) string {
	var text strings.Builder
	text.WriteString(schematest.Lines(found))
	if r == nil {
		return text.String()
	}
	if err := json.NewEncoder(&text).Encode(r.Company); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(&text, r.Company.SecretUses(), r.Company.Employee("d") == nil, r.Grants.Job("d"))
	for _, e := range r.Company.Employees {
		fmt.Fprintln(&text, e.Timezone, r.Company.Employee(e.Slug) == e, maps.Collect(r.Grants.Unattended(e.Slug)))
		for _, heard := range r.Company.Listeners(e.Slug, "done") {
			fmt.Fprintln(&text, heard.Employee.Slug, heard.Workflow.At)
		}
		for _, operation := range r.Grants.Job(e.Slug) {
			g := r.Grants.Grant(e.Slug, operation)
			fmt.Fprintln(&text, operation, g.Authority(), g.Within.At)
		}
	}
	return text.String()
}

func TestBuildIsTheSameWithAndWithoutPrevious(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	files, valid := schematest.Files{}, 0
	live, _ := build(t, files.Tree(), nil)
	const steps = 400
	for step := range steps {
		next := files.With(nil)
		for range 1 + random.IntN(2) {
			edit := edits[random.IntN(len(edits))]
			if next[edit.path] = edit.texts[random.IntN(len(edit.texts))]; next[edit.path] == "" {
				delete(next, edit.path)
			}
		}
		tree := next.Tree()
		cold, coldFound := build(t, tree, nil)
		warm, warmFound := build(t, tree, live)
		if got, want := describe(t, warm, warmFound), describe(t, cold, coldFound); got != want {
			t.Fatalf("step %d, from %q to %q:\n%.2000s\nwant:\n%.2000s", step, files, next, got, want)
		}
		if warm != nil {
			files, live = next, warm
			valid++
		}
	}
	if valid < steps/3 || valid > steps*9/10 {
		t.Errorf("%d of %d trees were valid, which leaves one kind barely tried", valid, steps)
	}
}

func TestUnchangedEmployeesAreShared(t *testing.T) {
	before, _ := build(t, company(2).Tree(), nil)
	after, _ := build(t, company(2).With(schematest.Files{"employees/clerk-0/controls.yaml": "mode: plan"}).Tree(), before)
	if a, b := after.Company.Employees, before.Company.Employees; a[0] == b[0] || a[1] != b[1] {
		t.Error("only the edited employee should have been read again")
	}
}

// company has employees of which no two share a file.
func company(size int) schematest.Files {
	files := schematest.Files{
		"tests/money.yaml":          `[{employee: "*", operation: ledger.billpayment.create, args: {amountCents: 90000}, expect: [ask, deny]}]`,
		"company/laws/refunds.md":   "---\nlaw: Refunds\nceiling: ledger.refund.*\nreserved_to: owner\n---\n",
		"plugins/books/plugin.json": `{"slug": "books", "interfaceBindings": {"ledger.bill.create": "bill {vendor}"}}`,
	}
	for i := range size {
		folder := fmt.Sprintf("employees/clerk-%d/", i)
		files[folder+"AGENT.md"] = fmt.Sprintf("---\nname: Clerk %d\ndescription: Keeps the books of branch %[1]d\n---\nYou record the bills of branch %[1]d.\n", i)
		files[folder+"controls.yaml"] = fmt.Sprintf(`department: accounting
operations:
  ledger.bill.create: always
  ledger.period.*: blocked
  mail.message.send: {setting: always, recipients: ["@branch-%d.example"]}
  ledger.billpayment.create: {setting: always, max_cents: %d, until: 2027-03-31}
`, i, 10000+i)
		files[folder+"agent.json"] = fmt.Sprintf(`{
  "requires": {"interfaces": ["ledger", "mail"]},
  "ceiling": {"ledger.invoice.void": "approval"},
  "workflows": {
    "collect": {"trigger": {"type": "schedule", "cron": "%d 8 * * 1-5"}, "emit": "bills-%d.found",
      "activities": [{"id": "read", "intent": "Read the new bills.", "token_budget": {"max": 4000}}]},
    "record": {"trigger": {"type": "event", "sources": ["bills-%d.found"]}, "activities": [
      {"id": "book", "type": "operation", "params": {"operation": "ledger.bill.create", "input": {"vendor": "{{inputs._event_payload.vendor}}"}}}]}
  }
}`, i%60, i, (i+1)%size)
	}
	return files
}

func BenchmarkBuild(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		for _, policy := range []string{"", `#Employee: operations: "ledger.billpayment.create": max_cents: <=50000`} {
			files, name := company(size), fmt.Sprint(size)
			if policy != "" {
				files["policy/money.cue"], name = policy, name+"-with-policy"
			}
			b.Run("cold/"+name, func(b *testing.B) {
				tree := files.Tree()
				b.ReportAllocs()
				for b.Loop() {
					if _, found := build(b, tree, nil); len(found) > 0 {
						b.Fatal(found[0])
					}
				}
			})
			b.Run("one-file/"+name, func(b *testing.B) {
				previous, _ := build(b, files.Tree(), nil)
				tree := files.With(schematest.Files{"employees/clerk-7/controls.yaml": "mode: ask"}).Tree()
				b.ReportAllocs()
				for b.Loop() {
					build(b, tree, previous)
				}
			})
		}
	}
}
