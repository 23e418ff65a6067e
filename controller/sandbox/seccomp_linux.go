package sandbox

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A rule refuses a system call: always, when an argument matches, or unless it does. A call has at most one rule.
type rule struct {
	call         uint32
	when, unless *match
}

// A match holds if the low 32 bits of an argument, less those to ignore, are one of the values.
type match struct {
	index  uint32
	ignore uint32
	values []uint32
}

func argument(index uint32, values ...uint32) *match { return &match{index: index, values: values} }

func refuse(calls ...uint32) []rule {
	rules := make([]rule, len(calls))
	for i, call := range calls {
		rules[i].call = call
	}
	return rules
}

// Offsets in the kernel's struct seccomp_data, on a little-endian machine.
const (
	offsetCall      = 0
	offsetArch      = 4
	offsetArguments = 16
)

// compileFilter turns rules into a BPF program that allows whatever they don't refuse.
func compileFilter(rules []rule) ([]unix.SockFilter, error) {
	arch, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !ok {
		return nil, fmt.Errorf("there is no system call filter for %s", runtime.GOARCH)
	}
	allowed := verdict(unix.SECCOMP_RET_ALLOW)
	refused := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))
	unknown := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))

	// Calls of another architecture, and those newer than the rules, look as they would on an older kernel.
	program := []unix.SockFilter{
		load(offsetArch), jump(unix.BPF_JEQ, arch, 1, 0), unknown,
		load(offsetCall), jump(unix.BPF_JGE, unix.SYS_FCHMODAT2, 0, 1), unknown,
	}
	for _, r := range rules {
		body := []unix.SockFilter{refused}
		if m := cmp.Or(r.when, r.unless); m != nil {
			body = []unix.SockFilter{load(offsetArguments + 8*m.index), {Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: ^m.ignore}}
			for i, value := range m.values {
				body = append(body, jump(unix.BPF_JEQ, value, len(m.values)-i, 0))
			}
			if r.when != nil {
				body = append(body, allowed, refused)
			} else {
				body = append(body, refused, allowed)
			}
		}
		program = append(append(program, jump(unix.BPF_JEQ, r.call, 0, len(body))), body...)
	}
	return append(program, allowed), nil
}

func load(offset uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
}

func jump(test uint16, value uint32, skipIfTrue, skipIfFalse int) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jt: uint8(skipIfTrue), Jf: uint8(skipIfFalse)}
}

func verdict(action uint32) unix.SockFilter {
	return unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: action}
}

// installFilter applies rules to the calling thread and to all that it starts.
func installFilter(rules []rule) error {
	filter, err := compileFilter(rules)
	if err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
