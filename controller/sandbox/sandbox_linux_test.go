package sandbox

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/sys/unix"
)

func TestDefaultBackend(t *testing.T) { testBackend(t, "default") }

// A fixture is a sandbox and a folder to try it on: state/key, state/work/, skill/notes and other/notes.
type fixture struct {
	*Sandbox
	backend, root string
}

func testBackend(t *testing.T, backend string) {
	t.Setenv("CONTROLLER_SECRET", "planted")
	s := firstWorking(linuxBackends()[backend])
	must(t, s.Check())
	for name, test := range map[string]func(*testing.T, fixture){
		"streams": testStreams, "environment": testEnvironment, "failures": testFailures, "not started": testNotStarted,
		"tree ends": testTreeEnds, "controller dies": testControllerDies, "watcher": testWatcher, "concurrent": testConcurrent,
		"files": testFiles, "reach": testReach,
	} {
		t.Run(name, func(t *testing.T) {
			f := fixture{s, backend, t.TempDir()}
			for _, file := range []string{"state/key", "state/work/draft", "skill/notes", "other/notes"} {
				must(t, os.MkdirAll(filepath.Dir(f.path(file)), 0o755))
				must(t, os.WriteFile(f.path(file), []byte(file), 0o644))
			}
			test(t, f)
		})
	}
}

func (f fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f fixture) paths(names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, f.path(name))
	}
	return paths
}

func (f fixture) output(t *testing.T, spec Spec) string {
	t.Helper()
	out, err := f.Run(t.Context(), spec)
	must(t, err)
	return string(out)
}

func shell(script string, args ...string) Spec {
	return Spec{Args: append([]string{"sh", "-c", script, "sh"}, args...)}
}

