package kb

import (
	"context"

	"github.com/charter-controller/charter/controller/store"
)

// Reindex makes the index of the articles again.
func Reindex(ctx context.Context, tx *store.Tx) error {
	ids, err := store.All(ctx, tx, store.Column[string], `SELECT id FROM articles`)
	for i := 0; i < len(ids) && err == nil; i++ {
		var a Article
		if a, err = Get(ctx, tx, ids[i]); err == nil {
			err = index(tx, a)
		}
	}
	return err
}
