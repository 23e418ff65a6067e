package main

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

const (
	defaultResults, maxResults = 20, 200
	// A list reads only so much of each message, and gives only so much of its text.
	previewBytes, previewText = 256 << 10, 2000
)

// listing is a request for the newest messages that match.
type listing struct {
	query
	limit int64
}

func (l *listing) flags() plugin.Flags {
	l.limit = defaultResults
	f := plugin.NewFlags()
	f.Positive(&l.limit, "limit", maxResults)
	f.Define("unread", func(value string) (err error) {
		if l.unread, err = strconv.ParseBool(value); err != nil {
			return errors.New("it must be true or false")
		}
		return nil
	})
	return f
}

// readInbox returns the newest messages, or one in full.
func readInbox(a account, args []string) (any, error) {
	var (
		l      listing
		wanted id
	)
	f := l.flags()
	f.Define("id", func(value string) error {
		var ok bool
		if wanted, ok = parseID(value); !ok {
			return errors.New("it must be a message's id, such as 1798761600-42")
		}
		return nil
	})
	if err := f.Parse(args); err != nil {
		return nil, err
	} else if wanted == (id{}) {
		return l.list(a)
	}
	box, err := a.open()
	if err != nil {
		return nil, err
	}
	defer box.close()
	s, err := fetchByID(box, wanted, maxMessage)
	if err != nil {
		return nil, err
	}
	return a.unpack(s), nil
}

func searchInbox(a account, args []string) (any, error) {
	var (
		l            listing
		since, until string
	)
	f := l.flags()
	f.Line(&l.text, "query", maxSubject)
	f.Line(&l.from, "from", maxField)
	f.Line(&l.subject, "subject", maxSubject)
	f.Date(&since, "since")
	f.Date(&until, "until")
	if err := f.Parse(args); err != nil {
		return nil, err
	}
	l.since, _ = time.Parse(time.DateOnly, since) // none is the zero time
	if last, err := time.Parse(time.DateOnly, until); err == nil {
		l.before = last.AddDate(0, 0, 1)
	}
	return l.list(a)
}

type results struct {
	Results []*message `json:"results"`
	Total   int        `json:"total"`
}

func (l listing) list(a account) (any, error) {
	box, err := a.open()
	if err != nil {
		return nil, err
	}
	defer box.close()
	uids, err := box.search(l.query)
	if err != nil {
		return nil, err
	}
	found := results{Results: []*message{}, Total: len(uids)}
	for _, uid := range slices.Backward(uids[max(len(uids)-int(l.limit), 0):]) {
		s, err := box.fetch(uid, previewBytes)
		if errors.Is(err, errGone) {
			continue
		} else if err != nil {
			return nil, err
		}
		m := parse(s, previewText)
		if m.Attachments = nil; s.cut {
			m.Problem = "" // it would be about the cut
		}
		found.Results = append(found.Results, m)
	}
	return found, nil
}
