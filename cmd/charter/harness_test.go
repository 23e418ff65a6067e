package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/client"
)

// binDir holds the programs under test. Its charter is this test binary, so the
// race detector sees the whole controller.
var binDir string

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "charter" {
		main()
	}
	os.Exit(runTests(m))
}

func runTests(m *testing.M) int {
	self, err := os.Executable()
	if err == nil {
		binDir, err = os.MkdirTemp("", "charter-bin-")
	}
	defer os.RemoveAll(binDir)
	if err == nil {
		err = os.Symlink(self, filepath.Join(binDir, "charter"))
	}
	if err == nil {
		err = goBuild(binDir, "../charter-ledger", "../charter-mail")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return m.Run()
}

func goBuild(dir string, packages ...string) error {
	if output, err := exec.Command("go", append([]string{"build", "-o", dir + "/"}, packages...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, output)
	}
	return nil
}

// patience is how long a condition may take on a busy machine. No test waits it out when it passes.
const patience = 2 * time.Minute

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Fatalf("want %q in:\n%s", want, text)
		}
	}
}

// person is a user with a home folder and a checkout of their own, who runs the real commands.
type person struct {
	t         testing.TB
	home, dir string
	env       []string
}

func newPerson(t testing.TB, name string) *person {
	home := t.TempDir()
	return &person{t: t, home: home, dir: filepath.Join(home, "company"), env: []string{
		"HOME=" + home, "PATH=" + binDir + ":" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0 halt_on_error=1",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0", "TZ=UTC",
		"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + name + "@alder.example", "GIT_COMMITTER_NAME=" + name, "GIT_COMMITTER_EMAIL=" + name + "@alder.example",
	}}
}

// found makes the small company in testdata, with the shipped plugins and no model. Its owner is dana.
func found(t testing.TB) *person {
	dana := newPerson(t, "dana")
	dana.must("charter", "init", dana.dir, "--owner", "dana", "--minimal")
	settings, _, _ := strings.Cut(dana.read("charter.yaml"), "\nmodels:")
	dana.write("charter.yaml", settings+"\n")
	if err := errors.Join(os.CopyFS(dana.dir, os.DirFS("testdata/company")),
		os.CopyFS(filepath.Join(dana.dir, "plugins"), os.DirFS("../../company-template/plugins"))); err != nil {
		t.Fatal(err)
	}
	dana.must("git", "add", "-A")
	dana.must("git", "commit", "-q", "--amend", "--no-edit")
	return dana
}

// command runs in the checkout, once there is one.
func (p *person) command(words ...string) *exec.Cmd {
	if words[0] == "charter" {
		words = append([]string{filepath.Join(binDir, "charter")}, words[1:]...)
	}
	cmd := exec.Command(words[0], words[1:]...)
	if cmd.Dir, cmd.Env = p.home, p.env; exists(p.dir) {
		cmd.Dir = p.dir
	}
	return cmd
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// try returns stdout, both streams together, and the exit code.
func (p *person) try(words ...string) (stdout, all string, code int) {
	p.t.Helper()
	var out, errs bytes.Buffer
	cmd := p.command(words...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		p.t.Fatalf("%q: %v", words, err)
	}
	return out.String(), out.String() + errs.String(), cmd.ProcessState.ExitCode()
}

// exits returns all that a command printed, and fails the test on another exit code.
func (p *person) exits(want int, words ...string) string {
	p.t.Helper()
	_, all, code := p.try(words...)
	if code != want {
		p.t.Fatalf("%q exited with %d, want %d:\n%s", words, code, want, all)
	}
	return all
}

func (p *person) must(words ...string) string {
	p.t.Helper()
	return p.exits(0, words...)
}

// ask runs a charter command with --format json, whatever its exit code.
func ask[T any](p *person, args ...string) (reply T) {
	p.t.Helper()
	stdout, all, _ := p.try(append(append([]string{"charter"}, args...), "--format", "json")...)
	if err := json.Unmarshal([]byte(stdout), &reply); err != nil {
		p.t.Fatalf("charter %q: %v:\n%s", args, err, all)
	}
	return reply
}

func (p *person) read(path string) string {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.dir, path))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(content)
}

func (p *person) write(path, content string) {
	p.t.Helper()
	path = filepath.Join(p.dir, path)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		p.t.Fatal(err)
	}
}

func (p *person) replace(path, old, replacement string) {
	p.t.Helper()
	content := p.read(path)
	contains(p.t, content, old)
	p.write(path, strings.Replace(content, old, replacement, 1))
}

// employ writes an employee with the given agent.json and controls.yaml.
func (p *person) employ(slug, agent, controls string) {
	p.write("employees/"+slug+"/AGENT.md", "You are "+slug+".\n")
	p.write("employees/"+slug+"/agent.json", agent)
	p.write("employees/"+slug+"/controls.yaml", controls)
}

// invite adds someone to charter.yaml, with a new key in their own home.
func (p *person) invite(name, role string) *person {
	other := newPerson(p.t, name)
	other.must("charter", "init", filepath.Join(other.home, "unused"), "--minimal")
	key, err := os.ReadFile(filepath.Join(other.home, ".config", "charter", "id_ed25519.pub"))
	if err != nil {
		p.t.Fatal(err)
	}
	p.replace("charter.yaml", "people:\n", fmt.Sprintf("people:\n  %s: {role: %s, keys: [%q]}\n", name, role, bytes.TrimSpace(key)))
	return other
}

