// Package fulltext finds notes and articles by their words. What someone
// searches for is only ever words, never the syntax of a query.
//
// It doesn't say who may search what.
package fulltext

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// Limits on one search.
const (
	maxQuery = 1000 // bytes
	maxTerms = 64
)

// These control characters are taken out of what is indexed, so they can mean something here.
const (
	gap        = "\x1f" // parts two words that are written with no space between them
	matchStart = "\x02"
	matchEnd   = "\x03"
)

// unspaced is true of the scripts in which spaces don't mark where a word ends.
func unspaced(r rune) bool {
	return r > unicode.MaxLatin1 && (r == 'ー' ||
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func inWord(r rune) bool {
	return unicode.In(r, unicode.L, unicode.N, unicode.M) && !unicode.Is(unicode.Variation_Selector, r)
}

// spaced readies text for the index. Each character of an unspaced script becomes
// a word. So does each symbol, since the index takes those it doesn't know for letters.
func spaced(text string) string {
	var out strings.Builder
	for _, r := range norm.NFC.String(text) {
		switch {
		case unicode.IsControl(r):
			out.WriteByte(' ')
		case r > unicode.MaxLatin1 && (unspaced(r) || !inWord(r)):
			out.WriteString(gap + string(r) + gap)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Query is the terms of a search. Each is a word, or in an unspaced script two
// characters in a row, and holds only letters, digits, marks and a space.
type Query struct{ terms []string }

// Parse takes the words from any text.
func Parse(text string) (Query, error) {
	if len(text) > maxQuery {
		return Query{}, fmt.Errorf("the search is %d bytes long, and the limit is %d", len(text), maxQuery)
	}
	var terms []string
	for word := range strings.FieldsFuncSeq(norm.NFC.String(text), func(r rune) bool { return !inWord(r) }) {
		parts := strings.Fields(strings.ReplaceAll(spaced(word), gap, " "))
		single := func(i int) bool { return i >= 0 && i < len(parts) && strings.ContainsFunc(parts[i], unspaced) }
		for i, part := range parts {
			if single(i) && single(i+1) {
				terms = append(terms, part+" "+parts[i+1])
			} else if !single(i) || !single(i-1) {
				terms = append(terms, part)
			}
		}
	}
	slices.Sort(terms)
	if terms = slices.Compact(terms); len(terms) == 0 {
		return Query{}, fmt.Errorf("there is no word to search for in %q", text)
	} else if len(terms) > maxTerms {
		return Query{}, fmt.Errorf("the search has %d words, and the limit is %d", len(terms), maxTerms)
	}
	return Query{terms}, nil
}
