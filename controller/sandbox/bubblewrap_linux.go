package sandbox

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func startBubblewrap(j *job) (*process, error) {
	options, err := mountOptions(j.view)
	if err != nil {
		return nil, err
	}
	var sealed []*os.File
	defer func() { closeAll(sealed...) }()
	for i, name := range j.sealed {
		folder, err := openFolderIn(j.sealedIn, name)
		if err != nil {
			return nil, err
		}
		sealed = append(sealed, folder)
		options = append(options, "--ro-bind-fd", strconv.Itoa(6+i), filepath.Join(j.sealedIn, name))
	}
	options = append(options, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--chdir", cmp.Or(j.dir, "/tmp"))
	if j.network {
		options = append(options, "--share-net")
	}
	for _, pair := range j.environment("/tmp") {
		name, value, _ := strings.Cut(pair, "=")
		options = append(options, "--setenv", name, value)
	}
	filter, err := compileFilter(commonRules(j.network))
	if err != nil {
		return nil, err
	}
	filterBytes, err := binary.Append(nil, binary.NativeEndian, filter)
	if err != nil {
		return nil, err
	}

	// The options go through a file: as arguments anyone could read the secrets among them, and as
	// bwrap's own environment a variable such as LD_PRELOAD would act outside the sandbox.
	optionsFile, optionsErr := memoryFile([]byte(strings.Join(options, "\x00") + "\x00"))
	filterFile, filterErr := memoryFile(filterBytes)
	status, statusErr := memoryFile(nil)
	defer closeAll(optionsFile, filterFile)

	cmd := j.command("bwrap", append([]string{"--args", "3", "--seccomp", "4", "--json-status-fd", "5", "--", j.program}, j.args...)...)
	cmd.ExtraFiles = append([]*os.File{optionsFile, filterFile, status}, sealed...)
	// A new session has no terminal. Made here and not by bwrap, its group includes the namespace's
	// first process from the start, and when that one dies the kernel kills the rest.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	if err = cmp.Or(optionsErr, filterErr, statusErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		status.Close()
		return nil, err
	}
	return &process{
		cmd:  cmd,
		kill: func() { killGroup(cmd.Process.Pid) },
		ran: func() bool {
			// bwrap exits with 1 when it fails itself, and reports an exit code only after a successful exec.
			report, err := io.ReadAll(io.NewSectionReader(status, 0, 1<<16))
			return err != nil || cmd.ProcessState.ExitCode() != 1 || bytes.Contains(report, []byte(`"exit-code"`))
		},
		release: func() { status.Close() },
	}, nil
}

// mountOptions builds the view on an empty root.
func mountOptions(v view) ([]string, error) {
	options := []string{"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"}
	seal := []string{"--remount-ro", "/proc", "--remount-ro", "/"} // last, once the mount points are made
	for _, a := range v.areas {
		switch a.access {
		case writable:
			options = append(options, "--bind", a.path, a.path)
		case readable:
			options = append(options, "--ro-bind", a.path, a.path)
		case hidden:
			info, err := os.Stat(a.path)
			if err != nil {
				return nil, err
			}
			if info.IsDir() {
				options = append(options, "--tmpfs", a.path)
				seal = append(seal, "--remount-ro", a.path)
			} else {
				options = append(options, "--ro-bind", os.DevNull, a.path)
			}
		}
	}
	var made []string
	for _, link := range slices.Sorted(maps.Keys(v.links)) {
		present := v.accessTo(link) != hidden || slices.ContainsFunc(made, func(outer string) bool { return inside(link, outer) })
		if !present {
			options = append(options, "--symlink", v.links[link], link)
			made = append(made, link)
		}
	}
	return append(options, seal...), nil
}

// openFolderIn is for a folder that is mounted by its descriptor: by its path,
// a link that another program had put in its place would show what it leads to.
func openFolderIn(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
}

func memoryFile(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("sandbox", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	f := os.NewFile(uintptr(fd), "sandbox")
	if _, err := f.WriteAt(content, 0); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}
