package connection

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/charter-controller/charter/reconcile/revision"
	"github.com/charter-controller/charter/schema"
)

const platform = runtime.GOOS + "-" + runtime.GOARCH

// Program finds a plugin's program: in the plugin's folder, then beside this
// program, then on PATH. It also returns what must be readable to run it.
func (c *Connections) Program(in *revision.Revision, plugin *schema.Plugin) (program, readable string, err error) {
	name := plugin.Program(platform)
	if _, own := plugin.Files[name]; own {
		readable, err = c.Layout.Unpack(in.Tree, plugin.Folder)
		program = filepath.Join(readable, name)
	} else if program, err = installed(name); err != nil {
		err = fmt.Errorf("install %s, the program of the plugin %s: it isn't in plugins/%[2]s, beside charter or on PATH", name, plugin.Slug)
	} else {
		readable = program
	}
	if want := plugin.Platforms[platform].SHA256; err == nil && want != "" {
		err = c.programs.verify(program, want, plugin)
	}
	return program, readable, err
}

func installed(name string) (string, error) {
	if filepath.IsAbs(name) {
		return exec.LookPath(name)
	} else if strings.Contains(name, "/") {
		return "", errors.New("a relative path has nothing to start from")
	}
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	program, err := exec.LookPath(filepath.Join(filepath.Dir(self), name))
	if err != nil {
		program, err = exec.LookPath(name)
	}
	return program, err
}

// programs remembers the hashes of files that haven't changed since they were read.
type programs struct {
	mu   sync.Mutex
	sums map[string]fileSum
}

type fileSum struct {
	file     os.FileInfo
	modified time.Time
	sum      string
}

func (p *programs) verify(program, want string, plugin *schema.Plugin) error {
	file, err := os.Open(program)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	known, ok := p.sums[plugin.Slug]
	if !ok || !os.SameFile(known.file, info) || known.file.Size() != info.Size() || !known.modified.Equal(info.ModTime()) {
		hash := sha256.New()
		if _, err := io.Copy(hash, file); err != nil {
			return err
		}
		if known = (fileSum{info, info.ModTime(), hex.EncodeToString(hash.Sum(nil))}); p.sums == nil {
			p.sums = map[string]fileSum{}
		}
		p.sums[plugin.Slug] = known
	}
	if !strings.EqualFold(known.sum, want) {
		return fmt.Errorf("install the program that %s names: %s has the sha256 %s, not %s", plugin.At.File, program, known.sum, want)
	}
	return nil
}
