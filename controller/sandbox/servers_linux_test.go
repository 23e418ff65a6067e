//go:build servers

package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestEveryBackend(t *testing.T) {
	for _, name := range []string{"bubblewrap", "landlock", "landlock-3"} {
		t.Run(name, func(t *testing.T) { testBackend(t, name) })
	}
	if os.Getuid() == 0 {
		t.Run("as an ordinary user", testAsNobody)
	}
}

func testAsNobody(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "sandbox-test-")
	must(t, err)
	defer os.RemoveAll(dir)
	must(t, os.Chmod(dir, 0o755))
	binary, err := os.ReadFile(self(t))
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "test"), binary, 0o755))

	cmd := exec.Command(filepath.Join(dir, "test"), "-test.run=^TestEveryBackend$", "-test.v")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestEveryBackend ") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func BenchmarkSpawnOnEveryBackend(b *testing.B) {
	for _, name := range []string{"bubblewrap", "landlock"} {
		b.Run(name, func(b *testing.B) { benchmarkSpawn(b, firstWorking(linuxBackends()[name])) })
	}
	b.Run("unconfined", func(b *testing.B) {
		for b.Loop() {
			must(b, exec.Command("true").Run())
		}
	})
}
