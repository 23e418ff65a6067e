package plugintest

import (
	"encoding/json"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"
)

// Mailpit is an SMTP server that keeps what it is sent.
type Mailpit struct {
	Address, CAFile string
	api             string
}

// StartMailpit starts Mailpit, which either demands STARTTLS or has none. It refuses recipients outside .example.
func StartMailpit(t testing.TB, startTLS bool) *Mailpit {
	dir := t.TempDir()
	m := &Mailpit{Address: freeAddress(t), api: freeAddress(t)}
	cmd := exec.Command("mailpit", "--disable-version-check", "--smtp-disable-rdns", "--listen", m.api, "--smtp", m.Address,
		"--database", filepath.Join(dir, "mail.db"), "--smtp-allowed-recipients", `\.example$`,
		"--smtp-auth-file", write(t, dir, "passwd", User+":"+Password+"\n"))
	if startTLS {
		var key string
		m.CAFile, key = certify(t, dir)
		cmd.Args = append(cmd.Args, "--smtp-tls-cert", m.CAFile, "--smtp-tls-key", key, "--smtp-require-starttls")
	} else {
		cmd.Args = append(cmd.Args, "--smtp-auth-allow-insecure")
	}
	start(t, cmd, m.Address, m.api)
	return m
}

// Messages returns the source of all that was sent, the newest first. Mailpit adds a Bcc header for
// the recipients that no header names.
func (m *Mailpit) Messages(t testing.TB) (sources []string) {
	get := func(path string) []byte {
		response, err := http.Get("http://" + m.api + "/api/v1/" + path)
		check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		check(t, err)
		return body
	}
	var list struct{ Messages []struct{ ID string } }
	check(t, json.Unmarshal(get("messages"), &list))
	for _, message := range list.Messages {
		sources = append(sources, string(get("message/"+message.ID+"/raw")))
	}
	return sources
}
