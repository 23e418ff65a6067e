// Package giteatest runs a real Gitea on loopback for one test. It needs gitea
// and git on PATH, so the tests that use it have the build tag "servers".
// Nothing but a test may import it.
package giteatest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const patience = time.Minute

// Server is a running Gitea. User is its administrator, and Token may do
// everything; it is also User's password for git.
type Server struct {
	URL, User, Token string

	password string // every user's
	exited   chan struct{}
}

// config takes the folder and the port. Gitea won't start as root, which is
// who runs tests in many containers, unless its first setting says so.
const config = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]d
ROOT_URL = http://127.0.0.1:%[2]d/
LOCAL_ROOT_URL = http://127.0.0.1:%[2]d/
OFFLINE_MODE = true
DISABLE_SSH = true
GRACEFUL_HAMMER_TIME = 1s
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[webhook]
ALLOWED_HOST_LIST = loopback
[queue]
TYPE = channel
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[actions]
ENABLED = false
[oauth2]
ENABLED = false
[log]
LEVEL = Warn
`

// Start returns once Gitea answers, and stops it when the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	dir, port := t.TempDir(), freePort(t)
	configFile := filepath.Join(dir, "app.ini")
	must(t, os.WriteFile(configFile, fmt.Appendf(nil, config, dir, port), 0o600))
	ctx, stop := context.WithCancel(context.Background())
	t.Cleanup(stop)
	gitea := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, "gitea", append([]string{"--config", configFile}, args...)...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "USER=" + os.Getenv("USER")}
		return cmd
	}

	s := &Server{URL: fmt.Sprint("http://127.0.0.1:", port), User: "dana", password: rand.Text(), exited: make(chan struct{})}
	for _, args := range [][]string{
		{"migrate"},
		{"admin", "user", "create", "--admin", "--username", s.User, "--password", s.password, "--email", s.User + "@alder.example"},
	} {
		if output, err := gitea(args...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s", args[0], err, output)
		}
	}

	web := gitea("web")
	web.Stdout, web.Stderr = t.Output(), t.Output()
	web.Cancel = func() error { return web.Process.Signal(syscall.SIGTERM) }
	web.WaitDelay = 10 * time.Second
	must(t, web.Start())
	go func() {
		_ = web.Wait() // it ends by a signal; an early end fails the next Wait
		close(s.exited)
	}()
	t.Cleanup(func() {
		stop()
		<-s.exited
	})
	s.Wait(t, "Gitea to answer", func() bool {
		code, _, _ := s.send(t, http.MethodGet, "/version", nil)
		return code == http.StatusOK
	})
	s.Token = s.NewToken(t, s.User, "all")
	return s
}

// Wait fails the test unless done comes true within a minute. Gitea does much
// of its work in the background.
func (s *Server) Wait(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.After(patience)
	for !done() {
		select {
		case <-s.exited:
			t.Fatalf("Gitea ended during the wait for %s", what)
		case <-deadline:
			t.Fatalf("waited %v for %s", patience, what)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
