package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	mime "github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // the charsets other than UTF-8
	"github.com/emersion/go-message/mail"
	"github.com/k3a/html2text"
	"golang.org/x/net/html"
)

// With these limits, the JSON of any message is shorter than the longest line that the controller takes.
const (
	maxMessage   = 40 << 20
	maxText      = 64 << 10
	maxHTML      = 1 << 20
	maxSubject   = 1000
	maxField     = 254
	maxAddresses = 100 // in one header
	maxParts     = 200
	maxNesting   = 20
)

// message is a mail as an employee sees it. Addresses are bare, so that they can go into the `to` of a reply.
type message struct {
	ID          string       `json:"id"`
	MessageID   string       `json:"messageId"`
	From        string       `json:"from"`
	FromName    string       `json:"fromName"`
	To          []string     `json:"to"`
	Cc          []string     `json:"cc"`
	ReplyTo     []string     `json:"replyTo"`
	Subject     string       `json:"subject"`
	Date        string       `json:"date"`
	Unread      bool         `json:"unread"`
	Automatic   bool         `json:"automatic"`
	Text        string       `json:"text"`
	Truncated   bool         `json:"truncated"`
	Attachments []attachment `json:"attachments,omitzero"`
	Renumbered  bool         `json:"renumbered,omitempty"`
	Problem     string       `json:"problem"`

	references []string
	parts      int
}

// parse returns what can be read of a message, and says in Problem what can't.
func parse(s stored, textLimit int) *message {
	m := &message{ID: s.id.String(), Unread: s.unread, Attachments: []attachment{}}
	raw := bytes.TrimPrefix(s.raw, []byte("\ufeff"))
	if bytes.HasPrefix(raw, []byte("From ")) { // the envelope line of a message saved from an mbox
		_, raw, _ = bytes.Cut(raw, []byte("\n"))
	}
	entity, err := mime.Read(bytes.NewReader(raw))
	var text string
	if m.note(cmp.Or(s.failure, err)); entity == nil {
		m.readHeader(mail.Header{}, s.arrived)
		text = string(s.raw)
	} else {
		m.readHeader(mail.Header{Header: entity.Header}, s.arrived)
		text = m.readPart(entity, 0)
	}
	if text = strings.TrimSpace(text); !utf8.ValidString(text) {
		m.note(errors.New("some of its text is not UTF-8, and it names no other charset"))
	}
	if m.From == "" {
		m.note(errors.New("it has no From header, so it may not be a mail at all"))
	}
	m.Text, m.Truncated = clip(text, textLimit), s.cut || len(text) > textLimit
	return m
}

// note keeps the first problem, since the others tend to follow from it.
func (m *message) note(err error) {
	if err != nil && m.Problem == "" {
		m.Problem = clip(err.Error(), maxSubject)
	}
}

func (m *message) readHeader(h mail.Header, arrived time.Time) {
	addresses := func(key string) (bare []string, firstName string) {
		list, err := h.AddressList(key)
		if err != nil {
			m.note(fmt.Errorf("its %s header, %.200q, can't be read", key, h.Get(key)))
		} else if len(list) > maxAddresses {
			m.note(fmt.Errorf("only the first %d addresses in %s are given", maxAddresses, key))
		}
		bare = []string{}
		for i, a := range list[:min(len(list), maxAddresses)] {
			if bare = append(bare, oneLine(a.Address, maxField)); i == 0 {
				firstName = oneLine(a.Name, maxField)
			}
		}
		return bare, firstName
	}
	from, name := addresses("From")
	m.From, m.FromName = cmp.Or(from...), name
	m.To, _ = addresses("To")
	m.Cc, _ = addresses("Cc")
	if m.ReplyTo, _ = addresses("Reply-To"); len(m.ReplyTo) == 0 {
		m.ReplyTo = from
	}
	subject, err := h.Subject()
	m.note(err)
	m.Subject = oneLine(subject, maxSubject)

	date, err := h.Date()
	if err != nil || date.IsZero() {
		date = arrived
	}
	m.Date = date.Format(time.RFC3339)
	submitted := h.Get("Auto-Submitted")
	m.Automatic = submitted != "" && !strings.EqualFold(submitted, "no") || h.Has("List-Id") || h.Get("Return-Path") == "<>"

	m.MessageID, _ = bareMessageID(h.Get("Message-Id"))
	// What is readable of a damaged list still places a reply in its thread.
	if m.references, _ = h.MsgIDList("References"); len(m.references) == 0 {
		m.references, _ = h.MsgIDList("In-Reply-To")
	}
	m.references = slices.DeleteFunc(m.references, func(id string) bool { _, ok := bareMessageID(id); return !ok })
}

