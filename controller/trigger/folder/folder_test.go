package folder_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charter-controller/charter/controller/trigger/folder"
	"github.com/charter-controller/charter/controller/trigger/triggertest"
)

// rig runs ada/job in fake time and with no notices, as on a network mount.
type rig struct {
	*triggertest.World
	t      *testing.T
	dir    string
	folder *folder.Folder
	stop   func()
	seen   int
}

func inBubble(t *testing.T, name, path, fields string, test func(*rig)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			r := &rig{t: t, dir: path}
			r.World = triggertest.New(t, triggertest.Ada(fmt.Sprintf(`{"type": "folder", "path": %q%s}`, path, fields)))
			if !filepath.IsAbs(path) {
				r.dir = filepath.Join(r.Layout.Common("ada"), path)
			}
			test(r)
		})
	})
}

func (r *rig) boot() {
	all := &folder.Folders{DB: r.DB, Dispatcher: r.Dispatcher, Layout: r.Layout, Current: r.Current}
	status, trigger := r.Job()
	f := all.Start(status, trigger.Folder)
	r.folder, r.stop = f, sync.OnceFunc(func() { f.Stop(); all.Close() })
	r.t.Cleanup(r.stop)
}

func (r *rig) write(content string, names ...string) {
	for _, name := range names {
		r.Must(os.MkdirAll(filepath.Dir(filepath.Join(r.dir, name)), 0o700))
		r.Must(os.WriteFile(filepath.Join(r.dir, name), []byte(content), 0o600))
	}
}

// fired waits a minute, and returns the files that fired since the last call.
func (r *rig) fired() (got []string) {
	time.Sleep(time.Minute)
	synctest.Wait()
	for _, text := range r.Payloads("ada")[r.seen:] {
		var payload struct {
			Files     []string
			WatchPath string `json:"watch_path"`
		}
		r.Must(json.Unmarshal([]byte(text), &payload))
		for _, file := range payload.Files {
			got = append(got, strings.TrimPrefix(file, payload.WatchPath+"/"))
		}
		r.seen++
	}
	slices.Sort(got)
	return got
}

// want checks the files that fire, and the health.
func (r *rig) want(problem string, names ...string) {
	r.t.Helper()
	if got, h := r.fired(), r.folder.Health(); !slices.Equal(got, names) || h.Healthy != (problem == "") || !strings.Contains(h.Problem, problem) {
		r.t.Fatalf("fired %q with %+v, want %q with the problem %q", got, h, names, problem)
	}
}

func TestWhatFires(t *testing.T) {
	inBubble(t, "everything", "in/box", "", func(r *rig) {
		r.write("x", "a.pdf", "sub/b.txt", ".hidden", ".git/c", "~$d.docx", "e.crdownload", "f.pdf", "f.pdf.part")
		r.Must(os.Symlink("a.pdf", r.dir+"/link.pdf"))
		r.Must(os.Symlink("sub", r.dir+"/linked"))
		r.boot()
		r.want("", "a.pdf", "sub/b.txt")
		r.write("longer", "a.pdf")
		r.Must(os.Rename(r.dir+"/f.pdf.part", r.dir+"/f.pdf"))
		r.want("", "a.pdf", "f.pdf")
		r.stop()
		r.write("x", "in downtime")
		r.boot()
		r.want("", "in downtime")
	})
	inBubble(t, "filtered", "inbox", `, "extensions": ["pdf"], "recursive": false`, func(r *rig) {
		r.write("x", "a.PDF", "b.txt", "sub/c.pdf")
		r.boot()
		r.want("", "a.PDF")
	})
	inBubble(t, "still being written", "inbox", `, "debounce_secs": 10`, func(r *rig) {
		r.boot()
		for size := range 100 {
			r.write(strings.Repeat("x", size), "scan.pdf")
			time.Sleep(time.Second)
			synctest.Wait()
		}
		r.WantRuns(0, "while it grows")
		r.want("", "scan.pdf")
	})
	inBubble(t, "batches", "inbox", "", func(r *rig) {
		var names []string
		for i := range 201 {
			names = append(names, fmt.Sprintf("%03d", i))
		}
		r.write("x", names...)
		r.boot()
		r.want("", names...)
		r.WantRuns(3, "for 201 files")
	})
}

func TestTroubles(t *testing.T) {
	inBubble(t, "gone, then unmounted", t.TempDir()+"/share", "", func(r *rig) {
		r.write("x", "old")
		r.boot()
		r.want("", "old")
		r.Must(os.Rename(r.dir, r.dir+".away"))
		r.want("can't be opened")
		r.Must(os.Mkdir(r.dir, 0o700))
		r.want("")
		r.Must(os.Remove(r.dir))
		r.Must(os.Rename(r.dir+".away", r.dir))
		r.write("x", "new")
		r.want("", "new")
	})
	inBubble(t, "planted link", "inbox", "", func(r *rig) {
		r.write("x", "../private/key")
		r.Must(os.Symlink("private", r.dir))
		r.boot()
		r.want("is a link")
	})
	inBubble(t, "nothing is lost", "inbox", "", func(r *rig) {
		r.write("x", "a")
		r.Degraded.Store(true)
		r.boot()
		r.want("install hledger")
		mend := r.BreakStore()
		r.Degraded.Store(false)
		r.want("disk is full")
		mend()
		r.want("", "a")
	})
}
