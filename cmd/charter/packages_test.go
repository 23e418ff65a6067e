package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/model/modeltest"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/reconcile/hire"
	"github.com/charter-controller/charter/reconcile/hire/market"
	"github.com/charter-controller/charter/reconcile/source"
	"github.com/charter-controller/charter/schema"
)

const ownMarketplace = "../../examples/marketplace"

// TestEachEmployeeIsHiredAndWorks tries Charter's own employees, by their codes.
// With CHARTER_TRY_PACKAGES, it tries those in that folder instead, by their paths.
func TestEachEmployeeIsHiredAndWorks(t *testing.T) {
	t.Parallel()
	theirs := os.Getenv("CHARTER_TRY_PACKAGES")
	packages := packagesUnder(t, cmp.Or(theirs, ownMarketplace))
	employees := slices.DeleteFunc(slices.Clone(packages), func(p *market.Package) bool { return p.Kind != schema.KindEmployee })
	if len(employees) == 0 {
		t.Fatal("the folder has no employee")
	}
	for _, p := range employees {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			if theirs != "" {
				tryByPath(t, p, packages)
			} else {
				tryByCode(t, p.Name)
			}
		})
	}
}

func packagesUnder(t *testing.T, root string) (found []*market.Package) {
	err := filepath.WalkDir(root, func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		entries, err := os.ReadDir(path)
		if _, is := market.KindOfFolder(entries); err != nil || !is {
			return err
		}
		p, err := market.ReadFolder(path)
		found = append(found, p)
		return cmp.Or(err, filepath.SkipDir)
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// leftToDo matches the warnings that a fresh hire may have.
var leftToDo = regexp.MustCompile("can't run until you (connect|set) |`abilities` in its controls.yaml can add web")

func tryByCode(t *testing.T, name string) {
	story, told := employeeStories[name]
	if !told {
		t.Fatal("it has no entry in employeeStories")
	}
	tr := newTrial(t, story.model)
	tr.employee = name
	change := tr.hire(ownCode(t, "employees/"+name))
	for _, warning := range tr.warnings() {
		if !leftToDo.MatchString(warning) {
			t.Errorf("a fresh hire has the warning: %s", warning)
		}
	}
	var needs []string
	for _, step := range change.ToConnect {
		need, _, _ := strings.Cut(step, " for ")
		needs = append(needs, need)
	}
	if !slices.Equal(needs, story.needs) {
		t.Fatalf("it asks to be connected to %q, want %q", change.ToConnect, story.needs)
	}
	tr.connectAsTold(change)
	story.play(tr)
	for _, w := range ask[client.Status](tr.person, "status").Workflows {
		if !slices.ContainsFunc(tr.awaitRuns(w.Name, 0), func(r client.Run) bool { return r.State == "succeeded" }) {
			t.Errorf("its story never takes %s to the end", w.Name)
		}
	}
}

// tryByPath knows nothing of the job, so it makes up the inputs, and the skills that the folder lacks.
func tryByPath(t *testing.T, p *market.Package, others []*market.Package) {
	tr := newTrial(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })
	tr.employee = p.Name
	words := []string{p.Source}
	for _, in := range p.Inputs {
		if in.Required && in.Default == nil {
			value := cmp.Or(map[string]string{"number": "1", "checkbox": "true"}[in.Type], "example")
			if len(in.Options) > 0 {
				value = in.Options[0].Text
			}
			words = append(words, "--input", in.Key+"="+value)
		}
	}
	needs, err := p.Needs()
	if err != nil {
		t.Fatal(err)
	}
	supplied, madeUp := map[string]bool{}, 0
	for _, need := range needs {
		if supplied[need.Name] {
			continue
		}
		supplied[need.Name] = true
		if i := slices.IndexFunc(others, func(o *market.Package) bool { return o.Kind == need.Kind && o.Name == need.Name }); i >= 0 {
			tr.hire(others[i].Source)
		} else if need.Kind == schema.KindSkill {
			tr.write("skills/"+need.Name+"/SKILL.md", fmt.Sprintf("---\nname: %s\ndescription: Stands in for a skill.\n---\nDo it well.\n", need.Name))
			madeUp++
		}
	}
	tr.connectAsTold(tr.hire(words...))
	for name, content := range p.Files {
		if tr.read(p.Folder()+"/"+name) != string(content) {
			t.Errorf("%s was changed", name)
		}
	}
	tr.commit("Hire")
	tr.s = tr.host()
	workflows := ask[client.Status](tr.person, "status").Workflows
	for _, w := range workflows {
		tr.want(tr.run(w.Name), "succeeded")
	}
	t.Logf("%s: %d workflows ran, in %d requests to the model; %d of the %d packages that it requires were made up",
		p.Name, len(workflows), len(tr.model.Requests()), madeUp, len(supplied))
}

func ownCode(t *testing.T, folder string) string {
	content, err := os.ReadFile(filepath.Join(ownMarketplace, schema.IndexFile))
	if err != nil {
		t.Fatal(err)
	}
	index, _ := schema.ParseIndex(content)
	i := slices.IndexFunc(index.Packages, func(l schema.Listing) bool { return l.Path == "packages/"+folder })
	if i < 0 {
		t.Fatalf("the index doesn't list %s", folder)
	}
	return index.Packages[i].Code
}

func TestOurPackagesUseEveryDepartmentTriggerAndNode(t *testing.T) {
	t.Parallel()
	files := map[string][]byte{"charter.yaml": []byte("name: All\n")}
	used := map[string]bool{}
	for _, p := range packagesUnder(t, ownMarketplace) {
		used[p.Department] = true
		for name, content := range p.Files {
			if p.Kind != schema.KindCollection {
				files[p.Folder()+"/"+name] = content
			}
		}
	}
	tree, err := source.Overlay(nil, files)
	if err != nil {
		t.Fatal(err)
	}
	company, problems, err := schema.Load(tree, nil)
	if err != nil || problems.HasErrors() {
		t.Fatal(err, problems)
	}
	var steps []*schema.Step
	for _, w := range company.Workflows {
		steps = append(steps, w.Steps...)
	}
	for _, e := range company.Employees {
		for _, w := range e.Workflows {
			used[string(w.Trigger.Type)], steps = true, append(steps, w.Steps...)
		}
	}
	for _, step := range steps {
		used[string(step.Type)] = true
	}
	for _, want := range slices.Concat(schema.Choices("#Department"),
		strings.Fields("schedule heartbeat watch folder event webhook manual"),
		strings.Fields("model command condition loop http wait operation decide expert")) {
		if !used[want] {
			t.Errorf("no package has %s, only %q", want, slices.Sorted(maps.Keys(used)))
		}
	}
}

// trial is a minimal company with a scripted model, whose owner approves whatever asks.
type trial struct {
	*person
	t        *testing.T
	s        *server
	model    *modeltest.Server
	employee string
}

var buildCalendar = sync.OnceValue(func() error { return goBuild(binDir, "../charter-calendar") })

func newTrial(t *testing.T, script func(modeltest.Request) modeltest.Reply) *trial {
	if err := buildCalendar(); err != nil {
		t.Fatal(err)
	}
	dana := newPerson(t, "dana")
	dana.must("charter", "init", dana.dir, "--owner", "dana", "--minimal")
	return &trial{person: dana, t: t, model: dana.think("anthropic", script)}
}

func (tr *trial) hire(args ...string) hire.Change {
	tr.t.Helper()
	return ask[hire.Change](tr.person, append([]string{"hire"}, args...)...)
}

var connectAdvice = regexp.MustCompile(`charter connect [^,]+`)

func (tr *trial) connectAsTold(change hire.Change) {
	for _, step := range change.ToConnect {
		if command := connectAdvice.FindString(step); command != "" {
			tr.must(strings.Fields(command)...)
		}
	}
}

func (p *person) warnings() (messages []string) {
	p.t.Helper()
	for _, d := range ask[struct{ Diagnostics []struct{ Message string } }](p, "check").Diagnostics {
		messages = append(messages, d.Message)
	}
	return messages
}

// open serves the company, which must lack nothing by now, with these controls for the employee.
func (tr *trial) open(controls string) {
	tr.t.Helper()
	tr.write("employees/"+tr.employee+"/controls.yaml", controls)
	if warnings := tr.warnings(); len(warnings) > 0 {
		tr.t.Fatalf("once it is connected, there are still warnings: %q", warnings)
	}
	tr.commit("Hire")
	tr.s = tr.host()
}

func (tr *trial) run(workflow string, inputs ...string) client.Run {
	tr.t.Helper()
	words := []string{"run", tr.employee, workflow}
	for _, input := range inputs {
		words = append(words, "--input", input)
	}
	id := ask[client.Run](tr.person, words...).ID
	return tr.finish(workflow, func(runs []client.Run) int {
		return slices.IndexFunc(runs, func(r client.Run) bool { return r.ID == id })
	})
}

func (tr *trial) want(r client.Run, state string, says ...string) {
	tr.t.Helper()
	wantRun(tr.t, r, state, says...)
}

// nth returns a workflow's run, counted from 1, once it has ended.
func (tr *trial) nth(workflow string, n int) client.Run {
	tr.t.Helper()
	return tr.finish(workflow, func(newestFirst []client.Run) int { return len(newestFirst) - n })
}

func (tr *trial) finish(workflow string, pick func([]client.Run) int) (r client.Run) {
	tr.t.Helper()
	api, ctx := tr.api(), tr.t.Context()
	eventually(tr.t, "a run of "+workflow+" ends", func() bool {
		items, err := api.Inbox(ctx)
		for _, item := range items {
			if item.Kind == "ask" && err == nil {
				_, err = api.Answer(ctx, item.ID, client.Answer{Answer: "approved"})
			}
		}
		runs, listErr := api.Runs(ctx, client.RunFilter{Workflow: workflow, Limit: 100})
		if i := pick(runs); i >= 0 && err == nil {
			r, err = api.Run(ctx, runs[i].ID, "")
		}
		if err := cmp.Or(err, listErr); err != nil {
			tr.t.Fatal(err)
		}
		return run.State(r.State).Ended()
	})
	return r
}

// files is the person in the controller's state folder.
func (tr *trial) files(folder string) *person {
	there := *tr.person
	there.dir = filepath.Join(tr.s.state, folder)
	return &there
}

func (tr *trial) workspace() *person { return tr.files("workspaces/" + tr.employee) }

// kept returns the content of the files that match a pattern in the state, and fails unless there are so many.
func (tr *trial) kept(pattern string, want int) (all string) {
	tr.t.Helper()
	paths, _ := filepath.Glob(filepath.Join(tr.s.state, pattern))
	for _, path := range paths {
		all += tr.files("").read(strings.TrimPrefix(path, tr.s.state))
	}
	if len(paths) != want {
		tr.t.Fatalf("%d files match %s, want %d:\n%s", len(paths), pattern, want, all)
	}
	return strings.NewReplacer("=\r\n", "", "\r\n ", "").Replace(all) // mail and calendars fold long lines
}

func (tr *trial) sent(want int) string {
	tr.t.Helper()
	return tr.kept("accounts/*/sent/*/*", want)
}

func (tr *trial) receive(message string) {
	tr.t.Helper()
	tr.must("sh", "-c", `printf %s "$1" | MAIL_DIR=$2 charter-mail deliver`, "sh", message, filepath.Join(tr.s.state, "accounts", "mail"))
}

// awaitWatch waits until mail that arrives will be announced.
func (s *server) awaitWatch() {
	eventually(s.owner.t, "the watch has begun", func() bool {
		marks, _ := filepath.Glob(filepath.Join(s.state, "accounts", "*", "watch-*.began"))
		return len(marks) > 0
	})
}
