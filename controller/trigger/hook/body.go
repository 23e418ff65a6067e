package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/charter-controller/charter/controller/dispatch"
)

const (
	maxBody      = 4 << 20 // also for the text of a multipart form
	maxMultipart = 16 << 20
	maxFields    = 1000
)

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

// mediaType takes a type that can't be parsed for none.
func mediaType(header http.Header) (kind, boundary string) {
	kind, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	return kind, parameters["boundary"]
}

func tooLarge(what string, limit int64) error {
	return refuse(http.StatusRequestEntityTooLarge, "%s is larger than %d MiB, which is the limit", what, limit>>20)
}

func readBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	limit := int64(maxBody)
	if kind, _ := mediaType(r.Header); kind == multipartType {
		limit = maxMultipart
	}
	if r.ContentLength > limit {
		return nil, tooLarge("the body", limit)
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge("the body", limit)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, refuse(http.StatusRequestTimeout, "the body didn't arrive within %s", bodyDeadline)
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "the body was cut short")
	}
	return body, nil
}

// decode turns a body into the JSON of _webhook_payload, with secrets masked.
func (h *Hook) decode(header http.Header, body []byte, files *uploads) ([]byte, error) {
	if encoding := header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, refuse(http.StatusUnsupportedMediaType, "the body must not be compressed")
	}
	body = bytes.TrimPrefix(body, []byte("\uFEFF"))
	trimmed := bytes.TrimSpace(body)
	kind, boundary := mediaType(header)
	fields := form{mask: h.Secrets.MaskText, values: map[string][]any{}}
	switch {
	case len(trimmed) == 0:
		return fields.encode()
	// curl -d labels everything a form, and no form begins as JSON does.
	case kind == jsonType || strings.HasSuffix(kind, "+json") || (kind == formType || kind == "") && (trimmed[0] == '{' || trimmed[0] == '['):
		if err := dispatch.CheckJSON(trimmed); err != nil {
			return nil, refuse(http.StatusBadRequest, "the body can't be read: %v", err)
		}
		return h.Secrets.Mask(trimmed), nil
	case kind == formType:
		if err := fields.readQuery(string(trimmed)); err != nil {
			return nil, err
		}
		return fields.encode()
	case kind == multipartType:
		if err := fields.readParts(multipart.NewReader(bytes.NewReader(body), boundary), files); err != nil {
			return nil, err
		}
		return fields.encode()
	case !utf8.Valid(body):
		return nil, refuse(http.StatusUnsupportedMediaType, "the body is not text in UTF-8; send a file as %s", multipartType)
	}
	return json.Marshal(h.Secrets.MaskText(string(body)))
}

// form collects fields, whose values are strings and uploads.
type form struct {
	mask        func(string) string
	values      map[string][]any
	count, size int
}

func (f *form) add(name string, value any) error {
	text, isText := value.(string)
	f.count, f.size = f.count+1, f.size+len(name)+len(text)
	switch {
	case f.count > maxFields:
		return refuse(http.StatusRequestEntityTooLarge, "the form has more than %d fields, which is the limit", maxFields)
	case f.size > maxBody:
		return tooLarge("the text of the form", maxBody)
	case !utf8.ValidString(name) || !utf8.ValidString(text):
		return refuse(http.StatusBadRequest, `the form is not in UTF-8; give it accept-charset="utf-8"`)
	case isText:
		value = f.mask(text)
	}
	name = f.mask(name)
	f.values[name] = append(f.values[name], value)
	return nil
}

// readQuery goes field by field, to stop at the limit. Unlike url.ParseQuery, it lets a value hold a semicolon.
func (f *form) readQuery(query string) error {
	for field := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, value, _ := strings.Cut(field, "=")
		name, nameErr := url.QueryUnescape(name)
		value, valueErr := url.QueryUnescape(value)
		if err := errors.Join(nameErr, valueErr); err != nil {
			return refuse(http.StatusBadRequest, "the form can't be read: %v", err)
		}
		if err := f.add(name, value); err != nil {
			return err
		}
	}
	return nil
}

func (f *form) readParts(parts *multipart.Reader, files *uploads) error {
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a form that was cut short
			return nil
		}
		var content []byte
		if err == nil {
			content, err = io.ReadAll(part)
		}
		if err != nil {
			return refuse(http.StatusBadRequest, "the form can't be read: %.200v", err)
		}
		var value any
		if part.FileName() == "" {
			value = string(content)
		} else if value, err = files.add(f.mask(part.FileName()), f.mask(part.Header.Get("Content-Type")), content); err != nil {
			return err
		}
		if err := f.add(part.FormName(), value); err != nil {
			return err
		}
	}
}

// encode gives a field that was sent once as its value, and one that was repeated as a list.
func (f *form) encode() ([]byte, error) {
	object := make(map[string]any, len(f.values))
	for name, values := range f.values {
		if object[name] = values; len(values) == 1 {
			object[name] = values[0]
		}
	}
	return json.Marshal(object)
}
