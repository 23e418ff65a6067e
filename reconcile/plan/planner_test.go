package plan

import (
	"fmt"
	"testing"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestAPlannerForgetsEventsThatAreLongGone(t *testing.T) {
	var planner Planner
	var live *revision.Revision
	for i := range 100 {
		wiring := fmt.Sprintf(`{"workflows": {"w": {"trigger": {"type": "manual"}, "description": "x", "emit": "step-%d.done"}}}`, i)
		var err error
		if live, err = revision.Build(t.Context(), schematest.Files{"employees/a/agent.json": wiring}.Tree(), live); err != nil {
			t.Fatal(err)
		}
		if planner.MapOf(live); len(planner.hubs) > 150 || len(planner.profiles) != len(live.Company.Employees) {
			t.Fatalf("after %d commits it holds %d hubs and %d profiles", i, len(planner.hubs), len(planner.profiles))
		}
	}
}
