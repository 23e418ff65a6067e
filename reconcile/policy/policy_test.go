package policy_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/grant"
	"github.com/charter-controller/charter/reconcile/policy"
	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

var update = flag.Bool("update", false, "rewrite what the stories want")

// staff is who every story's policy is held against.
var staff = schematest.Files{
	"employees/bookkeeper/controls.yaml": `department: accounting
interfaces: [ledger, mail]
operations:
  ledger.billpayment.create: {setting: always, max_cents: 50000, until: 2027-03-31}
  mail.message.send: {setting: always, recipients: ["@alder.example"]}
`,
	"employees/bookkeeper/agent.json": `{"workflows": {
  "digest": {"trigger": {"type": "manual"}, "description": "Sum up the day."}}}`,
	"employees/buyer/controls.yaml": `department: operations
mode: full_access
abilities: [web, shell, chat]
interfaces: [ledger, mail]
operations:
  ledger.billpayment.create: always
budget: {tokens_per_day: 9000000}
`,
	"employees/greeter/controls.yaml": "mode: ask\naccepts_from: [buyer]\n",
}

func check(t testing.TB, files schematest.Files) schema.Diagnostics {
	company := schematest.Load(t, files)
	grants, _ := grant.Compile(company, nil)
	found, err := policy.Check(t.Context(), company, grants, company.Employees)
	if err != nil {
		t.Fatal(err)
	}
	return found.Sorted()
}

func TestStories(t *testing.T) {
	schematest.RunStories(t, *update, func(t *testing.T, files schematest.Files) schema.Diagnostics {
		return check(t, staff.With(files))
	})
}

func TestRunawayPolicyIsRefused(t *testing.T) {
	doubling := "_a0: \"0123456789abcdef\"\n"
	for i := range 40 {
		doubling += fmt.Sprintf("_a%d: _a%d + _a%d\n", i+1, i, i)
	}
	for name, text := range map[string]string{
		"memory": doubling + "#Employee: name: !=_a40",
		"time":   "import \"list\"\n_r: list.Range(0, 999, 1)\n#Employee: _x: [for a in _r for b in _r for c in _r if a < 0 {a}]",
	} {
		t.Run(name, func(t *testing.T) {
			got := schematest.Lines(check(t, staff.With(schematest.Files{"policy/p.cue": text})))
			if !strings.HasPrefix(got, "policy/p.cue: the policy can't be evaluated: it takes more than") {
				t.Errorf("got %.300q", got)
			}
		})
	}
}

func TestCancellingIsNoFaultOfTheFiles(t *testing.T) {
	company := schematest.Load(t, staff.With(schematest.Files{"policy/p.cue": `#Employee: mode: "ask"`}))
	grants, _ := grant.Compile(company, nil)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if found, err := policy.Check(ctx, company, grants, company.Employees); !errors.Is(err, context.Canceled) || found != nil {
		t.Errorf("got %v, %v", found, err)
	}
}
