package run

import (
	"context"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

func TestATurnThatWasQueuedBeforeTheClockWentBackIsTaken(t *testing.T) {
	taken := make(chan struct{})
	b := start(t, time.Hour, func(context.Context, *Run) (Outcome, error) { close(taken); return Outcome{State: Succeeded}, nil })
	b.update(func(tx *store.Tx) error {
		if err := b.Create(tx, &Run{Kind: KindWorkflow, Employee: "ada", Workflow: "bills", Concurrency: 1}); err != nil {
			return err
		}
		_, err := tx.Exec(`UPDATE river_job SET scheduled_at = '2200-01-01 00:00:00'`)
		return err
	})
	if err := b.queue.rewindJobs(t.Context()); err != nil {
		t.Fatal(err)
	}
	select {
	case <-taken:
	case <-time.After(time.Minute):
		t.Fatal("it still waits for its time")
	}
}
