package plan_test

import (
	"testing"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestEffectsOfPinsAndRotations(t *testing.T) {
	const sealed = "age-encryption.org/v1\n"
	base := schematest.Files{
		"connections/notes.yaml": "mcp: {command: [notes]}\nfor: everyone\nsecrets: {A: 'age:own', B: 'age:shared'}\n",
		"pins/notes.json":        `{"tools": {"find": {"name": "find", "annotations": {"readOnlyHint": true}}}}`,
		"secrets/own.age":        sealed, "secrets/shared.age": sealed,
		"employees/a/agent.json": `{"workflows": {"w": {"description": "Go.", "trigger": {"type": "webhook", "secret": "age:shared"}}}}`,
	}
	build := func(files schematest.Files) *revision.Revision {
		built, err := revision.Build(t.Context(), files.Tree(), nil)
		if err != nil {
			t.Fatal(err)
		}
		return built
	}
	for _, c := range []struct {
		path, content, subject string
		want                   plan.Effect
	}{
		{"secrets/own.age", sealed + "new", "secret own", plan.Neutral},
		{"secrets/shared.age", sealed + "new", "secret shared", plan.Widens},
		{"pins/notes.json", `{"tools": {"find": {"name": "find", "annotations": {"readOnlyHint": false}}}}`, "pinned tool find of notes", plan.Widens},
		{"pins/notes.json", `{"tools": {}}`, "pinned tool find of notes", plan.Narrows},
		{"pins/notes.json", `{"tools": {"find": {"annotations": {"readOnlyHint": true}, "name": "find"}}}`, "files", plan.Neutral},
	} {
		changes := new(plan.Planner).Compare(build(base), build(base.With(schematest.Files{c.path: c.content}))).Changes
		if len(changes) != 1 || changes[0].Effect != c.want || changes[0].Subject != c.subject {
			t.Errorf("%s as %q gives %+v, want that %s %v", c.path, c.content, changes, c.subject, c.want)
		}
	}
}
