// Charter-calendar is the plugin that keeps one calendar: on a CalDAV server, or with no server set, as .ics files in
// $CALENDAR_DIR. It deletes nothing, and changes no event that would make a server mail someone who isn't named in to.
package main

import (
	"io"
	"os"
	_ "time/tzdata" // the sandbox may have no zone files

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// Limits on what is asked for.
const (
	maxLine        = 1000
	maxDescription = 64 << 10
	maxGuests      = 200
)

func main() {
	plugin.Exit(run(os.Args[1:], os.Environ(), os.Stdout), "CALENDAR_PASSWORD", "CALENDAR_TOKEN")
}

// A command returns the value to print.
type command func(a *account, args []string) (any, error)

func run(args, environ []string, stdout io.Writer) error {
	selected, args, err := plugin.Select("charter-calendar", map[string]command{
		"availability get": getAvailability,
		"event list":       listEvents,
		"event get":        getEvent,
		"event create":     createEvent,
		"event update":     updateEvent,
		"event cancel":     cancelEvent,
		"status":           status,
	}, args)
	if err != nil {
		return err
	}
	a, err := accountOf(environ)
	if err != nil {
		return err
	}
	result, err := selected(a, args)
	if err != nil {
		return err
	}
	return plugin.Print(stdout, result)
}

func status(a *account, args []string) (any, error) {
	if err := plugin.NewFlags().Parse(args); err != nil {
		return nil, err
	}
	_, local := a.store.(folder)
	return struct {
		Timezone string `json:"timezone"`
		Local    bool   `json:"local"`
	}{a.zone.String(), local}, a.store.check()
}
