package main

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
)

// escape makes text safe as a description, a tag's value or one part of an account's name,
// by percent-encoding whatever means something in a journal.
func escape(text string) string {
	var out strings.Builder
	for i, r := range text {
		special := !unicode.IsPrint(r) || strings.ContainsRune("%;|:,[]", r) ||
			i == 0 && strings.ContainsRune(" *!(", r) ||
			r == ' ' && (i == len(text)-1 || text[i+1] == ' ')
		if !special {
			out.WriteRune(r)
			continue
		}
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&out, "%%%02X", b)
		}
	}
	return out.String()
}

// unescape undoes escape. What a person wrote, such as "10% off", is left as it is.
func unescape(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// fold gives the form in which names and numbers are compared: case and spacing don't count.
func fold(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(text), " "))
}
