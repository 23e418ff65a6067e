// Package folder starts a run for the files that appear in a folder. A scan
// against a stored record is the truth; the system's notices only hasten it.
//
// It follows no link, and never reads, moves or changes a file.
package folder

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/charter-controller/charter/controller/dispatch"
	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/trigger/health"
	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/reconcile"
	"github.com/charter-controller/charter/schema"
)

const (
	scanEvery = 30 * time.Second
	// A burst of notices shares one scan.
	shortestRest = 100 * time.Millisecond
	// A large folder rests longer, by this much an entry: when it is busy, and when it is idle.
	busyRestPerEntry, idleRestPerEntry = 50 * time.Microsecond, 3 * time.Millisecond
)

// Folders is every running folder trigger.
type Folders struct {
	DB         *store.DB
	Dispatcher *dispatch.Dispatcher
	Layout     workspace.Layout
	Current    func() *reconcile.State

	notices notices
	workers sync.WaitGroup
}

// Close waits for the folders, which must have been stopped.
func (fs *Folders) Close() {
	fs.notices.close()
	fs.workers.Wait()
}

// Folder is one running folder trigger.
type Folder struct {
	*health.Status
	all     *Folders
	trigger *schema.Folder
	cancel  context.CancelFunc
	wake    chan struct{}

	record   map[string]stamp // the files that have fired; nil until it is loaded
	settling map[string]sighting
	noticed  []string // the directories that wake it
	entries  int      // in the last scan
}

// sighting is since when a file has looked as it does.
type sighting struct {
	stamp
	since time.Time
}

// Start returns at once, and scans in the background.
func (fs *Folders) Start(status *health.Status, trigger *schema.Folder) *Folder {
	ctx, cancel := context.WithCancel(context.Background())
	f := &Folder{Status: status, all: fs, trigger: trigger, cancel: cancel, wake: make(chan struct{}, 1)}
	fs.workers.Go(func() { f.run(ctx) })
	return f
}

// Stop doesn't wait for a scan in progress.
func (f *Folder) Stop() { f.cancel() }

func (f *Folder) run(ctx context.Context) {
	defer f.listenTo(nil)
	retries := health.Backoff{First: time.Second, Longest: scanEvery}
	for {
		err := f.check(ctx)
		if ctx.Err() != nil {
			return
		}
		f.Set(err)
		rest := health.Gathered(max(scanEvery, time.Duration(f.entries)*idleRestPerEntry))
		if err != nil {
			rest = health.Gathered(retries.Next())
		} else {
			retries.Reset()
			for _, s := range f.settling {
				rest = min(rest, time.Until(s.since.Add(f.trigger.Debounce)))
			}
		}
		if !f.rest(ctx, rest) {
			return
		}
	}
}

// rest waits for the given time or a notice, but never so little that scans take a whole core.
func (f *Folder) rest(ctx context.Context, wait time.Duration) bool {
	earliest := time.Now().Add(time.Duration(f.entries) * busyRestPerEntry)
	select {
	case <-time.After(wait):
		return health.Sleep(ctx, time.Until(earliest))
	case <-f.wake:
		return health.Sleep(ctx, max(shortestRest, time.Until(earliest)))
	case <-ctx.Done():
		return false
	}
}

// check scans once, and fires the files that have settled.
func (f *Folder) check(ctx context.Context) (err error) {
	if f.record == nil {
		// While an input is unset, the path has a placeholder in it, and must not be created.
		if _, _, err := f.all.Dispatcher.Runnable(f.all.Current().Live, f.Employee, f.Workflow); err != nil {
			return err
		}
		if f.record, err = f.loadRecord(ctx); err != nil {
			return fmt.Errorf("the record of its files can't be read: %w", err)
		}
	}
	found, err := scan(ctx, f.all.Layout, f.Employee, f.trigger)
	f.entries = found.entries
	if f.listenTo(found.directories); err != nil {
		return err
	}
	f.Note(found.leftOut)
	for batch := range slices.Chunk(f.settled(found, time.Now()), maxBatch) {
		if err := f.fire(ctx, found, batch); err != nil {
			return fmt.Errorf("files are waiting: %w", err)
		}
	}
	return f.trimRecord(ctx, found, maxRecord)
}

// settled returns, oldest first, the new and changed files that have stayed as they are for long enough.
func (f *Folder) settled(found *listing, now time.Time) (ready []string) {
	before := f.settling
	f.settling = map[string]sighting{}
	for name, present := range found.files {
		if fired, ok := f.record[name]; ok && fired == present {
			continue
		}
		s, seen := before[name]
		if !seen || s.stamp != present {
			s = sighting{present, now}
		}
		if f.settling[name] = s; now.Sub(s.since) >= f.trigger.Debounce {
			ready = append(ready, name)
		}
	}
	sortByAge(ready, found.files)
	return ready
}

func sortByAge(names []string, stamps map[string]stamp) {
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(stamps[a].modified, stamps[b].modified), cmp.Compare(a, b))
	})
}
