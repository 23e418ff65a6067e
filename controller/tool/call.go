package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"github.com/charter-controller/charter/controller/sandbox"
	"github.com/charter-controller/charter/controller/store"
)

// Limits on one call.
const (
	MaxArgs   = 1 << 20
	MaxOutput = 16 << 20
)

// Call is an operation with its arguments, bound to what will perform it.
type Call struct {
	Operation string
	Args      json.RawMessage // all that a person needs to judge it
	Via       string          // the connection or plugin that performs it, if any
	// Repeatable is true if making the call again can't repeat its effect,
	// because it carries an idempotency key.
	Repeatable bool
	// Unusable says why the call can't be made. The gate still decides first,
	// since a denial is the more important thing to hear.
	Unusable error
	// Barred says why the call is denied whatever the employee's grants are.
	Barred string

	// A call has one of these two. Run reaches outside the database, so its intent
	// is stored first. Commit is made in the transaction that allows it, and so happens
	// exactly once; it must be quick. An output that is a picture or a PDF is shown as one.
	Run    func(context.Context) ([]byte, error)
	Commit func(*store.Tx) ([]byte, error)
}

// Encode writes arguments or an output as JSON. It leaves <, > and & as they
// are, for the people and the commands that read them.
func Encode[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes()), err
}

// Output encodes what a function has returned, unless it failed.
func Output[T any](value T, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return Encode(value)
}

// Uncertain marks the error of a call that was cut off, and so may have had its effect.
type Uncertain struct{ error }

func (u Uncertain) Unwrap() error { return u.error }

// MayHaveActed marks an error as Uncertain.
func MayHaveActed(err error) error { return Uncertain{err} }

// ProcessError marks the error of a sandboxed program, unless the program
// itself reported that it failed, or never ran.
func ProcessError(err error) error {
	var exit *sandbox.ExitError
	if err == nil || errors.Is(err, sandbox.ErrNotStarted) || errors.As(err, &exit) && exit.Code < 128 {
		return err
	}
	return MayHaveActed(err)
}
