package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

const stderrTail = 4 << 10

// A process is a program that a backend has started.
type process struct {
	cmd     *exec.Cmd
	kill    func()      // ends the program and all that it started
	ran     func() bool // after a failure: false if the program's own code was certainly never reached
	release func()
}

// supervise starts a job, carries its streams, and sees that nothing of it is left.
func supervise(ctx context.Context, b backend, j *job, stdin io.Reader, stdout, ownStderr io.Writer) error {
	// Linux takes the thread that started a process for its parent, and bubblewrap dies with its parent.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	// With pipes of our own, Wait returns when the program ends, whoever else still holds them.
	var toStdin, fromStdout, fromStderr *os.File
	var errs [3]error
	j.stdin, toStdin, errs[0] = os.Pipe()
	fromStdout, j.stdout, errs[1] = os.Pipe()
	fromStderr, j.stderr, errs[2] = os.Pipe()
	defer closeAll(toStdin, fromStdout, fromStderr)
	var p *process
	err := cmp.Or(errs[:]...)
	if err == nil {
		p, err = b.start(j)
	}
	closeAll(j.stdin, j.stdout, j.stderr)
	if err != nil {
		return notStarted(err)
	}
	defer p.release()

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	kill := sync.OnceFunc(p.kill)
	defer context.AfterFunc(ctx, func() {
		kill()
		closeAll(fromStdout, fromStderr)
	})()

	if stdin != nil {
		go feed(toStdin, stdin, abort) // not waited for: the caller's reader may block for ever
	}
	var (
		copying sync.WaitGroup
		copyErr error
		stderr  tailWriter
	)
	copying.Go(func() {
		if _, copyErr = io.Copy(stdout, fromStdout); copyErr != nil {
			abort(copyErr)
		}
	})
	copying.Go(func() { _, _ = io.Copy(cmp.Or[io.Writer](ownStderr, &stderr), fromStderr) })
	err = p.cmd.Wait()
	kill()
	copying.Wait()

	var exit *exec.ExitError
	switch {
	case err == nil && copyErr == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case !errors.As(err, &exit):
		return err
	case !p.ran():
		return notStarted(errors.New(strings.TrimSpace(stderr.String())))
	}
	code := exit.ExitCode()
	if status := exit.Sys().(syscall.WaitStatus); status.Signaled() {
		code = 128 + int(status.Signal())
	}
	return &ExitError{Code: code, Stderr: stderr.String()}
}

// feed copies the program's input. If that can't be read the pipe stays open, so a part is never taken for the whole.
func feed(pipe *os.File, stdin io.Reader, abort context.CancelCauseFunc) {
	if _, err := io.Copy(pipe, stdin); err != nil && !errors.Is(err, syscall.EPIPE) {
		abort(fmt.Errorf("reading the program's input: %w", err))
		return
	}
	pipe.Close()
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		f.Close()
	}
}

// A cappedWriter passes on limit bytes, and fails at the next.
type cappedWriter struct {
	to             io.Writer
	limit, written int64
}

func (w *cappedWriter) Write(p []byte) (int, error) {
	room := w.limit - w.written
	n, err := w.to.Write(p[:min(int64(len(p)), room)])
	w.written += int64(n)
	if err == nil && int64(len(p)) > room {
		err = fmt.Errorf("%w: its limit is %d bytes", ErrOutputTooLarge, w.limit)
	}
	return n, err
}

// A tailWriter keeps the last stderrTail bytes.
type tailWriter struct {
	tail []byte
	cut  bool
}

func (w *tailWriter) Write(p []byte) (int, error) {
	w.tail = append(w.tail, p...)
	if extra := len(w.tail) - stderrTail; extra > 0 {
		w.tail, w.cut = append(w.tail[:0], w.tail[extra:]...), true
	}
	return len(p), nil
}

// String drops what was cut in two: the second half of a secret would escape being masked.
func (w *tailWriter) String() string {
	text := strings.ToValidUTF8(string(w.tail), "\uFFFD")
	if !w.cut {
		return text
	} else if _, lines, _ := strings.Cut(text, "\n"); strings.TrimSpace(lines) != "" {
		return lines
	}
	_, words, _ := strings.Cut(text, " ")
	return words
}