// bareMessageID takes off the angle brackets, and refuses what couldn't stand between them in a header.
func bareMessageID(text string) (string, bool) {
	if _, inside, ok := strings.Cut(text, "<"); ok {
		text, _, _ = strings.Cut(inside, ">")
	}
	text = strings.TrimSpace(text)
	if text == "" || len(text) > 900 || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' || r == '<' || r == '>' }) {
		return "", false
	}
	return text, true
}

// readPart returns a part's text, and gathers its attachments.
func (m *message) readPart(part *mime.Entity, depth int) string {
	if m.parts++; m.parts > maxParts || depth > maxNesting {
		m.note(fmt.Errorf("only %d parts, nested %d deep, are read", maxParts, maxNesting))
		return ""
	}
	kind, _, err := part.Header.ContentType()
	if kind = strings.ToLower(kind); err != nil {
		kind, _, _ = strings.Cut(kind, ";")
	}
	if children := part.MultipartReader(); children != nil {
		texts := m.readChildren(children, depth+1)
		if kind == "multipart/alternative" {
			return cmp.Or(texts...) // the plainest comes first
		}
		return strings.Join(texts, "\n\n")
	}

	content, err := io.ReadAll(part.Body)
	disposition, _, _ := part.Header.ContentDisposition()
	name, _ := (&mail.AttachmentHeader{Header: part.Header}).Filename()
	if name != "" || disposition == "attachment" || kind != "text/plain" && kind != "text/html" {
		if err != nil {
			m.note(fmt.Errorf("the attachment %.200q is damaged: %w", name, err))
		} else {
			m.Attachments = append(m.Attachments, attachment{Name: safeName(name), Type: oneLine(kind, 100), Size: len(content), content: content})
		}
		return ""
	}
	if m.note(err); kind == "text/plain" {
		return string(content)
	} else if len(content) > maxHTML {
		m.note(fmt.Errorf("only the first %d MiB of its HTML is read", maxHTML>>20))
	}
	return html2text.HTML2TextWithOptions(wellFormed(content[:min(len(content), maxHTML)]),
		html2text.WithUnixLineBreaks(), html2text.WithLinksInnerText(), html2text.WithListSupport())
}

// wellFormed escapes each < and > that isn't a tag's. html2text drops text around those, and at every
// stray > it reads again all that follows the last <, which for a long run of them takes many minutes.
func wellFormed(page []byte) string {
	var out strings.Builder
	for tokens := html.NewTokenizer(bytes.NewReader(page)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		if token.Data != "script" && token.Data != "style" || token.Type == html.SelfClosingTagToken {
			tokens.NextIsNotRawText() // mail is read with no scripts, so what is in <noscript> is markup
		}
		// Only a link's address is read, and a quote in an attribute's name would unbalance the rest.
		token.Attr = slices.DeleteFunc(token.Attr, func(a html.Attribute) bool { return a.Key != "href" })
		if token.Type != html.CommentToken && token.Type != html.DoctypeToken {
			out.WriteString(token.String())
		}
	}
	return out.String()
}

func (m *message) readChildren(children mime.MultipartReader, depth int) (texts []string) {
	for m.parts <= maxParts {
		child, err := children.NextPart()
		if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil { // a wrapped EOF is a missing boundary
			break
		}
		if m.note(err); child == nil {
			break
		}
		if text := strings.TrimSpace(m.readPart(child, depth)); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// clip returns valid text of about limit bytes at most, whose only control characters are newlines and tabs.
func clip(text string, limit int) string {
	if len(text) > limit {
		text = strings.ToValidUTF8(text[:limit], "")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}

func oneLine(text string, limit int) string {
	return strings.Join(strings.Fields(clip(text, limit)), " ")
}
