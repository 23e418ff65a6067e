// Package sandbox runs one untrusted process, confined to the files and the network that it was given.
// It never runs anything unconfined, and it does not decide what a process should be given.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
)

// Limits that Run applies when the Spec sets none.
const (
	DefaultTimeout   = 2 * time.Minute
	DefaultMaxOutput = 16 << 20
)

var (
	// ErrTimeout means that the program was ended for outlasting Spec.Timeout.
	ErrTimeout = errors.New("the program took too long")
	// ErrOutputTooLarge means that the program was ended for printing more than Spec.MaxOutput.
	ErrOutputTooLarge = errors.New("the program printed too much")
	// ErrNotStarted wraps every failure in which the program certainly never ran, so had no effect.
	ErrNotStarted = errors.New("the program was not started")
)

// ExitError reports a program that ran and failed.
type ExitError struct {
	Code   int    // 128 plus the signal's number, if a signal ended it
	Stderr string // the whole lines, or failing that words, of the last 4 KiB
}

func (e *ExitError) Error() string {
	if said := strings.TrimSpace(e.Stderr); said != "" {
		return fmt.Sprintf("exit status %d: %s", e.Code, said)
	}
	return fmt.Sprintf("exit status %d", e.Code)
}

// Spec is a program and all that it may reach. Paths are absolute, and the same inside as outside.
type Spec struct {
	// Args[0] is a path, or a name on the PATH of Env. That file is readable without being listed.
	Args []string
	// Dir must be writable or readable. It defaults to the private temporary folder.
	Dir string
	// Env holds NAME=value pairs. Nothing is inherited; PATH, HOME, TMPDIR and LANG have defaults.
	Env []string

	// Writable and Readable add to the system's programs and libraries.
	// All that lies inside a writable folder is writable, but for Sealed.
	Writable, Readable []string
	// Sealed are folders in the first of Writable, by their relative paths, that are read-only. Only bubblewrap heeds them.
	Sealed []string
	// Hidden paths are never visible, except for Writable and Readable paths strictly inside them.
	Hidden []string
	// Network opens the machine's whole IP network, loopback included.
	Network bool

	Stdin     io.Reader
	Stderr    io.Writer // if set, it is given stderr as it comes, and an error holds none
	Timeout   time.Duration
	MaxOutput int64 // in bytes of stdout
}

var errNoSandbox = errors.New("commands and plugins can't run, because this machine has no sandbox: " + remedy)

// Sandbox confines programs by the best means that this machine has. It is safe for concurrent use.
// The zero Sandbox runs nothing.
type Sandbox struct {
	backend backend
	unfit   error
}

// A backend is one means of confinement. If start fails, the program has not run.
type backend struct {
	name  string
	start func(*job) (*process, error)
}

// New returns a Sandbox on the first backend that succeeds in running a program here.
func New() *Sandbox { return firstWorking(backends()) }

func firstWorking(candidates []backend) *Sandbox {
	reasons := []error{errNoSandbox}
	for _, candidate := range candidates {
		s := &Sandbox{backend: candidate}
		_, err := s.Run(context.Background(), Spec{Args: []string{"/bin/sh", "-c", ":"}, Timeout: 30 * time.Second})
		if err == nil {
			return s
		}
		reasons = append(reasons, fmt.Errorf("%s: %w", candidate.name, err))
	}
	return &Sandbox{backend: backend{name: "none"}, unfit: errors.Join(reasons...)}
}

// Name is "bubblewrap", "landlock", "sandbox-exec" or "none".
func (s *Sandbox) Name() string { return s.backend.name }

// Check says why nothing can run here and what to install, or returns nil.
func (s *Sandbox) Check() error {
	if s.backend.start == nil {
		return cmp.Or(s.unfit, errNoSandbox)
	}
	return nil
}

// Run runs a program to its end and returns its stdout, which after a failure is what it had printed by then.
// A nil Stdin is empty, and limits that are not set have their defaults.
func (s *Sandbox) Run(ctx context.Context, spec Spec) (stdout []byte, err error) {
	spec.Timeout = cmp.Or(spec.Timeout, DefaultTimeout)
	spec.MaxOutput = cmp.Or(spec.MaxOutput, DefaultMaxOutput)
	if spec.Stdin == nil {
		spec.Stdin = strings.NewReader("")
	}
	var output bytes.Buffer
	err = s.Stream(ctx, spec, &output)
	return output.Bytes(), err
}

// Stream runs a program and copies its output to stdout as it comes. A nil Stdin stays open, and limits that are
// not set don't apply. A failed write ends the program. Stream waits for a write in progress, even once cancelled.
// Whatever the outcome, all that the program started has been killed on return.
func (s *Sandbox) Stream(ctx context.Context, spec Spec, stdout io.Writer) error {
	if err := cmp.Or(s.Check(), context.Cause(ctx)); err != nil {
		return notStarted(err)
	}
	j, err := newJob(spec)
	if err != nil {
		return notStarted(err)
	}
	if spec.Timeout > 0 {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeoutCause(ctx, spec.Timeout, fmt.Errorf("%w: its limit is %s", ErrTimeout, spec.Timeout))
		defer stop()
	}
	if spec.MaxOutput > 0 {
		stdout = &cappedWriter{to: stdout, limit: spec.MaxOutput}
	}
	return supervise(ctx, s.backend, j, spec.Stdin, stdout, spec.Stderr)
}

func notStarted(cause error) error { return fmt.Errorf("%w: %w", ErrNotStarted, cause) }
