package inbox

import (
	"context"

	"github.com/charter-controller/charter/controller/store"
)

// Backlog is how much of one kind waits, and since when.
type Backlog struct {
	Kind   Kind
	Items  int
	Oldest store.Time
}

// Backlogs has an entry for each kind, even if none of it waits.
func Backlogs(ctx context.Context, from store.Reader) ([]Backlog, error) {
	return store.All(ctx, from, func(b *Backlog) []any { return []any{&b.Kind, &b.Items, &b.Oldest} },
		`WITH kinds (kind) AS (VALUES ($1), ($2), ($3), ($4), ($5), ($6))
		SELECT kinds.kind, count(seq), min(created_at) FROM kinds LEFT JOIN inbox ON inbox.kind = kinds.kind AND answer = '' GROUP BY kinds.kind`,
		KindAsk, KindUnknown, KindNotice, KindProposal, KindConnect, KindHeld)
}

// CountUpTo counts what waits, and stops at a limit.
func CountUpTo(ctx context.Context, from store.Reader, limit int) (count int, err error) {
	err = from.QueryRowContext(ctx, `SELECT count(*) FROM (SELECT 1 FROM inbox WHERE answer = '' LIMIT $1) AS waiting`, limit).Scan(&count)
	return count, err
}
