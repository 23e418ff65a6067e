//go:build servers

package run

import (
	"context"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/store/storetest"
)

func TestMain(m *testing.M) { storetest.OnPostgres(m) }

func TestATurnWhoseJobWentToAnotherNodeIsOfferedAgain(t *testing.T) {
	b := start(t, time.Hour, func(context.Context, *Run) (Outcome, error) { return Outcome{State: Succeeded}, nil })
	r := &Run{Kind: KindWorkflow, Employee: "ada", Workflow: "w", Concurrency: 1, State: Running}
	b.update(func(tx *store.Tx) error { return (&FirstTurn{engine: b.Engine, run: r}).Begin(tx) }) // which has no job
	nudge(b.nodeLeft)
	b.reaches(r.ID, Succeeded)
}
