package store

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
)

// JSONColumn stores a value as JSON, and scans it back.
type JSONColumn[T any] struct{ value *T }

// JSON makes a value a column.
func JSON[T any](value *T) JSONColumn[T] { return JSONColumn[T]{value} }

func (c JSONColumn[T]) Value() (driver.Value, error) { return json.Marshal(c.value) }

func (c JSONColumn[T]) Scan(stored any) error {
	encoded, ok := stored.([]byte)
	if !ok {
		return fmt.Errorf("JSON is stored as %T", stored)
	}
	return json.Unmarshal(encoded, c.value)
}
