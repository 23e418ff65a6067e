package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/charter-controller/charter/controller/workspace"
	"github.com/charter-controller/charter/schema"
)

func TestSnapshots(t *testing.T) {
	watched, _ := filepath.EvalSymlinks(t.TempDir())
	l, scan := workspace.Layout{State: t.TempDir()}, filepath.Join(watched, "scan")
	e := &schema.Employee{Slug: "a", Workflows: []*schema.Workflow{{Enabled: true, Trigger: schema.Trigger{Folder: &schema.Folder{Path: watched}}}}}
	home := l.Common("a")
	if err := errors.Join(
		workspace.Make(home), os.WriteFile(scan, []byte("first"), 0o600), os.WriteFile(l.Key(), nil, 0o600),
		os.Symlink(l.State, home+"/up"), syscall.Mkfifo(home+"/pipe", 0o600),
		os.WriteFile(home+"/half", make([]byte, workspace.MaxAttachmentSize/2+1), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	take := func(key string, paths ...string) (workspace.Snapshot, error) {
		return l.Snapshot(key, workspace.Desk{Employee: "a"}, e, paths, func([]byte) error { return nil })
	}
	for cause, paths := range map[string][]string{
		"escapes": {"up/controller.key"}, "outside": {l.Key()}, "plain file": {"pipe"}, "no such file": {"absent"},
		"25 MiB": {"half", "half"}, "the limit is 50": slices.Repeat([]string{scan}, 51),
	} {
		if _, err := take("refused", paths...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.2q: got %v, want %q", paths, err, cause)
		}
	}

	want := func(key, content string) {
		t.Helper()
		s, err := take(key, scan)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(s.Copy(0)); string(got) != content || s.Files[0].Size != len(content) {
			t.Errorf("%s has %q (%v), described as %+v; want %q", key, got, err, s.Files, content)
		}
	}
	want("kept", "first")
	want("dropped", "first")
	if err := errors.Join(os.WriteFile(scan, []byte("second"), 0o600), l.DropSnapshots(func(key string) bool { return key == "dropped" })); err != nil {
		t.Fatal(err)
	}
	want("kept", "first")
	want("dropped", "second")
}