func (p *person) head() string { return strings.TrimSpace(p.must("git", "rev-parse", "HEAD")) }

// commit commits the whole work tree, and returns the commit.
func (p *person) commit(message string) string {
	p.t.Helper()
	p.must("git", "add", "-A")
	p.must("git", "commit", "-q", "-m", message)
	return p.head()
}

// deploy commits, signs what needs it and pushes, and returns what the push printed.
func (p *person) deploy(message string) string {
	p.t.Helper()
	p.commit(message)
	p.must("charter", "sign", "--yes")
	return p.must("git", "push")
}

// join logs in to a hosting controller, and clones it.
func (p *person) join(s *server, flags ...string) *person {
	p.t.Helper()
	p.must("charter", "login", s.url)
	p.must(append([]string{"git", "clone", "-q", s.url + "/company.git", p.dir}, flags...)...)
	return p
}

// api returns a client with the person's saved login, for polling without a process each time.
func (p *person) api() *client.Client {
	p.t.Helper()
	content, err := os.ReadFile(filepath.Join(p.home, ".config", "charter", "login.json"))
	c := &client.Client{}
	if err := errors.Join(err, json.Unmarshal(content, c)); err != nil {
		p.t.Fatal(err)
	}
	return c
}

// awaitRuns returns a workflow's runs, the newest first, once there are at least so many and all have settled.
func (p *person) awaitRuns(workflow string, least int) (runs []client.Run) {
	p.t.Helper()
	eventually(p.t, fmt.Sprintf("%s has %d settled runs", workflow, least), func() bool {
		var err error
		if runs, err = p.api().Runs(p.t.Context(), client.RunFilter{Workflow: workflow, Limit: 1000}); err != nil {
			p.t.Fatal(err)
		}
		for _, r := range runs {
			if !r.Settled() {
				return false
			}
		}
		return len(runs) >= least
	})
	return runs
}

// server is a controller's process.
type server struct {
	owner      *person
	words      []string
	url, state string
	cmd        *exec.Cmd
	exited     chan struct{}

	mu  sync.Mutex
	log bytes.Buffer
}

func (s *server) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.Write(data)
}

func (s *server) output() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log.String()
}

// host serves the person's checkout as it was last committed, and logs them in.
func (p *person) host(flags ...string) *server {
	p.t.Helper()
	s := p.serve(append([]string{"charter", "serve", "--host", p.dir}, flags...)...)
	p.must("charter", "login", s.url)
	return s
}

// serve starts a controller with a state of its own on a free port of loopback, and ends it with the test.
func (p *person) serve(words ...string) *server {
	p.t.Helper()
	s := &server{owner: p, state: filepath.Join(p.t.TempDir(), "state"), url: "http://127.0.0.1:0"}
	s.words = slices.Concat(words, []string{"--state", s.state, "--log-format", "json"})
	p.t.Cleanup(func() {
		if s.kill(); p.t.Failed() || strings.Contains(s.output(), "DATA RACE") {
			log := s.output()
			p.t.Errorf("the end of the controller's log:\n%s", log[max(len(log)-8000, 0):])
		}
	})
	s.start()
	return s
}

var servingLine = regexp.MustCompile(`"msg":"serving","url":"([^"]+)"`)

// start starts the process, or starts it again on the same port and state.
func (s *server) start() {
	t, from := s.owner.t, len(s.output())
	t.Helper()
	cmd, exited := s.owner.command(append(s.words[:len(s.words):len(s.words)], "--listen", strings.TrimPrefix(s.url, "http://"))...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = s, s
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	s.cmd, s.exited = cmd, exited
	go func() {
		_ = cmd.Wait() // its exit code is in ProcessState
		close(exited)
	}()
	eventually(t, "the controller serves", func() bool {
		select {
		case <-exited:
			t.Fatalf("the controller exited:\n%s", s.output()[from:])
		default:
		}
		match := servingLine.FindStringSubmatch(s.output()[from:])
		if match != nil {
			s.url = match[1]
		}
		return match != nil
	})
}

// stop sends SIGTERM, and fails the test unless the controller ends cleanly.
func (s *server) stop() {
	s.owner.t.Helper()
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // one that has already ended is judged by its code
	if <-s.exited; s.cmd.ProcessState.ExitCode() != 0 {
		s.owner.t.Fatalf("the controller ended with %s", s.cmd.ProcessState)
	}
}

func (s *server) kill() {
	if s.cmd != nil {
		_ = s.cmd.Process.Kill() // it may have ended already
		<-s.exited
	}
}

// request sends a request to the controller, with a Bearer token if there is one.
func (s *server) request(method, path, token, body string) (status int, reply string) {
	t := s.owner.t
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	if request.Header.Set("Content-Type", "application/json"); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	content, _ := io.ReadAll(response.Body) // a short reply fails the caller's check
	return response.StatusCode, string(content)
}

// books is the company's ledger, or nothing if it hasn't been written.
func (s *server) books() string {
	content, _ := os.ReadFile(filepath.Join(s.state, "accounts", "books", "books.journal"))
	return string(content)
}
