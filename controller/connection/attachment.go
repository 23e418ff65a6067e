package connection

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/workspace"
)

const attachmentsField = "attachments"

// attachingFlag is a field that a lenient plugin would take for its attachments, and so send the live files.
var attachingFlag = regexp.MustCompile(`(?i)^attach(ments?)?$`)

// attachments are the files that a call names, as they were when it was first bound.
type attachments struct{ workspace.Snapshot }

func (c *Connections) attach(r request) (attachments, error) {
	e := r.in.Company.Employee(r.desk.Employee)
	var lists []gjson.Result
	for name, value := range gjson.ParseBytes(r.args).ForEach {
		if name.Str == attachmentsField {
			lists = append(lists, value)
		} else if attachingFlag.MatchString(name.Str) && !r.takes(name.Str) {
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
	snapshot, err := c.Layout.Snapshot(r.key, r.desk, e, paths, func(content []byte) error {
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
