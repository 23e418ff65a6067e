package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/charter-controller/charter/cmd/internal/plugin"
	"github.com/charter-controller/charter/cmd/internal/plugintest"
)

// fixture is a calendar, with what another program would use to read and write it.
type fixture struct {
	*testing.T
	env  []string
	put  func(name, content string)
	read func(name string) string
}

func local(t *testing.T) *fixture {
	dir := t.TempDir()
	f := &fixture{T: t, env: []string{"CALENDAR_DIR=" + dir, "CALENDAR_TIMEZONE=Europe/Berlin", "CALENDAR_EMAIL=" + plugintest.User}}
	f.put = func(name, content string) { f.check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)) }
	f.read = func(name string) string { return f.file(filepath.Join(dir, name)) }
	return f
}

func (f *fixture) check(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) file(path string) string {
	content, err := os.ReadFile(path)
	f.check(err)
	return string(content)
}

// try calls an operation through its binding.
func (f *fixture) try(operation, args string) (string, error) {
	words, err := plugintest.Binding(f, "calendar", operation).Fill([]byte("{" + args + "}"))
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	err = run(words, f.env, &out)
	return out.String(), err
}

func (f *fixture) gives(operation, args, want string) (e event) {
	f.Helper()
	out, err := f.try(operation, args)
	if err != nil || !strings.Contains(out, want) {
		f.Fatalf("%s %s: got %s%v, want %s", operation, args, out, err, want)
	}
	if strings.HasPrefix(operation, "event.") {
		f.check(json.Unmarshal([]byte(out), &e))
	}
	return e
}

func (f *fixture) refuses(operation, args, want string) {
	f.Helper()
	if out, err := f.try(operation, args); err == nil || out != "" || !strings.Contains(err.Error(), want) || errors.Is(err, plugin.ErrUncertain) {
		f.Errorf("%s %s: got %s%v, want the refusal %q", operation, args, out, err, want)
	}
}

// lists checks the starts and ends in a period of 2027, which are given without the year or seconds.
func (f *fixture) lists(start, end string, want ...string) {
	f.Helper()
	out, err := f.try("event.list", fmt.Sprintf(`"start":"2027-%s","end":"2027-%s"`, start, end))
	var found results
	f.check(errors.Join(err, json.Unmarshal([]byte(out), &found)))
	got := found.Problems
	for _, e := range found.Results {
		got = append(got, strings.NewReplacer("2027-", "", ":00+01:00", "+1", ":00+02:00", "+2").Replace(e.Start+" "+e.End))
	}
	if !slices.Equal(got, want) {
		f.Errorf("from %s to %s:\n got %q\nwant %q", start, end, got, want)
	}
}

func (f *fixture) status(settings ...string) string {
	return fmt.Sprint(run([]string{"status"}, slices.Concat(f.env, settings), io.Discard))
}

// ics is an object with one event, whose properties are separated by spaces.
func ics(uid, properties string) string {
	return strings.ReplaceAll("BEGIN:VCALENDAR VERSION:2.0 PRODID:x BEGIN:VEVENT DTSTAMP:20270101T000000Z UID:"+uid+" "+properties+" END:VEVENT END:VCALENDAR ", " ", "\r\n")
}

// behaviours hold for the folder and for a server alike.
func behaviours(t *testing.T, open func(*testing.T) *fixture) {
	for name, behaviour := range map[string]func(*fixture){
		"series": changeASeries, "create": createOnce, "recurring": createRecurring, "availability": findFreeTime, "etags": loseARace,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			behaviour(open(t))
		})
	}
}

func TestFolder(t *testing.T) { behaviours(t, local) }

