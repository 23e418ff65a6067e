//go:build linux || darwin

package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// startInGroup serves the backends that have no namespaces, and so must clean up after a program themselves.
// It gives cmd a temporary folder and a process group, and leaves the starting to confine.
//
// The group's leader is a shell outside the sandbox, waiting on a pipe from the controller.
// However the controller dies, the pipe closes and the shell kills the group.
func startInGroup(j *job, cmd *exec.Cmd, confine func(group int) error) (*process, error) {
	parent, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil {
		return nil, err
	}
	tmp, err := os.MkdirTemp(parent, "charter-sandbox-")
	if err != nil {
		return nil, err
	}
	leader := exec.Command("/bin/sh", "-c", "read _; kill -KILL 0")
	leader.Env = []string{}
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := leader.StdinPipe()
	if err == nil {
		err = leader.Start()
	}
	if err != nil {
		os.Remove(tmp)
		return nil, err
	}
	group := leader.Process.Pid
	p := &process{
		cmd:  cmd,
		kill: func() { killGroup(group) },
		ran:  func() bool { return true },
		release: func() {
			lifeline.Close()
			_ = leader.Wait()
			os.RemoveAll(tmp)
		},
	}

	j.view.areas = append(j.view.areas, area{tmp, writable})
	cmd.Dir, cmd.Env = cmp.Or(j.dir, tmp), j.environment(tmp)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if err := confine(group); err != nil {
		p.release()
		return nil, err
	}
	return p, nil
}

func killGroup(group int) {
	_ = syscall.Kill(-group, syscall.SIGKILL) // fails only if none is left
}
