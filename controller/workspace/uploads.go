package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"syscall"
	"time"
)

// Uploads is the folder of a workspace that has a folder for each delivery's files.
const Uploads = "uploads"

// DropUploadsBefore removes the deliveries that have lain unchanged since a time.
func (l Layout) DropUploadsBefore(cutoff time.Time) error {
	common, errCommon := fs.Glob(os.DirFS(l.State), "workspaces/*")
	isolated, errIsolated := fs.Glob(os.DirFS(l.State), "contexts/*/*/workspace")
	err := errors.Join(errCommon, errIsolated)
	for _, home := range append(common, isolated...) {
		err = errors.Join(err, dropUploads(path.Join(l.State, home), cutoff))
	}
	return err
}

// dropUploads follows no link: the workspace's own programs can plant them.
func dropUploads(home string, cutoff time.Time) error {
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Lstat(Uploads); err != nil || !info.IsDir() {
		return nil // it has had no delivery
	}
	folder, err := root.OpenFile(Uploads, syscall.O_DIRECTORY, 0)
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	for _, name := range names {
		delivered, _ := path.Match("upload-*", name) // the pattern is valid
		if info, gone := root.Lstat(path.Join(Uploads, name)); delivered && gone == nil && info.ModTime().Before(cutoff) {
			err = errors.Join(err, root.RemoveAll(path.Join(Uploads, name)))
		}
	}
	return err
}
