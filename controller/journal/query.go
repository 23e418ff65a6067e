package journal

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema/op"
)

// Filter picks entries. What is zero matches all.
type Filter struct {
	Employee, Counterparty string
	Operation              op.Pattern
	Since, Until           time.Time // Until is not included
	// Calls keeps only the first decision on each call, and so counts each once.
	Calls bool
	// NoOutcomes leaves out the results of calls and the answers to asks.
	NoOutcomes bool
	// Before and After are sequence numbers, to page by. Backwards lists the newest first.
	Before, After int64
	Backwards     bool
	Limit         int
}

// Decided is an entry with what came of it: the next entry about the same call.
type Decided struct {
	Entry
	Outcome       Event // empty while nothing has, and for an entry that is itself the end
	OutcomeDetail string
	OutcomePerson string
}

const (
	nextSeq     = `SELECT min(seq) FROM journal WHERE run_id = j.run_id AND step_key = j.step_key AND seq > j.seq`
	isFirstCall = `j.event IN ('allowed', 'asked', 'denied') AND NOT EXISTS (SELECT 1 FROM journal WHERE run_id = j.run_id AND step_key = j.step_key AND seq < j.seq)`
	withOutcome = `journal j LEFT JOIN journal next ON j.event IN ('allowed', 'asked', 'unknown') AND next.seq = (` + nextSeq + `)`
	noOutcome   = `(j.event IN ('allowed', 'asked', 'denied', 'unknown') OR j.step_key = '')`
)

// matchingOperations hops along an index from each operation that the pattern ? matches to the next.
// The entries of each are in order there, so a page reads no more than its length of any.
func matchingOperations(among string) string {
	const matches = `substr(name, 1, length(?) - 1) = rtrim(?, '*')`
	return `WITH RECURSIVE found (name) AS (
		SELECT min(operation) FROM journal WHERE ` + among + ` operation >= rtrim(?, '*')
		UNION ALL SELECT (SELECT min(operation) FROM journal WHERE ` + among + ` operation > name) FROM found WHERE ` + matches + `
	) SELECT name FROM found WHERE ` + matches
}

// clauses names the index that leaves the fewest entries to look through, and gives the conditions.
func (f Filter) clauses() (index string, where *store.Where) {
	pattern, among := cmp.Or(f.Operation, "*"), ""
	where = new(store.Where)
	store.Add(where, "j.employee = ?", f.Employee)
	store.Add(where, "j.counterparty = ? AND j.counterparty <> ''", f.Counterparty)
	switch {
	case f.Counterparty != "":
		index = " INDEXED BY journal_by_counterparty"
	case f.Employee != "":
		index, among = " INDEXED BY journal_by_employee", "employee = $1 AND"
	case pattern != "*":
		index = " INDEXED BY journal_by_operation"
	}
	switch {
	case pattern.Exact():
		store.Add(where, "j.operation = ?", string(pattern))
	case index == "" || f.Counterparty != "":
		store.Add(where, "substr(j.operation, 1, length(?)) = ?", pattern.Prefix())
	default:
		store.Add(where, "j.operation IN ("+matchingOperations(among)+")", string(pattern))
	}
	store.Add(where, "j.at >= ?", store.Time{Time: f.Since})
	store.Add(where, "j.at < ?", store.Time{Time: f.Until})
	store.Add(where, "j.seq < ?", f.Before)
	store.Add(where, "j.seq > ?", f.After)
	store.Add(where, "? = 1 AND "+isFirstCall, f.Calls)
	store.Add(where, "? = 1 AND "+noOutcome, f.NoOutcomes)
	return index, where
}

// maxPageBytes ends a page early where calls are large.
const maxPageBytes = 8 << 20

// List returns one page. Only an empty page is the last.
func List(ctx context.Context, from store.Reader, f Filter) ([]Decided, error) {
	if !f.Since.IsZero() || !f.Until.IsZero() {
		first, last, err := span(ctx, from, f.Since, f.Until)
		if err != nil {
			return nil, err
		}
		f.After, f.Before = max(f.After, first-1), min(cmp.Or(f.Before, last+1), last+1)
	}
	index, where := f.clauses()
	order := "ASC"
	if f.Backwards {
		order = "DESC"
	}
	rows, err := from.QueryContext(ctx, fmt.Sprintf(`SELECT j.seq, j.at, j.event, j.run_id, j.step_key, j.employee, j.operation, j.args, j.counterparty,
		j.detail, j.commit_hash, j.place, j.person, j.granted_by, j.hash, coalesce(next.event, ''), coalesce(next.detail, ''), coalesce(next.person, '')
		FROM %s WHERE j.seq IN (SELECT j.seq FROM journal j%s%s ORDER BY j.seq %s LIMIT %d) ORDER BY j.seq %[4]s`, withOutcome, index, where, order, f.Limit), where.Args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var page []Decided
	for size := 0; size < maxPageBytes && rows.Next(); size += len(page[len(page)-1].Args) {
		var d Decided
		if err := rows.Scan(append(d.columns(), &d.Outcome, &d.OutcomeDetail, &d.OutcomePerson)...); err != nil {
			return nil, err
		}
		page = append(page, d)
	}
	return page, rows.Err()
}

// span returns the first and the last entry of the UTC days that a period touches, or zeros if they have none.
// It asks each of those days, since a clock that was set back leaves times out of order.
func span(ctx context.Context, from store.Reader, since, until time.Time) (first, last int64, err error) {
	const day, dayOf = 86_400_000, `at / 86400000` // as journal_by_day has it
	lastDay := int64(math.MaxInt64)
	if !until.IsZero() {
		lastDay = (until.UnixMilli() - 1) / day
	}
	err = from.QueryRowContext(ctx, `WITH RECURSIVE days (number) AS (
		SELECT min(`+dayOf+`) FROM journal WHERE `+dayOf+` >= $1
		UNION ALL SELECT (SELECT min(`+dayOf+`) FROM journal WHERE `+dayOf+` > number) FROM days WHERE number < $2
	) SELECT coalesce(min((SELECT min(seq) FROM journal WHERE `+dayOf+` = number)), 0), coalesce(max((SELECT max(seq) FROM journal WHERE `+dayOf+` = number)), 0)
	FROM days WHERE number <= $2`, since.UnixMilli()/day, lastDay).Scan(&first, &last)
	return first, last, err
}
