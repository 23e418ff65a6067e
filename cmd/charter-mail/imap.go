package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
)

const (
	renewIdleEvery = 2 * time.Minute // this is also what finds a dead connection
	pollEvery      = 5 * time.Second
)

// imapInbox is a session with the inbox open, read-only.
type imapInbox struct {
	conn        net.Conn
	client      *imapclient.Client
	uidValidity uint32
	sentFolder  string
	changed     chan struct{} // holds news that came between two waits
}

func (s *server) openIMAP() (_ *imapInbox, err error) {
	box := &imapInbox{sentFolder: s.sentFolder, changed: make(chan struct{}, 1)}
	if box.conn, err = s.imap.dial(); err != nil {
		return nil, err
	}
	defer cutAfter(replyTimeout, box.conn).Stop()
	if err := box.logIn(s); err != nil {
		box.conn.Close()
		return nil, err
	}
	return box, nil
}

func (b *imapInbox) logIn(s *server) (err error) {
	options := &imapclient.Options{TLSConfig: s.imap.tls, UnilateralDataHandler: &imapclient.UnilateralDataHandler{
		Mailbox: func(*imapclient.UnilateralDataMailbox) {
			select {
			case b.changed <- struct{}{}:
			default:
			}
		},
	}}
	if !s.imap.startTLS {
		b.client = imapclient.New(b.conn, options)
	} else if b.client, err = imapclient.NewStartTLS(b.conn, options); err != nil {
		return fmt.Errorf("starting TLS: %w", err)
	}
	if err := b.client.WaitGreeting(); err != nil {
		return err
	}
	offers := func(name string) bool { return b.client.Caps().Has(imap.AuthCap(name)) }
	mechanism, err := s.mechanism(offers)
	if err == nil {
		err = b.client.Authenticate(mechanism)
	} else if s.password != "" && !b.client.Caps().Has(imap.CapLoginDisabled) {
		err = b.client.Login(s.user, s.password).Wait()
	}
	if err != nil {
		return fmt.Errorf("logging in as %s: %w", s.user, err)
	}
	inbox, err := b.client.Select("INBOX", &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return fmt.Errorf("opening the inbox: %w", err)
	}
	b.uidValidity = inbox.UIDValidity
	return nil
}

func (b *imapInbox) validity() uint32 { return b.uidValidity }

func (b *imapInbox) close() {
	defer cutAfter(time.Second, b.conn).Stop()
	_ = b.client.Logout().Wait() // a courtesy
	b.client.Close()
}

func (b *imapInbox) search(q query) ([]uint32, error) {
	defer cutAfter(transferTimeout, b.conn).Stop()
	criteria := &imap.SearchCriteria{Since: q.since, Before: q.before, UID: []imap.UIDSet{{{Start: imap.UID(q.after + 1)}}}}
	for key, value := range map[string]string{"From": q.from, "Subject": q.subject, "Message-ID": q.messageID} {
		if value != "" {
			criteria.Header = append(criteria.Header, imap.SearchCriteriaHeaderField{Key: key, Value: value})
		}
	}
	if q.text != "" {
		criteria.Text = []string{q.text}
	}
	if q.unread {
		criteria.NotFlag = []imap.Flag{imap.FlagSeen}
	}
	found, err := b.client.UIDSearch(criteria, nil).Wait()
	if err != nil {
		return nil, fmt.Errorf("searching the inbox: %w", err)
	}
	var uids []uint32
	for _, uid := range found.AllUIDs() {
		if uint32(uid) > q.after { // "n:*" matches the last message even when that is below n
			uids = append(uids, uint32(uid))
		}
	}
	slices.Sort(uids)
	return uids, nil
}

func (b *imapInbox) fetch(uid uint32, limit int64) (stored, error) {
	defer cutAfter(transferTimeout, b.conn).Stop()
	found, err := b.client.Fetch(imap.UIDSetNum(imap.UID(uid)), &imap.FetchOptions{
		UID: true, Flags: true, InternalDate: true,
		BodySection: []*imap.FetchItemBodySection{{Peek: true, Partial: &imap.SectionPartial{Size: limit + 1}}},
	}).Collect()
	s := stored{id: id{b.uidValidity, uid}}
	refusal, refused := errors.AsType[*imap.Error](err)
	switch {
	case refused && refusal.Code == "EXPUNGEISSUED", err == nil && len(found) == 0:
		return s, errGone
	case refused && refusal.Type == imap.StatusResponseTypeNo && refusal.Code != imap.ResponseCodeUnavailable:
		s.failure = err
		return s, nil
	case err != nil:
		return s, fmt.Errorf("fetching a message: %w", err)
	case len(found[0].BodySection) == 0:
		s.failure = errors.New("the server sent no content")
		return s, nil
	}
	raw := found[0].BodySection[0].Bytes
	s.raw, s.cut = raw[:min(int64(len(raw)), limit)], int64(len(raw)) > limit
	s.arrived, s.unread = found[0].InternalDate, !slices.Contains(found[0].Flags, imap.FlagSeen)
	return s, nil
}

func (b *imapInbox) wait(ctx context.Context) error {
	pause, idles := pollEvery, b.client.Caps().Has(imap.CapIdle)
	if idles {
		pause = renewIdleEvery
	}
	defer cutAfter(pause+replyTimeout, b.conn).Stop()
	resume := func() error { return b.client.Noop().Wait() }
	if idles {
		idle, err := b.client.Idle()
		if err != nil {
			return fmt.Errorf("starting IDLE: %w", err)
		}
		resume = func() error { return cmp.Or(idle.Close(), idle.Wait()) }
	}
	select {
	case <-b.client.Closed():
		return errors.New("the connection to the IMAP server was lost")
	case <-ctx.Done():
		cutAfter(time.Second, b.conn)
	case <-b.changed:
	case <-time.After(pause):
	}
	if err := resume(); err != nil && ctx.Err() == nil {
		return fmt.Errorf("the IMAP server stopped answering: %w", err)
	}
	return nil
}

func (b *imapInbox) keepSent(raw []byte) (bool, error) {
	defer cutAfter(2*replyTimeout, b.conn).Stop()
	folder, err := b.findSent()
	if err != nil || folder == "" {
		return false, err
	}
	upload := b.client.Append(folder, int64(len(raw)), &imap.AppendOptions{Flags: []imap.Flag{imap.FlagSeen}})
	_, err = upload.Write(raw)
	if err = cmp.Or(err, upload.Close()); err == nil {
		_, err = upload.Wait()
	}
	return err == nil, err
}

// findSent prefers the folder that the server marks as the one to a folder with the usual name.
func (b *imapInbox) findSent() (name string, _ error) {
	if b.sentFolder == "none" {
		return "", nil
	} else if b.sentFolder != "" {
		return b.sentFolder, nil
	}
	folders, err := b.client.List("", "*", nil).Collect()
	for _, folder := range folders {
		if slices.Contains(folder.Attrs, imap.MailboxAttrSent) {
			return folder.Mailbox, nil
		}
		if slices.Contains([]string{"sent", "sent items", "sent messages", "inbox.sent"}, strings.ToLower(folder.Mailbox)) {
			name = folder.Mailbox
		}
	}
	return name, err
}
