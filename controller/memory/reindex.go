package memory

import (
	"context"

	"github.com/charter-controller/charter/controller/memory/fulltext"
	"github.com/charter-controller/charter/controller/store"
)

// Reindex makes the index of the notes again.
func Reindex(ctx context.Context, tx *store.Tx) error {
	for after := int64(0); ; {
		page, err := read(ctx, tx, ` WHERE seq > $1 ORDER BY seq LIMIT 1000`, after)
		if err != nil || len(page) == 0 {
			return err
		}
		for _, n := range page {
			if err := fulltext.DropNote(tx, n.Seq); err != nil {
				return err
			} else if err := fulltext.AddNote(tx, n.Seq, n.Text, n.Shelf.key(), n.Shelf.holderKey()); err != nil {
				return err
			}
			after = n.Seq
		}
	}
}
