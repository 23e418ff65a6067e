package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

const (
	indexName   = "uids.json"
	rescanEvery = 500 * time.Millisecond
)

// maildir is the inbox and sent folders of an account that has no server. Other programs may use them too.
type maildir struct {
	dir   string
	index index
	paths map[uint32]string
}

// An index numbers messages in the order in which they were first seen, as an IMAP server does.
type index struct {
	Validity uint32            `json:"validity"`
	Last     uint32            `json:"last"`
	UIDs     map[string]uint32 `json:"uids"` // by the part of a file's name that never changes
}

func openMaildir(dir string) (*maildir, error) {
	for _, folder := range []string{"inbox/tmp", "inbox/new", "inbox/cur", "sent/tmp", "sent/new", "sent/cur"} {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o700); err != nil {
			return nil, err
		}
	}
	m := &maildir{dir: dir}
	return m, m.scan()
}

// scan finds the inbox's files, and numbers those that are new.
func (m *maildir) scan() error {
	lock, err := plugin.Lock(m.dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	known := index{Validity: uint32(time.Now().UnixMicro()) | 1, UIDs: map[string]uint32{}}
	saved, err := os.ReadFile(filepath.Join(m.dir, indexName))
	if err == nil {
		err = json.Unmarshal(saved, &known)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s can't be read; remove it to number the inbox anew: %w", indexName, err)
	} else if m.paths != nil && known.Validity != m.index.Validity {
		return errors.New("the inbox has been renumbered")
	}

	last, paths := known.Last, map[uint32]string{}
	for _, folder := range []string{"inbox/new", "inbox/cur"} { // in the order that a file moves, so none is missed
		files, err := os.ReadDir(filepath.Join(m.dir, folder))
		if err != nil {
			return err
		}
		for _, file := range files {
			key, _, _ := strings.Cut(strings.ToValidUTF8(file.Name(), "?"), ":")
			if strings.HasPrefix(key, ".") || !file.Type().IsRegular() {
				continue
			}
			if known.UIDs[key] == 0 {
				known.Last++
				known.UIDs[key] = known.Last
			}
			paths[known.UIDs[key]] = filepath.Join(m.dir, folder, file.Name())
		}
	}
	if m.index, m.paths = known, paths; saved != nil && known.Last == last {
		return nil
	}
	content, _ := json.Marshal(known) // numbers and strings always encode
	return plugin.WriteFile(m.dir, indexName, content)
}

func (m *maildir) validity() uint32 { return m.index.Validity }

func (m *maildir) close() {}

func (m *maildir) search(q query) (uids []uint32, _ error) {
	for _, uid := range slices.Sorted(maps.Keys(m.paths)) {
		if uid <= q.after {
			continue
		}
		if q != (query{after: q.after}) {
			s, err := m.fetch(uid, maxMessage)
			if err != nil && !errors.Is(err, errGone) {
				return nil, err
			} else if err != nil || !q.matches(s) {
				continue
			}
		}
		uids = append(uids, uid)
	}
	return uids, nil
}

func (q query) matches(s stored) bool {
	if q.unread && !s.unread || s.arrived.Before(q.since) || !q.before.IsZero() && !s.arrived.Before(q.before) {
		return false
	}
	m := parse(s, maxText)
	has := func(wanted string, texts ...string) bool {
		return strings.Contains(strings.ToLower(strings.Join(texts, "\n")), strings.ToLower(wanted))
	}
	return has(q.from, m.From, m.FromName) && has(q.subject, m.Subject) && has(q.messageID, m.MessageID) &&
		has(q.text, slices.Concat(m.To, m.Cc, []string{m.From, m.FromName, m.Subject, m.Text})...)
}

func (m *maildir) fetch(uid uint32, limit int64) (stored, error) {
	f, err := os.Open(m.paths[uid])
	if errors.Is(err, fs.ErrNotExist) { // a mail reader renames a file to mark it
		if err := m.scan(); err != nil {
			return stored{}, err
		} else if m.paths[uid] == "" {
			return stored{}, errGone
		}
		f, err = os.Open(m.paths[uid])
	}
	s := stored{id: id{m.index.Validity, uid}, failure: err}
	if s.failure != nil {
		return s, nil
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return s, err
	}
	_, flags, _ := strings.Cut(info.Name(), ":2,")
	s.cut, s.arrived, s.unread = info.Size() > limit, info.ModTime(), !strings.Contains(flags, "S")
	s.raw, s.failure = io.ReadAll(io.LimitReader(f, limit))
	return s, nil
}

func (m *maildir) wait(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(rescanEvery):
		return m.scan()
	}
}

func (m *maildir) keepSent(raw []byte) (bool, error) {
	err := plugin.WriteFile(m.dir, "sent/cur/"+newFileName()+":2,S", raw)
	return err == nil, err
}

// newFileName sorts by time.
func newFileName() string {
	now := time.Now()
	return fmt.Sprintf("%d.M%06dR%s.charter", now.Unix(), now.Nanosecond()/1000, rand.Text())
}

// deliver drops the message on stdin into the local inbox.
func deliver(a account, args []string, stdin io.Reader) (any, error) {
	if err := plugin.NewFlags().Parse(args); err != nil {
		return nil, err
	} else if a.server != nil {
		return nil, errors.New("deliver is for the local Maildir, and this account has a server")
	}
	raw, readErr := io.ReadAll(io.LimitReader(stdin, maxMessage+1))
	m, err := openMaildir(a.dir)
	if err := cmp.Or(readErr, err); err != nil {
		return nil, err
	} else if len(raw) == 0 || len(raw) > maxMessage {
		return nil, fmt.Errorf("stdin must hold one message of at most %d MiB", maxMessage>>20)
	}
	name := newFileName()
	if err := plugin.WriteFile(a.dir, "inbox/new/"+name, raw); err != nil {
		return nil, err
	}
	if err := m.scan(); err != nil {
		return nil, fmt.Errorf("%w: the message is in the inbox, but has no id: %w", plugin.ErrUncertain, err)
	}
	return struct {
		ID string `json:"id"`
	}{id{m.validity(), m.index.UIDs[name]}.String()}, nil
}
