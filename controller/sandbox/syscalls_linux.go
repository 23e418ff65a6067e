package sandbox

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// commonRules close what neither namespaces nor Landlock close on every kernel.
func commonRules(network bool) []rule {
	// A Unix socket could reach any server whose path is visible or whose name is abstract.
	sockets := rule{call: unix.SYS_SOCKET}
	if network {
		sockets.unless = argument(0, unix.AF_INET, unix.AF_INET6)
	}
	// A connected pair is as harmless as a pipe, but one for datagrams can still send elsewhere.
	pairs := rule{call: unix.SYS_SOCKETPAIR, unless: argument(1, unix.SOCK_STREAM, unix.SOCK_SEQPACKET)}
	pairs.unless.ignore = unix.SOCK_CLOEXEC | unix.SOCK_NONBLOCK
	return append(refuse(
		unix.SYS_IO_URING_SETUP, // does the work of other calls out of the filter's sight
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV,
	), sockets, pairs)
}

// sharedMachineRules stand in for the namespaces that Landlock lacks.
func sharedMachineRules(group int) []rule {
	rules := refuse(
		// Landlock lets a file's owner change these, wherever the file is.
		unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT,
		unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR,
		unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR,
		// These name objects of the whole machine.
		unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_SEMGET, unix.SYS_SEMCTL, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP,
		unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK,
		// Nothing may leave the process group, since that is how the tree is killed.
		unix.SYS_SETSID,
	)
	if runtime.GOARCH == "amd64" {
		const chmod, chown, lchown = 90, 92, 94 // arm64 never had them
		rules = append(rules, refuse(chmod, chown, lchown)...)
	}
	return append(rules,
		rule{call: unix.SYS_SETPGID, unless: argument(1, uint32(group))},
		// A low limit would kill another process as surely as a signal.
		rule{call: unix.SYS_PRLIMIT64, unless: argument(0, 0)},
	)
}

// signalRules keep signals inside the sandbox. launcher is the controller's thread that starts the program.
func signalRules(abi, launcher int) []rule {
	const fiosetown, siocspgrp = 0x8901, 0x8902
	rules := []rule{ // a file's "owner" is signalled when the file is ready
		{call: unix.SYS_FCNTL, when: argument(1, unix.F_SETOWN, unix.F_SETOWN_EX)},
		{call: unix.SYS_IOCTL, when: argument(1, fiosetown, siocspgrp)},
	}
	if abi < abiSignals {
		// A filter can't tell whose a process is, so only harmless signals pass:
		// 0 asks whether a process exists, and SIGURG, ignored by default, is how Go preempts.
		return append(append(rules,
			rule{call: unix.SYS_KILL, unless: argument(1, 0)},
			rule{call: unix.SYS_TGKILL, unless: argument(2, 0, uint32(unix.SIGURG))}),
			refuse(unix.SYS_TKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PIDFD_SEND_SIGNAL)...)
	}
	// Landlock guards every thread but the launcher, which is inside until it has ended.
	for _, call := range []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_PIDFD_OPEN} {
		rules = append(rules, rule{call: call, when: argument(0, uint32(launcher))})
	}
	for _, call := range []uint32{unix.SYS_TGKILL, unix.SYS_RT_TGSIGQUEUEINFO} {
		rules = append(rules, rule{call: call, when: argument(1, uint32(launcher))})
	}
	return rules
}