func changeASeries(f *fixture) {
	f.put("standup.ics", f.file("testdata/standup.ics"))
	f.lists("03-01", "05-01", "03-01T09:00+1 03-01T09:30+1", "03-22T09:00+1 03-22T09:30+1", "03-29T09:00+2 03-29T09:30+2",
		"04-05T09:00+2 04-05T09:30+2", "04-20T15:00+2 04-20T16:00+2")
	f.lists("04-20", "04-21", "04-20T15:00+2 04-20T16:00+2")
	const id, named = `"id":"standup"`, `"id":"standup","to":["ANN@acme.example","Bob <bob@acme.example>"]`
	f.gives("event.get", id, `"guests":["ann@acme.example","bob@acme.example"]`)
	f.gives("event.get", id+`,"occurrence":"2027-03-15T09:00","timezone":"Europe/Paris"`, `"title":"Moved"`)

	before := f.read("standup.ics")
	f.refuses("event.update", id+`,"title":"x"`, "it lacks ann@acme.example, bob@acme.example")
	f.refuses("event.cancel", id+`,"to":"ann@acme.example"`, "it lacks bob@acme.example")
	f.refuses("event.update", named+`,"start":"2027-03-02T09:00"`, "has exceptions")
	f.refuses("event.cancel", named+`,"occurrence":"2027-03-08T09:00"`, "no such occurrence")
	f.refuses("event.cancel", `"id":"stand"`, "no event with that id")
	if f.read("standup.ics") != before {
		f.Fatal("a refused change was written")
	}

	f.gives("event.update", named+`,"location":"Room 2; left"`, `"title":"Standup, Büro"`)
	f.gives("event.update", named+`,"occurrence":"2027-03-29T09:00:00+02:00","start":"2027-03-30T11:00"`, `"location":"Room 2; left"`)
	for range 2 {
		f.gives("event.cancel", named+`,"occurrence":"2027-03-22T09:00"`, `"status":"cancelled"`)
	}
	f.lists("03-02", "04-06", "03-30T11:00+2 03-30T11:30+2", "04-05T09:00+2 04-05T09:30+2")
	f.gives("event.cancel", named, `"status":"cancelled"`)
	f.lists("03-01", "05-01")
	for _, kept := range []string{"X-COLOUR;X-SHADE=dark:teal", "TRIGGER:-PT5M", "PARTSTAT=ACCEPTED", "SEQUENCE:2"} {
		if after := f.read("standup.ics"); !strings.Contains(after, kept) {
			f.Errorf("%s is not in\n%s", kept, after)
		}
	}
}

func createOnce(f *fixture) {
	const args = `"title":"-Review","start":"2027-06-01T09:00","end":"2027-06-01T10:00","timezone":"America/New_York",
		"description":"a\r\nATTENDEE:mailto:x@y.example","to":["\"Ann; A.\" <ann@acme.example>"],"clientKey":"k"`
	var tries sync.WaitGroup
	for range 4 {
		tries.Go(func() {
			if out, err := f.try("event.create", args); err != nil {
				f.Error(out, err)
			}
		})
	}
	tries.Wait()
	id := `"id":"` + f.gives("event.create", args, `"start":"2027-06-01T09:00:00-04:00"`).ID + `"`
	f.refuses("event.create", strings.Replace(args, "Review", "Other", 1), "with other arguments")
	f.lists("06-01", "06-02", "06-01T15:00+2 06-01T16:00+2")
	f.gives("event.get", id, `"attendees":[{"email":"ann@acme.example","name":"Ann; A.","response":"needs-action"}],"guests":["ann@acme.example"]`)
	f.gives("event.update", id+`,"to":["ann@acme.example","bob@acme.example"],"start":"2027-06-03"`, `"guests":["ann@acme.example","bob@acme.example"]`)
	f.lists("06-01", "06-09", "06-03 06-04")
}

func createRecurring(f *fixture) {
	e := f.gives("event.create", `"title":"Weekly","start":"2027-10-25T09:00","end":"2027-10-25T10:00","recurrence":"FREQ=WEEKLY;BYDAY=MO;COUNT=2"`, "")
	f.lists("10-01", "12-01", "10-25T09:00+2 10-25T10:00+2", "11-01T09:00+1 11-01T10:00+1")
	f.refuses("event.update", `"id":"`+e.ID+`","start":"2027-10-26T09:00"`, "must be the first occurrence")

	// The zone's description is enough for a program that doesn't know its name.
	other := local(f.T)
	other.put("copy.ics", strings.ReplaceAll(f.read(e.ID+".ics"), "Europe/Berlin", "Unheard of"))
	other.lists("10-01", "12-01", "10-25T09:00+2 10-25T10:00+2", "11-01T09:00+1 11-01T10:00+1")

	e = f.gives("event.create", `"title":"Rent","start":"2027-01-31","recurrence":"FREQ=MONTHLY;BYMONTHDAY=-1;COUNT=3"`, `"allDay":true`)
	f.gives("event.cancel", `"id":"`+e.ID+`","occurrence":"2027-01-31"`, "")
	f.lists("01-01", "06-01", "02-28 03-01", "03-31 04-01")
}

