package fulltext

import (
	"strings"
	"unicode/utf8"
)

// A snippet's length, and how much of it comes before its first match, in bytes.
const (
	snippetSize = 320
	snippetLead = 60
)

// snippet cuts, from text with its matches marked, the passage that has the most different ones.
func snippet(marked string) string {
	type match struct {
		at   int
		word string
	}
	var matches []match
	var plain strings.Builder
	for piece := range strings.SplitSeq(strings.ReplaceAll(marked, gap, ""), matchEnd) {
		before, word, found := strings.Cut(piece, matchStart)
		if found {
			matches = append(matches, match{plain.Len() + len(before), strings.ToLower(word)})
		}
		plain.WriteString(before + word)
	}
	start, most, first, inside := 0, 0, 0, map[string]int{}
	for _, last := range matches {
		for inside[last.word]++; last.at-matches[first].at > snippetSize-2*snippetLead; first++ {
			if inside[matches[first].word]--; inside[matches[first].word] == 0 {
				delete(inside, matches[first].word)
			}
		}
		if len(inside) > most {
			start, most = max(0, matches[first].at-snippetLead), len(inside)
		}
	}
	text := plain.String()
	from, to := boundary(text, start), boundary(text, start+snippetSize)
	passage := strings.Join(strings.Fields(text[from:to]), " ")
	if from > 0 {
		passage = "…" + passage
	}
	if to < len(text) {
		passage += "…"
	}
	return passage
}

// boundary moves a place back to the start of its word if that is near, or else of its character.
func boundary(text string, at int) int {
	if at >= len(text) {
		return len(text)
	}
	near := max(0, at-snippetLead/3)
	if space := strings.LastIndexByte(text[near:at], ' '); space >= 0 {
		return near + space + 1
	} else if near == 0 {
		return 0
	}
	for !utf8.RuneStart(text[at]) {
		at--
	}
	return at
}
