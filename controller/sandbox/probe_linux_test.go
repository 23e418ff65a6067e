package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// The test binary doubles as the confined program, for what a shell can't try.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "probe" {
		os.Exit(m.Run())
	}
	if err := probe(os.Args[2], os.Args[3]); err != nil {
		fmt.Println("refused:", err)
	} else {
		fmt.Println("done")
	}
	unix.Exit(0) // os.Exit lingers for a second under the race detector
}

func probe(action, target string) error {
	pid, _ := strconv.Atoi(target)
	switch action {
	case "tcp", "udp", "unix":
		_, err := net.Dial(action, target)
		return err
	case "datagram-pair":
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		if err != nil {
			return err
		}
		return unix.Sendto(pair[0], []byte("hello"), 0, &unix.SockaddrUnix{Name: target})
	case "stream-pair":
		_, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
		return err
	case "signal":
		return unix.Kill(pid, unix.SIGWINCH) // ignored by default
	case "limits":
		return unix.Prlimit(pid, unix.RLIMIT_CPU, nil, new(unix.Rlimit))
	case "read":
		_, err := os.ReadFile(target)
		return err
	case "chmod":
		return os.Chmod(target, 0o777)
	case "truncate":
		return os.Truncate(target, 0)
	case "capabilities":
		var sets [2]unix.CapUserData
		if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0]); err != nil {
			panic(err)
		}
		if sets == [2]unix.CapUserData{} {
			return errors.New("it has none")
		}
		return nil
	case "controller":
		backend, fifo, _ := strings.Cut(target, ":")
		spec := shell(`exec 9>"$1"; sleep 600 & echo up >&9; wait`, fifo)
		spec.Writable = []string{fifo}
		return firstWorking(linuxBackends()[backend]).Stream(context.Background(), spec, os.Stdout)
	}
	panic("unknown probe " + action)
}

// linuxBackends includes Landlock as older kernels have it, when the filter has to guard signals too.
func linuxBackends() map[string][]backend {
	return map[string][]backend{
		"default":    backends(),
		"bubblewrap": backends()[:1],
		"landlock":   backends()[1:],
		"landlock-3": {landlockBackend(min(landlockABI(), abiTruncate))},
	}
}
