package schema

import (
	"strconv"
	"strings"
)

// ListOf joins items as a sentence does: "a, b and c".
func ListOf(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

// FewOf is ListOf with "and", and a count for those past most.
func FewOf(names []string, most int) string {
	if len(names) > most {
		names = append(names[:most-1:most-1], strconv.Itoa(len(names)-most+1)+" more")
	}
	return ListOf(names, "and")
}

func quoted(names []string) []string {
	out := make([]string, len(names))
	for i, name := range names {
		out[i] = strconv.Quote(name)
	}
	return out
}
