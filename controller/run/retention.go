package run

import (
	"context"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

func (e *Engine) dropOld(ctx context.Context, retention time.Duration) {
	for {
		if err := e.DropEndedBefore(ctx, time.Now().Add(-retention)); err != nil && ctx.Err() == nil {
			e.log.Warn("can't drop old runs", "error", err)
		}
		select {
		case <-time.After(min(max(retention/2, time.Second), time.Hour)):
		case <-ctx.Done():
			return
		}
	}
}

// DropEndedBefore removes runs with their steps, and the stored outputs that no
// other run uses. It works in small transactions, so that live runs get between them.
func (e *Engine) DropEndedBefore(ctx context.Context, cutoff time.Time) error {
	for more := e.db.TrustsClock(); more; {
		err := e.db.Update(ctx, func(tx *store.Tx) error {
			ids, err := store.All(ctx, tx, store.Column[string],
				`DELETE FROM runs WHERE seq IN (SELECT seq FROM runs WHERE ended_at < $1 AND has_turn = 0 LIMIT 200) RETURNING id`, store.Time{Time: cutoff})
			more = len(ids) > 0
			for _, id := range ids {
				if err == nil {
					_, err = tx.Exec(`DELETE FROM blobs WHERE hash IN (SELECT hash FROM blob_uses WHERE run_id = $1)
						AND NOT EXISTS (SELECT 1 FROM blob_uses WHERE blob_uses.hash = blobs.hash AND run_id <> $1)`, id)
				}
				if err == nil {
					_, err = tx.Exec(`DELETE FROM blob_uses WHERE run_id = $1`, id)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
