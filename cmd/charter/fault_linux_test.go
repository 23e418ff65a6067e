package main

import (
	"testing"

	"golang.org/x/sys/unix"
)

// A limit on the size of files fails each write, as a full disk does, and needs no privilege.
func TestAFullDiskLosesNothingAndWorkGoesOnAfterIt(t *testing.T) {
	t.Parallel()
	dana, outside := found(t), newSlowService(t)
	dana.employSender(outside.url, 1)
	dana.commit("Hire")
	s := dana.host()
	limit := func(size uint64) func() {
		return func() {
			if err := unix.Prlimit(s.cmd.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil); err != nil {
				t.Fatal(err)
			}
		}
	}
	s.outlast(outside, "its disk may be full", limit(0), limit(unix.RLIM_INFINITY))
}
