package schema

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// DidYouMean returns `; did you mean "x"?` for the candidate nearest to name,
// or nothing if none is close enough to be a fair guess.
func DidYouMean(name string, candidates iter.Seq[string]) string {
	best, ok := nearest(name, candidates, max(len(name)/3, 1))
	if !ok {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// nearMiss finds a candidate that name is almost surely a misspelling of. It
// is stricter than DidYouMean, since a near miss turns a warning into an error.
func nearMiss(name string, candidates iter.Seq[string]) (string, bool) {
	switch n := len(name); {
	case n <= 3:
		return nearest(name, candidates, 0)
	case n <= 7:
		return nearest(name, candidates, 1)
	default:
		return nearest(name, candidates, 2)
	}
}

// nearest breaks ties by name, so that a message doesn't depend on map order.
func nearest(name string, candidates iter.Seq[string], within int) (best string, found bool) {
	if len(name) > maxNameLength {
		return "", false
	}
	name = fold(name)
	for candidate := range candidates {
		if len(candidate) > maxNameLength {
			continue
		}
		folded := fold(candidate)
		if max(len(folded)-len(name), len(name)-len(folded)) > within {
			continue
		}
		d := editDistance(name, folded, within)
		if d < within || d == within && (!found || candidate < best) {
			best, within, found = candidate, d, true
		}
	}
	return best, found
}

// fold drops what people vary without meaning to: case, and how words are joined.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// editDistance counts two swapped letters as one slip, as a typist would. It
// stops counting once the distance is sure to be more than most.
func editDistance(a, b string, most int) int {
	width := len(b) + 1
	rows := make([]int, 3*width)
	older, last, row := rows[:width], rows[width:2*width], rows[2*width:]
	for j := range last {
		last[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			change := last[j-1]
			if a[i-1] != b[j-1] {
				change++
			}
			row[j] = min(change, last[j]+1, row[j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		if slices.Min(row) > most {
			return most + 1
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
