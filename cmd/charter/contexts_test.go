package main

import (
	"testing"

	"github.com/charter-controller/charter/controller/client"
)

func TestEachContextHasItsOwnWorkspace(t *testing.T) {
	t.Parallel()
	dana := found(t)
	dana.employ("clerk", `{"memory": {"context_isolated": true}, "workflows": {"count": {"trigger": {"type": "manual"},
		"activities": [{"id": "do", "type": "command", "params": {"command": "printf x >>tally; cat tally"}}]}}}`, "")
	dana.commit("Add a clerk")
	dana.host()
	for _, turn := range [][2]string{{"smith", "x"}, {"../jones", "x"}, {"smith", "xx"}} {
		if r := ask[client.Run](dana, "run", "clerk", "count", "--wait", "--context", turn[0]); r.Output != turn[1] {
			t.Errorf("%s counted %q, want %q (%s)", turn[0], r.Output, turn[1], r.Reason)
		}
	}
}
