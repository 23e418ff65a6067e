package connection_test

import (
	"testing"

	"github.com/charter-controller/charter/controller/connection"
	"github.com/charter-controller/charter/schema/schematest"
)

func TestCountsFollowRepairsPinsAndRemovals(t *testing.T) {
	f := newFixture(t, stdio(t, "s", "", ""))
	healthyWith := func(what string, repairs int64, withheld int) {
		f.await(what, func(connection.Status) bool {
			c := f.Counts()
			return c.ByState[connection.Healthy] == 1 && c.Repairs == repairs && c.Withheld == withheld
		})
	}
	healthyWith("a first start, which is no repair, is counted", 0, 0)
	_, _ = f.call("s", "crash")
	healthyWith("the repair is counted", 1, 0)
	f.push(schematest.Files{"pins/s.json": `{"tools": {}}`})
	healthyWith("the tool that lost its pin is counted", 1, 1)

	f.push(stdio(t, "s", "", "stages: [dev]"))
	if c := f.Counts(); c.Withheld != 0 || c.ByState[connection.Starting] != 0 || c.ByState[connection.Healthy] != 0 || c.ByState[connection.Unhealthy] != 0 {
		t.Errorf("a connection that is gone is still counted: %+v", c)
	}
}
