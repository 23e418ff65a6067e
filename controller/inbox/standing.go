package inbox

import (
	"context"
	"time"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/store"
)

// Public is the item as people are shown it.
func (i *Item) Public() client.Item {
	return client.Item{
		ID: i.ID, Kind: string(i.Kind), Employee: i.Employee, Operation: i.Operation, Args: i.Args, Summary: i.Summary,
		Reason: i.Reason, At: i.At, OwnerOnly: i.OwnerOnly, Run: i.Run, CreatedAt: i.CreatedAt.Time, Answer: string(i.Answer),
	}
}

// Standing returns the items that stand while their cause does.
func Standing(ctx context.Context, from store.Reader) ([]Item, error) {
	return find(ctx, from, `answer = '' AND kind IN ('connect', 'held')`)
}

// Clear withdraws a standing item whose cause has passed.
func Clear(tx *store.Tx, id string) error {
	_, err := tx.Exec(`UPDATE inbox SET answer = $2, answered_at = $3 WHERE id = $1`, id, Withdrawn, store.Now())
	return err
}

// News is what waits for one person.
type News struct {
	Items []Item // the oldest few
	Count int
	Last  int64 // the sequence number of the newest
}

// NewsFor returns the items after a sequence number, and raised before a time,
// that are an owner's business, or else an approver's.
func NewsFor(ctx context.Context, from store.Reader, owner bool, after int64, before time.Time, most int) (news News, err error) {
	const theirs = `answer = '' AND seq > $1 AND created_at <= $2 AND ($3 = 1 OR kind IN ('ask', 'unknown') AND owner_only = 0)`
	cutoff := store.Time{Time: before}
	err = from.QueryRowContext(ctx, `SELECT count(*), coalesce(max(seq), 0) FROM inbox WHERE `+theirs, after, cutoff, owner).Scan(&news.Count, &news.Last)
	if err == nil && news.Count > 0 {
		news.Items, err = find(ctx, from, theirs+` AND seq <= $4 ORDER BY seq LIMIT $5`, after, cutoff, owner, news.Last, most)
	}
	return news, err
}
