//go:build servers

package workflow_test

import (
	"errors"
	"os"
	"testing"
)

func TestWatchedFolderInTheWorkspaceIsReadOnly(t *testing.T) {
	const script = `echo x > in/box/new; rm in/box/bill; mv in/box in/moved; cp in/box/bill in/copy
		for fd in /proc/self/fd/* /proc/1/fd/*; do [ -d $fd ] && echo $fd >> in/copy; done; echo done`
	o := open(t, "", map[string]string{
		"file": `"trigger": {"type": "folder", "path": "in/box", "debounce_secs": 0}, ` + steps(sh("try", script)),
	})
	equal(t, o.Connections.Sandbox.Name(), "bubblewrap")
	o.Check(errors.Join(os.MkdirAll(o.Path("in/box"), 0o700), os.WriteFile(o.Path("draft"), []byte("42"), 0o600), os.Rename(o.Path("draft"), o.Path("in/box/bill"))))
	o.Reaches(o.heard("file"), "succeeded")
	equal(t, o.File("in/box/new"), "")
	equal(t, o.File("in/box/bill"), "42")
	equal(t, o.File("in/copy"), "42", "it reads the folder, writes beside it, and inherits no open folder")

	o.Check(errors.Join(os.RemoveAll(o.Path("in")), os.Symlink(o.Options.WorkTree, o.Path("in"))))
	o.Reaches(o.Launch("file"), "failed", "escapes")
}
