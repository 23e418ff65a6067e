package plugintest

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/schema/op"
)

// Manifest is a shipped plugin's plugin.json.
type Manifest struct {
	InterfaceBindings map[string]string
	Auth              struct{ ProfileDirEnv string }
	Capabilities      struct{ ConfigSchema []struct{ Key string } }
}

// ManifestOf is for the test of a plugin in a folder of cmd.
func ManifestOf(t testing.TB, slug string) (m Manifest) {
	t.Helper()
	content, err := os.ReadFile("../../company-template/plugins/" + slug + "/plugin.json")
	check(t, err)
	check(t, json.Unmarshal(content, &m))
	return m
}

// Binding returns the template of one of a plugin's operations.
func Binding(t testing.TB, slug, operation string) *op.Template {
	t.Helper()
	template, err := op.ParseTemplate(ManifestOf(t, slug).InterfaceBindings[slug+"."+operation])
	check(t, err)
	return template
}

// DeclaresItsSettings holds a manifest to the settings that its program lists when it is given an unknown one.
func DeclaresItsSettings(t testing.TB, slug string, run func(environ []string) error) {
	t.Helper()
	m, prefix := ManifestOf(t, slug), strings.ToUpper(slug)+"_"
	declared := []string{m.Auth.ProfileDirEnv}
	for _, setting := range m.Capabilities.ConfigSchema {
		declared = append(declared, setting.Key)
	}
	_, list, _ := strings.Cut(fmt.Sprint(run([]string{prefix + "UNKNOWN=1"})), "these are: ")
	taken := slices.DeleteFunc(strings.Split(list, ", "), func(name string) bool { return !strings.HasPrefix(name, prefix) })
	if slices.Sort(declared); !slices.Equal(declared, taken) {
		t.Errorf("plugin.json declares %q, and the program takes %q", declared, taken)
	}
}
