// Package secret reads the values that env:, file: and age: references name,
// and remembers them so that they can be kept out of all that is written down.
// It never stores one.
package secret

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"filippo.io/age"
	"filippo.io/age/agessh"
	"filippo.io/age/armor"
	"golang.org/x/crypto/ssh"

	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

// MaxSize is the most bytes that a secret may have.
const MaxSize = 64 << 10

// Store reads secrets afresh at each use, so a rotated one takes effect at once.
type Store struct {
	identity age.Identity
	stateDir string

	mu        sync.RWMutex
	known     map[string]bool
	files     map[schema.SecretRef]bool // that a revision has named; they change with no commit
	spellings [][]byte                  // longest first
}

// NewStore returns a store that decrypts age: secrets with identity, and reads
// no file from the controller's own state.
func NewStore(identity age.Identity, stateDir string) *Store {
	return &Store{identity: identity, stateDir: stateDir, known: map[string]bool{}, files: map[schema.SecretRef]bool{}}
}

// ErrNoKey is for an age: secret that is there, away from the controller that can read it.
var ErrNoKey = errors.New("only the controller's key decrypts it")

// Open returns a store for a command beside a controller. If the state has no key, age: secrets give ErrNoKey.
func Open(layout workspace.Layout) (*Store, error) {
	s := NewStore(nil, layout.State)
	key, err := os.ReadFile(layout.Key())
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err == nil {
		s.identity, err = agessh.ParseIdentity(key)
	}
	return s, err
}

// Seal encrypts a value to a controller's key, as text, so that git's handling of line ends can't harm it.
func Seal(value []byte, controller ssh.PublicKey) ([]byte, error) {
	recipient, err := agessh.ParseRecipient(string(ssh.MarshalAuthorizedKey(controller)))
	if err != nil {
		return nil, fmt.Errorf("the controller's key can't be encrypted to: %w", err)
	}
	var sealed bytes.Buffer
	text := armor.NewWriter(&sealed)
	plain, err := age.Encrypt(text, recipient)
	if err != nil {
		return nil, err
	}
	_, err = plain.Write(value)
	err = errors.Join(err, plain.Close(), text.Close())
	return sealed.Bytes(), err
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
	} else if len(content) > MaxSize {
		err = fmt.Errorf("it is larger than %d KiB", MaxSize>>10)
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
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || workspace.Within(path, s.stateDir) || workspace.Within(path, "/proc") {
		return nil, cmp.Or(err, errors.New("it must be a plain file outside the controller's state and /proc"))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxSize+1))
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
	if s.identity == nil {
		return nil, ErrNoKey
	}
	var encrypted io.Reader = bytes.NewReader(sealed)
	if bytes.HasPrefix(bytes.TrimSpace(sealed), []byte(armor.Header)) {
		encrypted = armor.NewReader(encrypted)
	}
	plain, err := age.Decrypt(encrypted, s.identity)
	if err != nil {
		return nil, fmt.Errorf("secrets/%s.age isn't encrypted to this controller's key: %w", name, err)
	}
	return io.ReadAll(io.LimitReader(plain, MaxSize+1))
}

// Learn reads each secret that is new in a revision or may have a new value, so that
// it is guarded before its first use. One that can't be read is reported where it is needed.
func (s *Store) Learn(from *revision.Revision, before *schema.Company) {
	s.mu.Lock()
	due := maps.Clone(s.files)
	for _, use := range from.Company.SecretUsesSince(before) {
		if due[use.Reference] = true; strings.HasPrefix(string(use.Reference), "file:") {
			s.files[use.Reference] = true
		}
	}
	s.mu.Unlock()
	for reference := range due {
		_, _ = s.Get(from, reference)
	}
}
