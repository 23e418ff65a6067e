//go:build servers

package main

import (
	"strings"
	"testing"

	"github.com/charter-controller/charter/cmd/internal/plugintest"
)

func remote(t *testing.T) (*fixture, *plugintest.Radicale) {
	f, radicale := local(t), plugintest.StartRadicale(t)
	f.env = append(f.env, "CALENDAR_URL="+radicale.URL, "CALENDAR_CA_FILE="+radicale.CAFile,
		"CALENDAR_USER="+plugintest.User, "CALENDAR_PASSWORD="+plugintest.Password)
	f.put = func(name, content string) { radicale.Request(t, "PUT", name, content) }
	f.read = func(name string) string { return radicale.Request(t, "GET", name, "") }
	return f, radicale
}

func TestRadicale(t *testing.T) {
	t.Parallel()
	behaviours(t, func(t *testing.T) *fixture {
		f, _ := remote(t)
		return f
	})
}

func TestStatusLogsIn(t *testing.T) {
	t.Parallel()
	f, radicale := remote(t)
	for setting, want := range map[string]string{
		"CALENDAR_EMAIL=":         "<nil>",
		"CALENDAR_PASSWORD=wrong": "refused the login",
		"CALENDAR_CA_FILE=":       "certificate",
		"CALENDAR_URL=" + strings.TrimSuffix(radicale.URL, "work/"): `the calendars under it are ["/billing@alder.example/work/"]`,
	} {
		if got := f.status(setting); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", setting, got, want)
		}
	}
}
