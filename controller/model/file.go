package model

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	_ "image/gif" // for image.DecodeConfig, as are the next three
	_ "image/jpeg"
	_ "image/png"

	_ "golang.org/x/image/webp"
)

const pdf = "application/pdf"

// What both providers take.
const (
	maxPicture = 3_750_000 // 5 MB once it is in base64
	maxSide    = 8000
	maxPages   = 100
	// MaxFile is the size of the largest file that a model is shown, which is a PDF.
	MaxFile = 10_000_000
)

// FileOf says whether content is a PNG, JPEG, GIF, WebP or PDF, whatever its name is.
// The error means that it is one, but too large to show to a model.
func FileOf(name string, content []byte) (File, bool, error) {
	subject := cmp.Or(name, "the file")
	if bytes.HasPrefix(content, []byte("%PDF-")) && bytes.Contains(content, []byte("%%EOF")) {
		if len(content) > MaxFile || pagesIn(content) > maxPages {
			return File{}, true, fmt.Errorf("%s is too large to show to a model: a PDF may have up to 10 MB and %d pages", subject, maxPages)
		}
		return File{Name: name, MediaType: pdf, Content: content}, true, nil
	}
	size, format := pictureIn(content)
	switch {
	case size.Width <= 0 || size.Height <= 0:
		return File{}, false, nil
	case len(content) > maxPicture || max(size.Width, size.Height) > maxSide:
		return File{}, true, fmt.Errorf("%s is too large to show to a model: a picture may have up to 3.75 MB and %d pixels a side", subject, maxSide)
	}
	return File{Name: name, MediaType: "image/" + format, Content: content}, true, nil
}

// pictureIn reads only a picture's header. Anything else has no size.
func pictureIn(content []byte) (size image.Config, format string) {
	size, format, err := image.DecodeConfig(bytes.NewReader(content))
	if err != nil {
		return image.Config{}, ""
	}
	return size, format
}

// pagesIn counts the pages that a PDF lists in plain text. It is zero if the list is compressed.
func pagesIn(content []byte) (pages int) {
	for _, marker := range []string{"/Type /Page", "/Type/Page"} {
		pages += bytes.Count(content, []byte(marker)) - bytes.Count(content, []byte(marker+"s"))
	}
	return pages
}
