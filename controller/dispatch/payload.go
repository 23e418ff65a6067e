package dispatch

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// MaxNesting bounds the objects and lists inside one another in a payload.
const MaxNesting = 64

// CheckJSON says why text from outside can't be a run's JSON payload.
func CheckJSON(text []byte) error {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && (c == '}' || c == ']'):
			depth--
		case !quoted && (c == '{' || c == '['):
			if depth++; depth > MaxNesting {
				return fmt.Errorf("it is nested more than %d deep, which is the limit", MaxNesting)
			}
		}
	}
	if !utf8.Valid(text) {
		return errors.New("it is not in UTF-8")
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return fmt.Errorf("it is not JSON: %w", err)
	}
	return nil
}
