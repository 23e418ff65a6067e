package hook

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode"

	"github.com/charter-controller/charter/controller/store"
	"github.com/charter-controller/charter/controller/workspace"
)

const (
	maxUploads  = 20
	maxFileName = 120 // bytes
)

// upload is a file as a run is told of it.
type upload struct {
	Name        string `json:"name"`
	Path        string `json:"path"`
	Size        int    `json:"size"`
	ContentType string `json:"content_type"`
	content     []byte
}

// uploads are the files of one delivery. They are written through an os.Root,
// since the employee's commands can plant links in its workspace.
type uploads struct {
	home, folder string
	files        []upload
}

func newUploads(home string) *uploads {
	return &uploads{home: home, folder: filepath.Join(workspace.Uploads, store.NewID("upload"))}
}

// add gives a file its place, and writes nothing yet.
func (u *uploads) add(sentName, contentType string, content []byte) (upload, error) {
	if len(u.files) == maxUploads {
		return upload{}, refuse(http.StatusRequestEntityTooLarge, "the form has more than %d files, which is the limit", maxUploads)
	}
	safe := safeName(sentName)
	name := safe
	for n := 2; slices.ContainsFunc(u.files, func(other upload) bool { return strings.EqualFold(other.Name, name) }); n++ {
		name = fmt.Sprintf("%d-%s", n, safe)
	}
	contentType, _, _ = mime.ParseMediaType(contentType) // one that can't be parsed is none
	file := upload{name, filepath.Join(u.home, u.folder, name), len(content), cmp.Or(contentType, "application/octet-stream"), content}
	u.files = append(u.files, file)
	return file, nil
}

// safeName keeps of a sender's name what can't be taken for a path, a flag, a hidden file or shell syntax.
func safeName(sent string) string {
	name := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, sent[strings.LastIndexAny(sent, `/\`)+1:])
	name = strings.ToValidUTF8(name[max(0, len(name)-maxFileName):], "") // the end has the extension
	return cmp.Or(strings.TrimLeft(name, ".-"), "file")
}

// save returns once the files would outlast a loss of power, as the run that names them will.
func (u *uploads) save() error {
	return u.inWorkspace(func(root *os.Root) error {
		err := root.MkdirAll(u.folder, 0o700)
		for _, file := range u.files {
			if err == nil {
				err = flush(root, filepath.Join(u.folder, file.Name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, file.content)
			}
		}
		for _, directory := range []string{u.folder, filepath.Dir(u.folder), "."} {
			if err == nil {
				err = flush(root, directory, syscall.O_DIRECTORY, nil)
			}
		}
		return err
	})
}

func (u *uploads) discard() error {
	return u.inWorkspace(func(root *os.Root) error { return root.RemoveAll(u.folder) })
}

func (u *uploads) inWorkspace(do func(*os.Root) error) error {
	if len(u.files) == 0 {
		return nil
	}
	if err := workspace.Make(u.home); err != nil {
		return err
	}
	root, err := os.OpenRoot(u.home)
	if err != nil {
		return err
	}
	defer root.Close()
	return do(root)
}

func flush(root *os.Root, name string, flags int, content []byte) error {
	file, err := root.OpenFile(name, flags, 0o600)
	if err != nil {
		return err
	}
	if len(content) > 0 {
		_, err = file.Write(content)
	}
	return errors.Join(err, file.Sync(), file.Close())
}
