package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Versions of Landlock's interface, by what they were first to restrict.
const (
	abiTruncate = 3 // the oldest that can keep a file read-only
	abiSignals  = 6
)

const (
	allRights   = unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1
	readRights  = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	writeRights = allRights &^ (unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK)
	fileRights  = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
)

// landlockABI is the kernel's version of Landlock, or 0 if it has none.
func landlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(abi)
}

// landlockBackend uses what version abi offers and no more; a seccomp filter does the rest.
func landlockBackend(abi int) backend {
	return backend{"landlock", func(j *job) (*process, error) {
		if abi < abiTruncate {
			return nil, fmt.Errorf("this kernel has version %d of Landlock, and %d is needed", abi, abiTruncate)
		}
		cmd := j.command(j.program, j.args...)
		return startInGroup(j, cmd, func(group int) error {
			ruleset, err := newRuleset(j.view, abi)
			if err != nil {
				return err
			}
			defer unix.Close(ruleset)
			// A child inherits the restrictions of the thread that starts it.
			return onDoomedThread(func() error {
				rules := slices.Concat(commonRules(j.network), sharedMachineRules(group), signalRules(abi, unix.Gettid()))
				if err := restrictThread(ruleset, rules); err != nil {
					return err
				}
				return cmd.Start()
			})
		})
	}}
}

func newRuleset(v view, abi int) (int, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: allRights}
	if abi >= abiSignals {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return 0, os.NewSyscallError("landlock_create_ruleset", errno)
	}
	ruleset := int(fd)
	var errs []error
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"} {
		errs = append(errs, allow(ruleset, device, writeRights))
	}
	for _, a := range v.areas {
		switch a.access {
		case writable:
			errs = append(errs, allow(ruleset, a.path, writeRights))
		case readable:
			errs = append(errs, allowReading(ruleset, a.path, v))
		}
	}
	if err := errors.Join(errs...); err != nil {
		unix.Close(ruleset)
		return 0, err
	}
	return ruleset, nil
}

// allowReading grants path but for what is hidden in it. Landlock has no way to deny,
// so a folder above something hidden is granted entry by entry, and can't itself be listed.
func allowReading(ruleset int, path string, v view) error {
	if v.accessTo(path) == hidden {
		return nil
	}
	if !slices.ContainsFunc(v.areas, func(a area) bool { return a.access == hidden && inside(a.path, path) }) {
		return allow(ruleset, path, readRights)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := allowReading(ruleset, filepath.Join(path, entry.Name()), v); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func allow(ruleset int, path string, rights uint64) error {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return &fs.PathError{Op: "open", Path: path, Err: err}
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= fileRights
	}
	attr := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, uintptr(ruleset), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&attr)), 0, 0, 0)
	if errno != 0 {
		return &fs.PathError{Op: "landlock_add_rule", Path: path, Err: errno}
	}
	return nil
}

// onDoomedThread runs f on a thread that ends with it and runs nothing else in between.
func onDoomedThread(f func() error) error {
	result := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			result <- f()
			return
		}
		// Go never ends the main thread. Holding it makes the next attempt land on another.
		defer runtime.UnlockOSThread()
		result <- onDoomedThread(f)
	}()
	return <-result
}

// restrictThread confines the calling thread for good.
func restrictThread(ruleset int, rules []rule) error {
	// Until this thread has ended it is in the program's own sandbox, where Landlock would let the
	// program trace it. The memory and descriptors of a process that is not dumpable are closed to it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	// This also keeps root from regaining its capabilities at exec.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return os.NewSyscallError("capset", err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(ruleset), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return installFilter(rules)
}
