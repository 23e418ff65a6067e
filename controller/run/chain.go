package run

import (
	"context"

	"github.com/charter-controller/charter/controller/store"
)

// CountChain counts the runs that one run has set off, at any depth.
func CountChain(ctx context.Context, from store.Reader, root string) (count int, err error) {
	err = from.QueryRowContext(ctx, `SELECT count(*) FROM runs WHERE root = $1 AND depth > 0`, root).Scan(&count)
	return count, err
}

const inChain = `seq IN (SELECT seq FROM runs WHERE root = $1 AND depth > 0 UNION ALL SELECT seq FROM runs WHERE id = $1)`

// OpenInChain returns the runs of a chain that haven't ended.
func OpenInChain(ctx context.Context, from store.Reader, root string) ([]Run, error) {
	return store.All(ctx, from, (*Run).columns, `SELECT `+runColumns+` FROM runs WHERE `+inChain+` AND ended_at IS NULL ORDER BY seq`, root)
}

// InConversation returns the runs of a chain that belong to one conversation, the oldest first.
func InConversation(ctx context.Context, from store.Reader, conversation, root string) ([]Run, error) {
	return store.All(ctx, from, (*Run).columns, `SELECT `+runColumns+` FROM runs WHERE `+inChain+` AND conversation = $2 ORDER BY seq`, root, conversation)
}

// FirstOpenIn returns the run whose turn it is in a conversation, or nothing if all have ended.
func FirstOpenIn(ctx context.Context, from store.Reader, conversation string) (string, error) {
	ids, err := store.All(ctx, from, store.Column[string], `SELECT id FROM runs WHERE conversation = $1 AND conversation <> '' AND ended_at IS NULL ORDER BY seq LIMIT 1`, conversation)
	return append(ids, "")[0], err
}

// BusyBelow reports, of a run that was read as waiting, whether work further down its chain goes on, or it has moved on itself.
func BusyBelow(ctx context.Context, from store.Reader, r *Run) (busy bool, err error) {
	err = from.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM runs WHERE `+inChain+` AND state IN ('queued', 'running') AND depth > $2)
		OR EXISTS (SELECT 1 FROM runs WHERE id = $3 AND state <> 'waiting')`, r.Root, r.Depth, r.ID).Scan(&busy)
	return busy, err
}
