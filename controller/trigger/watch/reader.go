package watch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger/health"
)

const (
	maxLine = 1 << 20
	maxName = 1024 // of a line's id, and of its event
)

// reader takes the output of one run of a watch command.
type reader struct {
	*Watch
	source
	ctx       context.Context
	position  string
	firstSign sync.Once // of life: after it, health follows the lines
	partial   []byte    // never more than a byte past maxLine
}

// Write returns once each whole line in it is stored or skipped.
func (r *reader) Write(output []byte) (int, error) {
	for piece := range bytes.Lines(output) {
		text, ends := bytes.CutSuffix(piece, []byte("\n"))
		r.partial = append(r.partial, text[:min(len(text), maxLine+1-len(r.partial))]...)
		if ends {
			if err := r.endLine(); err != nil {
				return 0, err
			}
		}
	}
	return len(output), nil
}

func (r *reader) endLine() error {
	text := r.partial
	r.partial = nil
	if len(bytes.TrimSpace(text)) == 0 {
		return nil
	}
	r.firstSign.Do(func() {})
	l, err := r.parse(text)
	if err != nil {
		r.skipped++
		r.Note(fmt.Sprintf("lines skipped: %d; the last because %v", r.skipped, err))
		r.Set(fmt.Errorf("a line from the plugin %s was skipped: %w", r.Plugin.Slug, err))
		return nil
	}
	for retries := (health.Backoff{First: 100 * time.Millisecond, Longest: 5 * time.Second}); ; {
		err := r.all.DB.Update(r.ctx, func(tx *store.Tx) error { return r.save(tx, l) })
		if err == nil {
			r.Fired(time.Now())
			return nil
		} else if r.ctx.Err() == nil {
			r.Set(fmt.Errorf("it is holding a line back: %w", err))
		}
		if !health.Sleep(r.ctx, retries.Next()) {
			return context.Cause(r.ctx)
		}
	}
}

// line is one event from a plugin. Its id and its event may be empty.
type line struct {
	text      []byte
	id, event string
}

func (r *reader) parse(text []byte) (line, error) {
	if len(text) > maxLine {
		return line{}, fmt.Errorf("it is longer than %d MiB, which is the limit", maxLine>>20)
	}
	l := line{text: r.Secrets.Mask(bytes.TrimSpace(text)), event: r.event}
	if err := dispatch.CheckJSON(l.text); err != nil {
		return l, fmt.Errorf("%w, in %.80q", err, l.text)
	} else if l.text[0] != '{' {
		return l, fmt.Errorf("it is not a JSON object: %.80q", l.text)
	}
	for _, id := range gjson.GetManyBytes(l.text, "id", "event_id", "eventId", "message_id", "messageId", "msg_id") {
		if id.Type == gjson.Number {
			l.id = id.Raw
		} else {
			l.id = id.Str
		}
		if l.id != "" {
			break
		}
	}
	if named := gjson.GetBytes(l.text, "event").Str; r.multiplexed && named != "" {
		l.event = named
	}
	if max(len(l.id), len(l.event)) > maxName {
		return l, fmt.Errorf("its id or its event is longer than %d bytes, which is the limit", maxName)
	} else if strings.ContainsFunc(l.id+l.event, unicode.IsControl) {
		return l, errors.New("its id or its event has a control character in it")
	}
	return l, nil
}
