package connection

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/schema"
)

const attachmentsField = "attachments"

// attachments are the files that a call names, as they were when it was first bound.
type attachments struct{ workspace.Snapshot }

func (c *Connections) attach(e *schema.Employee, args json.RawMessage, key string) (attachments, error) {
	var lists []gjson.Result
	for name, value := range gjson.ParseBytes(args).ForEach {
		// Any other spelling would reach a lenient plugin with the paths of the live files.
		if name.Str == attachmentsField {
			lists = append(lists, value)
		} else if strings.EqualFold(name.Str, attachmentsField) || strings.EqualFold(name.Str, "attachment") || strings.EqualFold(name.Str, "attach") {
			return attachments{}, errors.New("files go in a list named `attachments`")
		}
	}
	if len(lists) > 1 {
		return attachments{}, errors.New("`attachments` is given twice")
	} else if len(lists) == 0 || e == nil {
		return attachments{}, nil // the gate denies an employee that is gone
	}
	var paths []string
	for _, item := range lists[0].Array() {
		if item.Str == "" {
			return attachments{}, errors.New("`attachments` must be a list of paths")
		}
		paths = append(paths, item.Str)
	}
	if len(paths) == 0 {
		return attachments{}, nil
	}
	snapshot, err := c.Layout.Snapshot(key, e, paths, func(content []byte) error {
		if c.Secrets.In(content) {
			return errors.New("it holds a secret's value")
		}
		return nil
	})
	return attachments{snapshot}, err
}

// shown returns the arguments that a person judges: each file's path, size and hash.
func (a attachments) shown(args json.RawMessage) json.RawMessage { return withFiles(args, a.Files) }

// given returns the arguments that the plugin gets: the paths of the copies.
func (a attachments) given(args json.RawMessage) json.RawMessage {
	copies := make([]string, len(a.Files))
	for i := range copies {
		copies[i] = a.Copy(i)
	}
	return withFiles(args, copies)
}

func withFiles[File any](args json.RawMessage, files []File) json.RawMessage {
	if len(files) > 0 {
		args, _ = sjson.SetBytes(args, attachmentsField, files) // the field is there, so it can be set
	}
	return args
}

// DropSnapshots removes the attachments of runs that have ended.
func DropSnapshots(ctx context.Context, from store.Reader, layout workspace.Layout) error {
	return layout.DropSnapshots(func(key string) bool {
		r, err := run.Get(ctx, from, key[:max(strings.LastIndex(key, "-"), 0)])
		return errors.Is(err, run.ErrNotFound) || err == nil && r.State.Ended()
	})
}