func findFreeTime(f *fixture) {
	for uid, properties := range map[string]string{
		"holiday":     "DTSTART;VALUE=DATE:20270104",
		"first":       "DTSTART:20270105T080000Z DTEND:20270105T090000Z",
		"overlapping": "DTSTART:20270105T083000Z DURATION:PT1H",
		"soon-after":  "DTSTART:20261201T094500Z DTEND:20261201T100000Z RRULE:FREQ=WEEKLY",
		"transparent": "DTSTART;VALUE=DATE:20270105 TRANSP:TRANSPARENT",
		"cancelled":   "DTSTART;VALUE=DATE:20270105 STATUS:CANCELLED",
		"declined":    "DTSTART;VALUE=DATE:20270105 ATTENDEE;PARTSTAT=DECLINED:mailto:" + plugintest.User,
	} {
		f.put(uid+".ics", ics(uid, properties))
	}
	f.gives("availability.get", `"start":"2027-01-04T12:00","end":"2027-01-05T12:00","minutes":30,"timezone":"UTC"`, strings.Join(strings.Fields(`{
		"busy":[{"start":"2027-01-04T12:00:00Z","end":"2027-01-04T23:00:00Z"}, {"start":"2027-01-05T08:00:00Z","end":"2027-01-05T09:30:00Z"},
			{"start":"2027-01-05T09:45:00Z","end":"2027-01-05T10:00:00Z"}],
		"free":[{"start":"2027-01-04T23:00:00Z","end":"2027-01-05T08:00:00Z"}, {"start":"2027-01-05T10:00:00Z","end":"2027-01-05T12:00:00Z"}]}`), ""))
}

func loseARace(f *fixture) {
	f.put("a.ics", ics("a", "DTSTART:20270105T080000Z"))
	seen := f.gives("event.get", `"id":"a"`, "")
	a, err := accountOf(f.env)
	f.check(err)
	read, err := a.find("a")
	f.check(err)
	f.put("a.ics", ics("a", "DTSTART:20270105T080000Z SUMMARY:Theirs"))
	if err := a.store.put(read.object); !errors.Is(err, errChanged) {
		f.Errorf("writing over another's change: %v", err)
	}
	f.refuses("event.update", `"id":"a","title":"Ours","etag":"`+seen.ETag+`"`, "someone else has changed")
	f.gives("event.update", `"id":"a","title":"Ours","etag":"`+f.gives("event.get", `"id":"a"`, "Theirs").ETag+`"`, "Ours")
}

func TestTimes(t *testing.T) {
	const berlin = ";TZID=Europe/Berlin:"
	for properties, want := range map[string][]string{
		"DTSTART:20270105T090000 DURATION:PT1H":                                   {"01-05T09:00+1 01-05T10:00+1"},
		"DTSTART:20270105 DTEND:20270107":                                         {"01-05 01-07"},
		"DTSTART;VALUE=DATE:19600704 RRULE:FREQ=YEARLY":                           {"07-04 07-05"},
		"DTSTART;VALUE=DATE:20261230 DURATION:P1W RRULE:FREQ=YEARLY;COUNT=1":      {"2026-12-30 01-06"},
		"DTSTART" + berlin + "20270327T120000 DURATION:P1D":                       {"03-27T12:00+1 03-28T12:00+2"},
		"DTSTART" + berlin + "20270327T120000 DURATION:PT24H":                     {"03-27T12:00+1 03-28T13:00+2"},
		"DTSTART" + berlin + "20270328T023000":                                    {"03-28T03:30+2 03-28T03:30+2"},
		"DTSTART" + berlin + "20271031T023000 DURATION:PT1H":                      {"10-31T02:30+2 10-31T02:30+1"},
		"DTSTART:20270105T080000Z RRULE:FREQ=DAILY;UNTIL=20270106":                {"01-05T09:00+1 01-05T09:00+1", "01-06T09:00+1 01-06T09:00+1"},
		"DTSTART:20270105 RRULE:FREQ=DAILY;COUNT=3 EXDATE:20270105,20270107":      {"01-06 01-07"},
		"DTSTART:20270105 RDATE;VALUE=DATE:20270105,20270301":                     {"01-05 01-06", "03-01 03-02"},
		"DTSTART;TZID=America/New_York:20270308T090000 RRULE:FREQ=WEEKLY;COUNT=2": {"03-08T15:00+1 03-08T15:00+1", "03-15T14:00+1 03-15T14:00+1"},
	} {
		f := local(t)
		f.put("a.ics", "\ufeff"+ics("a", properties))
		f.lists("01-01", "12-31", want...)
	}
}

