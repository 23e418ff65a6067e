package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strings"
	"unicode"

	"github.com/emersion/go-smtp"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// submission is a session that has logged in.
type submission struct {
	*smtp.Client
	conn net.Conn
}

func (s *server) openSMTP() (submission, error) {
	conn, err := s.smtp.dial()
	if err != nil {
		return submission{}, fmt.Errorf("SMTP at %s: %w", s.smtp.address, err)
	}
	client, err := s.logInSMTP(conn)
	if err != nil {
		conn.Close()
		return submission{}, fmt.Errorf("SMTP at %s: %w", s.smtp.address, err)
	}
	return submission{client, conn}, nil
}

func (s *server) logInSMTP(conn net.Conn) (client *smtp.Client, err error) {
	defer cutAfter(replyTimeout, conn).Stop()
	if !s.smtp.startTLS {
		client = smtp.NewClient(conn)
	} else if client, err = smtp.NewClientStartTLS(conn, s.smtp.tls); err != nil {
		return nil, fmt.Errorf("starting TLS: %w", err)
	}
	// SupportsAuth greets the server too, but would hide why that failed.
	if err := client.Hello("localhost"); err != nil {
		return nil, err
	}
	mechanism, err := s.mechanism(client.SupportsAuth)
	if err == nil {
		err = client.Auth(mechanism)
	}
	if err != nil {
		return nil, fmt.Errorf("logging in as %s: %w", s.user, err)
	}
	return client, nil
}

// submit sends a message to all its recipients, or to none.
func (s *server) submit(from string, recipients []string, raw []byte) error {
	session, err := s.openSMTP()
	if err != nil {
		return err
	}
	defer session.Close()
	defer cutAfter(transferTimeout, session.conn).Stop()

	international := strings.ContainsFunc(from+strings.Join(recipients, ""), func(r rune) bool { return r > unicode.MaxASCII })
	if err := session.Mail(from, &smtp.MailOptions{Size: int64(len(raw)), UTF8: international}); err != nil {
		return fmt.Errorf("nothing was sent: from %s: %w", from, err)
	}
	for _, recipient := range recipients {
		if err := session.Rcpt(recipient, nil); err != nil {
			return fmt.Errorf("nothing was sent: to %s: %w", recipient, err)
		}
	}
	data, err := session.Data()
	if err != nil {
		return fmt.Errorf("nothing was sent: %w", err)
	}
	_, err = data.Write(raw)
	err = cmp.Or(err, data.Close())
	if refusal, ok := errors.AsType[*smtp.SMTPError](err); ok && refusal.Code >= 400 {
		return fmt.Errorf("nothing was sent: the server refused the message: %w", err)
	} else if err != nil {
		return fmt.Errorf("%w: the server didn't confirm the message, which may have been delivered: %w", plugin.ErrUncertain, err)
	}
	cutAfter(replyTimeout/10, session.conn)
	_ = session.Quit() // the message is accepted, whatever happens now
	return nil
}
