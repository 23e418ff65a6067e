package dispatch

import (
	"fmt"
	"testing"

	"github.com/charter-controller/charter/schema"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestOnlyTheLinesThatAChainCanReachCountAgainstIt(t *testing.T) {
	files := schematest.Files{}
	for i := range MaxDepth + 3 {
		files[fmt.Sprintf("employees/e%02d/agent.json", i)] = fmt.Sprintf(`{"workflows": {"pass": {"description": "Pass it on.",
			"trigger": {"type": "event", "sources": ["link%d"]}, "emit": "link%d"}}}`, i, i+1)
	}
	company := schematest.Load(t, files)
	first := company.Employee("e00")
	lines := downstream(company, schema.Listener{Employee: first, Workflow: first.Workflow("pass")})
	if last := lines[len(lines)-1].Employee.Slug; len(lines) != 1+MaxDepth || last != fmt.Sprintf("e%02d", MaxDepth) {
		t.Fatalf("there are %d lines, and the last is %s's", len(lines), last)
	}
}
