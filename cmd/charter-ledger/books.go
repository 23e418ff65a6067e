package main

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

const (
	journalName = "books.journal"
	maxJournal  = 64 << 20
)

// books is the journal on disk.
type books struct {
	dir      string
	currency currency
}

// A snapshot is the journal at one moment. Readers need no lock, since the file is only ever replaced whole.
type snapshot struct {
	*journal
	path string // past any symbolic link
	mode fs.FileMode
	text string
}

func (b books) load() (snapshot, error) {
	s := snapshot{journal: &journal{}, path: filepath.Join(b.dir, journalName), mode: 0o600}
	if _, err := os.Stat(b.dir); err != nil {
		return s, fmt.Errorf("LEDGER_DIR: %w", err)
	}
	if _, err := os.Lstat(s.path); errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	path, err := filepath.EvalSymlinks(s.path)
	if err != nil {
		return s, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return s, err
	}
	if err := checkSize(info.Size()); err != nil {
		return s, err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	s.path, s.mode, s.text = path, info.Mode().Perm(), string(content)
	s.journal, err = parseJournal(s.text, b.currency)
	return s, err
}

func checkSize(size int64) error {
	if size > maxJournal {
		return fmt.Errorf("%s can't be larger than %d MiB; move past years to another file", journalName, maxJournal>>20)
	}
	return nil
}

// record adds the transaction that compose makes of the current journal. If key was used before, it
// adds nothing and returns what was added then. request is all that the caller asked for.
func (b books) record(key string, request []string, compose func(*journal) (*transaction, error)) (*transaction, error) {
	// The lock is on the folder, because the file is replaced.
	lock, err := plugin.Lock(b.dir)
	if err != nil {
		return nil, fmt.Errorf("LEDGER_DIR: %w", err)
	}
	defer lock.Close()
	s, err := b.load()
	if err != nil {
		return nil, err
	}

	var keyTags []tag
	if key != "" {
		digest := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%x", request)))
		for _, earlier := range s.transactions {
			if earlier.tag("key") != key {
				continue
			}
			if earlier.tag("request") != digest {
				return nil, errorAt(earlier.line, fmt.Errorf("the key %q was used here, with other arguments", key))
			}
			return earlier, s.syncFolder() // the first attempt may have died just before this step
		}
		keyTags = []tag{{"key", key}, {"request", digest}}
	}
	t, err := compose(s.journal)
	if err != nil {
		return nil, err
	}
	t.tags = append(t.tags, keyTags...)
	return t, s.add(t.format(b.currency))
}

// add replaces the file by one that has the entry at its end. After a crash it is all there, or not at all.
func (s snapshot) add(entry string) error {
	if s.mode&0o200 == 0 {
		return fmt.Errorf("%s is read-only", journalName)
	}
	switch {
	case strings.HasSuffix(s.text, "\n"):
		entry = "\n" + entry
	case s.text != "":
		entry = "\n\n" + entry
	}
	if strings.Contains(s.text, "\r\n") {
		entry = strings.ReplaceAll(entry, "\n", "\r\n")
	}
	if err := checkSize(int64(len(s.text) + len(entry))); err != nil {
		return err
	}

	next := s.path + ".next"
	os.Remove(next) // left by a crash
	f, err := os.OpenFile(next, os.O_WRONLY|os.O_CREATE|os.O_EXCL, s.mode)
	if err != nil {
		return err
	}
	_ = f.Chmod(s.mode) // undoes the umask, where the sandbox allows it
	_, err = f.WriteString(s.text + entry)
	if err = cmp.Or(err, f.Sync(), f.Close()); err == nil {
		err = os.Rename(next, s.path)
	}
	if err != nil {
		os.Remove(next)
		return err
	}
	return s.syncFolder()
}

func (s snapshot) syncFolder() error {
	dir, err := os.Open(filepath.Dir(s.path))
	if err == nil {
		err = cmp.Or(dir.Sync(), dir.Close())
	}
	if err != nil {
		return fmt.Errorf("%w: the entry is in %s, but may not have reached the disk: %w", plugin.ErrUncertain, journalName, err)
	}
	return nil
}
