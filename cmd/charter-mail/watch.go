package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/charter-controller/charter/cmd/internal/plugin"
)

// historyName lists the id and fingerprint of each message announced, to know it again after a renumbering.
const historyName = "announced.log"

// watcher announces each new message, in order. Only the controller knows which lines were stored,
// so nothing in the account's folder is taken to mean that one was.
type watcher struct {
	account
	box     mailbox
	lines   io.Writer
	history io.Writer
	after   uint32 // the last UID dealt with
}

func watch(a account, args []string, stdin io.Reader, stdout io.Writer) error {
	if err := plugin.NewFlags().Parse(args); err != nil {
		return err
	}
	position, ok := parseID(a.position)
	if !ok && a.position != "" {
		return fmt.Errorf("CHARTER_WATCH_POSITION is %q, which is not a message's id", a.position)
	}
	// Before the login, which may fail for a long time.
	began, err := a.watchBegan()
	if err != nil {
		return err
	}
	history, err := os.OpenFile(filepath.Join(a.dir, historyName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer history.Close()
	box, err := a.open()
	if err != nil {
		return err
	}
	defer box.close()

	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, stdin) // however it ends, no one is listening
		stop()
	}()
	w := &watcher{account: a, box: box, lines: stdout, history: history, after: position.uid}
	if a.position == "" || position.validity != box.validity() {
		err = w.catchUp(ctx, began)
	}
	for err == nil && ctx.Err() == nil {
		if err = w.announceNew(ctx); err == nil {
			err = box.wait(ctx)
		}
	}
	return err
}

// watchBegan returns when this workflow first watched the account, which may be now.
func (a account) watchBegan() (began time.Time, _ error) {
	watched := a.watch
	if a.server != nil {
		watched += "\n" + a.server.user // a connection keeps its folder when it is given another account
	}
	name := fmt.Sprintf("watch-%.8x.began", sha256.Sum256([]byte(watched)))
	text, err := os.ReadFile(filepath.Join(a.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte(time.Now().UTC().Format(time.RFC3339)) // whole seconds, as IMAP has them
		err = plugin.WriteFile(a.dir, name, text)
	}
	if err == nil {
		began, err = time.Parse(time.RFC3339, strings.TrimSpace(string(text)))
	}
	if err != nil {
		return began, fmt.Errorf("%s: %w", name, err)
	}
	return began, nil
}

// catchUp is for when no UID says where to go on. It announces what has arrived since the watch began,
// except what the controller has stored under an earlier numbering.
func (w *watcher) catchUp(ctx context.Context, began time.Time) error {
	handled, err := w.handled()
	if err != nil {
		return err
	}
	w.after = 0
	all, err := w.box.search(query{})
	if err != nil || len(all) == 0 {
		return err
	}
	w.after = all[len(all)-1]
	recent, err := w.box.search(query{since: began.AddDate(0, 0, -1)}) // IMAP compares days, in a zone of its own
	if err != nil {
		return err
	}
	return w.each(ctx, recent, func(s stored) error {
		if s.id.uid > w.after || s.failure == nil && (s.arrived.Before(began) || handled[s.fingerprint()]) {
			return nil
		}
		return w.announce(s, w.position != "")
	})
}

// handled returns the fingerprints of the messages up to the controller's position.
func (w *watcher) handled() (map[string]bool, error) {
	history, err := os.ReadFile(filepath.Join(w.dir, historyName))
	fingerprints := map[string]bool{}
	for line := range strings.Lines(string(history)) {
		id, fingerprint, _ := strings.Cut(strings.TrimSpace(line), " ")
		if fingerprints[fingerprint] = true; id != "" && id == w.position {
			return fingerprints, nil
		}
	}
	return nil, err
}

func (w *watcher) announceNew(ctx context.Context) error {
	uids, err := w.box.search(query{after: w.after})
	if err != nil || len(uids) == 0 {
		return err
	}
	w.after = uids[len(uids)-1]
	return w.each(ctx, uids, func(s stored) error { return w.announce(s, false) })
}

// each visits those of the messages that are still there, until ctx ends.
func (w *watcher) each(ctx context.Context, uids []uint32, visit func(stored) error) error {
	for i := 0; i < len(uids) && ctx.Err() == nil; i++ {
		s, err := w.box.fetch(uids[i], maxMessage)
		if err == nil {
			err = visit(s)
		}
		if err != nil && !errors.Is(err, errGone) {
			return err
		}
	}
	return nil
}

func (w *watcher) announce(s stored, renumbered bool) error {
	m := w.unpack(s)
	m.Renumbered = renumbered
	if _, err := fmt.Fprintln(w.history, s.id, s.fingerprint()); err != nil {
		return err
	}
	return plugin.Print(w.lines, m)
}
