package agent

import (
	"context"
	"errors"
	"time"
)

// maxSilence is how long a helper may work with no word from its model or its
// tools. One that waits for a person, or for helpers of its own, isn't silent.
const maxSilence = 10 * time.Minute

var errSilent = errors.New("it was silent for ten minutes, so it was stopped")

func watchForSilence(ctx context.Context) (_ context.Context, heard, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(maxSilence, func() { cancel(errSilent) })
	return ctx, func() { timer.Reset(maxSilence) }, func() { timer.Stop(); cancel(nil) }
}
