package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charter-controller/charter/controller/run"
	"github.com/charter-controller/charter/controller/store"
)

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// stateOf makes a stopped state from a stored sample, and any further statements.
func stateOf(t *testing.T, sample, more string) string {
	statements, err := os.ReadFile(sample)
	check(t, err)
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, store.File))
	check(t, err)
	_, err = db.Exec("BEGIN;" + string(statements) + more + ";COMMIT")
	check(t, errors.Join(err, db.Close(), os.WriteFile(filepath.Join(dir, "controller.key"), []byte("the key"), 0o600)))
	return dir
}

const oldest = "../store/testdata/format-1.sql"

func backupOf(t *testing.T, state string) []byte {
	var file bytes.Buffer
	check(t, WriteStopped(t.Context(), state, &file))
	return file.Bytes()
}

func restored(t *testing.T, file []byte) string {
	target := Target{State: t.TempDir()}
	_, err := target.Restore(t.Context(), bytes.NewReader(file))
	check(t, err)
	return target.State
}

func TestABackupOfEveryFormatIsRestored(t *testing.T) {
	samples, _ := filepath.Glob("../store/testdata/format-*.sql")
	for _, sample := range samples {
		state := stateOf(t, sample, "")
		before, _ := os.ReadFile(filepath.Join(state, store.File))
		db, err := store.Open(t.Context(), restored(t, backupOf(t, state)))
		check(t, err)
		steps, err := run.Steps(t.Context(), db, "run-waiting")
		check(t, errors.Join(err, db.Close()))
		if after, _ := os.ReadFile(filepath.Join(state, store.File)); len(steps) != 2 || !bytes.Equal(before, after) {
			t.Errorf("%s: %d steps, or the backup changed its source", sample, len(steps))
		}
	}
}

func TestFilesComeBackAsTheyWereAndNoLinkIsFollowed(t *testing.T) {
	state, outside := stateOf(t, oldest, ""), t.TempDir()
	const script = "workspaces/ada/odd \xff name/run.sh"
	modified := time.Unix(1700000000, 123456789)
	check(t, errors.Join(
		os.MkdirAll(filepath.Dir(filepath.Join(state, script)), 0o700), os.WriteFile(filepath.Join(state, script), []byte("true"), 0o700),
		os.Chtimes(filepath.Join(state, script), modified, modified), os.WriteFile(filepath.Join(outside, "private"), nil, 0o600),
		os.Symlink(outside, filepath.Join(state, "workspaces/ada/link")), syscall.Mkfifo(filepath.Join(state, "workspaces/ada/pipe"), 0o600)))
	file := backupOf(t, state)
	check(t, os.RemoveAll(outside))
	state = restored(t, file)
	info, err := os.Stat(filepath.Join(state, script))
	check(t, err)
	if link, _ := os.Readlink(filepath.Join(state, "workspaces/ada/link")); link != outside || info.Mode() != 0o700 || !info.ModTime().Equal(modified) || info.Size() != 4 {
		t.Errorf("the link is %q, and the file %+v", link, info)
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("what the link led to has come back")
	}
}

func forged(t *testing.T, manifest string, entries ...tar.Header) []byte {
	var file bytes.Buffer
	zipped := gzip.NewWriter(&file)
	files := tar.NewWriter(zipped)
	check(t, files.WriteHeader(&tar.Header{Name: manifestName, Size: int64(len(manifest))}))
	_, err := io.WriteString(files, manifest)
	for _, entry := range entries {
		err = errors.Join(err, files.WriteHeader(&entry))
	}
	check(t, errors.Join(err, files.Close(), zipped.Close()))
	return file.Bytes()
}

func TestABadBackupIsRefusedAndLeavesNothing(t *testing.T) {
	good := backupOf(t, stateOf(t, oldest, ""))
	flipped := bytes.Clone(good)
	flipped[len(good)/2] ^= 1
	for name, c := range map[string]struct {
		file []byte
		why  string
	}{
		"empty":            {nil, "not a backup"},
		"cut":              {good[:len(good)/2], "damaged or cut short"},
		"one byte short":   {good[:len(good)-1], "damaged or cut short"},
		"one bit wrong":    {flipped, "damaged or cut short"},
		"a newer file":     {forged(t, `{"format": 2}`), "run a newer one"},
		"a newer store":    {backupOf(t, stateOf(t, oldest, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, 1)`)), "format 9999"},
		"no database":      {forged(t, `{"format": 1}`), "lacks the database"},
		"a path above":     {forged(t, `{"format": 1}`, tar.Header{Name: "workspaces/../../x"}), "no part of a state"},
		"a link for a key": {forged(t, `{"format": 1}`, tar.Header{Name: "controller.key", Typeflag: tar.TypeSymlink, Linkname: "other"}), "no part of a state"},
	} {
		dir := t.TempDir()
		_, err := Target{State: filepath.Join(dir, "state")}.Restore(t.Context(), bytes.NewReader(c.file))
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), c.why) || len(left) > 0 {
			t.Errorf("%s: %v, leaving %v", name, err, left)
		}
	}
	dir := t.TempDir()
	err := Save(filepath.Join(dir, "backup"), func(out io.Writer) error { _, err := out.Write(good[:len(good)-1]); return err })
	if left, _ := os.ReadDir(dir); !errors.Is(err, ErrDamaged) || len(left) > 0 {
		t.Errorf("a cut download: %v, leaving %v", err, left)
	}
}
