package inbox

import (
	"context"

	"github.com/charter-controller/charter/controller/store"
)

// Standing returns the items that stand while their cause does.
func Standing(ctx context.Context, from store.Reader) ([]Item, error) {
	return find(ctx, from, `answer = '' AND kind IN ('connect', 'held')`)
}

// Clear withdraws a standing item whose cause has passed.
func Clear(tx *store.Tx, id string) error {
	_, err := tx.Exec(`UPDATE inbox SET answer = $2, answered_at = $3 WHERE id = $1`, id, Withdrawn, store.Now())
	return err
}
