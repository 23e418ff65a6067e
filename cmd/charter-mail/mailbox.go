package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A mailbox is an account's inbox, on a server or in a Maildir.
type mailbox interface {
	// validity changes when the messages are numbered anew.
	validity() uint32
	// search returns UIDs, lowest first.
	search(query) ([]uint32, error)
	// fetch returns at most limit bytes of a message, and leaves it unread.
	fetch(uid uint32, limit int64) (stored, error)
	// wait returns when there may be new mail, or when ctx ends.
	wait(ctx context.Context) error
	// keepSent files a copy of a message, and reports whether there is a folder for it.
	keepSent(raw []byte) (bool, error)
	close()
}

// A query's parts must all hold. What is zero matches all.
type query struct {
	text, from, subject, messageID string
	since, before                  time.Time // days of arrival
	unread                         bool
	after                          uint32
}

// stored is a message as a mailbox holds it.
type stored struct {
	id      id
	raw     []byte
	cut     bool // raw is only its beginning
	arrived time.Time
	unread  bool
	failure error // why this message, unlike others, can't be had
}

var errGone = errors.New("the message is no longer in the inbox")

// An id names a message for as long as the mailbox keeps its numbers.
type id struct{ validity, uid uint32 }

func (i id) String() string { return fmt.Sprintf("%d-%d", i.validity, i.uid) }

func parseID(text string) (i id, ok bool) {
	_, err := fmt.Sscanf(text, "%d-%d", &i.validity, &i.uid)
	return i, err == nil && i.uid > 0 && i.String() == text
}

func fetchByID(box mailbox, wanted id, limit int64) (stored, error) {
	if wanted.validity != box.validity() {
		return stored{}, fmt.Errorf("%s is not an id in this inbox, or the inbox has been renumbered; search for the message", wanted)
	}
	s, err := box.fetch(wanted.uid, limit)
	if err != nil {
		return s, fmt.Errorf("%s: %w", wanted, err)
	}
	return s, nil
}
