package store

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"encoding/base32"
	"encoding/binary"
	"fmt"
	"strings"
	"time"
)

// All runs a query, and scans each row into the places that columns gives for a new T.
func All[T any](ctx context.Context, from Reader, columns func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := from.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var item T
		if err := rows.Scan(columns(&item)...); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, rows.Err()
}

// Column is the columns of a query that has one.
func Column[T any](value *T) []any { return []any{value} }

// Where builds a query's conditions from the filters that are set.
type Where struct {
	conditions []string
	Args       []any
}

// Add appends a condition whose ? stands for value, unless value is zero.
func Add[T comparable](w *Where, condition string, value T) {
	if value != *new(T) {
		w.Args = append(w.Args, value)
		w.conditions = append(w.conditions, strings.ReplaceAll(condition, "?", fmt.Sprintf("$%d", len(w.Args))))
	}
}

func (w *Where) String() string {
	if len(w.conditions) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(w.conditions, " AND ")
}

// Time is stored as milliseconds since 1970, and as NULL when it is zero.
type Time struct{ time.Time }

// Now is the present at the precision that is stored.
func Now() Time { return Time{time.Now().UTC().Truncate(time.Millisecond)} }

func (t Time) Value() (driver.Value, error) {
	if t.IsZero() {
		return nil, nil
	}
	return t.UnixMilli(), nil
}

func (t *Time) Scan(stored any) error {
	switch stored := stored.(type) {
	case nil:
		t.Time = time.Time{}
	case int64:
		t.Time = time.UnixMilli(stored).UTC()
	default:
		return fmt.Errorf("a time is stored as %T", stored)
	}
	return nil
}

// NewID returns a name that is short enough to type. It starts with the time, in a cycle of nine hours, so that
// names made together share their indexes' pages and a commit writes fewer. The other 40 bits are random.
func NewID(prefix string) string {
	tick := binary.BigEndian.AppendUint32(nil, uint32(time.Now().UnixMilli()/32)<<12)
	return prefix + "-" + strings.ToLower(base32.StdEncoding.EncodeToString(tick)[:4]+rand.Text()[:8])
}