func TestWhatCannotBeReadIsNeverFreeTime(t *testing.T) {
	for content, want := range map[string]string{
		ics("a", "DTSTART;TZID=Mars:20270105T090000"):                           `"Mars" is not a time zone`,
		ics("a", "DTSTART:tomorrow"):                                            "not a date or a time",
		ics("a", "SUMMARY:x"):                                                   "no DTSTART",
		ics("a", "DTSTART:20270105T090000Z RRULE:FREQ=SECONDLY"):                "finer than",
		ics("a", "DTSTART:10000105T090000Z RRULE:FREQ=DAILY"):                   "recurs more than",
		ics("a", "DTSTART:20270105 RECURRENCE-ID;RANGE=THISANDFUTURE:20270105"): "not supported",
		ics("a", "DTSTART;X=1"):                                                 "malformed",
		ics("a", "SUMMARY:B\xfcro"):                                             "not UTF-8",
		ics("a", "DTSTART:20270105") + ics("b", "DTSTART:20270105"):             "goes on after",
		strings.TrimSuffix(ics("a", "DTSTART:20270105"), "END:VCALENDAR\r\n"):   "ends before",
	} {
		f := local(t)
		f.put("bad.ics", content)
		f.put("good.ics", ics("good", "DTSTART:20270105"))
		f.gives("event.list", `"start":"2027-01-01"`, `"total":1,"problems":["bad.ics: `)
		f.refuses("availability.get", `"start":"2027-01-01","end":"2027-02-01"`, want)
	}
}

func TestRefusals(t *testing.T) {
	f := local(t)
	for fields, want := range map[string]string{
		`"start":"01/02/2027"`:                          "it must be like",
		`"start":"2027-01-05T09:00"`:                    "--end is required",
		`"start":"2027-01-05","end":"2027-01-05"`:       "the day after the last",
		`"start":"2027-01-05","end":"2027-01-05T09:00"`: "both be dates",
		`"start":"2027-03-28T02:30"`:                    "the clocks skip it",
		`"start":"2027-01-05","timezone":"Berlin"`:      "not a time zone",
		`"start":"2027-01-05","recurrence":"weekly"`:    "not a rule",
		`"start":"2027-01-05","attendees":"x@y.test"`:   "not defined: -attendees",
		`"start":"2027-01-05","to":"a?cc=x@y.test"`:     "can't be invited",
	} {
		f.refuses("event.create", `"title":"t",`+fields, want)
	}
	f.lists("01-01", "12-31")
	f.put("a.ics", ics("a", "DTSTART:20270105 ORGANIZER:mailto:o@y.test BEGIN:VALARM ACTION:EMAIL ATTENDEE:mailto:x@y.test END:VALARM"))
	f.refuses("event.cancel", `"id":"a"`, "it lacks o@y.test, x@y.test")

	for settings, want := range map[string]string{
		"CALENDAR_USER=u":                     "CALENDAR_URL is missing",
		"CALENDAR_HOST=h":                     "not a setting",
		"CALENDAR_URL=http://dav.example/":    "must begin with https://",
		"CALENDAR_URL=https://u:p@127.0.0.1/": "no password in it",
		"CALENDAR_URL=https://127.0.0.1/":     "either CALENDAR_PASSWORD or CALENDAR_TOKEN",
	} {
		if got := f.status(settings); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", settings, got, want)
		}
	}
}

func TestAWriteThatIsCutOffIsUncertain(t *testing.T) {
	for code, uncertain := range map[int]bool{0: true, http.StatusGatewayTimeout: true, http.StatusForbidden: false, http.StatusFound: false} {
		dav := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Header.Get("Authorization") != "Bearer token":
				w.WriteHeader(http.StatusUnauthorized)
			case r.Method != http.MethodPut:
				w.WriteHeader(http.StatusMultiStatus)
				fmt.Fprint(w, `<multistatus xmlns="DAV:"/>`)
			case code == 0:
				panic(http.ErrAbortHandler)
			default:
				http.Redirect(w, r, "/", code)
			}
		}))
		f := &fixture{T: t, env: []string{"CALENDAR_URL=" + dav.URL, "CALENDAR_TOKEN=token"}}
		if _, err := f.try("event.create", `"title":"t","start":"2027-01-05"`); err == nil || errors.Is(err, plugin.ErrUncertain) != uncertain {
			t.Errorf("status %d: %v", code, err)
		}
		dav.Close()
	}
}

func TestTheManifestDeclaresEverySetting(t *testing.T) {
	plugintest.DeclaresItsSettings(t, "calendar", func(environ []string) error {
		_, err := accountOf(environ)
		return err
	})
}
