package inbox

import (
	"context"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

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
