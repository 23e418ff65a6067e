package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/emersion/go-ical"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

const maxFile = 16 << 20

// folder is a calendar of .ics files. A file's ETag is its hash.
type folder string

func (f folder) check() error {
	_, err := os.ReadDir(string(f))
	return err
}

func (f folder) search(filter) (objects []object, problems []string, _ error) {
	files, err := os.ReadDir(string(f))
	for _, file := range files {
		name := file.Name()
		if strings.HasPrefix(name, ".") || !strings.EqualFold(filepath.Ext(name), ".ics") {
			continue
		}
		o := object{path: name}
		content, err := f.read(name)
		if err == nil {
			o.Calendar, err = decode(content)
		}
		if o.etag = etagOf(content); err != nil {
			problems = append(problems, fmt.Sprintf("%s: %v", name, err))
		} else {
			objects = append(objects, o)
		}
	}
	return objects, problems, err
}

func (f folder) read(name string) ([]byte, error) {
	path := filepath.Join(string(f), name)
	if info, err := os.Stat(path); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return nil, fmt.Errorf("it must be a file of at most %d MiB", maxFile>>20)
	}
	return os.ReadFile(path)
}

func etagOf(content []byte) string { return fmt.Sprintf("%.16x", sha256.Sum256(content)) }

func decode(content []byte) (_ *ical.Calendar, err error) {
	defer survive(&err)
	if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
		return nil, err
	}
	// A line may be folded in the middle of a character.
	if !utf8.ValidString(strings.NewReplacer("\r\n ", "", "\n ", "", "\r\n\t", "", "\n\t", "").Replace(string(content))) {
		return nil, errors.New("it is not UTF-8 text")
	}
	decoder := ical.NewDecoder(bytes.NewReader(bytes.TrimSpace(content)))
	calendar, err := decoder.Decode()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it ends before END:VCALENDAR")
	} else if err != nil {
		return nil, err
	}
	if _, err := decoder.Decode(); !errors.Is(err, io.EOF) {
		return nil, errors.New("it goes on after END:VCALENDAR; give each calendar a file of its own")
	}
	return calendar, nil
}

func (f folder) put(o object) error {
	var content bytes.Buffer
	if err := ical.NewEncoder(&content).Encode(o.Calendar); err != nil {
		return err
	}
	lock, err := plugin.Lock(string(f))
	if err != nil {
		return err
	}
	defer lock.Close()
	var etag string
	if current, err := f.read(o.path); err == nil {
		etag = etagOf(current)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if etag != o.etag {
		return errChanged
	}
	return plugin.WriteFile(string(f), o.path, content.Bytes())
}
