package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

const maxFileName = 120

type attachment struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Size int    `json:"size"`
	Path string `json:"path,omitempty"` // in the workspace

	content []byte
}

// safeName keeps letters, digits and the extension, and nothing that a shell or a path gives meaning to.
func safeName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, name[strings.LastIndexAny(name, `/\`)+1:])
	if len(name) > maxFileName {
		extension := clip(path.Ext(name), 16)
		name = clip(name, maxFileName-len(extension)) + extension
	}
	return cmp.Or(strings.TrimLeft(name, ".-"), "attachment")
}

// fingerprint names a message by its content, which outlasts its id.
func (s stored) fingerprint() string { return fmt.Sprintf("%.12x", sha256.Sum256(s.raw)) }

// unpack parses a whole message, and saves its attachments. Doing so again gives the same paths.
func (a account) unpack(s stored) *message {
	m := parse(s, maxText)
	if s.cut {
		m.Attachments = []attachment{}
		m.Problem = fmt.Sprintf("the message is larger than %d MiB, so its attachments are not saved", maxMessage>>20)
	}
	folder := path.Join("mail", s.fingerprint())
	for i, file := range m.Attachments {
		name := path.Join(folder, fmt.Sprint(i+1), file.Name)
		if a.workspace == "" {
			m.note(errors.New("attachments are not saved, since CHARTER_WORKSPACE is not set"))
		} else if err := plugin.WriteFile(a.workspace, name, file.content); err != nil {
			m.note(fmt.Errorf("the attachment %s is not saved: %w", file.Name, err))
		} else {
			m.Attachments[i].Path = name
		}
	}
	return m
}
