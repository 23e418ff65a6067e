package schema

import (
	"cmp"
	"fmt"
	"net/mail"
	"slices"
	"strings"
	"time"

	"cuelang.org/go/cue"

	"github.com/charter-controller/charter/schema/when"
)

// Channel is a way of telling a person that something waits.
type Channel string

const (
	ChannelMail    Channel = "mail"
	ChannelSlack   Channel = "slack"
	ChannelWebhook Channel = "webhook"
)

// Contact is where a person is told.
type Contact struct {
	Email         string
	Slack         SecretRef
	WebhookURL    string
	WebhookSecret SecretRef
}

// String names every place that the person's messages go to.
func (c Contact) String() string {
	var parts []string
	for _, part := range [][2]string{{"", c.Email}, {"Slack at ", string(c.Slack)}, {"a webhook at ", c.WebhookURL}, {"signed with ", string(c.WebhookSecret)}} {
		if part[1] != "" {
			parts = append(parts, part[0]+part[1])
		}
	}
	return strings.Join(parts, ", ")
}

func (r *reader) contact(n *node) Contact {
	hook := n.get("webhook")
	return Contact{r.address(n.get("email")), SecretRef(n.get("slack").text()), hook.get("url").text(), SecretRef(hook.get("secret").text())}
}

func (r *reader) address(n *node) string {
	if _, err := mail.ParseAddress(n.text()); n != nil && err != nil {
		r.Errorf(n.at, "%s must be one mail address, not %s", n.key, n.describe())
	}
	return n.text()
}

// SMTP is the server through which people are told by mail.
type SMTP struct {
	Host, From, User string
	Port             int
	Password         SecretRef
	At               Pos
}

func (s *SMTP) String() string {
	about := fmt.Sprintf("%s:%d, from %s", s.Host, s.Port, s.From)
	if s.Password != "" {
		about += fmt.Sprintf(", which is sent %s for %s", s.Password, s.User)
	}
	return about
}

func (r *reader) smtp(n *node) *SMTP {
	if n == nil {
		return nil
	}
	s := &SMTP{n.get("host").text(), r.address(n.get("from")), n.get("user").text(), int(n.get("port").integer(587)), SecretRef(n.get("password").text()), n.keyAt}
	if (s.User == "") != (s.Password == "") && !n.pruned {
		r.Errorf(n.keyAt, "smtp needs both a user and a password, or neither")
	}
	return s
}

// Asks says how long people have to answer.
type Asks struct{ RemindAfter, ExpireAfter time.Duration }

func (a Asks) String() string {
	return fmt.Sprintf("a reminder after %s, and expiry after %s", a.RemindAfter, a.ExpireAfter)
}

func (r *reader) asks(n *node) Asks {
	return Asks{
		cmp.Or(parsed(r, n.get("remind_after"), when.ParseInterval), 24*time.Hour),
		cmp.Or(parsed(r, n.get("expire_after"), when.ParseInterval), 7*24*time.Hour),
	}
}

// OwnerPages is the standard that says when and where owners are told.
const OwnerPages = "company.owner.pages"

// Pages is the value of OwnerPages. The zero value is any time, on every channel.
type Pages struct {
	Window when.Window
	By     []string
}

var pagesShape = shapeNamed("#Pages")

// pages takes prose too, as Nebo's files have, but can't act on it.
func (r *reader) pages(value *node) Pages {
	if value == nil {
		return Pages{}
	} else if !value.is(cue.StructKind) {
		r.Warnf(value.at, `Charter can't act on this, so owners are told at once and everywhere; write {window: "08:00-20:00", by: [mail, slack]}`)
		return Pages{}
	}
	validator{Diagnostics: &r.Diagnostics}.check(value, pagesShape(), "value")
	return Pages{parsed(r, value.get("window"), when.ParseWindow), value.get("by").texts()}
}

// Channels returns the ways in which a person may be told at an instant.
func (c *Commons) Channels(p *Person, now time.Time) (channels []Channel) {
	var pages Pages
	if p.Role == RoleOwner {
		pages = c.Standards[OwnerPages].pages
	}
	add := func(channel Channel, reachable bool) {
		if reachable && (pages.By == nil || slices.Contains(pages.By, string(channel))) && pages.Window.Contains(now, c.Timezone) {
			channels = append(channels, channel)
		}
	}
	add(ChannelMail, p.Email != "" && c.SMTP != nil)
	add(ChannelSlack, p.Slack != "")
	add(ChannelWebhook, p.WebhookURL != "")
	return channels
}
