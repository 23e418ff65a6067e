// Package page cuts what a tool has read into pieces that a model can take in. It reads nothing itself.
package page

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// Size is the most text on one page, in bytes.
const Size = 32_000

var shown = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "application/pdf"}

// Of returns a picture or a PDF whole, and of a text in any encoding, one page.
func Of(content []byte, offset int) ([]byte, error) {
	if slices.Contains(shown, http.DetectContentType(content)) {
		return content, nil
	}
	text, err := Text(content)
	if err != nil {
		return nil, err
	}
	return At(text, offset)
}

// At returns the page of a text that begins at offset. One that isn't the last ends by saying where the next begins.
func At(text []byte, offset int) ([]byte, error) {
	if offset < 0 || offset > len(text) {
		return nil, fmt.Errorf("the offset must be from 0 to %d, where the text ends", len(text))
	}
	start, end := RuneStart(text, offset), RuneStart(text, offset+Size)
	if end == len(text) {
		return text[start:], nil
	}
	return fmt.Appendf(nil, "%s\n\n[The text has %d bytes. For more, call again with offset %d.]", text[start:end], len(text), end), nil
}

// RuneStart moves a place back to where its character begins, so that a cut there breaks none.
func RuneStart(text []byte, at int) int {
	for least := max(at-utf8.UTFMax+1, 0); at > least && at < len(text) && !utf8.RuneStart(text[at]); {
		at--
	}
	return min(at, len(text))
}

// Text returns content as UTF-8. Another encoding is found as a browser would
// find it: by a byte order mark or a meta tag, or else it is Windows-1252.
func Text(content []byte) (_ []byte, err error) {
	if !utf8.Valid(content) {
		encoding, _, _ := charset.DetermineEncoding(content, "")
		content, err = encoding.NewDecoder().Bytes(content)
		content = bytes.ToValidUTF8(content, []byte("\uFFFD"))
	}
	if err != nil || bytes.IndexByte(content, 0) >= 0 {
		return nil, errors.New("it isn't text, a picture or a PDF")
	}
	return content, nil
}
