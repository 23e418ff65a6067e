package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/emersion/go-ical"
	"github.com/emersion/go-webdav"
	"github.com/emersion/go-webdav/caldav"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

const (
	requestTimeout = 30 * time.Second
	maxResponse    = 64 << 20
)

// server is one calendar collection on a CalDAV server.
type server struct {
	serverSettings
	http   *http.Client
	client *caldav.Client
	path   string
}

func openServer(settings serverSettings) (*server, error) {
	u, err := url.Parse(settings.url)
	switch {
	case settings.url == "":
		return nil, errors.New("the server is only partly set: CALENDAR_URL is missing")
	case err != nil || u.Hostname() == "" || u.User != nil:
		return nil, errors.New("CALENDAR_URL must be a calendar's address, with no password in it")
	case u.Scheme != "https" && (u.Scheme != "http" || !plugin.Loopback(u.Hostname())):
		return nil, errors.New("CALENDAR_URL must begin with https://, except on loopback")
	case (settings.password == "") == (settings.token == ""):
		return nil, errors.New("set either CALENDAR_PASSWORD or CALENDAR_TOKEN")
	case settings.password != "" && settings.user == "":
		return nil, errors.New("the server is only partly set: CALENDAR_USER is missing")
	}
	config, err := plugin.TLS(settings.caFile)
	if err != nil {
		return nil, err
	}
	s := &server{serverSettings: settings, path: strings.TrimSuffix(u.Path, "/") + "/", http: &http.Client{
		Timeout:   requestTimeout,
		Transport: &http.Transport{TLSClientConfig: config},
		// A redirect could lead the password off TLS, or turn a PUT into a GET that seems to succeed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	s.client, err = caldav.NewClient(s, settings.url)
	return s, err
}

// Do makes a request for the CalDAV client, which doesn't tell one failure from another.
func (s *server) Do(request *http.Request) (*http.Response, error) {
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	} else {
		request.SetBasicAuth(s.user, s.password)
	}
	writes := request.Method == http.MethodPut
	response, err := s.http.Do(request)
	if err != nil && writes {
		return nil, fmt.Errorf("%w: the change may have been made: %w", plugin.ErrUncertain, err)
	} else if err != nil {
		return nil, err
	}
	switch code := response.StatusCode; {
	case code == http.StatusPreconditionFailed:
		err = errChanged
	case code == http.StatusUnauthorized:
		err = errors.New("the server refused the login")
	case code/100 == 3:
		err = fmt.Errorf("the server redirects to %q; set CALENDAR_URL to the calendar's own address", response.Header.Get("Location"))
	case code >= 500 && writes:
		err = fmt.Errorf("%w: the change may have been made: %s", plugin.ErrUncertain, response.Status)
	case code/100 == 2 && writes:
		response.Header = nil // the client would report a weak ETag as a failure to write
	}
	if err != nil {
		response.Body.Close()
		return nil, err
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	return response, nil
}

func (s *server) check() error {
	calendars, err := s.client.FindCalendars(context.Background(), s.path)
	if err != nil {
		return fmt.Errorf("CalDAV at %s: %w", s.url, err)
	}
	var others []string
	for _, calendar := range calendars {
		if strings.TrimSuffix(calendar.Path, "/")+"/" == s.path {
			return nil
		}
		others = append(others, calendar.Path)
	}
	return fmt.Errorf("%s is not a calendar; the calendars under it are %q", s.url, others)
}

func (s *server) search(f filter) (objects []object, problems []string, err error) {
	defer survive(&err)
	// The server may place an all-day event in another zone than we do.
	events := caldav.CompFilter{Name: ical.CompEvent, Start: f.start.UTC().AddDate(0, 0, -2), End: f.end.UTC().AddDate(0, 0, 2)}
	if f.uid != "" {
		events = caldav.CompFilter{Name: ical.CompEvent, Props: []caldav.PropFilter{{Name: ical.PropUID, TextMatch: &caldav.TextMatch{Text: f.uid}}}}
	}
	found, err := s.client.QueryCalendar(context.Background(), s.path, &caldav.CalendarQuery{
		CompFilter: caldav.CompFilter{Name: ical.CompCalendar, Comps: []caldav.CompFilter{events}},
	})
	if err != nil && found == nil {
		return nil, nil, fmt.Errorf("CalDAV at %s: %w", s.url, err)
	} else if err != nil {
		problems = strings.Split(err.Error(), "\n")
	}
	for _, o := range found {
		objects = append(objects, object{o.Data, o.Path, o.ETag})
	}
	return objects, problems, nil
}

func (s *server) put(o object) error {
	condition := &caldav.PutCalendarObjectOptions{IfNoneMatch: "*"}
	if o.etag != "" {
		condition = &caldav.PutCalendarObjectOptions{IfMatch: webdav.ConditionalMatch(strconv.Quote(o.etag))}
	}
	_, err := s.client.PutCalendarObject(context.Background(), o.path, o.Calendar, condition)
	return err
}
