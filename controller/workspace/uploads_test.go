package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyOldDeliveriesAreDropped(t *testing.T) {
	l, cutoff := Layout{State: t.TempDir()}, time.Now().Add(-time.Hour)
	ada, bob, isolated := l.Common("ada"), l.Common("bob"), l.Workspace(Desk{"eve", "one"})
	stays := map[string]bool{ada + "/uploads/upload-old": false, isolated + "/uploads/upload-old": false, ada + "/uploads/mine": true, bob + "/kept/upload-old": true}
	var err error
	for folder := range stays {
		err = errors.Join(err, Make(filepath.Join(folder, "inner")), os.Chtimes(folder, cutoff, cutoff.Add(-time.Hour)))
	}
	stays[ada+"/uploads/upload-new"] = true
	if err := errors.Join(err, Make(ada+"/uploads/upload-new"), os.Symlink("kept", bob+"/uploads"), l.DropUploadsBefore(cutoff)); err != nil {
		t.Fatal(err)
	}
	for folder, want := range stays {
		if _, err := os.Stat(folder); (err == nil) != want {
			t.Errorf("%s: %v", folder, err)
		}
	}
}
