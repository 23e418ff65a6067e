package journal

import (
	"context"
	"fmt"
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
	// Approved keeps only the calls that were made on a person's word.
	Approved bool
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
	// noOutcome is the condition of the indexes by operation and by counterparty, which serve only a query that repeats it.
	noOutcome = `(event IN ('allowed', 'asked', 'denied', 'unknown') OR step_key = '')`
	// operationsUnder hops along the index from each operation that begins with ? to the next.
	operationsUnder = `WITH RECURSIVE found (name) AS (
		SELECT min(operation) FROM journal WHERE operation >= ? AND ` + noOutcome + `
		UNION ALL SELECT (SELECT min(operation) FROM journal WHERE operation > name AND ` + noOutcome + `) FROM found WHERE substr(name, 1, length(?)) = ?
	) SELECT name FROM found WHERE substr(name, 1, length(?)) = ?`
)

// maxPageBytes ends a page early where calls are large.
const maxPageBytes = 8 << 20

// List returns one page. Only an empty page is the last.
func List(ctx context.Context, from store.Reader, f Filter) ([]Decided, error) {
	var where store.Where
	store.Add(&where, "j.employee = ?", f.Employee)
	store.Add(&where, "j.counterparty = ? AND j.counterparty <> ''", f.Counterparty)
	// An employee or a counterparty has fewer entries than an operation, so theirs is the index to use.
	switch byOperation := f.NoOutcomes && f.Employee == "" && f.Counterparty == ""; {
	case byOperation && f.Operation.Exact():
		store.Add(&where, "j.operation = ?", string(f.Operation))
	case byOperation:
		store.Add(&where, "j.operation IN ("+operationsUnder+")", f.Operation.Prefix())
	case f.Operation.Exact():
		store.Add(&where, "j.operation || '' = ?", string(f.Operation))
	default:
		store.Add(&where, "substr(j.operation, 1, length(?)) = ?", f.Operation.Prefix())
	}
	store.Add(&where, "j.at >= ?", store.Time{Time: f.Since})
	store.Add(&where, "j.at < ?", store.Time{Time: f.Until})
	store.Add(&where, "j.seq < ?", f.Before)
	store.Add(&where, "j.seq > ?", f.After)
	store.Add(&where, "? = 1 AND "+isFirstCall, f.Calls)
	store.Add(&where, "? = 1 AND j.event = 'allowed' AND j.person <> ''", f.Approved)
	store.Add(&where, "? = 1 AND "+noOutcome, f.NoOutcomes)
	order := "ASC"
	if f.Backwards {
		order = "DESC"
	}
	rows, err := from.QueryContext(ctx, fmt.Sprintf(`SELECT j.seq, j.at, j.event, j.run_id, j.step_key, j.employee, j.operation, j.args, j.counterparty,
		j.detail, j.commit_hash, j.place, j.person, j.granted_by, j.hash, coalesce(next.event, ''), coalesce(next.detail, ''), coalesce(next.person, '')
		FROM %s WHERE j.seq IN (SELECT j.seq FROM journal j%s ORDER BY j.seq %s LIMIT %d) ORDER BY j.seq %[3]s`, withOutcome, &where, order, f.Limit), where.Args...)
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

// Habit is how one employee's calls of one operation have gone.
type Habit struct {
	Employee, Operation            string
	Unattended, Approved, Rejected int
}

// Habits sums up the journal from a time on.
func Habits(ctx context.Context, from store.Reader, since time.Time) ([]Habit, error) {
	return store.All(ctx, from, func(h *Habit) []any { return []any{&h.Employee, &h.Operation, &h.Unattended, &h.Approved, &h.Rejected} },
		`SELECT employee, operation, count(*) FILTER (WHERE event = 'allowed' AND person = ''),
			count(*) FILTER (WHERE event = 'approved'), count(*) FILTER (WHERE event = 'rejected')
		FROM journal WHERE at >= $1 AND operation <> '' GROUP BY employee, operation ORDER BY employee, operation`, store.Time{Time: since})
}
