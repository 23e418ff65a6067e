package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/charter-controller/charter/schema"
)

// Limits on one push. It is quarantined in memory, so the limits and the number
// of pushes served at once also bound what pushers can make the host hold.
const (
	MaxPackSize     = 100 << 20 // bytes sent
	MaxInflatedSize = 256 << 20 // bytes once unpacked
	MaxPushObjects  = 500_000   // commits, folders and files
	MaxPushRefs     = 1_000     // branches and tags

	maxConcurrentPushes = 4
	maxUploadTime       = 5 * time.Minute
)

// A Push asks to change one branch. It is valid until the [Receiver] returns.
// Trees of an accepted push stay readable after that.
type Push struct {
	Branch string
	// Old is "" for a new branch, and New is "" for a deletion. New need not
	// descend from Old.
	Old, New string
	// Objects sees the repository and what the push brings.
	Objects *Objects
	// Messages are shown to the pusher as "remote:" lines.
	Messages io.Writer
	// Accept makes the objects and the branch durable, or returns [ErrStale].
	Accept func() error
}

// A Receiver judges a push while the pusher waits; ctx is the request's. Calls
// for one branch never overlap.
//
// The push is refused unless the receiver calls Accept, and the error's text is
// git's one-line reason. An error after Accept has succeeded can't undo it, and
// is shown as a message.
type Receiver func(ctx context.Context, push *Push) error

var (
	errPullFirst   = fmt.Errorf("%w since you last fetched; pull, then push again", ErrStale)
	errNotAccepted = errors.New("the push was not accepted")
)

func (r *Repo) servePush(w http.ResponseWriter, req *http.Request, body io.Reader, receive Receiver) {
	select {
	case r.pushes <- struct{}{}:
		defer func() { <-r.pushes }()
	case <-req.Context().Done():
		return
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(maxUploadTime)) // without support, the server's own timeouts apply
	body = &cappedReader{from: body}
	request, err := readPushRequest(body)
	if err != nil {
		http.Error(w, "can't read the push: "+reason(err), http.StatusBadRequest)
		return
	}
	if len(request.updates) == 0 {
		return // git probes with an empty request before a large one
	}
	var quarantined map[schema.Hash]object
	if slices.ContainsFunc(request.updates, func(u update) bool { return u.new != "" }) {
		quarantined, err = unpack(body, r.disk)
	}
	// Git reads no answer, not even a refusal, until it has sent everything.
	_, _ = io.CopyN(io.Discard, req.Body, 2*MaxPackSize)
	_ = control.SetReadDeadline(time.Time{})

	objects := r.with(quarantined)
	defer objects.staged.Store(nil) // a tree that the receiver keeps mustn't pin the quarantine
	answer := newReply(w, request, err)
	for _, u := range request.updates {
		refusal := err
		if refusal == nil {
			refusal = r.apply(req.Context(), u, objects, answer, receive)
		}
		answer.decide(u.ref, refusal)
	}
	answer.finish()
}

// apply returns nil if the ref has moved, and otherwise the reason why not.
func (r *Repo) apply(ctx context.Context, u update, objects *Objects, messages io.Writer, receive Receiver) error {
	branch, isBranch := strings.CutPrefix(u.ref, branchRefs)
	if !isBranch && !strings.HasPrefix(u.ref, tagRefs) {
		return errors.New("only branches and tags can be pushed here")
	}
	kind := plumbing.AnyObject
	if isBranch {
		kind = plumbing.CommitObject
	}
	needed, err := objects.connect(ctx, u.new, kind)
	if err != nil {
		return err
	}
	release, err := r.turns.take(ctx, u.ref)
	if err != nil {
		return err
	}
	defer release()
	if err := r.checkSwap(u.ref, u.old); err != nil {
		return advisePull(err)
	}
	swap := func() error { return advisePull(r.swapRef(u.ref, u.old, u.new, needed)) }
	if !isBranch {
		return swap()
	}

	// Whichever comes first settles the push: Accept, or the receiver's return.
	var settle sync.Once
	outcome := errNotAccepted
	accept := func() error {
		settle.Do(func() { outcome = swap() })
		return outcome
	}
	err = receive(ctx, &Push{Branch: branch, Old: u.old, New: u.new, Objects: objects, Messages: messages, Accept: accept})
	settle.Do(func() {})
	switch {
	case err == nil:
		return outcome
	case outcome == nil:
		fmt.Fprintf(messages, "The push was stored, but: %v\n", err)
		return nil
	}
	return err
}

func advisePull(err error) error {
	if errors.Is(err, ErrStale) {
		return errPullFirst
	}
	return err
}
