package plan_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/schema"
)

// A field that no comparison reads would change with no sign-off. When this
// fails, make the plan report the new field, and then add its name here.
func TestThePlanKnowsEveryPartOfACompany(t *testing.T) {
	for _, part := range []struct {
		value  any
		fields string
	}{
		{schema.Company{}, "Commons Employees Teams Tests Policies Signoffs Secrets"},
		{schema.Commons{}, "Settings Layers Catalog Plugins Skills Workflows Connections Pins Packages"},
		{schema.Settings{}, "Name ID Timezone People SignoffsNeeded ControllerKey Models Defaults Forge SMTP Search Desktop Marketplaces Asks At"},
		{schema.Layers{}, "Laws Standards Texts Bounds"},
		{schema.Person{}, "Name Role Keys Contact At"},
		{schema.Model{}, "Provider Model URL ContextTokens OutputTokens Key At"},
		{schema.Forge{}, "Type Repository URL Token WebhookSecret At"},
		{schema.Defaults{}, "Mode ModeAt Abilities Budget"},
		{schema.Budget{}, "TokensPerRun TokensPerDay"},
		{schema.Limits{}, "MaxCents MaxCentsPerDay MaxPerDay Recipients Counterparties Hosts Until"},
		{schema.Employee{}, `Slug Name Description Department Persona Enabled Defaults Interfaces Plugins Ceiling Controls
			AcceptsFrom Without WantedSkills OwnSkills Inputs Timezone Memory Workflows Endpoints FirstTools Scopes
			PersonaDigest WiringDigest At WiringAt ControlsAt`},
	} {
		for field := range reflect.TypeOf(part.value).Fields() {
			if field.IsExported() && !slices.Contains(strings.Fields(part.fields), field.Name) {
				t.Errorf("does the plan report a change to %T.%s?", part.value, field.Name)
			}
		}
	}
}
