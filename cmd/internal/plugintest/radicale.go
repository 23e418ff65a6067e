package plugintest

import (
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// Radicale is a CalDAV server, over TLS, with one calendar.
type Radicale struct{ URL, CAFile string }

// StartRadicale starts Radicale, and makes the calendar.
func StartRadicale(t testing.TB) *Radicale {
	dir, address := t.TempDir(), freeAddress(t)
	certificate, key := certify(t, dir)
	start(t, exec.Command("radicale", "--config", write(t, dir, "config", strings.Join([]string{
		"[server]", "hosts = " + address, "ssl = True", "certificate = " + certificate, "key = " + key,
		"[auth]", "type = htpasswd", "htpasswd_encryption = plain", "delay = 0",
		"htpasswd_filename = " + write(t, dir, "passwd", User+":"+Password+"\n"),
		"[rights]", "type = owner_only",
		"[storage]", "filesystem_folder = " + filepath.Join(dir, "collections"),
	}, "\n"))), address)
	r := &Radicale{"https://" + address + "/" + User + "/work/", certificate}
	r.Request(t, "MKCALENDAR", "", "")
	return r
}

// Request acts on the calendar as another client would, and fails the test unless it succeeds.
func (r *Radicale) Request(t testing.TB, method, name, body string) string {
	t.Helper()
	config, err := plugin.TLS(r.CAFile)
	check(t, err)
	request, err := http.NewRequest(method, r.URL+name, strings.NewReader(body))
	check(t, err)
	request.SetBasicAuth(User, Password)
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
	if check(t, err); response.StatusCode >= 300 {
		t.Fatalf("%s %s: %s", method, name, response.Status)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	check(t, err)
	return string(reply)
}