func self(t *testing.T) string {
	path, err := os.Executable()
	must(t, err)
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func testStreams(t *testing.T, f fixture) {
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	if f.output(t, Spec{Args: []string{"cat"}, Stdin: bytes.NewReader(noise), MaxOutput: 1 << 20}) != string(noise) {
		t.Error("the output differs from the input")
	}
	if got := f.output(t, Spec{Args: []string{"cat"}}); got != "" {
		t.Errorf("without input: %q", got)
	}
	f.output(t, Spec{Args: []string{"true"}, Stdin: bytes.NewReader(noise)})
	if got := f.output(t, Spec{Args: []string{"printf", "%s|", "--bind", "", "a\nb", "$(id)"}}); got != "--bind||a\nb|$(id)|" {
		t.Errorf("arguments arrived as %q", got)
	}
	if got := f.output(t, shell("echo a >/dev/stdout; echo b >/dev/null; echo c >/dev/stderr")); got != "a\n" {
		t.Errorf("through devices: %q", got)
	}
}

func testEnvironment(t *testing.T, f fixture) {
	got := f.output(t, Spec{Args: []string{"env"}, Env: []string{"LANG=de_DE", "TOKEN=a=b\nc"}})
	for _, want := range []string{"PATH=" + defaultPath + "\n", "HOME=/", "TMPDIR=/", "LANG=de_DE\n", "TOKEN=a=b\nc\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
	if strings.Contains(got, "planted") || strings.Contains(got, "C.UTF-8") {
		t.Errorf("too much in %q", got)
	}
	for range 2 {
		if got := f.output(t, shell(`test ! -e "$TMPDIR/mark" && echo new >"$TMPDIR/mark" && cat mark`)); got != "new\n" {
			t.Errorf("the temporary folder gave %q", got)
		}
	}
}

func testFailures(t *testing.T, f fixture) {
	for script, code := range map[string]int{"exit 1": 1, "exit 127": 127, "ulimit -f 0; exec echo a >file": 128 + int(unix.SIGXFSZ)} {
		out, err := f.Run(t.Context(), shell("echo so far; seq 100000 >&2; "+script))
		var exit *ExitError
		if !errors.As(err, &exit) || exit.Code != code || errors.Is(err, ErrNotStarted) {
			t.Fatalf("%s: got %.60v, want exit status %d", script, err, code)
		}
		if string(out) != "so far\n" || len(exit.Stderr) > stderrTail || !strings.HasPrefix(exit.Stderr, "99319\n") || !strings.HasSuffix(exit.Stderr, "\n100000\n") {
			t.Errorf("%s: stdout %q and %d bytes of stderr", script, out, len(exit.Stderr))
		}
	}
	if _, err := f.Run(t.Context(), Spec{Args: []string{"cat"}, Stdin: iotest.ErrReader(io.ErrNoProgress)}); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("with unreadable input: %v", err)
	}
	if out, err := f.Run(t.Context(), Spec{Args: []string{"printf", "abcd"}, MaxOutput: 3}); !errors.Is(err, ErrOutputTooLarge) || string(out) != "abc" {
		t.Errorf("one byte too many: %q, %v", out, err)
	}
}

func testNotStarted(t *testing.T, f fixture) {
	must(t, os.WriteFile(f.path("script"), []byte("#!/no/such/interpreter\n"), 0o755))
	must(t, os.WriteFile(f.path("state/tool"), []byte("#!/bin/sh\n"), 0o755))
	ok := []string{"true"}
	for name, spec := range map[string]Spec{
		"no program":             {},
		"unknown program":        {Args: []string{"no-such-program"}},
		"not executable":         {Args: f.paths("skill/notes")},
		"missing interpreter":    {Args: f.paths("script")},
		"hidden program":         {Args: f.paths("state/tool"), Hidden: f.paths("state")},
		"NUL in a variable":      {Args: ok, Env: []string{"A=b\x00--share-net"}},
		"nameless variable":      {Args: ok, Env: []string{"=b"}},
		"relative path":          {Args: ok, Readable: []string{"."}},
		"missing folder":         {Args: ok, Writable: f.paths("absent")},
		"folder not given":       {Args: ok, Dir: f.path("other")},
		"everything given":       {Args: ok, Readable: []string{"/"}},
		"hidden and given":       {Args: ok, Hidden: f.paths("state"), Readable: f.paths("state")},
		"hidden inside writable": {Args: ok, Hidden: f.paths("state"), Writable: f.paths(".")},
	} {
		if _, err := f.Run(t.Context(), spec); !errors.Is(err, ErrNotStarted) {
			t.Errorf("%s: %v", name, err)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := f.Run(ctx, Spec{Args: ok}); !errors.Is(err, ErrNotStarted) || !errors.Is(err, context.Canceled) {
		t.Errorf("already cancelled: %v", err)
	}
}

// lifeSign makes a named pipe. Its channel yields the line written to it, and closes once no process holds the pipe.
func lifeSign(t *testing.T) (string, <-chan string) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, unix.Mkfifo(path, 0o600))
	lines := make(chan string, 1)
	go func() {
		defer close(lines)
		if pipe, err := os.Open(path); err == nil {
			defer pipe.Close()
			for scanner := bufio.NewScanner(pipe); scanner.Scan(); {
				lines <- scanner.Text()
			}
		}
	}()
	return path, lines
}

func await(t *testing.T, lines <-chan string, want string) {
	t.Helper()
	select {
	case got := <-lines:
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	case <-time.After(30 * time.Second):
		t.Errorf("still waiting for %q, or for the last process to end", want)
	}
}

func testTreeEnds(t *testing.T, f fixture) {
	for name, test := range map[string]struct {
		then    string
		timeout time.Duration
		want    error
	}{
		"exit":    {then: "exit 0"},
		"cancel":  {then: "wait", want: context.Canceled},
		"timeout": {then: "wait", timeout: time.Second, want: ErrTimeout},
		"flood":   {then: "yes", want: ErrOutputTooLarge},
	} {
		t.Run(name, func(t *testing.T) {
			pipe, lines := lifeSign(t)
			spec := shell(`exec 9>"$1"; trap '' TERM HUP; (sleep 600 &); setsid sleep 600 & sleep 600 & echo up >&9; `+test.then, pipe)
			spec.Writable, spec.Timeout = []string{pipe}, test.timeout
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			result := make(chan error)
			go func() {
				_, err := f.Run(ctx, spec)
				result <- err
			}()
			await(t, lines, "up")
			if name == "cancel" {
				cancel()
			}
			if err := <-result; !errors.Is(err, test.want) {
				t.Errorf("got %v, want %v", err, test.want)
			}
			await(t, lines, "")
		})
	}
}

func testControllerDies(t *testing.T, f fixture) {
	pipe, lines := lifeSign(t)
	controller := exec.Command(self(t), "probe", "controller", f.backend+":"+pipe)
	controller.Env = append(os.Environ(), "TMPDIR="+f.root)
	must(t, controller.Start())
	await(t, lines, "up")
	must(t, controller.Process.Kill())
	_ = controller.Wait()
	await(t, lines, "")
}

func testWatcher(t *testing.T, f fixture) {
	// dd fails on a pipe that is open and empty, and succeeds at the end of its input.
	spec := shell(`if dd iflag=nonblock count=1; then echo closed; else echo open; fi; cat`)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r, w := io.Pipe()
	go func() { w.CloseWithError(f.Stream(ctx, spec, w)) }()
	if line, err := bufio.NewReader(r).ReadString('\n'); line != "open\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	cancel()
	if _, err := io.ReadAll(r); err != nil && !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	r.Close()
	if err := f.Stream(t.Context(), Spec{Args: []string{"yes"}}, w); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("with a failing writer: %v", err)
	}
}

func testConcurrent(t *testing.T, f fixture) {
	var all sync.WaitGroup
	for i := range 40 {
		all.Go(func() {
			want := strings.Repeat("x", i)
			if got, err := f.Run(t.Context(), Spec{Args: []string{"cat"}, Stdin: strings.NewReader(want)}); err != nil || string(got) != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
			if _, err := os.ReadFile(f.path("state/key")); err != nil {
				t.Errorf("the controller has confined itself: %v", err)
			}
		})
	}
	all.Wait()
}

func TestWithoutASandboxNothingRuns(t *testing.T) {
	s := firstWorking([]backend{landlockBackend(2)})
	_, err := s.Run(t.Context(), shell("true"))
	if s.Name() != "none" || !errors.Is(err, ErrNotStarted) || !errors.Is(err, s.Check()) {
		t.Fatalf("%s: %v", s.Name(), err)
	}
	if !strings.Contains(err.Error(), "install bubblewrap") || !strings.Contains(err.Error(), "version 2 of Landlock") {
		t.Errorf("no remedy or no cause in: %v", err)
	}
}

func BenchmarkSpawn(b *testing.B) { benchmarkSpawn(b, New()) }

func benchmarkSpawn(b *testing.B, s *Sandbox) {
	spec := Spec{Args: []string{"true"}, Writable: []string{b.TempDir()}}
	for b.Loop() {
		_, err := s.Run(b.Context(), spec)
		must(b, err)
	}
}
