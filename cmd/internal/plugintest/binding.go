package plugintest

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/charter-controller/charter/schema/op"
)

// Binding returns the template of an operation, for the test of a plugin in a folder of cmd.
func Binding(t testing.TB, slug, operation string) *op.Template {
	t.Helper()
	var manifest struct{ InterfaceBindings map[string]string }
	content, err := os.ReadFile("../../company-template/plugins/" + slug + "/plugin.json")
	check(t, err)
	check(t, json.Unmarshal(content, &manifest))
	template, err := op.ParseTemplate(manifest.InterfaceBindings[slug+"."+operation])
	check(t, err)
	return template
}
