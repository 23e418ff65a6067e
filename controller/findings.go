package controller

import (
	"bytes"
	"context"
	"encoding/json"
	"sync/atomic"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger"
	"github.com/charter-controller/charter/controller/trigger/health"
	"github.com/charter-controller/charter/reconcile"
)

// findings is what only the leader sees. It stores them, so that every node shows the same. Nothing is decided by them.
type findings struct {
	Triggers      trigger.Findings        `json:"triggers"`
	Forge         reconcile.ForgeFindings `json:"forge"`
	NotifyProblem string                  `json:"notify_problem,omitempty"`
}

const topicFindings store.Topic = "findings"

// shareFindings stores this node's findings while it leads, and otherwise adopts the leader's.
func (c *Controller) shareFindings(ctx context.Context) {
	var adopted atomic.Bool
	c.DB.Hear(topicFindings, func(string) { adopted.Store(false) })
	for stored := []byte(nil); ; {
		began := time.Now()
		if !c.Reconciler.Standby.Load() {
			stored = c.storeFindings(ctx, stored)
		} else if !adopted.Swap(true) && !c.adoptFindings(ctx) {
			adopted.Store(false)
		}
		// A large company's are stored less often, so that this never takes much of the writer's time.
		if !health.Sleep(ctx, min(max(time.Second, 50*time.Since(began)), store.Lease)) {
			return
		}
	}
}

// storeFindings returns what is now stored. The next round mends a failure.
func (c *Controller) storeFindings(ctx context.Context, stored []byte) []byte {
	found, _ := json.Marshal(findings{c.Triggers.Findings(), c.Reconciler.ForgeFindings(), c.Notifier.Problem()}) // they hold only plain values
	if bytes.Equal(found, stored) {
		return stored
	}
	err := c.DB.Update(ctx, func(tx *store.Tx) error {
		tx.Tell(topicFindings, "")
		_, err := tx.Exec(`UPDATE cluster SET findings = $1`, found)
		return err
	})
	if err != nil {
		return nil
	}
	return found
}

func (c *Controller) adoptFindings(ctx context.Context) (adopted bool) {
	var f findings
	if c.DB.QueryRowContext(ctx, `SELECT coalesce(findings, '{}') FROM cluster`).Scan(store.JSON(&f)) != nil || !c.Reconciler.Standby.Load() {
		return false
	}
	c.Triggers.Adopt(f.Triggers)
	c.Reconciler.AdoptForge(f.Forge)
	c.Notifier.Adopt(f.NotifyProblem)
	return true
}
