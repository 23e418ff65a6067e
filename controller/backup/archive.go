package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// pack adds those of a folder's entries that exist, with all below them.
func pack(ctx context.Context, to *tar.Writer, dir string, names ...string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return packAll(ctx, to, root, "", names)
}

func packAll(ctx context.Context, to *tar.Writer, folder *os.Root, prefix string, names []string) error {
	for _, name := range names {
		if err := packOne(ctx, to, folder, prefix, name); err != nil && !errors.Is(err, fs.ErrNotExist) { // employees are at work meanwhile
			return err
		}
	}
	return ctx.Err()
}

// packOne keeps a link as a link, and leaves out pipes and sockets. Each folder is
// a root of its own, so an entry that becomes a link as it is opened leads to nothing outside it.
func packOne(ctx context.Context, to *tar.Writer, folder *os.Root, prefix, name string) error {
	failed := func(err error) error { return fmt.Errorf("%q can't be backed up: %w", path.Join(prefix, name), err) }
	info, err := folder.Lstat(name)
	if err != nil {
		return failed(err)
	}
	// PAX keeps the nanoseconds, by which a watched folder knows the files that it has seen.
	header := &tar.Header{Format: tar.FormatPAX, Name: path.Join(prefix, name), Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	if info.Mode().Type() == fs.ModeSymlink {
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = folder.Readlink(name); err != nil {
			return failed(err)
		}
		return to.WriteHeader(header)
	} else if !info.IsDir() && !info.Mode().IsRegular() {
		return nil
	}
	file, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return failed(err)
	}
	defer file.Close()
	if info, err = file.Stat(); err != nil { // it may have been replaced
		return failed(err)
	} else if !info.IsDir() {
		header.Typeflag, header.Size, header.ModTime = tar.TypeReg, info.Size(), info.ModTime()
		if err = to.WriteHeader(header); err == nil {
			_, err = io.CopyN(to, file, header.Size)
		}
		if errors.Is(err, io.EOF) {
			return failed(errors.New("it was cut short while it was read; try again"))
		}
		return errors.Join(err, ctx.Err())
	}
	header.Typeflag = tar.TypeDir
	names, err := file.Readdirnames(0)
	if err != nil {
		return failed(err)
	}
	inner, err := folder.OpenRoot(name)
	if err != nil {
		return failed(err)
	}
	defer inner.Close()
	if err := to.WriteHeader(header); err != nil {
		return err
	}
	return packAll(ctx, to, inner, header.Name, names)
}

// ErrDamaged is for a file that is not a whole backup.
var ErrDamaged = errors.New("the backup is damaged or cut short")

// damage marks what goes wrong in reading, as apart from in writing what was read.
type damage struct{ io.Reader }

func (d damage) Read(into []byte) (int, error) {
	n, err := d.Reader.Read(into)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader's end is never wrapped
		err = fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return n, err
}

// read gives each entry after the manifest to take. Only when it returns is the checksum known to be good.
func read(from io.Reader, take func(*tar.Header, io.Reader) error) (m manifest, err error) {
	zipped, err := gzip.NewReader(from)
	if err != nil {
		return m, errors.New("this is not a backup that `charter backup` made")
	}
	files := tar.NewReader(zipped)
	if first, err := files.Next(); err != nil || first.Name != manifestName || json.NewDecoder(io.LimitReader(files, 64<<10)).Decode(&m) != nil {
		return m, fmt.Errorf("%w, or isn't one that `charter backup` made", ErrDamaged)
	} else if m.Format > format {
		return m, fmt.Errorf("the backup has format %d, and this Charter knows only up to %d; run a newer one", m.Format, format)
	}
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, damage{zipped}) // to the checksum
			return m, err
		} else if err != nil {
			return m, fmt.Errorf("%w: %w", ErrDamaged, err)
		} else if err := take(header, damage{files}); err != nil {
			return m, err
		}
	}
}

// unpack writes a backup's files durably into a folder, and nowhere else.
func unpack(ctx context.Context, from io.Reader, dir string) (manifest, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return manifest{}, err
	}
	defer root.Close()
	var links, folders []*tar.Header
	m, err := read(from, func(h *tar.Header, content io.Reader) error {
		switch {
		case !belongs(h):
			return fmt.Errorf("%w: %.200q is no part of a state", ErrDamaged, h.Name)
		case h.Typeflag == tar.TypeSymlink:
			links = append(links, h)
			return nil
		case h.Typeflag == tar.TypeDir:
			folders = append(folders, h)
			return root.Mkdir(h.Name, 0o700)
		}
		file, err := root.OpenFile(h.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(h.Mode)&0o700)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, root.Chtimes(h.Name, h.ModTime, h.ModTime), flush(file, nil), ctx.Err())
	})
	// Links come last, so that no file is written through one.
	for i := 0; i < len(links) && err == nil; i++ {
		err = root.Symlink(links[i].Linkname, links[i].Name)
	}
	for i := 0; i < len(folders) && err == nil; i++ {
		err = errors.Join(root.Chtimes(folders[i].Name, folders[i].ModTime, folders[i].ModTime), flush(root.Open(folders[i].Name)))
	}
	return m, err
}
