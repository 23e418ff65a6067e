package workspace

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/charter-controller/charter/schema"
)

// Limits on the files of one call.
const (
	MaxAttachments    = 50
	MaxAttachmentSize = 25 << 20 // of all together
)

// Attachment is one file as it was when a call first named it.
type Attachment struct {
	Path   string `json:"path"` // relative, if it is in the workspace
	Size   int    `json:"size"`
	SHA256 string `json:"sha256"`
}

// Snapshot is a call's files, in a folder that no program can write.
type Snapshot struct {
	Folder string
	Files  []Attachment
}

// Copy is where the copy of one file is. It keeps the file's name.
func (s Snapshot) Copy(i int) string {
	return filepath.Join(s.Folder, strconv.Itoa(i), filepath.Base(s.Files[i].Path))
}

func (s Snapshot) index() string { return filepath.Join(s.Folder, "files.json") }

func (l Layout) snapshots() string { return filepath.Join(l.State, "attachments") }

// Snapshot copies files from a desk's workspace and watched folders, the
// first time that a key names them. After that it returns the same copies,
// whatever has become of the files. vet may refuse a file by its content.
func (l Layout) Snapshot(key string, d Desk, e *schema.Employee, paths []string, vet func([]byte) error) (Snapshot, error) {
	if len(paths) > MaxAttachments {
		return Snapshot{}, fmt.Errorf("there are %d attachments, and the limit is %d", len(paths), MaxAttachments)
	}
	s := Snapshot{Folder: filepath.Join(l.snapshots(), key+"."+schema.DigestOf(paths...).String())}
	index, err := os.ReadFile(s.index())
	if errors.Is(err, fs.ErrNotExist) {
		if err = l.take(s.Folder, d, e, paths, vet); err == nil {
			index, err = os.ReadFile(s.index())
		}
	}
	if err == nil {
		err = json.Unmarshal(index, &s.Files)
	}
	return s, err
}

func (l Layout) take(target string, d Desk, e *schema.Employee, paths []string, vet func([]byte) error) error {
	return appearWhole(target, func(folder string) error {
		draft, room := Snapshot{Folder: folder}, MaxAttachmentSize
		for i, path := range paths {
			content, err := l.ReadFile(d, e, path, int64(room))
			if errors.Is(err, ErrTooLarge) {
				err = fmt.Errorf("the attachments of one call may hold %d MiB at most", MaxAttachmentSize>>20)
			} else if err == nil {
				err = vet(content)
			}
			if err != nil {
				return fmt.Errorf("%.200q can't be attached: %w", path, err)
			}
			room -= len(content)
			draft.Files = append(draft.Files, Attachment{l.Shown(d, path), len(content), fmt.Sprintf("%x", sha256.Sum256(content))})
			if err := writeDurably(draft.Copy(i), content); err != nil {
				return err
			}
		}
		index, _ := json.Marshal(draft.Files) // strings and numbers always encode
		return writeDurably(draft.index(), index)
	})
}

func writeDurably(path string, content []byte) error {
	if err := Make(filepath.Dir(path)); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return err
	}
	return fill(file, content)
}

// DropSnapshots removes those whose key is done with.
func (l Layout) DropSnapshots(done func(key string) bool) error {
	entries, err := os.ReadDir(l.snapshots())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		// A draft's name begins with its target's.
		if key, _, _ := strings.Cut(entry.Name(), "."); done(key) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(l.snapshots(), entry.Name())))
		}
	}
	return err
}
