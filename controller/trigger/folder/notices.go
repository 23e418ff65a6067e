package folder

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// maxNoticed keeps one tree from using up the system's watches. The rest of it is only scanned.
const maxNoticed = 1000

// notices is the one watcher that all folders share. Without it they are only scanned.
type notices struct {
	watcher *fsnotify.Watcher

	mu      sync.Mutex
	folders map[string][]*Folder // by directory
}

// Listen asks the system for notice of changes. Call it before Start. Folders work even if it fails.
func (fs *Folders) Listen() (err error) {
	n := &fs.notices
	if n.watcher, err = fsnotify.NewWatcher(); err == nil {
		n.folders = map[string][]*Folder{}
		fs.workers.Go(n.deliver)
	}
	return err
}

func (n *notices) close() {
	if n.watcher != nil {
		n.watcher.Close()
	}
}

func (n *notices) deliver() {
	for open := true; open; {
		var event fsnotify.Event
		select {
		case event, open = <-n.watcher.Events:
			n.wake(event.Name)
			n.wake(filepath.Dir(event.Name))
		case _, open = <-n.watcher.Errors: // a notice that was lost only delays a file until the next scan
		}
	}
}

func (n *notices) wake(directory string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, f := range n.folders[directory] {
		f.nudge()
	}
}

func (f *Folder) nudge() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// listenTo makes changes in these directories, and no others, wake the folder.
func (f *Folder) listenTo(directories []string) {
	n := &f.all.notices
	if n.watcher == nil {
		return
	}
	directories = directories[:min(len(directories), maxNoticed)]
	if !slices.Equal(f.noticed, directories) {
		for _, unwanted := range n.move(f, directories) {
			_ = n.watcher.Remove(unwanted) // it fails for a directory that is gone
		}
		f.nudge() // for what arrived between the scan and the watch
	}
	// Each is added every time, since one that was deleted and made again has lost its watch.
	for _, directory := range directories {
		_ = n.watcher.Add(directory) // the next scan finds what a missing watch would have
	}
}

// move returns the directories that no folder wants any more.
func (n *notices) move(f *Folder, to []string) (unwanted []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, directory := range to {
		n.folders[directory] = append(n.folders[directory], f)
	}
	for _, directory := range f.noticed {
		i := slices.Index(n.folders[directory], f)
		if n.folders[directory] = slices.Delete(n.folders[directory], i, i+1); len(n.folders[directory]) == 0 {
			delete(n.folders, directory)
			unwanted = append(unwanted, directory)
		}
	}
	f.noticed = to
	return unwanted
}
