package folder

import (
	"context"
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/schema"
)

const (
	maxBatch  = 100 // files in one run; also the default limit of a loop over them
	maxRecord = 2 * maxEntries
)

// payload is a run's _watch_payload.
type payload struct {
	Files     []string `json:"files"`
	WatchPath string   `json:"watch_path"`
}

// recordKey leaves out the trigger's other fields, so that a change to them fires nothing again.
func (f *Folder) recordKey(more ...any) []any {
	return append([]any{f.Employee, f.Workflow, filepath.Clean(f.trigger.Path)}, more...)
}

func (f *Folder) loadRecord(ctx context.Context) (map[string]stamp, error) {
	type row struct {
		name string
		stamp
	}
	rows, err := store.All(ctx, f.all.DB, func(r *row) []any { return []any{&r.name, &r.size, &r.modified} },
		`SELECT name, size, modified_ns FROM folder_files WHERE employee = $1 AND workflow = $2 AND folder = $3`, f.recordKey()...)
	if err != nil {
		return nil, err
	}
	record := make(map[string]stamp, len(rows))
	for _, r := range rows {
		record[r.name] = r.stamp
	}
	return record, nil
}

// fire stores one run, and the record of its files. The stored record has the
// last word, since the trigger that this one replaces may just have added to it.
func (f *Folder) fire(ctx context.Context, found *listing, names []string) error {
	err := f.all.DB.Update(ctx, func(tx *store.Tx) error {
		p := payload{WatchPath: found.path}
		for _, name := range names {
			changed, err := tx.Exec(`INSERT INTO folder_files (employee, workflow, folder, name, size, modified_ns) VALUES ($1, $2, $3, $4, $5, $6)
				ON CONFLICT (employee, workflow, folder, name) DO UPDATE SET size = $5, modified_ns = $6
				WHERE folder_files.size <> $5 OR folder_files.modified_ns <> $6`, f.recordKey(name, found.files[name].size, found.files[name].modified)...)
			if err != nil {
				return err
			} else if changed > 0 {
				p.Files = append(p.Files, filepath.Join(found.path, name))
			}
		}
		if len(p.Files) == 0 {
			return nil
		}
		encoded, _ := json.Marshal(p) // strings always encode
		_, err := f.all.Dispatcher.Start(tx, dispatch.Request{
			Employee: f.Employee, Workflow: f.Workflow, Trigger: schema.TriggerFolder, PayloadKey: "_watch_payload", Payload: run.DataOf(encoded),
		})
		return err
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		f.record[name] = found.files[name]
		delete(f.settling, name)
	}
	f.Fired(time.Now())
	return nil
}

// trimRecord forgets the oldest of the files that are gone, but only past a
// limit: a disk that isn't mounted looks just like a folder that was emptied.
func (f *Folder) trimRecord(ctx context.Context, found *listing, limit int) error {
	if len(f.record) <= limit {
		return nil
	}
	var gone []string
	for name := range f.record {
		if _, present := found.files[name]; !present {
			gone = append(gone, name)
		}
	}
	sortByAge(gone, f.record)
	gone = gone[:min(len(gone), len(f.record)-limit+limit/100)] // with room to spare, so that this is rare
	err := f.all.DB.Update(ctx, func(tx *store.Tx) error {
		for _, name := range gone {
			if _, err := tx.Exec(`DELETE FROM folder_files WHERE employee = $1 AND workflow = $2 AND folder = $3 AND name = $4`, f.recordKey(name)...); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		for _, name := range gone {
			delete(f.record, name)
		}
	}
	return err
}
