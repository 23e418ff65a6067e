package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// controller is a running `charter serve`.
type controller struct {
	url, token string
	cmd        *exec.Cmd
}

func (c *company) host() *controller { return c.serve("--host", ".") }

// serve starts a controller with a state of its own, and logs in.
func (c *company) serve(flags ...string) *controller {
	s := &controller{cmd: c.command(append([]string{"charter", "serve", "--state", must(os.MkdirTemp(c.home, "state")), "--listen", "127.0.0.1:0"}, flags...)...)}
	logs := must(s.cmd.StderrPipe())
	check(s.cmd.Start())
	var seen strings.Builder
	for lines := bufio.NewScanner(logs); lines.Scan(); seen.WriteString(lines.Text() + "\n") {
		if match := regexp.MustCompile(`msg=serving url=(\S+)`).FindStringSubmatch(lines.Text()); match != nil {
			go io.Copy(io.Discard, logs)                             //nolint:errcheck // it ends with the server
			_ = c.command("git", "remote", "remove", "origin").Run() // an earlier controller's, if there was one
			c.run("charter", "login", match[1])
			s.url, s.token = match[1], c.output("charter", "token")
			return s
		}
	}
	log.Panicf("the controller didn't start:\n%s", &seen)
	return nil
}

func (s *controller) stop() { terminate(s.cmd, syscall.SIGTERM) }

func terminate(cmd *exec.Cmd, signal syscall.Signal) {
	check(cmd.Process.Signal(signal))
	_ = cmd.Wait() // what was measured stands, however it ends
}

func (c *company) output(words ...string) string {
	return strings.TrimSpace(string(must(c.command(words...).Output())))
}

func freePort() string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func await(what string, holds func() bool) {
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			log.Panicf("gave up waiting until %s", what)
		}
	}
}

const giteaSettings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = %[1]s
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[2]s
LOCAL_ROOT_URL = http://127.0.0.1:%[2]s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = %[1]s/gitea.db
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[repository]
ENABLE_PUSH_CREATE_USER = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
`

// startGitea returns a remote to push to. It takes a token, which Gitea checks much faster than a password.
func (c *company) startGitea() (remote string, stop func()) {
	dir, port := must(os.MkdirTemp(c.home, "gitea")), freePort()
	settings := filepath.Join(dir, "app.ini")
	check(os.WriteFile(settings, fmt.Appendf(nil, giteaSettings, dir, port), 0o600))
	gitea := func(args ...string) []string { return append([]string{"gitea", "--config", settings}, args...) }
	c.run(gitea("migrate")...)
	c.run(gitea("admin", "user", "create", "--admin", "--username", "dana", "--random-password", "--must-change-password=false", "--email", "dana@alder.example")...)
	token := strings.Fields(c.output(gitea("admin", "user", "generate-access-token", "--username", "dana", "--scopes", "all", "--raw")...))
	web := c.command(gitea("web")...)
	check(web.Start())
	await("Gitea answers", func() bool {
		response, err := http.Get("http://127.0.0.1:" + port + "/api/v1/version")
		return err == nil && response.Body.Close() == nil
	})
	return fmt.Sprintf("http://dana:%s@127.0.0.1:%s/dana/company.git", token[len(token)-1], port), func() { terminate(web, syscall.SIGTERM) }
}

// startPostgres returns the address of a server with its default durability, less the name of a database.
func (c *company) startPostgres() (address string, stop func()) {
	found := must(filepath.Glob("/usr/lib/postgresql/*/bin"))
	if len(found) == 0 {
		log.Panic("install Debian's postgresql")
	}
	dir, port, owner := filepath.Join(filepath.Dir(c.home), "postgres"), freePort(), &syscall.SysProcAttr{}
	check(os.Mkdir(dir, 0o700))
	if os.Geteuid() == 0 {
		nobody := must(user.Lookup("nobody"))
		uid, gid := must(strconv.Atoi(nobody.Uid)), must(strconv.Atoi(nobody.Gid))
		owner.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		check(os.Chown(dir, uid, gid))
	}
	program := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(found[len(found)-1], name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, owner
		return cmd
	}
	check(program("initdb", "-D", "data", "-U", "bench", "-A", "trust", "-E", "UTF8", "--no-sync").Run())
	server := program("postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", "")
	check(server.Start())
	create := func(name string) error {
		return program("createdb", "-h", "127.0.0.1", "-p", port, "-U", "bench", name).Run()
	}
	await("PostgreSQL answers", func() bool { return create("charter") == nil })
	check(create("dbos"))
	return "postgres://bench@127.0.0.1:" + port + "/", func() { terminate(server, syscall.SIGINT) }
}

// idle reads the resident memory of a controller whose triggers have all started, once its start's garbage has had time to go.
func (c *company) idle() {
	s := c.host()
	defer s.stop()
	time.Sleep(20 * time.Second)
	var size, resident int
	must(fmt.Sscan(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/statm", s.cmd.Process.Pid)))), &size, &resident))
	fmt.Printf("| Resident memory, idle, with %d triggers | %d | %d MB | | | |\n", 3*c.size, c.size, resident*os.Getpagesize()>>20)
}
