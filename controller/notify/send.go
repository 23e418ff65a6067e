package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/wneessen/go-mail"

	"github.com/charter-controller/charter/controller/client"
	"github.com/charter-controller/charter/controller/inbox"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/reconcile/plan"
	"github.com/charter-controller/charter/schema"
)

const (
	sendTimeout = 10 * time.Second
	maxArgument = 2000 // bytes of one argument in a message
	maxSection  = 2900 // Slack takes 3,000 characters in one
)

// message is what one person is told at one time.
type message struct {
	inbox.News
	company  string
	person   *schema.Person
	reminder bool
	inbox    string // its address in the console, if there is one
}

func (m *message) subject() string {
	about := fmt.Sprintf("%d things wait for you", m.Count)
	if m.Count == 1 && len(m.Items) == 1 {
		about = m.Items[0].Public().Headline()
	}
	if m.reminder {
		about = "Still waiting: " + about
	}
	return plan.Plain(fmt.Sprintf("[%.60s] %.200s", m.company, about))
}

func (m *message) paragraphs() (paragraphs []string) {
	for _, item := range m.Items {
		paragraphs = append(paragraphs, item.Public().Text(maxArgument))
	}
	if more := m.Count - len(m.Items); more > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("And %d more, which `charter inbox` lists.\n", more))
	}
	if m.inbox != "" {
		paragraphs = append(paragraphs, "Answer at "+m.inbox+"\n")
	}
	return paragraphs
}

func (n *Notifier) send(ctx context.Context, live reconcile.Version, channel schema.Channel, m *message) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	send, reference := m.toWebhook, m.person.WebhookSecret
	switch channel {
	case schema.ChannelSlack:
		send, reference = m.toSlack, m.person.Slack
	case schema.ChannelMail:
		return n.mail(ctx, live, m.person, m.subject(), strings.Join(m.paragraphs(), "\n"))
	}
	value, err := n.secret(live, reference)
	if err != nil {
		return err
	}
	return send(ctx, value)
}

func (n *Notifier) secret(live reconcile.Version, reference schema.SecretRef) (string, error) {
	if reference == "" {
		return "", nil
	}
	return n.Gate.Secrets.Get(live.Revision, reference)
}

// MailLink sends a person the link to sign in that was asked for in their name.
func (n *Notifier) MailLink(ctx context.Context, name, link string, lifetime time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	live := n.Current().Live
	person := live.Company.People[name]
	if person == nil || live.Company.SMTP == nil {
		return errors.New("the person or smtp has just left charter.yaml")
	}
	return n.mail(ctx, live, person, plan.Plain(fmt.Sprintf("[%.60s] Sign in to Charter", live.Company.Name)), fmt.Sprintf(
		"This link signs you in as %s. It works once, within %.0f minutes.\n\n%s\n\nDon't pass it on. If you didn't ask for it, there is nothing to do.\n",
		name, lifetime.Minutes(), link))
}

func (n *Notifier) mail(ctx context.Context, live reconcile.Version, to *schema.Person, subject, body string) error {
	server := live.Company.SMTP
	password, err := n.secret(live, server.Password)
	if err != nil {
		return err
	}
	options := []mail.Option{mail.WithPort(server.Port), mail.WithTimeout(sendTimeout), mail.WithTLSPolicy(mail.TLSMandatory)}
	auth := mail.SMTPAuthAutoDiscover
	if server.Port == 465 {
		options = append(options, mail.WithSSL())
	} else if schema.IsLoopback(server.Host) {
		options, auth = append(options, mail.WithTLSPolicy(mail.NoTLS)), mail.SMTPAuthPlain
	}
	if server.User != "" {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(server.User), mail.WithPassword(password))
	}
	letter := mail.NewMsg()
	letter.Subject(subject)
	letter.SetGenHeader("Auto-Submitted", "auto-generated") // so that no one's away message answers it
	letter.SetBodyString(mail.TypeTextPlain, body)
	sender, err := mail.NewClient(server.Host, options...)
	if err := errors.Join(err, letter.From(server.From), letter.To(to.Email)); err != nil {
		return err
	}
	return sender.DialAndSendWithContext(ctx, letter)
}

// toSlack sends what others wrote only as plain_text, in which Slack finds no mention and no link.
func (m *message) toSlack(ctx context.Context, address string) error {
	type text struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	type block struct {
		Type string `json:"type"`
		Text text   `json:"text"`
	}
	payload := struct {
		Text   string  `json:"text"` // for the notification, and markup is read in it
		Blocks []block `json:"blocks"`
	}{Text: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(m.subject())}
	for _, paragraph := range append([]string{m.subject()}, m.paragraphs()...) {
		if len(paragraph) > maxSection {
			paragraph = strings.ToValidUTF8(paragraph[:maxSection], "") + "… (cut; `charter inbox` shows all)"
		}
		payload.Blocks = append(payload.Blocks, block{"section", text{"plain_text", paragraph}})
	}
	if m.inbox != "" { // the last paragraph, which is Charter's own
		payload.Blocks[len(payload.Blocks)-1].Text = text{"mrkdwn", "<" + m.inbox + "|Answer in Charter>"}
	}
	body, _ := json.Marshal(payload) // strings always encode
	return post(ctx, address, body, http.Header{})
}

func (m *message) toWebhook(ctx context.Context, key string) error {
	payload := struct {
		Type    string        `json:"type"`
		Company string        `json:"company"`
		Person  string        `json:"person"`
		Text    string        `json:"text"`
		Count   int           `json:"count"`
		URL     string        `json:"url,omitempty"`
		Items   []client.Item `json:"items"`
	}{Type: "inbox.new", Company: m.company, Person: m.person.Name, Text: m.subject(), Count: m.Count, URL: m.inbox}
	for _, item := range m.Items {
		payload.Items = append(payload.Items, item.Public())
	}
	// The id is the same when the same news is sent again after a failure.
	now, id := time.Now(), fmt.Sprint(m.person.Name, payload.Items[0].ID, m.Last)
	if m.reminder {
		payload.Type, id = "inbox.reminder", id+now.String()
	}
	id = "msg_" + schema.DigestOf(id).String()
	body, err := json.Marshal(payload)
	if err != nil {
		return err
	}
	header := http.Header{"Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}}
	if key != "" {
		signer, err := standardwebhooks.NewWebhook(key)
		if err != nil {
			return errors.New("the webhook's secret must be whsec_ and then base64")
		}
		signature, err := signer.Sign(id, now, body)
		if err != nil {
			return err
		}
		header.Set("Webhook-Signature", signature)
	}
	return post(ctx, m.person.WebhookURL, body, header)
}

// post follows no redirect, and keeps the address, which may be a secret, out of its errors.
func post(ctx context.Context, address string, body []byte, header http.Header) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("its address isn't a URL")
	}
	request.Header = header
	request.Header.Set("Content-Type", "application/json")
	response, err := (&http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}).Do(request)
	if withURL := new(*url.Error); errors.As(err, withURL) {
		return (*withURL).Err
	} else if err != nil {
		return err
	}
	if response.Body.Close(); response.StatusCode/100 != 2 {
		return fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
	}
	return nil
}
