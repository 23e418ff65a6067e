package grant_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomSetting(random *rand.Rand) string {
	if setting := oneOf(random, "always", "approval", "blocked", "", "", ""); setting != "" {
		return setting
	}
	setting := "{setting: always"
	for _, choices := range [][]string{
		{"max_cents: 10", "max_cents: 20"}, {"max_cents_per_day: 10", "max_cents_per_day: 30"}, {"max_per_day: 1", "max_per_day: 2"},
		{"until: 2027-01-01", "until: 2027-01-02"}, {"recipients: []", "recipients: [a@x.example]", `recipients: ["@x.example"]`},
		{"counterparties: [oak]", "counterparties: [oak, elm]"}, {"hosts: [a.x.example]", "hosts: [.x.example]", "hosts: [.example]"}, {"otherwise: blocked"},
	} {
		if random.IntN(4) == 0 {
			setting += ", " + oneOf(random, choices...)
		}
	}
	return setting + "}"
}

// TestCoversIsSound compares every pair of many employees, on many calls.
func TestCoversIsSound(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	operations := []string{"kiln.heat.get", "kiln.door.shut", "kiln.firing.start", "kiln.gas.buy", "plugin.p.exec"}
	files := schematest.Files{"catalog.yaml": catalog, "plugins/p/plugin.json": `{"slug": "p", "interfaceBindings": {"kiln.door.shut": "x"}}`}
	for i := range 150 {
		text := fmt.Sprintf("mode: %s\ninterfaces: [kiln]\noperations:\n", oneOf(random, modes...))
		for _, operation := range operations {
			if random.IntN(4) > 0 {
				text += "  " + operation + ": " + randomSetting(random) + "\n"
			}
		}
		files[fmt.Sprintf("employees/e%d/controls.yaml", i)] = text
		files[fmt.Sprintf("employees/e%d/agent.json", i)] = oneOf(random, "{}", "{}", "{}", `{"ceiling": {"`+oneOf(random, operations...)+`": "approval"}}`)
	}
	calls := make([]grant.Call, 400)
	for i := range calls {
		fields := slices.DeleteFunc([]string{
			oneOf(random, "", `"amountCents": 5`, `"amountCents": 15`, `"amountCents": 25`), oneOf(random, "", `"to": "a@x.example"`, `"to": "b@x.example"`),
			oneOf(random, "", `"vendor": "oak"`, `"vendor": "elm"`), oneOf(random, "", `"host": "a.x.example"`, `"host": "b.x.example"`, `"host": "y.example"`),
		}, func(field string) bool { return field == "" })
		calls[i] = grant.Call{
			Args: measure(t, "{"+strings.Join(fields, ",")+"}"), Mode: oneOf(random, modes...),
			Day: oneOf(random, "2027-01-01", "2027-01-02", "2027-01-03"), Used: grant.Usage{Calls: random.Int64N(3), Cents: random.Int64N(20)},
		}
	}
	company := schematest.Load(t, files)
	table, _ := grant.Compile(company, nil)
	betweenLimits := 0
	for _, operation := range operations {
		authorities, verdicts := make([]grant.Authority, len(company.Employees)), make([][]grant.Verdict, len(company.Employees))
		for i, e := range company.Employees {
			authorities[i] = table.Grant(e.Slug, operation).Authority()
			for _, call := range calls {
				call.Employee, call.Operation, call.Mode = e.Slug, operation, min(call.Mode, e.Mode)
				verdict := table.Decide(call).Verdict
				if call.Mode == e.Mode && verdict != authorities[i].Within && verdict != authorities[i].Past {
					t.Fatalf("%+v gets %s, but its grant is %s", call, verdict, authorities[i])
				}
				verdicts[i] = append(verdicts[i], verdict)
			}
		}
		for i, a := range authorities {
			for j, b := range authorities {
				if !a.Covers(b) {
					if i == j {
						t.Fatalf("%s doesn't cover itself", a)
					}
					continue
				}
				if i != j && a.Limits != nil && b.Limits != nil {
					betweenLimits++
				}
				for k := range calls {
					if verdicts[j][k] > verdicts[i][k] {
						t.Fatalf("on %s, %q (%+v) covers %q (%+v), which is looser for %+v", operation, a, a, b, b, calls[k])
					}
				}
			}
		}
	}
	if betweenLimits < 100 {
		t.Errorf("only %d pairs with limits were covered, which shows little", betweenLimits)
	}
}

func TestAuthorityInWords(t *testing.T) {
	table := compile(t, schematest.Files{controls: "interfaces: [ledger]\noperations: {" + pay + ": {setting: always, max_cents: 50005, counterparties: [Oak, Elm], until: 2027-03-31}}"})
	if got := table.Grant("e", pay).Authority().String(); got != "unattended, up to 500.05, only with elm or oak, until 2027-03-31; otherwise asks an owner" {
		t.Errorf("got %q", got)
	}
}

func TestJobListsAllThatIsNotDenied(t *testing.T) {
	company := schematest.Load(t, schematest.Files{
		"plugins/p/plugin.json":  `{"slug": "p", "interfaceBindings": {"mail.inbox.read": "x"}}`,
		"connections/files.yaml": "mcp: {command: [x]}\nfor: [e]\ntools: {search: drive.file.search}",
		"catalog.yaml":           "operations: {mcp.files.stat: read}",
		wiring:                   `{"requires": {"interfaces": ["ledger"], "plugins": ["p"]}}`,
	})
	table, _ := grant.Compile(company, nil)
	job := table.Job("e")
	for name := range company.Catalog.Operations {
		if denied := table.Decide(grant.Call{Employee: "e", Operation: name, Mode: schema.ModeAsk}).Verdict == grant.Deny; denied == slices.Contains(job, name) {
			t.Errorf("%s: denied is %v, and so is being in the job", name, denied)
		}
	}
}
