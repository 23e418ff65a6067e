package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/mail"
	"strings"
	"time"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// account is what the environment says.
type account struct {
	store store
	email string         // the organizer's, in lower case; it may be empty
	home  *time.Location // of all-day events, and of stored times that name no zone
	zone  *time.Location // of this call's times, in and out
}

// serverSettings are the variables that mean a server is wanted.
type serverSettings struct{ url, user, password, token, caFile string }

func accountOf(environ []string) (*account, error) {
	var (
		s                serverSettings
		dir, email, zone string
	)
	err := plugin.Settings(environ, "CALENDAR_", map[string]*string{
		"CALENDAR_DIR": &dir, "CALENDAR_EMAIL": &email, "CALENDAR_TIMEZONE": &zone, "CALENDAR_URL": &s.url,
		"CALENDAR_USER": &s.user, "CALENDAR_PASSWORD": &s.password, "CALENDAR_TOKEN": &s.token, "CALENDAR_CA_FILE": &s.caFile,
	})
	if err != nil {
		return nil, err
	}
	a := &account{store: folder(dir)}
	if a.home, err = namedZone(cmp.Or(zone, "UTC")); err != nil {
		return nil, fmt.Errorf("CALENDAR_TIMEZONE: %w", err)
	}
	a.zone = a.home
	if address, err := mail.ParseAddress(cmp.Or(email, s.user)); err == nil {
		a.email = strings.ToLower(address.Address)
	} else if email != "" {
		return nil, errors.New("CALENDAR_EMAIL must be an address, such as ann@example.com")
	}
	if s == (serverSettings{}) {
		return a, plugin.CheckFolder("CALENDAR_DIR", dir)
	}
	a.store, err = openServer(s)
	return a, err
}

// flags has the one flag that every operation takes.
func (a *account) flags() plugin.Flags {
	f := plugin.NewFlags()
	f.Define("timezone", func(name string) (err error) {
		a.zone, err = namedZone(name)
		return err
	})
	return f
}
