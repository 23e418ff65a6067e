package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestTheMapLeadsFromOutsideInputToAnAct(t *testing.T) {
	const wait = `"activities": [{"id": "a", "type": "wait", "params": {"duration": 1}}]`
	const listener = `{"requires": {"interfaces": ["ledger"]}, "workflows": {"hear": {"trigger": {"type": "event", "sources": ["bill.came"]}, ` + wait + `}}}`
	files := schematest.Files{
		"employees/desk/agent.json":     `{"workflows": {"form": {"trigger": {"type": "webhook"}, "emit": "bill.came", ` + wait + `}}}`,
		"employees/payer/agent.json":    listener,
		"employees/payer/controls.yaml": "operations: {ledger.bill.create: always}",
	}
	for i := range 9 {
		files[fmt.Sprintf("employees/clerk-%d/agent.json", i)] = listener
	}
	m := new(plan.Planner).MapOf(build(t, files, nil))

	if !slices.Equal(m.Exposed, []string{"payer"}) {
		t.Errorf("exposed: %q", m.Exposed)
	}
	for slug, want := range map[string]string{
		"payer":   "[{outside hook form} {employee desk} {channel bill.came} {employee payer} {act ledger.bill.create}]",
		"clerk-0": "[{outside hook form} {employee desk} {channel bill.came} {employee clerk-0}]",
		"nobody":  "[]",
	} {
		if got := fmt.Sprint(m.Path(slug)); got != want {
			t.Errorf("%s: %s, want %s", slug, got, want)
		}
	}
	in, _ := m.Ways("payer")
	_, out := m.Ways("desk")
	ways := fmt.Sprint(in, out)
	for _, want := range []string{"{bill.came true [desk] 1}", "{bill.came true [clerk-0 clerk-1 clerk-2 clerk-3] 10}", "{a message false [clerk-0 clerk-1 clerk-2 clerk-3] 10}"} {
		if !strings.Contains(ways, want) {
			t.Errorf("want %s in %s", want, ways)
		}
	}
}
