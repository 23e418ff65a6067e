package clock

import (
	"context"

	"github.com/charter-controller/charter/controller/store"
)

type key struct{ employee, workflow string }

// mark is a row of clock_marks. It counts only for the trigger that has its digest.
type mark struct {
	key
	digest string
	at     store.Time
}

func loadMarks(ctx context.Context, from store.Reader) (map[key]mark, error) {
	rows, err := store.All(ctx, from, func(m *mark) []any { return []any{&m.employee, &m.workflow, &m.digest, &m.at} },
		`SELECT employee, workflow, digest, mark FROM clock_marks`)
	marks := make(map[key]mark, len(rows))
	for _, m := range rows {
		marks[m.key] = m
	}
	return marks, err
}

// save deletes the row of a mark that has no time.
func (m mark) save(tx *store.Tx) (err error) {
	if m.at.IsZero() {
		_, err = tx.Exec(`DELETE FROM clock_marks WHERE employee = $1 AND workflow = $2`, m.employee, m.workflow)
		return err
	}
	_, err = tx.Exec(`INSERT INTO clock_marks (employee, workflow, digest, mark) VALUES ($1, $2, $3, $4)
		ON CONFLICT (employee, workflow) DO UPDATE SET digest = excluded.digest, mark = excluded.mark`, m.employee, m.workflow, m.digest, m.at)
	return err
}
