package journal

import (
	"context"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

// Habit is how one employee's calls of one operation have gone.
type Habit struct {
	Employee, Operation            string
	Unattended, Approved, Rejected int

	since store.Time
	first int64 // no entry before this one counts
}

// Habits sums up the journal from a time on.
func Habits(ctx context.Context, from store.Reader, since time.Time) ([]Habit, error) {
	first, last, err := span(ctx, from, since, time.Time{})
	if err != nil {
		return nil, err
	}
	cutoff := store.Time{Time: since}
	// With || no index can serve the grouping, for which the whole journal would be read.
	return store.All(ctx, from, func(h *Habit) []any {
		h.since = cutoff
		return []any{&h.Employee, &h.Operation, &h.first, &h.Unattended, &h.Approved, &h.Rejected}
	}, `SELECT employee || '', operation || '', min(seq), count(*) FILTER (WHERE event = 'allowed' AND person = ''),
			count(*) FILTER (WHERE event = 'approved'), count(*) FILTER (WHERE event = 'rejected')
		FROM journal WHERE seq BETWEEN $1 AND $2 AND at >= $3 AND operation <> '' AND event IN ('allowed', 'approved', 'rejected')
		GROUP BY 1, 2 ORDER BY 1, 2`, first, last, cutoff)
}

// ApprovedArgs gives yield the arguments of the habit's latest calls that were made on a person's word.
func (h Habit) ApprovedArgs(ctx context.Context, from store.Reader, limit int, yield func(args []byte)) error {
	rows, err := from.QueryContext(ctx, `SELECT args FROM journal INDEXED BY journal_by_employee WHERE employee = $1 AND operation = $2
		AND seq >= $3 AND at >= $4 AND event = 'allowed' AND person <> '' ORDER BY seq DESC LIMIT $5`, h.Employee, h.Operation, h.first, h.since, limit)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var args []byte
		if err := rows.Scan(&args); err != nil {
			return err
		}
		yield(args)
	}
	return rows.Err()
}
