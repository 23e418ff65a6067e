package schema_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestWhichSecretsAreNewSinceACompany(t *testing.T) {
	const sealed = "age-encryption.org/v1\n"
	hook := func(secret string) string {
		return `{"workflows": {"w": {"trigger": {"type": "webhook", "secret": "` + secret + `"}, "description": "x"}}}`
	}
	files := schematest.Files{
		"employees/a/agent.json": hook("env:A"), "employees/b/agent.json": hook("age:b"), "secrets/b.age": sealed,
		"connections/c.yaml": "mcp: {command: [x]}\nfor: [a]\nsecrets: {C: 'env:C'}",
	}
	before := schematest.Load(t, files)
	for name, c := range map[string]struct {
		edit schematest.Files
		want string
	}{
		"a note":         {schematest.Files{"README.md": "Hello."}, "[]"},
		"a hook":         {schematest.Files{"employees/a/agent.json": hook("env:NEW")}, "[env:NEW]"},
		"a sealed value": {schematest.Files{"secrets/b.age": sealed + "x"}, "[age:b env:A env:C]"},
		"a connection":   {schematest.Files{"connections/c.yaml": "mcp: {command: [x]}\nfor: [a]\nsecrets: {C: 'env:D'}"}, "[age:b env:A env:D]"},
	} {
		after, _, err := schema.Load(files.With(c.edit).Tree(), before)
		if err != nil {
			t.Fatal(err)
		}
		var got []schema.SecretRef
		for _, use := range after.SecretUsesSince(before) {
			got = append(got, use.Reference)
		}
		if slices.Sort(got); fmt.Sprint(got) != c.want {
			t.Errorf("after %s: got %s, want %s", name, got, c.want)
		}
	}
}
