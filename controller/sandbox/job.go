package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// A job is a Spec that has been checked and resolved, ready for any backend.
type job struct {
	program string // absolute
	args    []string
	dir     string
	env     []string
	view    view
	network bool

	sealedIn string
	sealed   []string // relative to sealedIn

	stdin, stdout, stderr *os.File
}

func newJob(spec Spec) (*job, error) {
	if err := validate(spec); err != nil {
		return nil, err
	}
	program, err := findProgram(spec)
	if err != nil {
		return nil, err
	}
	v, err := newView(spec, program)
	if err != nil {
		return nil, err
	}
	for _, needed := range []string{program, spec.Dir} {
		if needed == "" {
			continue
		}
		target, err := filepath.EvalSymlinks(needed)
		if err != nil {
			return nil, err
		}
		if v.accessTo(target) == hidden {
			return nil, fmt.Errorf("%s is outside what the program may read", needed)
		}
	}
	j := &job{program: program, args: spec.Args[1:], dir: spec.Dir, env: spec.Env, view: v, network: spec.Network}
	if len(spec.Writable) > 0 {
		j.sealedIn, j.sealed = spec.Writable[0], spec.Sealed
	}
	return j, nil
}

func validate(spec Spec) error {
	if len(spec.Args) == 0 {
		return errors.New("no program is named")
	}
	if spec.Timeout < 0 || spec.MaxOutput < 0 {
		return errors.New("a limit is negative")
	}
	// Values may be secrets, so these errors don't quote them.
	for _, text := range slices.Concat(spec.Args, spec.Env) {
		if strings.Contains(text, "\x00") {
			return errors.New("an argument or an environment variable contains a NUL byte")
		}
	}
	for _, pair := range spec.Env {
		if strings.Index(pair, "=") < 1 {
			return errors.New("an environment variable is not of the form NAME=value")
		}
	}
	for _, path := range slices.Concat(spec.Writable, spec.Readable, spec.Hidden, []string{cmp.Or(spec.Dir, os.TempDir())}) {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("%q is not an absolute path", path)
		}
	}
	return nil
}

// findProgram searches the program's PATH, where exec.LookPath would search the controller's.
func findProgram(spec Spec) (string, error) {
	name := spec.Args[0]
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	}
	folders := []string{spec.Dir}
	if !strings.Contains(name, "/") {
		folders = filepath.SplitList(defaultPath)
		for _, pair := range spec.Env {
			if path, ok := strings.CutPrefix(pair, "PATH="); ok {
				folders = filepath.SplitList(path)
			}
		}
	}
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("no program %q in %s", name, strings.Join(folders, ", "))
}

// environment is the program's whole environment. Of two pairs with one name, the later counts.
func (j *job) environment(tmp string) []string {
	return append([]string{"PATH=" + defaultPath, "HOME=" + tmp, "TMPDIR=" + tmp, "LANG=C.UTF-8"}, j.env...)
}

// command connects a program, the job's own or one that wraps it, to the job's streams.
func (j *job) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{} // nil would inherit
	cmd.Stdin, cmd.Stdout, cmd.Stderr = j.stdin, j.stdout, j.stderr
	return cmd
}
