package folder_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/store"
)

// leavesOut is want for a problem that the folder goes on from.
func (r *rig) leavesOut(problem string, names ...string) {
	r.t.Helper()
	if got, h := r.fired(), r.folder.Health(); !slices.Equal(got, names) || !h.Healthy || !strings.Contains(h.Problem, problem) {
		r.t.Fatalf("fired %q with %+v, want %q with the note %q", got, h, names, problem)
	}
}

func TestLimits(t *testing.T) {
	inBubble(t, "depth", "inbox", "", func(r *rig) {
		deepest := strings.Repeat("d/", 32)
		r.write("x", deepest+"within", deepest+"d/beyond")
		r.boot()
		r.leavesOut("more than 32 folders deep", deepest+"within")
	})
	inBubble(t, "a name that isn't UTF-8", "inbox", "", func(r *rig) {
		r.write("x", "caf\xe9", "tea")
		r.boot()
		r.leavesOut("not in UTF-8", "tea")
	})
	inBubble(t, "entries", "inbox", "", func(r *rig) {
		r.write("x", "bill")
		// Hard links are far quicker to make than files, but a file can have only so many.
		var original string
		for i := range 100_000 {
			name := "." + strconv.Itoa(i)
			if i%1000 == 0 {
				r.write("", name)
				original = filepath.Join(r.dir, name)
			} else {
				r.Must(os.Link(original, filepath.Join(r.dir, name)))
			}
		}
		r.boot()
		r.want("more than 100000 entries")
		r.Must(os.Remove(original))
		r.want("", "bill")
	})
	inBubble(t, "the record", "inbox", "", func(r *rig) {
		r.write("x", "present")
		r.Must(os.Chtimes(filepath.Join(r.dir, "present"), time.Time{}, time.Unix(0, 0)))
		r.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)
			INSERT INTO folder_files (employee, workflow, folder, name, size, modified_ns) SELECT 'ada', 'job', 'inbox', 'gone' || i, 1, i FROM n`)
		r.boot()
		r.want("", "present")
		kept, err := store.All(r.t.Context(), r.DB, store.Column[string], `SELECT name FROM folder_files WHERE name IN ('present', 'gone1', 'gone200000') ORDER BY name`)
		if want := []string{"gone200000", "present"}; err != nil || !slices.Equal(kept, want) {
			r.t.Fatalf("kept %q, %v; want %q", kept, err, want)
		}
	})
}
