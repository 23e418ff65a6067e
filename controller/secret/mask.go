package secret

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	// A shorter value would be found in ordinary text, and masking it would give it away.
	minMasked = 6
	// minPart is the length from which a word of a secret, such as a line of a key, is guarded on its own.
	minPart = 32
	mask    = "[secret]"
)

// Remember guards a value, as it is and as programs commonly encode it.
func (s *Store) Remember(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(value) < minMasked || s.known[value] {
		return
	}
	s.known[value] = true
	for _, spelling := range spellingsOf(value) {
		if len(spelling) >= minMasked {
			s.spellings = append(s.spellings, []byte(spelling))
		}
	}
	slices.SortFunc(s.spellings, func(a, b []byte) int { return len(b) - len(a) })
}

func spellingsOf(value string) []string {
	unquoted := func(text string) string { return text[1 : len(text)-1] }
	inJSON, _ := json.Marshal(value) // a string always encodes
	all := []string{
		value, strings.TrimSpace(value), unquoted(string(inJSON)), unquoted(strconv.Quote(value)), unquoted(strconv.QuoteToASCII(value)),
		strings.ReplaceAll(value, "/", `\/`), url.QueryEscape(value), url.PathEscape(value), html.EscapeString(value), hex.EncodeToString([]byte(value)),
	}
	// Inside longer text, such as user:password, base64 depends on where the value starts.
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		all = append(all, encoding.EncodeToString([]byte(value)))
		for before := range 3 {
			encoded := encoding.EncodeToString(append(make([]byte, before), value...))
			all = append(all, encoded[(8*before+5)/6:8*(before+len(value))/6])
		}
	}
	for _, scheme := range []string{"Bearer ", "Basic "} {
		all = append(all, strings.TrimPrefix(value, scheme))
	}
	for word := range strings.FieldsSeq(value) {
		if len(word) >= minPart && !strings.Contains(word, `"`) { // a quoted word is one of a JSON file's plain settings
			all = append(all, word)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// In reports whether text holds a secret's value.
func (s *Store) In(text []byte) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.ContainsFunc(s.spellings, func(spelling []byte) bool { return bytes.Contains(text, spelling) })
}

// Mask replaces each secret's value in text. Text with none is returned as it is.
func (s *Store) Mask(text []byte) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, spelling := range s.spellings {
		if bytes.Contains(text, spelling) {
			text = bytes.ReplaceAll(text, spelling, []byte(mask))
		}
	}
	return text
}

// MaskText is Mask for a string.
func (s *Store) MaskText(text string) string { return string(s.Mask([]byte(text))) }

// MaskStart is MaskText for text that may go on. It leaves off an end that could become
// a secret, so what it returns is the start of what it will return for more of the text.
func (s *Store) MaskStart(text string) string {
	return string(s.Mask(s.settled([]byte(text))))
}

// settled cuts text at the last place that no secret lies across, or still could.
func (s *Store) settled(text []byte) []byte {
	s.mu.RLock()
	defer s.mu.RUnlock()
	cut := len(text)
	for before := -1; cut != before; {
		before = cut
		for _, spelling := range s.spellings {
			for at := max(cut-len(spelling)+1, 0); at < cut; at++ {
				if bytes.HasPrefix(spelling, text[at:min(at+len(spelling), len(text))]) {
					cut = at
				}
			}
		}
	}
	return text[:cut]
}
