package plugin

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path"
	"syscall"
)

// Lock waits until no other process holds a folder. Closing the result lets it go.
func Lock(dir string) (io.Closer, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX); err != nil {
		f.Close()
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return f, nil
}

// WriteFile puts a file under dir, whole or not at all, and makes its folders. No symbolic link leads it out of dir.
func WriteFile(dir, name string, content []byte) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	draft := path.Join(path.Dir(name), "."+rand.Text())
	f, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	if err = cmp.Or(err, f.Sync(), f.Close()); err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft) // readers pass over hidden files
		return err
	}
	folder, err := root.OpenFile(path.Dir(name), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err == nil {
		err = cmp.Or(folder.Sync(), folder.Close())
	}
	if err != nil {
		return fmt.Errorf("%w: %s may not have reached the disk: %w", ErrUncertain, name, err)
	}
	return nil
}
