// Package secret reads the values that env:, file: and age: references name,
// and remembers them so that they can be kept out of all that is written down.
// It never stores one.
package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"filippo.io/age"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

const (
	maxSize = 64 << 10
	// A shorter value would be found in ordinary text, and masking it would give it away.
	minMasked = 6
	mask      = "[secret]"
)

// Store reads secrets afresh at each use, so a rotated one takes effect at once.
type Store struct {
	identity age.Identity
	stateDir string

	mu        sync.RWMutex
	spellings [][]byte // longest first
}

// NewStore returns a store that decrypts age: secrets with identity, and reads
// no file from the controller's own state.
func NewStore(identity age.Identity, stateDir string) *Store {
	return &Store{identity: identity, stateDir: stateDir}
}

// Get returns a secret, without the line end that files have. The error never holds it.
func (s *Store) Get(from *revision.Revision, reference schema.SecretRef) (string, error) {
	var content []byte
	var err error
	switch scheme, name, _ := strings.Cut(string(reference), ":"); scheme {
	case "env":
		content = []byte(os.Getenv(name))
	case "file":
		content, err = s.readFile(name)
	default:
		content, err = s.decrypt(from, name)
	}
	value := strings.TrimRight(string(content), "\r\n")
	if err == nil && value == "" {
		err = errors.New("it is not set")
	} else if len(content) > maxSize {
		err = fmt.Errorf("it is larger than %d KiB", maxSize>>10)
	}
	if err != nil {
		return "", fmt.Errorf("the secret %s can't be read: %w", reference, err)
	}
	s.Remember(value)
	return value, nil
}

func (s *Store) readFile(path string) ([]byte, error) {
	path, err := filepath.EvalSymlinks(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, s.stateDir+"/") {
		return nil, cmp.Or(err, errors.New("it must be a plain file outside the controller's state"))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxSize+1))
}

func (s *Store) decrypt(from *revision.Revision, name string) ([]byte, error) {
	hash, ok := from.Company.Secrets[name]
	if !ok {
		return nil, fmt.Errorf("there is no secrets/%s.age", name)
	}
	sealed, err := from.Tree.Read(hash, schema.MaxFileSize)
	if err != nil {
		return nil, err
	}
	plain, err := age.Decrypt(bytes.NewReader(sealed), s.identity)
	if err != nil {
		return nil, fmt.Errorf("secrets/%s.age isn't encrypted to this controller's key: %w", name, err)
	}
	return io.ReadAll(io.LimitReader(plain, maxSize+1))
}

// Learn reads every secret that a revision names, so that each is guarded
// before its first use. One that can't be read is reported where it is needed.
func (s *Store) Learn(from *revision.Revision) {
	var references []schema.SecretRef
	for _, connection := range from.Company.Connections {
		for _, reference := range connection.Secrets {
			references = append(references, reference)
		}
	}
	for _, model := range from.Company.Models {
		references = append(references, model.Key)
	}
	if forge := from.Company.Forge; forge != nil {
		references = append(references, forge.Token, forge.WebhookSecret)
	}
	for _, e := range from.Company.Employees {
		for _, w := range e.Workflows {
			if w.Trigger.Webhook != nil {
				references = append(references, w.Trigger.Webhook.Secret)
			}
		}
	}
	slices.Sort(references)
	for _, reference := range slices.Compact(references) {
		if reference != "" {
			_, _ = s.Get(from, reference)
		}
	}
}

// Remember guards a value, as it is and as programs commonly encode it.
func (s *Store) Remember(value string) {
	if len(value) < minMasked {
		return
	}
	quoted, _ := json.Marshal(value) // a string always encodes
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, spelling := range []string{value, string(quoted[1 : len(quoted)-1]), url.QueryEscape(value), base64.RawStdEncoding.EncodeToString([]byte(value))} {
		if !slices.ContainsFunc(s.spellings, func(known []byte) bool { return string(known) == spelling }) {
			s.spellings = append(s.spellings, []byte(spelling))
			slices.SortFunc(s.spellings, func(a, b []byte) int { return len(b) - len(a) })
		}
	}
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
