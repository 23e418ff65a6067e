package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// account is what the environment says.
type account struct {
	dir, workspace string
	watch          string // employee/workflow, in a watch
	position       string // the id of the last line that the controller stored
	from           *mail.Address
	server         *server // nil for the Maildir
}

// serverSettings are the variables that mean a server is wanted.
type serverSettings struct {
	host, imap, smtp, user, password, token, caFile, sentFolder string
}

func accountOf(environ []string) (a account, err error) {
	var (
		s    serverSettings
		from string
	)
	err = plugin.Settings(environ, "MAIL_", map[string]*string{
		"MAIL_DIR": &a.dir, "MAIL_FROM": &from, "CHARTER_WORKSPACE": &a.workspace, "CHARTER_WATCH": &a.watch, "CHARTER_WATCH_POSITION": &a.position,
		"MAIL_HOST": &s.host, "MAIL_IMAP": &s.imap, "MAIL_SMTP": &s.smtp, "MAIL_CA_FILE": &s.caFile,
		"MAIL_USER": &s.user, "MAIL_PASSWORD": &s.password, "MAIL_TOKEN": &s.token, "MAIL_SENT_FOLDER": &s.sentFolder,
	})
	if err := cmp.Or(err, plugin.CheckFolder("MAIL_DIR", a.dir)); err != nil {
		return a, err
	}
	if s != (serverSettings{}) {
		if a.server, err = serverOf(s); err != nil {
			return a, err
		}
	}
	if a.from, err = mail.ParseAddress(cmp.Or(from, s.user, "charter@localhost")); err != nil {
		return a, errors.New("MAIL_FROM must be the sender's address, such as Billing <billing@example.com>")
	}
	return a, nil
}

func (a account) open() (mailbox, error) {
	if a.server == nil {
		return openMaildir(a.dir)
	}
	box, err := a.server.openIMAP()
	if err != nil {
		return nil, fmt.Errorf("IMAP at %s: %w", a.server.imap.address, err)
	}
	return box, nil
}
