package auth

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"
)

// MakeKey writes a new SSH key to path, and returns the file's content.
func MakeKey(path, comment string) ([]byte, error) {
	encoded, err := NewKey(comment)
	if err != nil {
		return nil, err
	}
	return encoded, SaveKey(path, encoded)
}

// NewKey returns an SSH key as its file has it.
func NewKey(comment string) ([]byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(key, comment)
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(block), nil
}

// SaveKey writes a key to path, and its public half beside it. The file appears whole or not at all, and never replaces one.
func SaveKey(path string, encoded []byte) error {
	key, err := ssh.ParsePrivateKey(encoded)
	if err != nil {
		return err
	} else if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(encoded)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	} else if err := os.Link(draft.Name(), path); err != nil {
		return err
	}
	return os.WriteFile(path+".pub", ssh.MarshalAuthorizedKey(key.PublicKey()), 0o644)
}
