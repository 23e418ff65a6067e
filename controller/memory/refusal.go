package memory

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/charter-controller/charter/controller/memory/fulltext"
)

// Refusal is an error that is the caller's, and not the store's.
type Refusal struct{ error }

// Refusef makes a Refusal.
func Refusef(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// CheckText refuses what is blank, longer than so many bytes, or not text.
func CheckText(what, text string, limit int) error {
	switch {
	case len(text) > limit:
		return Refusef("%s is %d bytes long, and the limit is %d", what, len(text), limit)
	case strings.TrimSpace(text) == "":
		return Refusef("%s is empty", what)
	case !utf8.ValidString(text) || strings.ContainsRune(text, 0):
		return Refusef("%s isn't UTF-8 text", what)
	}
	return nil
}

// MaxResults is the most that one search returns.
const MaxResults = 50

// Results says how many results a search returns, given how many were asked for, if any were.
func Results(asked int) (int, error) {
	if asked < 0 || asked > MaxResults {
		return 0, Refusef("the limit must be from 1 to %d, not %d", MaxResults, asked)
	}
	return cmp.Or(asked, 10), nil
}

// ParseSearch reads what to search for, and how many results are wanted.
func ParseSearch(text string, asked int) (fulltext.Query, int, error) {
	query, err := fulltext.Parse(text)
	if err != nil {
		return query, 0, Refusal{err}
	}
	limit, err := Results(asked)
	return query, limit, err
}
