package main

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/mail"
	"os"
	"path/filepath"
	"slices"
	"strings"

	gomail "github.com/wneessen/go-mail"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

const (
	maxBody       = 120_000 // Linux passes no argument longer than 128 KiB
	maxAttached   = 25 << 20
	maxReferences = 20
)

// draft is a message as it was asked for.
type draft struct {
	to, cc, bcc                    []*mail.Address
	subject, body, html, inReplyTo string
	attachments                    []string
	thread                         []string // Message-IDs, the parent's last
}

type receipt struct {
	MessageID  string   `json:"messageId"`
	Recipients []string `json:"recipients"`
	Delivered  bool     `json:"delivered"` // to a server
	Filed      bool     `json:"filed"`     // in the Sent folder
	Problem    string   `json:"problem,omitempty"`
}

func send(a account, args []string) (any, error) {
	var d draft
	f := plugin.NewFlags()
	f.Addresses(&d.to, "to", maxAddresses)
	f.Addresses(&d.cc, "cc", maxAddresses)
	f.Addresses(&d.bcc, "bcc", maxAddresses)
	f.Line(&d.subject, "subject", maxSubject)
	f.Text(&d.body, "body", maxBody)
	f.Text(&d.html, "html", maxBody)
	f.Line(&d.inReplyTo, "inReplyTo", maxSubject)
	f.Each("attachments", func(path string) error {
		d.attachments = append(d.attachments, path)
		return nil
	})
	if err := f.Parse(args, "to", "body"); err != nil {
		return nil, err
	}
	if d.inReplyTo != "" {
		if err := d.joinThread(a); err != nil {
			return nil, fmt.Errorf("inReplyTo: %w", err)
		}
	}
	if d.subject == "" {
		return nil, errors.New("--subject is required, except in a reply to a message in the inbox")
	}

	r := receipt{MessageID: rand.Text() + a.from.Address[strings.LastIndex(a.from.Address, "@"):], Delivered: a.server != nil}
	for _, recipient := range slices.Concat(d.to, d.cc, d.bcc) {
		if !slices.Contains(r.Recipients, recipient.Address) {
			r.Recipients = append(r.Recipients, recipient.Address)
		}
	}
	raw, err := d.compose(a.from, r.MessageID)
	if err == nil && a.server != nil {
		err = a.server.submit(a.from.Address, r.Recipients, raw)
	}
	if err != nil {
		return nil, err
	}
	// Once a server has the message, a failure here must not look like a failure to send.
	if r.Filed, err = d.file(a, raw); err != nil && a.server == nil {
		return nil, err
	} else if err != nil {
		r.Problem = "the message was sent, but no copy was filed: " + a.server.redact(err.Error())
	}
	return r, nil
}

// joinThread takes the thread from the parent, and its subject if there is none. It never takes a recipient.
func (d *draft) joinThread(a account) error {
	box, err := a.open()
	if err != nil {
		return err
	}
	defer box.close()
	parent, err := findParent(box, d.inReplyTo)
	if err != nil {
		return err
	}
	if parent.MessageID != "" {
		d.thread = slices.Concat(parent.references, []string{parent.MessageID})
	}
	if extra := len(d.thread) - maxReferences; extra > 0 {
		d.thread = slices.Delete(d.thread, 1, 1+extra) // the first names the thread
	}
	if d.subject == "" && parent.ID != "" {
		if d.subject = parent.Subject; !strings.HasPrefix(strings.ToLower(d.subject), "re:") {
			d.subject = "Re: " + d.subject
		}
	}
	return nil
}

// findParent takes an id or a Message-ID. Of a message that has left the inbox, only the Message-ID is known.
func findParent(box mailbox, reference string) (*message, error) {
	if wanted, ok := parseID(reference); ok {
		s, err := fetchByID(box, wanted, previewBytes)
		return parse(s, 0), cmp.Or(err, s.failure)
	}
	messageID, ok := bareMessageID(reference)
	if !ok {
		return nil, errors.New("it must be a message's id or its messageId")
	}
	uids, err := box.search(query{messageID: messageID})
	for _, uid := range uids[:min(len(uids), defaultResults)] { // a search also finds longer ids
		s, err := box.fetch(uid, previewBytes)
		if m := parse(s, 0); err == nil && m.MessageID == messageID {
			return m, nil
		}
	}
	return &message{MessageID: messageID}, err
}

func (d *draft) compose(from *mail.Address, messageID string) ([]byte, error) {
	m := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	m.FromMailAddress(from)
	m.ToMailAddress(d.to...)
	m.CcMailAddress(d.cc...)
	m.Subject(d.subject)
	m.SetMessageIDWithValue(messageID)
	if len(d.thread) > 0 {
		m.SetGenHeader(gomail.HeaderInReplyTo, "<"+d.thread[len(d.thread)-1]+">")
		m.SetGenHeader(gomail.HeaderReferences, "<"+strings.Join(d.thread, "> <")+">")
	}
	m.SetBodyString(gomail.TypeTextPlain, d.body)
	if d.html != "" {
		m.AddAlternativeString(gomail.TypeTextHTML, d.html)
	}
	room := int64(maxAttached)
	for _, path := range d.attachments {
		content, err := readAttachment(path, room)
		if err != nil {
			return nil, fmt.Errorf("the attachment %q: %w", path, err)
		}
		room -= int64(len(content))
		m.AttachReadSeeker(filepath.Base(path), bytes.NewReader(content))
	}
	var raw bytes.Buffer
	_, err := m.WriteTo(&raw)
	return raw.Bytes(), err
}

func readAttachment(path string, room int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case !filepath.IsAbs(path): // it would be in the account's folder
		return nil, errors.New("its path must be absolute")
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a file")
	case info.Size() > room:
		return nil, fmt.Errorf("attachments may be %d MiB in all", maxAttached>>20)
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	content, err := io.ReadAll(io.LimitReader(f, info.Size()+1))
	if err == nil && int64(len(content)) != info.Size() {
		err = errors.New("it changed while it was read")
	}
	return content, err
}

// file keeps the sender's copy, which is the only one that names the blind recipients.
func (d *draft) file(a account, raw []byte) (bool, error) {
	box, err := a.open()
	if err != nil {
		return false, err
	}
	defer box.close()
	var blind []string
	for _, recipient := range d.bcc {
		blind = append(blind, recipient.String())
	}
	if blind != nil {
		raw = append([]byte("Bcc: "+strings.Join(blind, ",\r\n ")+"\r\n"), raw...)
	}
	return box.keepSent(raw)
}
